"""A large case is screened by a plain evaluation, and gets the verdict of all intervals."""

import json
import re

import numpy as np

DTYPES = {
    "norm": "bf16",
    "gated": "f32",
    "quantised": "f16",
    "attention": "f16",
    "in_groups": "bf16",
    "above_the_median": "f16",
}
STEPS = (0, 1, 1 << 20)


def write_case(folder, operator, steps, rows):
    tensors = {}
    for seed, name in enumerate("xy"):
        # Every dtype holds these.
        values = np.random.default_rng(seed).integers(-255, 256, (rows, 128)) / 64
        tensors[name] = {"dtype": DTYPES[operator], "shape": [rows, 128]}
        tensors[name]["values"] = values.ravel().tolist()
    case = {"opsieve_case": 1, "operator": operator, "tensors": tensors}
    path = folder / f"{operator}_{steps}.json"
    path.write_text(json.dumps(case | {"attributes": {"steps": steps}}))
    return path.name


def test_the_fast_verdict_equals_the_full_one(opsieve, files, tmp_path):
    cases = [write_case(tmp_path, name, steps, 180) for name in DTYPES for steps in STEPS]
    fast, full = (
        opsieve("replay", *cases, files / "large_cases.py", env=env)
        for env in ({}, {"EVERY_ID": "1"})
    )
    wrong = [re.findall(r"\w+\.json|z\[.* elements wrong\)", run.out) for run in (fast, full)]
    assert wrong[0] == wrong[1], fast.out + fast.err
    for name, tally in fast.report["operators"].items():
        assert tally["passed"] >= 1 and tally["failed"] >= 1, fast.out
        assert tally["failed"] == full.report["operators"][name]["failed"]
    assert fast.report["operators"]["attention"]["sampled_cases"] > 0
    assert "only a sample of the elements" in fast.out
    assert "only a sample" not in full.out

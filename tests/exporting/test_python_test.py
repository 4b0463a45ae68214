"""An exported Python test fails on the device that has the bug, and passes on a correct one."""

import json
import shutil
from pathlib import Path

import pytest
import torch  # noqa: F401 (a build without it skips this file)

# For each function of habits.py, its check and what the exported test says of it.
HABITS = {
    "ignores_strides": ("value", "element 1 is"),
    "adds_to_a_workspace": ("value", "is nan"),
    "returns_another_dtype": ("value", "torch.float32"),
    "leaves_empty": ("unwritten", "element 4 is nan"),
    "leaves_empty_strided": ("unwritten", "element 4 is nan"),
    "strides_past_its_output": ("overrun", "it wrote outside a tensor"),
    "writes_before_its_output": ("overrun", "it wrote outside a tensor"),
    "writes_past_a_workspace": ("overrun", "it wrote outside a tensor"),
    "writes_past_its_input": ("overrun", "the memory of x changed"),
    "writes_a_gap": ("overrun", "the memory of x changed"),
    "changes_its_input": ("input-changed", "the memory of x changed"),
    "reshapes_its_input": ("input-changed", "the memory of x changed"),
    "raises_value_error": ("refused-valid", "ValueError"),
    "reads_past_its_input": ("crash", ""),
    "segfaults": ("crash", ""),
    "raises_key_error": ("crash", "KeyError"),
}
CORRECT = {"TEST_KERNELS": "kernels"}

MOODY = """
import time

import kernels
import torch

calls = []


def npu_anti_quant(x, scale, **options):
    calls.append(x.shape)
    if scale.numel() == 3:
        return x.half()
    y = kernels.npu_anti_quant(x, scale, **options)
    if x.numel() == 5:
        time.sleep(3600)
    if x.numel() == 6 and len(calls) % 7 == 0 or x.numel() == 7 and (9,) in calls:
        return y + 1
    # A zero's sign is not judged, but must not vary.
    return -y if x.numel() == 8 and len(calls) % 2 else y
"""


def tensor(dtype, *shape, values=None, **layout):
    values = values or {"recipe": "constant", "value": 1}
    return {"dtype": dtype, "shape": shape, "values": values, "layout": layout}


def anti_quant(x, scale):
    return {"opsieve_case": 1, "operator": "anti_quant", "tensors": {"x": x, "scale": scale}}


def replayed(opsieve, folder, cases, *options):
    """Makes each case's file the finding that its replay gives. Returns their checks."""
    for name, case in cases.items():
        (folder / f"{name}.json").write_text(json.dumps(case))
    files = [f"{name}.json" for name in cases]
    run = opsieve("replay", *files, "--skip", "invariant", *options)
    for finding in run.report["findings"]:
        file = folder / finding["file"]
        file.write_text(json.dumps(cases[file.stem] | {"finding": finding}))
    return {Path(each["file"]).stem: each["check"] for each in run.report["findings"]}


def export(opsieve, file, *options):
    run = opsieve("export", file, "--format", "python", "--out", "tests/", *options)
    assert run.status == 0, run.err
    return run.out.strip()


def test_each_bad_habit_shows_in_a_plain_test(opsieve, run_tests, tmp_path):
    (tmp_path / "habits.json").write_text(json.dumps(list(HABITS)))
    cases = {
        name: anti_quant(
            tensor("int8", 2, 4, values=list(range(number, number + 8)), step=[1, 2], offset=1),
            tensor("f32", 1, values=[number]),
        )
        for number, name in enumerate(HABITS, 1)
    }
    checks = replayed(opsieve, tmp_path, cases, "--device", "python:habits")
    assert checks == {name: check for name, (check, _) in HABITS.items()}
    tests = [export(opsieve, f"{name}.json") for name in HABITS]
    results = run_tests([(test, device) for test in tests for device in ({}, CORRECT)])
    for (name, (_, words)), faulty, correct in zip(HABITS.items(), results[::2], results[1::2]):
        assert faulty[0] not in (0, 99) and words in faulty[1], (name, faulty)
        assert correct[0] == 0, (name, correct)


def test_so_do_hangs_chance_memory_of_calls_and_missing_checks(opsieve, run_tests, tmp_path):
    (tmp_path / "moody.py").write_text(MOODY)

    def of_size(size, **finding):
        zeros = tensor("int8", size, values={"recipe": "constant", "value": 0})
        case = anti_quant(zeros, tensor("f32", 1))
        stored = {"check": "value", "part": "y", "conditions": []} | finding
        return case | {"finding": stored} if finding else case

    cases = {
        "invalid": anti_quant(tensor("int8", 4), tensor("f32", 3)),
        "hangs": of_size(5),
        "at_times": of_size(6, rate={"failures": 1, "calls": 7}),
        "remembers": of_size(7, earlier_calls=[of_size(9)]),
        "varies": of_size(8),
    }
    options = ["--device", "python:moody.py", "--target", "950", "--timeout", 1]
    assert replayed(opsieve, tmp_path, cases, *options) == {
        "invalid": "accepted-invalid",
        "hangs": "timeout",
        "at_times": "value",
        "remembers": "value",
        "varies": "nondeterministic",
    }
    tests = [export(opsieve, f"{name}.json") for name in cases]
    faulty = run_tests(
        [(test, {"TEST_SECONDS": "0.1"}) for test in tests] + [(test, CORRECT) for test in tests]
    )
    words = ["not raised", "Timeout", "element 0 is 1.0", "element 0 is 1.0", "other bits"]
    for (status, text), wanted in zip(faulty, words):
        assert status == 1 and wanted in text, text
    assert [status for status, _ in faulty[len(tests) :]] == [0] * len(tests)


@pytest.mark.torch
def test_generated_cases_pass_on_correct_kernels(opsieve, run_tests, source, tmp_path):
    """Those of sim's faults have views, packed and 8-bit types, and non-finite values."""
    faults = {
        "anti_quant": "quant.strided_int4+quant.f16_saturates+quant.accepts_long_scale",
        "apply_rotary_pos_emb": "rope.packed_key+rope.bf16_truncates",
        "swiglu_group_quant_backward": "swiglu.exp_overflow+swiglu.ignores_strides",
        "repeat_interleave_backward": "repeat.ignores_offset+repeat.skips_empty_group",
        "mhc_pre": "mhc.transposed_phi+mhc.f16_squares",
    }
    search = ["--cases", 400, "--max-bytes", "32K", "--shrink-time", 0.2]
    for operator, names in faults.items():
        opsieve("check", operator, "--device", f"sim,fault={names}", *search)
    device = f"python:{source / 'examples/python/kernels.py'}"
    run = opsieve("export", "findings", "--device", device, "--format", "python", "--out", "tests/")
    tests, refusals = run.out.splitlines(), run.err.splitlines()
    assert len(tests) + len(refusals) == len(list(tmp_path.glob("findings/*.json")))
    assert all("try --format cpp" in line for line in refusals)
    assert len(tests) >= 8
    for test, (status, text) in zip(tests, run_tests([(test, {}) for test in tests])):
        assert status == 0, (test, text)


@pytest.mark.torch
def test_torch_npu_is_called_as_its_own_tests_call_it(opsieve, run_tests, source, tmp_path):
    swiglu = {"grad_y": tensor("f32", 1, 512), "x": tensor("f32", 1, 1024)}
    cases = {
        # The stand-in turns the clamp off with -1, and faults on five elements.
        "clamp": {"opsieve_case": 1, "operator": "swiglu_group_quant_backward", "tensors": swiglu},
        "refusal": anti_quant(tensor("int8", 2), tensor("f32", 3)),
        "fault": anti_quant(tensor("int8", 5), tensor("f32", 3)),
    }
    for name, case in cases.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(case))
    tests = [export(opsieve, f"{name}.json") for name in cases]
    tests.append(export(opsieve, next(source.glob("corpus/known/aten-cpu/*.json"))))
    assert "torch_npu.npu_anti_quant(x, scale)" in (tmp_path / tests[1]).read_text()
    results = run_tests([(test, {}) for test in tests])
    assert [status for status, _ in results] == [0, 0, 1, 1], results
    assert "507035" in results[2][1] and "element 0 is 0.0, not from 1 to 1" in results[3][1]


def test_an_operator_file_is_tested_without_opsieve(opsieve, run_tests, source, tmp_path):
    # Its name is hostile to Python's strings and comments alike.
    name = 'it\'s "half"\\\n# coding: utf-7 rope.py'
    faulty = shutil.copy(source / "examples/operators/half_rope.py", tmp_path / name)
    fixed = tmp_path / "fixed.py"
    fixed.write_text(faulty.read_text().replace("sin[:, None, :width]", "sin[:, None, first]"))
    search = ["--cases", 5000, "--fail-fast", "--where", "H=65", "--shrink-time", 0.2]
    finding = opsieve("check", name, *search).report["findings"][0]["file"]
    own = export(opsieve, f"findings/{finding}", name)

    library = {"x": tensor("f16", 2, 4), "scales": tensor("f32", 4)}
    attributes = {"dst": "int8", "axis": 1, "div_mode": True}
    case = {"opsieve_case": 1, "operator": "quantize", "attributes": attributes, "tensors": library}
    (tmp_path / "library.json").write_text(json.dumps(case))
    shipped = export(opsieve, "library.json")
    results = run_tests([(own, {}), (own, {"TEST_KERNELS": str(fixed)}), (shipped, {})])
    assert [status for status, _ in results] == [1, 0, 0], results
    assert "not from" in results[0][1]


def test_a_changed_copy_of_a_library_file_is_tested_without_opsieve(
    opsieve, run_tests, source, tmp_path
):
    name = "fused_infer_attention_score"
    original = source / f"python/opsieve/library/attention/{name}.py"
    text = original.read_text().replace(f'Operator("{name}"', 'Operator("mine"')
    fixed = tmp_path / "fixed.py"
    fixed.write_text(text)
    (tmp_path / "mine.py").write_text(
        text.replace("    if query.device", "    value = -value\n    if query.device", 1)
    )
    search = ["--cases", 20, "--max-bytes", "4K", "--fail-fast", "--shrink-time", 0]
    finding = opsieve("check", "mine.py", *search).report["findings"][0]["file"]
    test = export(opsieve, f"findings/{finding}", "mine.py")
    results = run_tests([(test, {}), (test, {"TEST_KERNELS": str(fixed)})])
    assert [status for status, _ in results] == [1, 0], results

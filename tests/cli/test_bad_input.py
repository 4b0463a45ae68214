"""A bad file or option gets exit status 2, and a message that names it and the cause."""

import copy
import json

import pytest

CASE = {
    "opsieve_case": 1,
    "operator": "anti_quant",
    "dims": {"M": 2, "L": 3},
    "tensors": {
        "x": {"dtype": "int8", "shape": ["M", "L"], "values": [1, 2, 3, 4, 5, 6]},
        "scale": {"dtype": "f32", "shape": ["L"], "values": {"recipe": "normal", "seed": 1}},
    },
}
FINDING = {"check": "value", "part": "y", "conditions": []}


def changed(path, value):
    case = copy.deepcopy(CASE)
    *parents, last = path.split(".")
    node = case
    for key in parents:
        node = node[key]
    node[last] = value
    return json.dumps(case)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        (json.dumps(CASE)[:150], ["tensors.x", "ends"]),
        (changed("opsieve_case", 2), ["opsieve_case", "newer"]),
        (changed("operator", "anti_quan"), ["operator", "anti_quant"]),
        (changed("tensor", {}), ["tensor", "tensors"]),
        (changed("dims.M", "2"), ["dims.M", "whole number"]),
        (changed("dims.M", -1), ["dims.M"]),
        (changed("dims.L", 1 << 40), ["tensors.x.shape", "--max-bytes"]),
        (changed("attributes", {"sqrt_mode": 3}), ["attributes.sqrt_mode", "true or false"]),
        (changed("tensors.x.dtype", "int7"), ["tensors.x.dtype", "int8"]),
        (changed("tensors.x.shape", ["M", "K"]), ["tensors.x.shape[1]", "K"]),
        (changed("tensors.x.values", [1, 2]), ["tensors.x.values", "6"]),
        (changed("tensors.x.values", [1, 2, 3, 4, 5, 300]), ["tensors.x.values[5]", "300"]),
        (changed("tensors.x.values", {"file": "../x.npy"}), ["tensors.x.values.file"]),
        (changed("tensors.x.layout", {"order": [0, 0]}), ["tensors.x.layout", "order"]),
        (changed("tensors.scale.values", {"recipe": "gauss"}), ["values.recipe", "normal"]),
        (changed("finding", {**FINDING, "check": "valeu"}), ["finding.check", "valeu"]),
        (changed("finding", {**FINDING, "conditions": ["L>>3"]}), ["finding.conditions[0]"]),
        (
            changed("finding", {**FINDING, "rate": {"failures": 0, "calls": 5}}),
            ["finding.rate", "failures"],
        ),
        (
            changed("finding", {**FINDING, "earlier_calls": [{**CASE, "dims": {"M": 2}}]}),
            ["finding.earlier_calls[0]", "L"],
        ),
        ("[" * 100000, ["nest"]),
        (" " * (17 << 20), ["16,777,216"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_bad_case_file(opsieve, tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text)
    run = opsieve("replay", "bad.json")
    assert run.status == 2
    for word in ["bad.json", *words]:
        assert word in run.err


def test_every_bad_file_of_a_folder_is_named(opsieve, tmp_path):
    (tmp_path / "cases").mkdir()
    for name, text in [("a", "{"), ("b", json.dumps(CASE)), ("c", "[]")]:
        (tmp_path / "cases" / f"{name}.json").write_text(text)
    run = opsieve("replay", "cases")
    assert run.status == 2
    assert "a.json" in run.err and "c.json" in run.err and "b.json" not in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_case_as_an_editor_on_windows_saves_it(opsieve, tmp_path, encoding):
    text = json.dumps(CASE, indent=2).replace("\n", "\r\n")
    (tmp_path / "case.json").write_bytes(text.encode(encoding))
    run = opsieve("replay", "case.json")
    assert (run.status, run.report["cases"]) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "mhc"], ["mhc", "mhc_pre"]),
        (["check", "--device", "npu"], ["npu", "aclnn"]),
        (["check", "--target", "a4"], ["--target", "950"]),
        (["check", "--time", "nan"], ["--time"]),
        (["check", "--shard", "0/2"], ["--shard"]),
        (["check", "--skip", "values"], ["--skip", "value"]),
        (["check", "--where", "D"], ["--where", "D=128"]),
        (["check", "anti_quant", "--where", "H=4"], ["--where", "no H", "L"]),
        (["check", "anti_quant", "--where", "L>8", "--where", "L<4"], ["L>=9 and L<=3"]),
        (["check", "--known", "nowhere"], ["nowhere"]),
        (["check", "--out", "/dev/null/findings"], ["/dev/null"]),
        (["replay", "nowhere.json"], ["nowhere.json"]),
        (["ops", "rope2"], ["rope2"]),
    ],
)
def test_bad_usage(opsieve, arguments, words):
    run = opsieve(*arguments)
    assert run.status == 2
    for word in words:
        assert word in run.err

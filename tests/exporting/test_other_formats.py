"""Tensors, the bug report, and what cannot be exported."""

import json
import re

import numpy as np
import pytest

FAULTY = "sim,fault=quant.int4_minus_eight"
CASE = {
    "opsieve_case": 1,
    "operator": "anti_quant",
    "tensors": {
        "x": {"dtype": "int8", "shape": [2, 2], "values": [1, 2, 3, 0], "layout": {"step": [1, 2]}},
        "scale": {"dtype": "f32", "shape": [2], "values": [0.5, "inf"]},
    },
}


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(CASE))
    return "case.json"


@pytest.fixture
def finding(opsieve):
    run = opsieve("check", "anti_quant", "--device", FAULTY, "--cases", 500, "--fail-fast")
    return "findings/" + run.report["findings"][0]["file"]


@pytest.mark.parametrize("kind", ["npy", "bin"])
def test_tensors_and_intervals_are_plain_arrays(opsieve, tmp_path, case, kind):
    assert opsieve("export", case, "--format", kind, "--out", "out").status == 0
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())

    def read(name, dtype):
        path = tmp_path / "out" / name
        array = np.load(path) if kind == "npy" else np.fromfile(path, dtype).reshape(2, 2)
        assert array.dtype == dtype
        return array

    x, y = manifest["inputs"]["x"], manifest["outputs"]["y"]
    assert (x["dtype"], x["shape"], x["strides"][1]) == ("int8", [2, 2], 2)
    np.testing.assert_array_equal(read(x["file"], np.int8), [[1, 2], [3, 0]])
    for end in ("low", "high"):
        np.testing.assert_array_equal(read(y[end], np.float64)[:, 0], [0.5, 1.5])
        assert read(y[end], np.float64)[0, 1] == np.inf
    assert read(y["also"], np.uint8)[1, 1] & 1, "0 times infinity is NaN"
    assert not read(y["also"], np.uint8)[:, 0].any()
    assert opsieve("replay", "out/case.json", "--device", "sim").status == 0


def test_a_colleagues_answers_are_judged_and_exported_again(opsieve, tmp_path, case):
    opsieve("export", case, "--format", "npy", "--out", "out")
    (tmp_path / "out/outputs").mkdir()
    answer = np.array([[0.5, np.inf], [1.5, np.nan]], np.float16)
    np.save(tmp_path / "out/outputs/y.npy", answer)
    assert opsieve("judge", "out").status == 0
    np.save(tmp_path / "out/outputs/y.npy", -answer)
    assert opsieve("judge", "out").status == 1
    (file,) = tmp_path.glob("findings/*.json")
    assert "torch_npu.npu_anti_quant" in opsieve("export", file, "--format", "python").out


def test_a_folder_takes_its_own_case_again_and_no_other(opsieve, case, finding):
    for kind in ("npy", "bin"):
        assert opsieve("export", finding, "--format", kind, "--out", "out").status == 0
    for out in ("out", "findings"):
        run = opsieve("export", case, "--format", "npy", "--out", out)
        assert run.status == 2 and "holds something else" in run.err
    assert opsieve("replay", "out/case.json", "--device", FAULTY).status == 1


def blocks_and_prose(markdown):
    """The fenced blocks by language, and what is neither in one nor in a code span."""
    fenced = re.compile(r"^(`{3,})(\w+)\n(.*?)\n\1`*$", re.M | re.S)
    blocks = {match[2]: match[3] for match in fenced.finditer(markdown)}
    return blocks, re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", fenced.sub("", markdown))


def test_the_bug_report_is_enough_to_see_the_bug_again(opsieve, tmp_path, finding):
    text = opsieve("export", finding, "--format", "markdown").out
    stored = json.loads((tmp_path / finding).read_text())["finding"]
    facts = stored["device_facts"]
    for words in (facts["soc"], facts["cann"], facts["library.anti_quant"], stored["evidence"]):
        assert words in text
    assert f"opsieve: `{stored['version']}`" in text and "only when" in text and "ULP" in text
    blocks, _ = blocks_and_prose(text)
    assert "aclnnAscendAntiQuant" in blocks["cpp"]
    _, *command = blocks["sh"].split()
    (tmp_path / command[1]).write_text(blocks["json"])
    assert opsieve(*command).status == 1


def test_no_ones_text_becomes_markdown(opsieve, tmp_path, finding):
    hostile = "`` MARK ```\n```\n# MARK <img src=MARK> [MARK](x) @MARK </details>MARK `"
    document = json.loads((tmp_path / finding).read_text())
    document["finding"].update(
        device="python:" + hostile,
        device_facts={hostile: hostile},
        remarks=[hostile],
        also_breaks=[hostile],
        **dict.fromkeys(["evidence", "extent", "version"], hostile),
    )
    (tmp_path / finding).write_text(json.dumps(document))
    text = opsieve("export", finding, "--format", "markdown").out
    blocks, prose = blocks_and_prose(text)
    assert "MARK" in text and "MARK" not in prose
    assert json.loads(blocks["json"])["finding"]["evidence"] == hostile
    compile(blocks["python"], "test", "exec")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--format: give one of python, cpp, npy, bin, markdown"),
        (["--format", "pyhton"], "(did you mean python?)"),
        (["--format", "markdown"], "case.json: is a case, but no finding"),
        (["--format", "python", "--device", "aten:cpu"], "opsieve's own composition"),
        (["--format", "python", "--out", "case.json"], "so it is not replaced"),
    ],
)
def test_what_cannot_be_done_is_explained(opsieve, tmp_path, case, options, words):
    run = opsieve("export", case, *options)
    assert run.status == 2 and words in run.err and run.out == ""
    assert json.loads((tmp_path / case).read_text()) == CASE


@pytest.mark.parametrize(
    ("kind", "failure", "words"),
    [
        ("python", {"check": "overrun", "part": "y"}, "use --format cpp"),
        ("python", {"check": "invariant", "part": "monotonic in x"}, "a plain test cannot see"),
        ("cpp", {"check": "invariant", "part": "monotonic in x"}, "a plain test cannot see"),
    ],
)
def test_a_test_that_could_not_fail_is_not_written(opsieve, tmp_path, kind, failure, words):
    stored = {"conditions": [], "device": "aclnn"} | failure
    (tmp_path / "finding.json").write_text(json.dumps(CASE | {"finding": stored}))
    run = opsieve("export", "finding.json", "--format", kind)
    assert run.status == 2 and words in run.err


def test_a_huge_case_is_refused_as_source(opsieve, tmp_path):
    x = {"dtype": "int8", "shape": [4096, 2048], "values": {"recipe": "integers"}}
    scale = {"dtype": "f32", "shape": [1], "values": [1]}
    (tmp_path / "huge.json").write_text(json.dumps(CASE | {"tensors": {"x": x, "scale": scale}}))
    run = opsieve("export", "huge.json", "--format", "cpp")
    assert run.status == 2 and "too large for a source file" in run.err

"""Each stray read or write of a kernel on the host is told apart, and traced to its tensor."""

import json

import pytest


def floats(shape, values, **layout):
    return {"dtype": "f32", "shape": shape, "values": values, "layout": layout}


# In both, the first input has a gap after each element.
REPEAT = {
    "operator": "repeat_interleave_backward",
    "attributes": {"repeats": 2, "dim": 0},
    "tensors": {"grad": floats([4], [1, 2, 3, 4], step=[2]), "self": floats([2], [0, 0])},
}
HEAD = [1, 1, 1, 2]
ROPE = {
    "operator": "apply_rotary_pos_emb",
    "tensors": {
        "query": floats(HEAD, [1, 2], step=[1, 1, 1, 2]),
        **{name: floats(HEAD, [3, 4]) for name in ("key", "cos", "sin")},
    },
}


@pytest.fixture
def replay(opsieve, unruly, tmp_path):
    def run(case, deed, *options):
        (tmp_path / "case.json").write_text(json.dumps({"opsieve_case": 1, **case}))
        return opsieve("replay", "case.json", "--device", unruly(deed), *options)

    return run


@pytest.mark.parametrize("case", [REPEAT, ROPE])
def test_a_kernel_that_keeps_to_its_tensors_passes(replay, case):
    assert replay(case, "").status == 0


@pytest.mark.parametrize(
    ("case", "deed", "check", "words"),
    [
        (REPEAT, "write-nothing", "unwritten", "result[0]"),
        (REPEAT, "write-past-output", "overrun", "result: 1 byte changed, from 2 bytes past its"),
        (REPEAT, "write-before-output", "overrun", "result: 1 byte changed, up to 0 bytes before"),
        (REPEAT, "write-past-input", "overrun", "grad: 1 byte changed, from 0 bytes past its end"),
        (REPEAT, "write-gap", "overrun", "grad: 1 byte changed, in the gaps of the view"),
        (ROPE, "write-gap", "overrun", "query: 1 byte changed, in the gaps of the view"),
        (ROPE, "write-past-input", "overrun", "query: 1 byte changed, from 0 bytes past its end"),
        (REPEAT, "write-input", "input-changed", "grad: element [0] changed from 1 to 64"),
        (REPEAT, "read-past-input", "crash", "SIGSEGV, reading past the end of grad"),
        (REPEAT, "use-gap", "value", "result[0] = nan"),
        (REPEAT, "use-before-input", "value", "result[0] = nan"),
    ],
)
def test_a_stray_access_fails_its_own_check(replay, case, deed, check, words):
    run = replay(case, deed)
    assert [finding["check"] for finding in run.report["findings"]] == [check], run.out
    assert words in run.out


def test_an_input_too_large_to_hold_twice_is_still_guarded(replay):
    normal = {"recipe": "normal", "deviation": 1, "seed": 12}
    grad, itself = floats([4200, 4096], normal), floats([42, 4096], normal)
    tensors = {"grad": grad, "self": itself}
    case = {**REPEAT, "attributes": {"repeats": 100, "dim": 0}, "tensors": tensors}
    assert replay(case, "", "--jobs", 2).status == 0
    run = replay(case, "write-input")
    assert [finding["check"] for finding in run.report["findings"]] == ["input-changed"], run.out
    assert "(1 of 17,203,200 elements changed)" in run.out


def test_a_memory_check_can_be_skipped(replay):
    assert replay(REPEAT, "write-past-output", "--skip", "overrun").status == 0

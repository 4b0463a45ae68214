"""python:FILE and python:MODULE. Importing torch is slow, so each run answers many questions."""

import json
import re
import sys
from pathlib import Path

import pytest

ROPE = "apply_rotary_pos_emb"
SWIGLU = "swiglu_group_quant_backward"
REPEAT = "repeat_interleave_backward"

# For each function of devices/habits.py, its check or how it is counted, and words of the report.
HABITS = {
    "returns_a_tuple": ("ok", ""),
    "returns_a_list": ("ok", ""),
    "returns_an_array": ("ok", ""),
    "returns_a_view": ("ok", ""),
    "returns_a_tracked_tensor": ("ok", ""),
    "prints": ("ok", ""),
    "keeps_its_input": ("ok", ""),
    "follows_one_that_kept": ("ok", ""),
    "copies_the_storage": ("ok", ""),
    "resizes": ("ok", ""),
    "allocates_in_a_loop": ("ok", ""),
    "uses_modes": ("ok", ""),
    "forks": ("ok", ""),
    "uses_a_thread": ("ok", ""),
    "leaves_empty": ("unwritten", "y[1, 0]"),
    "leaves_empty_like": ("unwritten", "y[1, 0]"),
    "leaves_new_empty": ("unwritten", "y[1, 0]"),
    "leaves_empty_strided": ("unwritten", "y[1, 0]"),
    "leaves_an_array": ("unwritten", "y[1, 0]"),
    "leaves_a_late_allocation": ("unwritten", "y[1, 0]"),
    "adds_to_a_workspace": ("value", "nan"),
    "strides_past_its_output": ("overrun", "y: 2 bytes changed, from 0 bytes past its end"),
    "writes_before_its_output": ("overrun", "y: 1 byte changed, up to 0 bytes before its start"),
    "writes_past_a_workspace": ("overrun", "workspace: 16 bytes changed"),
    "strides_past_its_input": ("overrun", "x: 1 byte changed"),
    "writes_past_its_input": ("overrun", "x: 1 byte changed"),
    "writes_a_gap": ("overrun", "in the gaps"),
    "reads_past_its_input": ("crash", "reading past the end of x"),
    "ignores_strides": ("value", "y[0, 1]"),
    "changes_its_input": ("input-changed", "element [1, 1]"),
    "reshapes_its_input": ("input-changed", "its shape, strides or storage changed"),
    "returns_none": ("value", "y is missing"),
    "returns_another_dtype": ("value", "y is f32[2, 4]"),
    "returns_another_shape": ("value", "y is f16[8]"),
    "segfaults": ("crash", "died of SIGSEGV"),
    "aborts": ("crash", "died of SIGABRT"),
    "exits": ("crash", "exited with status 7"),
    "asks_to_exit": ("crash", "exited with status 0"),
    "raises_runtime_error": ("refused-valid", "RuntimeError"),
    "raises_value_error": ("refused-valid", "ValueError"),
    "raises_type_error": ("refused-valid", "TypeError"),
    "raises_index_error": ("refused-valid", "IndexError"),
    "asserts": ("refused-valid", "assert x.is_contiguous()"),
    "raises_key_error": ("crash", "uncaught KeyError in raises_key_error"),
    "raises_a_bare_exception": ("refused-valid", "Exception: too wide"),
    "raises_a_librarys_class": ("refused-valid", "InvalidArgument: too wide"),
    "raises_its_own_class": ("refused-valid", "UnknownDtype"),
    "raises_a_librarys_internal_error": ("crash", "uncaught InternalError"),
    "raises_a_librarys_base_exception": ("crash", "uncaught Unwinding"),
    "raises_a_librarys_device_fault": ("crash", "illegal memory access"),
    "raises_a_standard_modules_class": ("crash", "uncaught CalledProcessError"),
    "raises_a_librarys_not_implemented": ("skipped", "no kernel"),
    "calls_a_missing_binding": ("skipped", "npu_absent"),
    "is_not_implemented": ("skipped", "not yet"),
    "runs_out_of_memory": ("skipped", "allocate memory"),
    "raises_memory_error": ("skipped", "MemoryError"),
    "fails_to_compile": ("skipped", "CompilationError"),
}


def tensor(dtype, *shape, values=None, **layout):
    values = values or {"recipe": "integers", "low": 1, "high": 4}
    return {"dtype": dtype, "shape": shape, "values": values, "layout": layout}


def case(operator, attributes=None, **tensors):
    return {
        "opsieve_case": 1,
        "operator": operator,
        "attributes": attributes or {},
        "tensors": tensors,
    }


def rope(heads, attributes=None):
    shapes = {"query": heads, "key": 1, "cos": 1, "sin": 1}
    return case(ROPE, attributes, **{name: tensor("f32", 1, 1, n, 4) for name, n in shapes.items()})


@pytest.fixture
def replay(opsieve, tmp_path):
    """Judges named cases in order. Returns each one's check or "ok" or "skipped", and its text."""

    def run(device, cases):
        for name, document in cases.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(document))
        files = [f"{name}.json" for name in cases]
        done = opsieve("replay", *files, "--device", device, "--skip", "invariant")
        assert done.report is not None, done.err
        lines = re.findall(r"^(ok|skipped) +(\w+)\.json(.*)$", done.out, re.M)
        verdicts = {name: (word, why) for word, name, why in lines}
        for finding in done.report["findings"]:
            verdicts[Path(finding["file"]).stem] = (finding["check"], json.dumps(finding))
        return verdicts, done

    return run


@pytest.mark.parametrize("options", ["", ",to=cpu"])
def test_the_example_gives_no_finding(opsieve, source, options):
    device = f"python:{source / 'examples' / 'python' / 'kernels.py'}{options}"
    run = opsieve("check", "--device", device, "--cases", 200, "--max-bytes", "1M")
    assert run.status == 0, run.out + run.err
    assert run.report["unsupported_checks"] == []
    assert run.report["device_facts"]["python"] == sys.version.split()[0]
    assert len(run.report["operators"]) == 5
    for tally in run.report["operators"].values():
        assert tally["passed"] > 80 and tally["invalid_refused"] > 3


def test_each_habit_is_judged_for_what_it_is(replay, tmp_path):
    (tmp_path / "habits.json").write_text(json.dumps(list(HABITS)))
    cases = {
        name: case(
            "anti_quant",
            x=tensor("int8", 2, 4, values=list(range(number, number + 8)), step=[1, 2], offset=1),
            scale=tensor("f32", 1, values=[number]),
        )
        for number, name in enumerate(HABITS, 1)
    }
    verdicts, _ = replay("python:habits", cases)
    wrong = {
        name: verdicts[name]
        for name, (word, words) in HABITS.items()
        if verdicts[name][0] != word or words not in verdicts[name][1]
    }
    assert wrong == {}


def test_functions_are_called_as_torch_npus_are(replay, tmp_path):
    rows = {"grad_y": tensor("f16", 2, 3), "x": tensor("f16", 2, 6)}
    gates = {"x": tensor("bf16", 1, 1, 2), "phi": tensor("f32", 3, 2)}
    gates |= {"alpha": tensor("f32", 3), "bias": tensor("f32", 3)}
    scale = tensor("f32", 1)
    calls = {
        "repeat_interleave_backward_int(float32[4](2,)+3, float32[2], 2, None)": case(
            REPEAT, {"repeats": 2}, grad=tensor("f32", 4, step=[2], offset=3), self=tensor("f32", 2)
        ),
        "repeat_interleave_backward_tensor(float32[3](0,)+0, float32[2], int32[2], -1)": case(
            REPEAT,
            {"dim": -1},
            grad=tensor("f32", 3, step=[0]),
            self=tensor("f32", 2),
            repeats=tensor("int32", 2, values=[1, 2]),
        ),
        f"npu_{SWIGLU}(float16[2, 3], float16[2, 6])": case(SWIGLU, **rows),
        f"npu_{SWIGLU}(float16[2, 3], float16[2, 6], group_index=int64[1], clamp_limit=5.0)": case(
            SWIGLU, {"clamp_limit": 5}, **rows, group_index=tensor("int64", 1)
        ),
        f"npu_{ROPE}({'float32[1, 1, 1, 4], ' * 4}'BNSD', rotary_mode='quarter')": rope(
            1, {"layout": "BNSD", "rotary_mode": "quarter"}
        ),
        "npu_mhc_pre(bfloat16[1, 1, 2], float32[3, 2], float32[3], float32[3], out_flag=1)": case(
            "mhc_pre", {"out_flag": 1}, **gates
        ),
        "npu_anti_quant(int32[2], float32[1], src_dtype=torch.quint4x2)": case(
            "anti_quant", {"src_dtype": "int4x2"}, x=tensor("int32", 2), scale=scale
        ),
        "npu_anti_quant(uint8[2], float32[1], dst_dtype=torch.bfloat16)": case(
            "anti_quant",
            {"src_dtype": "hifloat8", "dst_dtype": "bf16"},
            x=tensor("hifloat8", 2),
            scale=scale,
        ),
    }
    cases = {f"call{number}": document for number, document in enumerate(calls.values())}
    returns = {"none": rope(2), "copies": rope(3), "stale": rope(4), "not_in_place": rope(5)}
    verdicts, _ = replay("python:recording", cases | returns)
    seen = dict.fromkeys((tmp_path / "calls.txt").read_text().splitlines())
    assert list(seen)[: len(calls)] == list(calls)
    failures = {name: word for name, (word, _) in verdicts.items() if word != "ok"}
    assert failures == {"stale": "value", "not_in_place": "value"}


def test_torch_npu_is_probed_and_its_errors_are_read(replay):
    scale = tensor("f32", 1)
    cases = {
        "clamp_off": case(SWIGLU, grad_y=tensor("f32", 1, 512), x=tensor("f32", 1, 1024)),
        "autograd": case(REPEAT, {"repeats": 2}, grad=tensor("f32", 4), self=tensor("f32", 2)),
        "missing": rope(1),
        "lacking": case(
            "mhc_pre",
            x=tensor("bf16", 1, 4, 16),
            phi=tensor("f32", 8, 64),
            alpha=tensor("f32", 2),
            bias=tensor("f32", 8),
        ),
        "fault": case("anti_quant", x=tensor("int8", 8), scale=scale),
        "recovered": case("anti_quant", x=tensor("int8", 4), scale=scale),
    }
    verdicts, run = replay("python:torch_npu,to=cpu", cases)
    expected = ["ok", "ok", "skipped", "skipped", "crash", "ok"]
    assert [verdicts[name][0] for name in cases] == expected
    assert "no function npu_apply_rotary_pos_emb" in verdicts["missing"][1]
    assert run.report["device_facts"]["torch_npu"] == "2.9.0.stand-in"
    assert run.report["target"] == "950"
    assert run.report["unsupported_checks"] == ["unwritten"]


def test_a_file_declares_its_subset(opsieve, tmp_path):
    (tmp_path / "narrow.py").write_text(
        "import kernels, os\n"
        "OPSIEVE = {'where': ['D=8', 'layout=dense'], 'skip': 'accepted-invalid',\n"
        "           'profile': 'eager', 'recompiled_for': ['dtype']}\n"
        "def npu_apply_rotary_pos_emb(query, *args, **options):\n"
        "    if query.shape[-1] != 8 or not query.is_contiguous(): os.abort()\n"
        "    return kernels.npu_apply_rotary_pos_emb(query, *args, **options)\n"
    )
    device = f"python:narrow.py,python={sys.executable}"
    limits = ["--cases", 100, "--max-bytes", "64K"]
    run = opsieve("check", ROPE, "--device", device, "--python", "overridden", *limits)
    assert run.status == 0, run.out + run.err
    assert run.report["profile"] == "eager"
    assert run.report["skipped_checks"] == ["accepted-invalid"]
    assert run.report["operators"][ROPE]["passed"] > 90


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("def f():\n    import absent\nf()", 3, ["Traceback", 'mine.py", line 2, in f', "absent"]),
        ("OPSIEVE = {'where': [8]}", 2, ["mine.py: OPSIEVE['where'] must be a list of strings"]),
    ],
)
def test_a_file_that_cannot_start_says_why(opsieve, tmp_path, text, status, words):
    (tmp_path / "mine.py").write_text(text)
    run = opsieve("check", "--device", "python:mine.py")
    assert run.status == status
    assert all(word in run.err for word in words), run.err
    assert "opsieve/worker" not in run.err


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["python"], 2, "name a file or a module"),
        (["python:absent.py"], 2, "absent.py: No such file"),
        (["python:kernels,on=npu"], 2, "its options are to, python"),
        (["python:kernels", "--python", "absent"], 3, "cannot run absent"),
    ],
)
def test_a_bad_spec_says_why(opsieve, arguments, status, words):
    run = opsieve("check", "--device", *arguments)
    assert run.status == status
    assert words in run.err


def test_an_interpreter_without_torch_says_so(opsieve, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('it is not installed')")
    run = opsieve("check", "--device", "python:kernels", env={"PYTHONPATH": str(tmp_path)})
    assert run.status == 3
    assert "cannot import torch: it is not installed" in run.err and "--python" in run.err

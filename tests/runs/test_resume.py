"""However a run is stopped, going on with it judges each case once."""

import json
import shutil
import signal
import subprocess

import pytest
from processes import running, wait_until

FAULTY = "sim,fault=quant.int4_minus_eight+repeat.f16_sums"
SEARCH = ["anti_quant", "repeat_interleave_backward", "--seed", 2, "--max-bytes", "16K"]


def record_in(folder):
    path = folder / "findings/check.run"
    return json.loads(path.read_text()) if path.exists() else {"cases": 0, "findings": []}


def cases_drawn(record):
    return max(each["next"] for each in record["progress"].values())


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_run_goes_on_to_the_same_counts(build, opsieve, tmp_path, stop, jobs):
    search = ["check", *SEARCH, "--device", FAULTY, "--jobs", jobs]
    with running(build, tmp_path, *search, "--cases", 10**9) as process:
        wait_until(lambda: record_in(tmp_path)["findings"])
        process.send_signal(stop)
        process.wait()
    stopped = record_in(tmp_path)
    assert stopped["cases"] > 0 and not stopped["parts"][0]["finished"]
    assert opsieve("merge", "findings", "--out", "early").report["gaps"]

    cases = ["--cases", cases_drawn(stopped) + 300]
    resumed = opsieve(*search, *cases, "--resume")
    whole = opsieve(*search, *cases, "--out", "whole").report
    assert resumed.status == 1 and f"resuming after {stopped['cases']:,} case" in resumed.out
    assert resumed.report["operators"] == whole["operators"]
    assert sorted(each["operator"] for each in resumed.report["findings"]) == sorted(SEARCH[:2])
    assert resumed.report["parts"][0]["finished"]


def test_a_finished_run_has_nothing_left_and_keeps_its_status(opsieve):
    search = ["check", *SEARCH, "--device", FAULTY, "--cases", 200, "--shard", "2/3", "--resume"]
    first, again = opsieve(*search), opsieve(*search)
    assert first.status == again.status == 1 and "resuming" not in first.out
    assert again.report == first.report


def test_the_time_already_searched_counts(opsieve):
    search = ["check", *SEARCH, "--device", "sim", "--resume"]
    first = opsieve(*search, "--time", 0.1).report
    assert opsieve(*search, "--time", 0.1).report["cases"] == first["cases"]
    assert opsieve(*search, "--time", first["seconds"] + 0.1).report["cases"] > first["cases"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (["--device", "sim,chip=a2"], '--device was "sim", and is now "sim,chip=a2"'),
        (["--device", "sim", "--where", "layout=dense"], "--where"),
        (["--device", "sim", "--skip", "overrun"], "--skip"),
        (["--device", "sim", "mhc_pre"], "operators"),
    ],
)
def test_another_search_is_not_mixed_in(opsieve, tmp_path, change, words):
    opsieve("check", *SEARCH, "--device", "sim", "--cases", 20)
    before = record_in(tmp_path)
    run = opsieve("check", *SEARCH, *change, "--cases", 40, "--resume")
    assert run.status == 2 and words in run.err
    assert record_in(tmp_path) == before


def test_a_rebuilt_kernel_is_another_device(opsieve, tmp_path):
    search = ["check", *SEARCH, "--device", "sim", "--cases", 20, "--resume"]
    opsieve(*search)
    record = record_in(tmp_path)
    record["device_facts"]["card"] = "7"
    (tmp_path / "findings/check.run").write_text(json.dumps(record))
    assert opsieve(*search).status == 0
    record["device_facts"]["library.anti_quant"] += "0"
    (tmp_path / "findings/check.run").write_text(json.dumps(record))
    run = opsieve(*search)
    assert run.status == 2 and "library.anti_quant was" in run.err


@pytest.mark.parametrize(
    ("example", "words"),
    [
        ("libkernels.so", ["apply_rotary_pos_emb", "--device", "plugin:libkernels.so"]),
        ("python/kernels.py", ["anti_quant", "--device", "python:kernels.py"]),
        ("operators/half_rope.py", ["half_rope.py", "--where", "H<=64"]),
    ],
)
def test_an_edited_file_does_not_get_the_old_verdict(
    opsieve, build, source, tmp_path, example, words
):
    original = (build if example.endswith(".so") else source) / "examples" / example
    file = tmp_path / original.name
    file.write_bytes(original.read_bytes())
    search = ["check", *words, "--cases", 3, "--max-bytes", "16K", "--resume"]
    assert opsieve(*search).status == 0
    assert "resuming after" in opsieve(*search).out
    file.write_bytes(original.read_bytes() + b"\n")
    run = opsieve(*search)
    assert run.status == 2 and f"{file.name} is not the file that the run began with" in run.err


def test_the_same_plugin_goes_on_in_another_folder(build, tmp_path):
    search = [build / "bin/opsieve", "check", "--device=plugin:libkernels.so"]
    search += ["--cases=3", "--max-bytes=16K", "--resume", "--out=../findings"]
    for node in (tmp_path / "first", tmp_path / "second"):
        node.mkdir()
        shutil.copy(build / "examples/libkernels.so", node)
        run = subprocess.run(search, cwd=node, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
    assert "resuming after" in run.stdout


KERNEL = """
import ctypes, runpy, shared

def npu_anti_quant(x, scale, **options):
    import late
    runpy.run_path("script.py")
    ctypes.CDLL("./libkernels.so")
    return shared.npu_anti_quant(x, scale, **options)
"""


def test_an_edit_to_anything_that_the_device_loaded_is_noticed(opsieve, build, source, tmp_path):
    (tmp_path / "mine.py").write_text(KERNEL)
    shutil.copy(source / "examples/python/kernels.py", tmp_path / "shared.py")
    shutil.copy(build / "examples/libkernels.so", tmp_path)
    for name in ("late.py", "script.py"):
        (tmp_path / name).write_text(f"# {name}\n")
    search = ["check", "anti_quant", "--device", "python:mine", "--max-bytes", "16K", "--resume"]
    first = opsieve(*search, "--cases", 10)
    assert first.status == 0, first.out + first.err
    own = ["late.py", "libkernels.so", "mine.py", "script.py", "shared.py"]
    assert sorted(name for name in first.report["parts"][0]["sources"] if name[0] != "/") == own
    assert "resuming after" in opsieve(*search, "--cases", 10).out
    for name in ("mine.py", "late.py"):
        original = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(original + b"\n")
        run = opsieve(*search, "--cases", 10)
        assert run.status == 2 and f"{name} is not the file that the run began with" in run.err
        (tmp_path / name).write_bytes(original)


def test_an_edit_to_what_a_golden_imports_is_noticed(opsieve, tmp_path):
    (tmp_path / "factor.py").write_text("FACTOR = 2\n")
    (tmp_path / "op.py").write_text(
        "import opsieve\n"
        "op = opsieve.Operator('twice')\n"
        "op.input('x', '[N]', 'f32')\n"
        "op.output('y', like='x')\n"
        "op.golden(lambda x: x * __import__('factor').FACTOR)\n"
        "op.kernel(lambda x: x + x)\n"
    )
    search = ["check", "op.py", "--cases", 5, "--max-bytes", "16K", "--resume"]
    assert opsieve(*search).status == 0
    (tmp_path / "factor.py").write_text("FACTOR = 30\n")
    run = opsieve(*search)
    assert run.status == 2 and "factor.py is not the file that the run began with" in run.err

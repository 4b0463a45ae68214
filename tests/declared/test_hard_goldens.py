"""Goldens that need an estimated bound, f64, or care at infinities."""

import json
import signal
import subprocess
import time

SMALL = ("--max-bytes", "4K")


def test_right_kernels_pass(opsieve, files):
    run = opsieve("check", files / "hard_goldens.py", "--cases", 10, *SMALL)
    assert run.status == 0, run.out + run.err
    assert run.report["operators"]["balance"]["estimated_elements"] > 0


def test_wrong_kernels_fail_and_an_estimate_says_that_it_is_one(opsieve, files):
    words = ("--cases", 10, "--shrink-time", 0, *SMALL)
    run = opsieve("check", files / "hard_goldens.py", *words, env={"BUG": "1"})
    evidence = {each["operator"]: each["evidence"] for each in run.report["findings"]}
    assert set(evidence) == set(run.report["operators"])
    assert "(an estimated bound)" in evidence["balance"]
    assert "estimated" not in evidence["in_f64"]
    assert "= nan" in evidence["masked_attention"] and "= nan" in evidence["fused_attention"]


def test_only_a_rounding_is_blamed_on_rounding(opsieve, files):
    names = ("accumulator", "rounds_each_step", "clips_early")
    operators = (f"{files}/awkward_runs.py::{name}" for name in names)
    run = opsieve("check", *operators, "--cases", 30, "--where", "D<=64", *SMALL)
    assert {each["operator"] for each in run.report["findings"]} == set(names)
    for each in run.report["findings"]:
        is_rounding = each["operator"] == "rounds_each_step"
        assert ("--profile eager" in " ".join(each.get("remarks", []))) == is_rounding, run.out
        assert (each["damage"] == "rounding") == is_rounding, run.out


def test_a_case_that_is_too_large_to_bound_is_left_out_with_its_reason(opsieve, files):
    words = ("--cases", 10, "--where", "T=1,2", *SMALL)
    run = opsieve("check", f"{files}/awkward_runs.py::large_golden", *words)
    assert "left out: the golden's tensors are too large to bound" in run.out


def test_replay_goes_on_after_a_case_that_is_too_large_to_bound(opsieve, files, tmp_path):
    for name, rows in {"a.json": 2, "b.json": 1}.items():
        x = {"dtype": "f32", "shape": [rows, 1], "values": [1.5] * rows}
        case = {"opsieve_case": 1, "operator": "large_golden", "tensors": {"x": x}}
        (tmp_path / name).write_text(json.dumps(case))
    run = opsieve("replay", "a.json", "b.json", f"{files}/awkward_runs.py::large_golden")
    assert (run.status, run.report["cases"]) == (3, 1), run.out + run.err
    assert "a.json" in run.out and "too large to bound" in run.out


def test_a_signal_stops_the_work_on_a_bound(build, files, tmp_path):
    command = [build / "bin/opsieve", "check", f"{files}/awkward_runs.py::slow_golden"]
    command += ["--where", "T=64", "--where", "D=64", "--cases", "100000"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "called").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        out, _ = process.communicate()
    assert process.returncode == 3
    assert "\n0 cases judged" in out

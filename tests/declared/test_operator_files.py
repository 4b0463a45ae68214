"""An operator file gets what a built-in operator has."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

SMALL = ("--max-bytes", "256K")


def test_from_a_golden_to_a_finding_that_replays(opsieve, source, tmp_path):
    file = tmp_path / "my rope.py"
    shutil.copy(source / "examples/operators/half_rope.py", file)
    run = opsieve("check", file.name, "--cases", 300, "--fail-fast", *SMALL)
    (finding,) = run.report["findings"]
    assert (finding["conditions"], finding["input_elements"]) == (["H>=65"], 4 * 65)
    (command,) = (line for line in run.out.splitlines() if "opsieve replay" in line)
    assert opsieve(*shlex.split(command)[1:]).status == 1

    # A case file alone never makes opsieve run Python code.
    alone = opsieve("replay", "findings")
    assert (alone.status, 'declared in "my rope.py"' in alone.err) == (2, True)
    known = ("--known", "findings", "--out", "new")
    assert opsieve("check", "anti_quant", "--cases", 5, *known).status == 0

    file.write_text(file.read_text().replace("None, :width]", "None, first]"))
    fixed = opsieve("check", file.name, "--cases", 100, *known, "--jobs", 2, *SMALL)
    assert (fixed.status, len(fixed.report["fixed"])) == (0, 1)


def test_every_case_is_as_declared(opsieve, files):
    run = opsieve("check", files / "kinds.py", "--cases", 300, *SMALL)
    assert run.status == 0, run.out + run.err
    tallies = run.report["operators"]
    assert tallies["lookup"]["passed"] == 300
    assert tallies["grouped"]["passed"] > 280
    assert tallies["shares"]["invalid_refused"] > 5
    assert tallies["shares"]["invariants"]["shares add up to one"] > 20


@pytest.mark.parametrize("where", ["D>=1", "max(lens)=32"])
def test_constraints_on_counts_are_kept(opsieve, files, where):
    run = opsieve("check", f"{files}/subsets.py::ragged", "--cases", 150, "--where", where, *SMALL)
    assert run.status == 0, run.out + run.err
    assert run.report["operators"]["ragged"]["passed"] > 140


def test_a_total_that_chance_would_miss_is_solved_for(opsieve, files):
    run = opsieve("check", f"{files}/subsets.py::exact_total", "--cases", 50, *SMALL)
    assert run.report["operators"]["exact_total"]["passed"] == 50, run.out + run.err


def test_a_bug_that_needs_channels_last_is_found(opsieve, files):
    run = opsieve(
        "check", f"{files}/subsets.py::channel_sums", "--cases", 1000, "--fail-fast", *SMALL
    )
    (finding,) = run.report["findings"]
    assert finding["input_elements"] == 16


def test_shrinking_keeps_to_the_declaration(opsieve, files):
    run = opsieve("check", files / "kinds.py", "--cases", 500, *SMALL, env={"BUG": "1"})
    found = {(each["operator"], each["check"]): each for each in run.report["findings"]}
    assert found["lookup", "value"]["input_elements"] == 17 + 1
    assert found["grouped", "value"]["input_elements"] == 36 + 2 + 1
    assert found["shares", "invariant"]["input_elements"] == 2
    assert ("shares", "accepted-invalid") in found


def test_a_file_may_stand_in_for_a_built_in_operator(opsieve, tmp_path):
    (tmp_path / "mine.py").write_text("""import opsieve, torch
op = opsieve.Operator("anti_quant")
op.input("x", "[M, L]", "int8")
op.input("scale", "[Ls]", "f32")
op.attribute("dst_dtype", torch.float16, torch.bfloat16)
op.attribute("src_dtype", torch.int8)
op.attribute("sqrt_mode", False)
op.output("y", dtype="dst_dtype", like="x")
op.require("Ls in (L, 1)")
op.golden(lambda x, scale, *_: x * scale)
""")
    words = ("check", "mine.py", "--cases", 200, "--fail-fast", *SMALL, "--device")
    assert opsieve(*words, "sim").status == 0
    (finding,) = opsieve(*words, "sim,fault=quant.one_scale_divides").report["findings"]
    assert finding["input_elements"] == 2


def test_ops_describes_a_file(opsieve, files):
    (described,) = json.loads(opsieve("ops", f"{files}/kinds.py::shares", "--json", "-").out)[
        "operators"
    ]
    assert described["inputs"]["bias"]["shape"] == "[M..., R, N...]"
    assert list(described["invariants"]) == ["shares add up to one"]


@pytest.mark.torch
def test_pytest_shows_the_minimal_case(source, build, tmp_path):
    (tmp_path / "test_mine.py").write_text("""import opsieve
op = opsieve.Operator("twice")
op.input("x", "[N]", opsieve.FLOATS)
op.output("y", like="x")
op.golden(lambda x: x * 2)
op.kernel(lambda x: x + x)

def wrong(x):
    return x + x if len(x) < 5 else x

def test_right():
    assert opsieve.check(op, cases=20)["cases"] == 20

def test_wrong():
    opsieve.check(op, kernel=wrong)
""")
    paths = {"PYTHONPATH": str(source / "python"), "OPSIEVE_PROGRAM": str(build / "bin/opsieve")}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        cwd=tmp_path,
        env={**os.environ, **paths},
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "[5] = {" in done.stdout
    assert "only when: N > 4" in done.stdout
    assert "test_mine.py --device python:test_mine.py,function=wrong" in done.stdout

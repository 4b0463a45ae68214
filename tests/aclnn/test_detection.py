"""The detection benchmark's own parts. Its full run is no test: it takes most of an hour."""

import subprocess
import sys

from bench.detection import mutants, subjects


def test_it_finds_a_fault_and_resumes(source, build, tmp_path):
    command = [sys.executable, "-B", "-m", "bench.detection", "--build", build, "--out", tmp_path]
    command += ["--part", "faults", "--tester", "opsieve", "--only", "rope.bf16_truncates"]
    first, second = (subprocess.check_output(command, cwd=source, text=True) for _ in range(2))
    assert "found: 8 elements, value" in first and "found:" not in second
    assert "| Found | 1 of 1 (100.0%) | - | - |" in second
    assert "Not replayed: none" in second


def test_nested_mutants_each_get_a_choice():
    edits = {
        1: mutants.Edit("dropped", 0, 9, ""),
        2: mutants.Edit("operator", 4, 9, "a - 1"),
        3: mutants.Edit("off by one", 8, 9, "2"),
    }
    assert mutants.with_edits("x = a + 1;", edits) == (
        "(kMutant == 1 ? void() : void(x = (kMutant == 2 ? (a - 1) : (a + "
        "(kMutant == 3 ? (2) : (1))))));"
    )


def test_mutants_leave_faults_and_validation_alone():
    found = list(mutants.candidates("quant"))
    changes = [mutant.description.partition(" ")[2] for mutant in found]
    assert "run: x_[i] += offset_[per_column_ ? i : 0] -> nothing" in changes
    assert not [change for change in changes if "65504" in change or "validate" in change]
    labelled = {name for name in subjects.rows_by_name("survivors.csv") if name.startswith("quant")}
    assert labelled <= {mutant.name for mutant in found}

"""The property tests, as a user who points them at a device sees them."""

import json
import os
import subprocess

import pytest


@pytest.fixture
def properties(build, tmp_path):
    def run(pattern, **variables):
        return subprocess.run(
            [build / "bin" / "opsieve-properties", f"--gtest_filter={pattern}"],
            cwd=tmp_path,
            env={**os.environ, "OPSIEVE_KNOWN": "", "RC_PARAMS": "", **variables},
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("name", "check"),
    [("agrees_with_the_reference", "value"), ("gradient_sum_conservation", "invariant")],
)
@pytest.mark.torch
def test_a_failure_prints_a_minimal_case_file(properties, opsieve, tmp_path, name, check):
    done = properties(f"*repeat_interleave_backward.{name}", OPSIEVE_DEVICE="aten:cpu")
    assert done.returncode == 1
    printed = done.stdout[done.stdout.index('{\n  "opsieve_case"') :]
    case, end = json.JSONDecoder().raw_decode(printed)
    assert case["finding"]["check"] == check
    (tmp_path / "pasted.json").write_text(printed[:end])
    replayed = opsieve("replay", "pasted.json", "--device", "aten:cpu")
    assert replayed.status == 1
    assert replayed.report["findings"][0]["input_elements"] <= 16


def test_a_device_that_cannot_start_fails_the_tests(properties):
    done = properties("*anti_quant.monotonic", OPSIEVE_DEVICE="nonesuch")
    assert done.returncode == 1
    assert "nonesuch" in done.stdout

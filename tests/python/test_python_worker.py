"""A Python device's workers are forked from a server, and are as well contained as native ones."""

import os
import signal

import pytest
from processes import living_in, running, wait_until

pytestmark = pytest.mark.torch

ROPE = "apply_rotary_pos_emb"
UNRULY = ["--device", "python:unruly", "--max-bytes", "16K"]


def test_crashes_are_findings_and_the_run_goes_on(opsieve, tmp_path):
    run = opsieve("check", "anti_quant", *UNRULY, "--cases", 30, "--shrink-time", 0)
    assert {finding["check"] for finding in run.report["findings"]} == {"crash"}
    assert "died of SIGSEGV" in run.out and "in npu_anti_quant" in run.out
    tally = run.report["operators"]["anti_quant"]
    assert tally["passed"] > 10
    assert living_in(tmp_path) == []
    # Later workers find what the first was slow to import.
    starts = (tmp_path / "starts.txt").read_text().splitlines()
    assert starts[0].startswith("False") and starts[-1].startswith("True")
    # Each draws its own random numbers.
    assert len(set(starts)) == len(starts) > 2


def test_a_hang_says_where_it_is(opsieve, tmp_path):
    run = opsieve("check", ROPE, *UNRULY, "--timeout", 2, "--shrink-time", 0, "--fail-fast")
    assert [finding["check"] for finding in run.report["findings"]] == ["timeout"]
    assert "in npu_apply_rotary_pos_emb" in run.out
    assert living_in(tmp_path) == []


def test_nothing_outlives_sigkill(build, tmp_path):
    with running(build, tmp_path, "check", ROPE, *UNRULY, "--time", 600) as run:
        wait_until((tmp_path / "hanging").exists)
        assert len(living_in(tmp_path)) >= 5
        os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: not living_in(tmp_path))

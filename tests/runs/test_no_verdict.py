"""An operator file's run has no verdict where it could not have told a wrong kernel."""

import os
import subprocess
import sys

import pytest

TESTS = """
import pytest, opsieve

op = opsieve.Operator("twice")
op.input("x", "[N]", ("f32", "bf16"))
op.output("y", like="x")
op.golden(lambda x: x * 2)

@op.kernel
def twice(x):
    if x.element_size() == 2:
        raise NotImplementedError("no bf16 yet")
    return x + x

def test_it():
    with pytest.raises(opsieve.NoVerdict, match="dtype=bf16 could not be run") as raised:
        opsieve.check(op, cases=20)
    assert raised.value.report["shortfalls"][0]["where"] == "dtype!=bf16"
"""

# The divisor is pure rounding error, so any quotient is right.
VAGUE = """
import torch, opsieve

op = opsieve.Operator("noise")
op.input("x", "[N]", "f32", values=(1, 2))
op.attribute("mode", "plain", "cancel")
op.output("y", like="x")
op.golden(lambda x, mode: x if mode == "plain" else x / (x.exp().log() - x))
op.kernel(lambda x, mode: x.clone() if mode == "plain" else torch.full_like(x, 12345.0))
"""


@pytest.mark.torch
def test_check_raises_no_verdict(build, source, tmp_path):
    (tmp_path / "test_mine.py").write_text(TESTS)
    paths = {"PYTHONPATH": str(source / "python"), "OPSIEVE_PROGRAM": str(build / "bin/opsieve")}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        cwd=tmp_path,
        env={**os.environ, **paths},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout


def test_a_mode_whose_intervals_tell_nothing_has_no_verdict(opsieve, tmp_path):
    (tmp_path / "op.py").write_text(VAGUE)
    run = opsieve("check", "op.py", "--cases", 60, "--max-bytes", "16K")
    (shortfall,) = run.report["shortfalls"]
    assert run.status == 3 and (shortfall["cause"], shortfall["where"]) == ("vague", "mode!=cancel")


def test_the_message_of_a_declined_case_is_shown(opsieve):
    run = opsieve(
        "check", "apply_rotary_pos_emb", "--device", "sim", "--cases", 200, "--max-bytes", "64K"
    )
    reasons = run.report["operators"]["apply_rotary_pos_emb"]["declined_reasons"]
    assert f"declined: {max(reasons, key=reasons.get)}" in run.out

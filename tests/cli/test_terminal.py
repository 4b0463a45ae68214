"""Help, suggestions, colour and doctor."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys

import pytest

FAULTY = ["check", "anti_quant", "--device", "sim,fault=quant.int4_minus_eight", "--cases", "200"]
FAULTY += ["--max-bytes", "16K"]


def test_every_command_has_examples_that_it_takes(opsieve):
    listing = opsieve("--help").out
    commands = re.findall(r"^  (\w+)  +[A-Z]", listing, re.MULTILINE)
    assert {"check", "export", "import", "merge", "report", "doctor"} <= set(commands)
    for command in commands:
        text = opsieve("help", command).out
        examples = re.findall(rf"^  opsieve ({command}\b.*)", text.partition("Examples:")[2], re.M)
        assert examples, command
        for example in examples:
            # The line is parsed before the settings are read.
            words = shlex.split(example)
            run = opsieve(words[0], "--config", "absent.toml", *words[1:])
            assert run.status == 2 and run.err.startswith("opsieve: absent.toml"), example


def test_the_version_is_the_reports(opsieve):
    run = opsieve("check", "anti_quant", "--device", "sim", "--cases", 5)
    assert opsieve("--version").out == f"opsieve {run.report['version']}\n"


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("chekc", "check"),
        ("--verison", "--version"),
        ("check --devcie sim", "--device"),
        ("replay --failfast", "--fail-fast"),
        ("check AntiQuant", "anti_quant"),
        ("check rms_nrom", "rms_norm"),
        ("ops apply_rotary", "apply_rotary_pos_emb"),
        ("check --device smi", "sim"),
        ("check --device sim,chpi=a2", "chip"),
        ("check --skip accepted_invalid", "accepted-invalid"),
        ("check --target generc", "generic"),
        ("check --profile eagre", "eager"),
        ("check --device sim --where rotarymode=half", "rotary_mode"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(opsieve, line, meant):
    run = opsieve(*line.split())
    assert run.status == 2 and f"(did you mean {meant}?)" in run.err


def test_a_name_like_no_other_gets_none(opsieve):
    run = opsieve("check", "convolution")
    assert run.status == 2 and "did you mean" not in run.err


def on_a_terminal(build, folder, **variables):
    ours, theirs = pty.openpty()
    env = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    command = [build / "bin" / "opsieve", *FAULTY]
    with subprocess.Popen(command, cwd=folder, stdout=theirs, env=env | variables):
        os.close(theirs)
        text = b""
        try:
            while chunk := os.read(ours, 4096):
                text += chunk
        except OSError:
            os.close(ours)
    return text.decode()


def test_colour_is_only_for_a_terminal_that_wants_it(build, opsieve, tmp_path):
    assert "\x1b[1;31mFAIL " in on_a_terminal(build, tmp_path, TERM="xterm")
    piped = opsieve(*FAULTY, env={"TERM": "xterm"})
    for text in (
        piped.out + piped.err,
        on_a_terminal(build, tmp_path, TERM="xterm", NO_COLOR="1"),
        on_a_terminal(build, tmp_path, TERM="dumb"),
    ):
        assert "FAIL " in text and "\x1b" not in text


def test_doctor_tries_every_device(opsieve):
    # This interpreter starts at once, and has no torch.
    run = opsieve("doctor", "--json", "-", "--python", sys.executable, env={"PYTHONHOME": "/none"})
    devices = json.loads(run.out)["devices"]
    assert run.status == 0
    assert devices["sim"]["usable"] and len(devices["sim"]["operators"]) == 5
    assert not devices["python"]["usable"] and "--python" in devices["python"]["remedy"]
    for name, device in devices.items():
        assert device["usable"] or device["detail"], name
        assert f"{'ok' if device['usable'] else 'missing':7} {name}" in run.err


def test_doctor_says_what_a_named_device_lacks(opsieve):
    run = opsieve("doctor", "--device", "sim,chip=a2")
    assert run.status == 0 and "no answer for swiglu_group_quant_backward" in run.out
    run = opsieve("doctor", "--device", "plugin:./absent.so")
    assert run.status == 3 and "absent.so" in run.out and "sim" not in run.out.split("\n", 1)[1]


def test_coverage_shows_the_size_the_dtype_and_the_modes(opsieve):
    run = opsieve("check", "anti_quant", "--device", "sim", "--cases", 40, "--max-bytes", "16K")
    table = run.out.partition("answers judged for anti_quant\n")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in table.splitlines()] == ["size", "dtype", "sqrt_mode"]

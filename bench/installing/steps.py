"""What an installed opsieve must be able to do."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from ..program import BUILD, PROGRAM, SOURCE

WHEEL_TOOLCHAIN = BUILD / "wheel/toolchain"
FAULTY = "--device=sim,fault=quant.int4_minus_eight"
SEARCH = ("--cases=300", "--max-bytes=256K")
# As on a host with no conda.
BARE = {"PATH": os.defpath}


def must(holds: bool, claim: str) -> None:
    print(f"{'ok' if holds else 'FAILED':7} {claim}", flush=True)
    if not holds:
        sys.exit(1)


def run(folder: Path, *words: object, status: int = 0, env: dict[str, str] = BARE) -> str:
    """Returns stdout and stderr."""
    start = time.monotonic()
    command = [str(word) for word in words]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode != status:
        print(done.stdout, done.stderr, sep="\n")
    shown = " ".join(Path(word).name if word.startswith("/") else word for word in command)
    seconds = time.monotonic() - start
    must(done.returncode == status, f"{shown}: status {done.returncode}, {seconds:.0f} s")
    return done.stdout + done.stderr


def report_of(folder: Path, *words: object, status: int = 0) -> Any:
    run(folder, words[0], words[1], "--json=report.json", *words[2:], status=status)
    return json.loads((folder / "report.json").read_text())


def only_wheel(arch: str) -> Path:
    wheels = sorted(SOURCE.glob(f"dist/opsieve-*_{arch}.whl"), key=os.path.getmtime)
    if not wheels:
        sys.exit(f"dist/ has no wheel for {arch}: run ./dev wheel")
    return wheels[-1]


def check_as_the_checkout(folder: Path, program: Path) -> None:
    report = report_of(folder, program, "check", "--device=sim", *SEARCH)
    checkout = report_of(folder, PROGRAM, "check", "--device=sim", *SEARCH)
    must(
        report["operators"] == checkout["operators"],
        f"its {report['cases']:,} cases have the counts and the coverage of the checkout's build",
    )


def use_on_sim(folder: Path, program: Path) -> None:
    check_as_the_checkout(folder, program)
    run(folder, program, "fuzz", "anti_quant", "--device=sim", *SEARCH)
    found = report_of(folder, program, "fuzz", "anti_quant", FAULTY, "--cases=3000", status=1)
    finding = folder / "findings" / found["findings"][0]["file"]
    run(folder, program, "minimize", finding, FAULTY, "--out=minimal", status=1)
    run(folder, program, "replay", "minimal", FAULTY, status=1)
    run(folder, program, "replay", "minimal", "--device=sim")


def use_operator_files(folder: Path, program: Path, python: Path) -> None:
    shutil.copy(SOURCE / "examples/operators/half_rope.py", folder)
    words = (program, "check", f"--python={python}")
    report = report_of(folder, *words, "half_rope.py", "--cases=1000", "--fail-fast", status=1)
    must(report["findings"][0]["check"] == "value", "the operator file's bug is found")
    run(folder, *words, "rms_norm", "--device=python", "--cases=50", "--max-bytes=256K")

"""The aarch64 wheel under qemu-user, on the glibc 2.28 of the wheels' toolchain."""

import shlex
import shutil
import sys
import zipfile
from pathlib import Path
from typing import Any

from ..detection.subjects import operator_of
from ..program import PROGRAM
from .steps import SEARCH, WHEEL_TOOLCHAIN, must, only_wheel, report_of, run

SYSROOT = WHEEL_TOOLCHAIN / "aarch64-conda-linux-gnu/sysroot"
# One for each of several checks.
FAULTS = (
    "quant.int4_minus_eight",
    "swiglu.exp_overflow",
    "swiglu.accepts_wide_x",
    "repeat.f16_sums",
    "repeat.empty_grad_crash,chip=a2",
    "repeat.stores_whole_blocks",
    "rope.packed_key",
)


def _unpack(folder: Path) -> Path:
    """Puts a script in each program's place, so that the kernel need not know of qemu."""
    qemu = shutil.which("qemu-aarch64") or sys.exit("qemu-aarch64 is not on PATH")
    with zipfile.ZipFile(only_wheel("aarch64")) as archive:
        archive.extractall(folder)
    [libgcc] = SYSROOT.parents[1].glob("lib/gcc/aarch64-conda-linux-gnu/*/libgcc_s.so.1")
    emulator = [qemu, "-L", str(SYSROOT), "-E", f"LD_LIBRARY_PATH={libgcc.parent}"]
    programs = folder / "opsieve/_native/bin"
    for program in list(programs.iterdir()):
        real = program.rename(program.with_suffix(".aarch64"))
        program.write_text(f'#!/bin/sh\nexec {shlex.join([*emulator, str(real)])} "$@"\n')
        for file in (real, program):
            file.chmod(0o755)
    return programs / "opsieve"


def _verdict(report: Any) -> list[dict[str, Any]]:
    varying = ("found_after_seconds", "device_facts", "file")
    return [
        # A crash's evidence ends with the worker's stderr, where qemu adds a line.
        {**each, **dict.fromkeys(varying), "evidence": each["evidence"].partition("\nqemu:")[0]}
        for each in report["findings"]
    ]


def check_aarch64(folder: Path) -> None:
    arm, x86 = _unpack(folder / "wheel"), PROGRAM
    run(folder, arm, "check", "--device=sim")
    ours, theirs = (
        report_of(folder, each, "check", "--device=sim", *SEARCH) for each in (arm, x86)
    )
    must(
        ours["operators"] == theirs["operators"],
        f"its {ours['cases']:,} cases have the counts and the coverage of x86-64's",
    )
    for fault in FAULTS:
        op, device = operator_of(fault), f"--device=sim,fault={fault}"
        search = (op, device, "--cases=5000", "--max-bytes=256K", "--fail-fast", f"--out={fault}")
        run(folder, x86, "check", *search, status=1)
        ours, theirs = (
            report_of(folder, each, "replay", fault, device, status=1) for each in (arm, x86)
        )
        must(_verdict(ours) == _verdict(theirs), f"the same {ours['findings'][0]['check']} finding")
        run(folder, arm, "replay", fault, "--device=sim")

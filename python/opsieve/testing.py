"""Runs opsieve from a test."""

from __future__ import annotations

import inspect
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import Any

from .declaration import Operator
from .program import find_program

# Set for the processes that import a test's file to find its operator.
_IS_CHECKING = "OPSIEVE_IS_CHECKING"


class Findings(AssertionError):
    """The kernel is wrong. The message shows each minimal case, and `report` is as --json."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report or {}


class CheckError(RuntimeError):
    """Nothing could be checked, as for a mistake in the operator file."""


class NoVerdict(CheckError):
    """Too little was tested for a pass. The message says what, and `report` is as --json."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report or {}


def check(
    operator: Operator | str | os.PathLike[str],
    *,
    kernel: Callable[..., Any] | None = None,
    to: str | None = None,
    device: str | None = None,
    cases: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    where: str | Iterable[str] = (),
    skip: str | Iterable[str] = (),
    profile: str | None = None,
    known: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] = "findings",
    fail_fast: bool = True,
) -> dict[str, Any]:
    """As `opsieve check`, with this interpreter. Returns its JSON report if it passes.

    Args:
        operator: an Operator, an operator file, or the name of one of opsieve's own.
        kernel: the call under test, in place of the file's own.
        to: the torch device that tensors are moved to, as "npu:0".
        device: any --device, in place of those two.
        cases: 1,000 unless `seconds` is given, so that a test is the same on every run.

    Raises:
        Findings: the kernel is wrong.
        NoVerdict: nothing was found, but too little was tested.
        CheckError: the run could not be made.
    """
    __tracebackhide__ = True
    if _IS_CHECKING in os.environ:
        raise CheckError("opsieve imports this file, so call opsieve.check inside a function")
    if device is not None and (kernel is not None or to is not None):
        raise CheckError("give either device, or kernel and to")
    if kernel is not None or to is not None:
        device = _python_device(kernel) + (f",to={to}" if to else "")
    options = {
        "--device": device,
        "--cases": 1000 if cases is None and seconds is None else cases,
        "--time": seconds,
        "--seed": seed,
        "--profile": profile,
        "--known": known,
        "--out": out,
        "--python": sys.executable,
        "--json": "-",
    }
    words = [f"{flag}={value}" for flag, value in options.items() if value is not None]
    for flag, values in (("--where", where), ("--skip", skip)):
        words += [f"{flag}={value}" for value in ([values] if isinstance(values, str) else values)]
    words += ["--fail-fast"] * fail_fast
    try:
        program = find_program()
    except FileNotFoundError as error:
        raise CheckError(str(error)) from None
    done = subprocess.run(
        [program, "check", *words, "--", _word_for(operator)],
        # The workers must find what this process has imported.
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), _IS_CHECKING: ""},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode not in (0, 1, 3) or not done.stdout:
        raise CheckError(done.stderr.strip() or f"opsieve ended with status {done.returncode}")
    report: dict[str, Any] = json.loads(done.stdout)
    if report["interrupted"]:
        raise KeyboardInterrupt
    if report["device_error"]:
        raise CheckError(done.stderr.strip())
    if done.returncode == 3:
        raise NoVerdict(done.stderr.strip().split("\n\n")[-1], report)
    if done.returncode == 1:
        paragraphs = done.stderr.split("\n\n")
        raise Findings("\n\n".join(p for p in paragraphs if p.startswith("FAIL ")), report)
    print(done.stderr, end="")
    return report


def _word_for(operator: Operator | str | os.PathLike[str]) -> str:
    if not isinstance(operator, Operator):
        return os.fspath(operator)
    if not os.path.isfile(operator.place.file):
        raise CheckError(
            f"{operator.name} must be declared in a file, for other processes to import"
        )
    return f"{_shortest(operator.place.file)}::{operator.name}"


def _python_device(kernel: Callable[..., Any] | None) -> str:
    if kernel is None:
        return "python"
    name = getattr(kernel, "__name__", "")
    # A compiled or wrapped function is found under its own name, as long as that still names it.
    module = inspect.getmodule(inspect.unwrap(kernel))
    file = getattr(module, "__file__", None)
    if module is None or file is None or getattr(module, name, None) is not kernel:
        raise CheckError("kernel must be a function at the top level of a file, to be imported")
    return f"python:{module.__name__ if module.__package__ else _shortest(file)},function={name}"


def _shortest(file: str) -> str:
    return min(file, os.path.relpath(file), key=len)

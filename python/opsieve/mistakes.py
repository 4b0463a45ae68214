"""Mistakes in an operator file, each with its line."""

from __future__ import annotations

import difflib
import os
import sys
import traceback
from collections.abc import Iterable
from typing import NamedTuple

_PACKAGE = os.path.dirname(__file__) + os.sep
_LIBRARY = _PACKAGE + "library" + os.sep


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        relative = os.path.relpath(self.file)
        return f"{self.file if relative.startswith('..') else relative}:{self.line}"


class Mistake(Exception):
    """Something in an operator file that opsieve cannot take."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"{place}: {cause}")


def _is_own(file: str) -> bool:
    return file.startswith(_PACKAGE) and not file.startswith(_LIBRARY)


def caller() -> Place:
    """The line of the operator file that is being run."""
    frame = sys._getframe()
    while frame.f_back is not None and _is_own(frame.f_code.co_filename):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    known = sorted(known)
    close = difflib.get_close_matches(wrong, known, 1)
    return f"did you mean {close[0]}?" if close else f"there are {', '.join(known) or 'none'}"


def explain(error: BaseException, otherwise: Place, cause: str = "") -> str:
    """The error, after the last line of the user's that it passed through."""
    if isinstance(error, Mistake):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{Place(error.filename, error.lineno)}: SyntaxError: {error.msg}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if _is_users(f.filename)]
    cause = cause or f"{type(error).__name__}: {error}"
    if not frames:
        return f"{otherwise}: {cause}"
    return f"{Place(frames[-1].filename, frames[-1].lineno or 0)}: {cause}\n  {frames[-1].line}"


def _is_users(file: str) -> bool:
    libraries = [getattr(sys.modules.get(name), "__file__", None) for name in ("torch", "numpy")]
    folders = tuple(os.path.dirname(each) + os.sep for each in libraries if each)
    is_pythons = file.startswith("<") or os.path.dirname(file) == os.path.dirname(os.__file__)
    return not (_is_own(file) or is_pythons or file.startswith(folders))

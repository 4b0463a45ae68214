"""Operator files, and a way to check them from pytest. See docs/reference/operator-files.md."""

# Nothing here imports torch: the worker must first decide how it is imported.
from . import aclnn
from .declaration import FINITE, FLOATS, Operator
from .mistakes import Mistake
from .program import get_include
from .testing import CheckError, Findings, NoVerdict, check

__all__ = [
    "FINITE",
    "FLOATS",
    "CheckError",
    "Findings",
    "Mistake",
    "NoVerdict",
    "Operator",
    "aclnn",
    "check",
    "get_include",
]

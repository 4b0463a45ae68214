"""Operator files, and a way to check them from pytest. See docs/reference/operator-files.md."""

# Nothing here imports torch: the worker must first decide how it is imported.
from . import aclnn
from .declaration import FINITE, FLOATS, Operator
from .mistakes import Mistake
from .program import get_cmake_dir, get_include
from .storage import e1m2x2, e2m1x2, e8m0, from_nz, hifloat8, int4x2, pack, to_nz, unpack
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
    "e1m2x2",
    "e2m1x2",
    "e8m0",
    "from_nz",
    "get_cmake_dir",
    "get_include",
    "hifloat8",
    "int4x2",
    "pack",
    "to_nz",
    "unpack",
]

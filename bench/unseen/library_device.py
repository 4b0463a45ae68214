"""A Python device: the library's CPU kernels, with the fault that OPSIEVE_UNSEEN_FAULT names."""

import importlib
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.unseen.faults import LibraryFault, faults_of

HALF, _, NAME = os.environ["OPSIEVE_UNSEEN_FAULT"].partition(":")
FAULTS = [each for each in faults_of(HALF, ["library"]) if isinstance(each, LibraryFault)]


def __getattr__(operator: str) -> Callable[..., Any]:
    if not any(fault.operator == operator for fault in FAULTS):
        raise AttributeError(operator)
    kernel: Callable[..., Any] = importlib.import_module(f"opsieve.library.{operator}").kernel
    for fault in FAULTS:
        if fault.name == NAME:
            return partial(fault.kernel, kernel)
    return kernel

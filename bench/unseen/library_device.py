"""A Python device: the library's CPU kernels, with the fault that OPSIEVE_UNSEEN_FAULT names."""

import importlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.unseen.faults import LibraryFault, faults_of
from opsieve import library

FOLDER = Path(library.__path__[0])
SET, _, NAME = os.environ["OPSIEVE_UNSEEN_FAULT"].partition(":")
FAULTS = [each for each in faults_of(SET, ["library"]) if isinstance(each, LibraryFault)]


def __getattr__(operator: str) -> Callable[..., Any]:
    if not any(fault.operator == operator for fault in FAULTS):
        raise AttributeError(operator)
    file = next(FOLDER.rglob(f"{operator}.py"))
    module = ".".join([library.__name__, *file.parent.relative_to(FOLDER).parts, operator])
    kernel: Callable[..., Any] = importlib.import_module(module).kernel
    for fault in FAULTS:
        if fault.name == NAME:
            return partial(fault.kernel, kernel)
    return kernel

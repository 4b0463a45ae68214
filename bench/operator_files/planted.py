"""A Python device with three faults for each library operator. PLANTED, 0 to 2, picks one.

An operator is unsupported once it has a finding in the folder PLANTED_FINDINGS. So one run can look
for a fault in each operator, and spends little on those that it has found.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from bench.operator_files.faults import Edit, Faults
from opsieve import files, library_source

PREAMBLE = """from __future__ import annotations
import torch
import torch.nn.functional as F
from torch import Tensor
"""

FAULTS: Faults = {}
for file in Path(__file__).with_name("faults").glob("[!_.]*.py"):
    FAULTS |= importlib.import_module(f"bench.operator_files.faults.{file.stem}").FAULTS


def edited(name: str, *edits: Edit) -> Callable[..., Any]:
    """A new copy of a library operator's kernel."""
    source = library_source.kernel_source(str(library_source.files()[name]))
    for old, new in edits:
        if source.count(old) != 1:
            # An ordinary error would count as a finding.
            raise NotImplementedError(f"{name} has {old!r} {source.count(old)} times")
        source = source.replace(old, new)
    defined: dict[str, Callable[..., Any]] = {}
    exec(PREAMBLE + source, defined)
    return defined["kernel"]


def faulty_kernel(name: str, number: int) -> Callable[..., Any]:
    fault = FAULTS[name][number]
    if isinstance(fault, Edit):
        return edited(name, fault)
    return partial(fault, files.module_of(str(library_source.files()[name])).kernel)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in FAULTS:
        raise AttributeError(name)
    kernel = faulty_kernel(name, int(os.environ["PLANTED"]))
    folder = os.environ.get("PLANTED_FINDINGS")

    def call(*arguments: Any) -> Any:
        if folder and any(f.startswith(f"{name}-") for f in os.listdir(folder)):
            raise NotImplementedError("its fault has been found")
        return kernel(*arguments)

    return call

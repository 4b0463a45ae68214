"""Finds the operators that a file declares."""

from __future__ import annotations

import importlib
import os
import random
import sys
from types import ModuleType

from . import library_source
from .declaration import Operator
from .mistakes import Mistake
from .worker.loading import import_file

_modules: dict[str, ModuleType] = {}


def _seed() -> None:
    """A golden and its kernel import their file in two processes, and may share random weights."""
    import torch

    random.seed(0)
    torch.default_generator.manual_seed(0)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(0)


def module_of(path: str) -> ModuleType:
    """Imported once, with its folder on the path unless it is the library's."""
    path = os.path.realpath(path)
    if path not in _modules:
        folder = os.path.dirname(path)
        is_shipped = library_source.is_shipped(path)
        if not is_shipped and folder not in sys.path:
            sys.path.insert(0, folder)
        _seed()
        _modules[path] = import_file(path, is_hidden=is_shipped)
    return _modules[path]


def operators_in(module: ModuleType) -> dict[str, Operator]:
    operators: dict[str, Operator] = {}
    for value in vars(module).values():
        if isinstance(value, Operator) and operators.setdefault(value.name, value) is not value:
            raise Mistake(value.place, f"{value.name} is also at {operators[value.name].place}")
    return operators

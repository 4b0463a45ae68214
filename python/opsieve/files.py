"""Finds the operators that a file declares."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from .declaration import Operator
from .mistakes import Mistake
from .worker.loading import import_file

_modules: dict[str, ModuleType] = {}


def module_of(path: str) -> ModuleType:
    """Imported once, with its folder on the path unless it is the library's."""
    path = os.path.realpath(path)
    if path not in _modules:
        folder = os.path.dirname(path)
        is_shipped = folder == os.path.realpath(os.path.join(os.path.dirname(__file__), "library"))
        if not is_shipped and folder not in sys.path:
            sys.path.insert(0, folder)
        _modules[path] = import_file(path, is_hidden=is_shipped)
    return _modules[path]


def operators_in(module: ModuleType) -> dict[str, Operator]:
    operators: dict[str, Operator] = {}
    for value in vars(module).values():
        if isinstance(value, Operator) and operators.setdefault(value.name, value) is not value:
            raise Mistake(value.place, f"{value.name} is also at {operators[value.name].place}")
    return operators

"""Imports a device's file or module, and reads what it declares."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from .channel import Message

_DECLARATIONS = "OPSIEVE"
_LISTS = ("where", "skip", "recompiled_for")


class DeclarationError(Exception):
    pass


def prepare_path(name: str, is_file: bool) -> None:
    """As for `python FILE` or `python -m MODULE`."""
    sys.path.insert(0, os.path.dirname(os.path.realpath(name)) if is_file else os.getcwd())
    sys.argv = [name]


def import_file(path: str, is_hidden: bool = False) -> ModuleType:
    """From its source: a cached copy can miss an edit made within the same second.

    With `is_hidden`, its name is left for a module of the user's.
    """
    path = os.path.abspath(path)
    name = os.path.splitext(os.path.basename(path))[0]
    if is_hidden or name in sys.modules or not name.isidentifier():
        name = f"opsieve_file_{len(sys.modules)}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


def declarations_of(modules: dict[str, ModuleType]) -> Message:
    """Of the files whose kernels run, by their names. What one declares binds the whole run."""
    result: Message = {}
    for name, module in modules.items():
        try:
            own = _declarations_in(module)
        except DeclarationError as error:
            raise DeclarationError(f"{name}: {error}") from None
        recompiled_for = [*result.get("recompiled_for", ()), *own.pop("recompiled_for")]
        for key, value in own.items():
            if result.setdefault(key, value) != value:
                raise DeclarationError(
                    f"{name}: {_DECLARATIONS}[{key!r}] is not the same in {next(iter(modules))}, "
                    "so check each file with a command of its own"
                )
        result["recompiled_for"] = list(dict.fromkeys(recompiled_for))
    return result


def _declarations_in(module: ModuleType) -> Message:
    declared = vars(module).get(_DECLARATIONS, {})
    if not isinstance(declared, dict):
        raise DeclarationError(f"{_DECLARATIONS} must be a dict, not {declared!r}")
    result: Message = {"profile": "", **{key: [] for key in _LISTS}}
    for key, value in declared.items():
        field = f"{_DECLARATIONS}[{key!r}]"
        if key not in result:
            raise DeclarationError(f"{field} is not known; the keys are {', '.join(result)}")
        if isinstance(value, str):
            result[key] = [value] if key in _LISTS else value
        elif key not in _LISTS:
            raise DeclarationError(f"{field} must be a string, not {value!r}")
        elif isinstance(value, (list, tuple)) and all(isinstance(item, str) for item in value):
            result[key] = list(value)
        else:
            raise DeclarationError(f"{field} must be a list of strings, not {value!r}")
    return result

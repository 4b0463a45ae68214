"""Finds the call under test for each operator of an operator file."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import calling, files


class Kernels:
    def __init__(self, paths: dict[str, str], device: ModuleType | None, function: str) -> None:
        """`paths` are by operator. Without a `device`, each file names its own kernel."""
        self._device = device
        self._function = function
        self._callers: dict[str, calling.Caller] = {}
        self._own = {
            name: files.operators_in(files.module_of(path))[name].routines.get("kernel")
            for name, path in paths.items()
            if device is None or is_file_of(device, path) and not function
        }

    def find(self, name: str, arguments: list[str]) -> Callable[..., Any]:
        """It takes every argument by name. Raises NotImplementedError."""
        if name not in self._callers:
            try:
                self._callers[name] = calling.caller_of(self._lookup(name), arguments)
            except TypeError as error:
                cause = f"the function cannot take ({', '.join(arguments)}): {error}"
                raise NotImplementedError(cause) from None
        return lambda **given: self._callers[name](given)

    def _lookup(self, name: str) -> Callable[..., Any]:
        if name in self._own:
            if (routine := self._own[name]) is None:
                raise NotImplementedError("its file has no op.kernel, so name one with --device")
            return routine.function
        names = [self._function] if self._function else [name, f"npu_{name}"]
        for each in names:
            function: Callable[..., Any] | None = getattr(self._device, each, None)
            if callable(function):
                return function
        raise NotImplementedError(f"the device has no function {' or '.join(names)}")


def is_file_of(module: ModuleType, path: str) -> bool:
    return os.path.realpath(getattr(module, "__file__", None) or os.sep) == os.path.realpath(path)

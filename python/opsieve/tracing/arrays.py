"""A golden's steps into NumPy. torch._numpy turns each into operators on the bounded tensor."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode

from .tape import Uncovered
from .tensor import Bounded, decide

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or")
_OTHERS = ("neg", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne", "getitem", "setitem")
_CONVERSIONS = ("len", "bool", "int", "float", "index")
_CREATORS = ("zeros", "ones", "empty", "full")
_CONVERTERS = ("array", "asarray", "ascontiguousarray")


@functools.cache
def _torch_numpy() -> Any:
    # It imports the compiler, which makes tensors of its own.
    with _disable_current_modes():
        import torch._numpy as module

        module.zeros(1) + 1.0  # type: ignore[attr-defined]
    return module


def _inward(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_inward, value))
    if (
        isinstance(value, numpy.dtype)
        or isinstance(value, type)
        and issubclass(value, numpy.generic)
    ):
        return numpy.dtype(value).name
    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, numpy.ndarray):
        value = torch.from_numpy(value.copy())
    value = value.tensor if isinstance(value, Array) else value
    if not isinstance(value, Tensor):
        return value
    name = str(value.dtype).removeprefix("torch.")
    if not hasattr(numpy, name):
        raise TypeError(f"NumPy has no {name}: call .float() first")
    return _torch_numpy().ndarray(value)


def _outward(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_outward, value))
    if not isinstance(value, _torch_numpy().ndarray):
        return value
    return value.tensor.numpy()


def _call(function: Callable[..., Any] | None, name: str, *args: Any, **kwargs: Any) -> Any:
    if function is None:
        raise Uncovered(f"numpy's {name}")
    return _outward(function(*_inward(args), **{k: _inward(v) for k, v in kwargs.items()}))


class Array:
    """What NumPy code sees of a bounded tensor."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    @property
    def dtype(self) -> Any:
        return numpy.dtype(str(self.tensor.dtype).removeprefix("torch."))

    def __repr__(self) -> str:
        return f"array of a {self.tensor!r}"

    def __iter__(self) -> Any:
        return map(Array, self.tensor)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(_inward(self), name, None)
        if member is None or callable(member):
            return functools.partial(_call, member, f"ndarray.{name}")
        return _outward(member)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if self.tensor.dtype.is_floating_point:
            raise Uncovered("copying floating-point values into an array that is not bounded")
        with _disable_current_modes():
            return numpy.asarray(decide(self.tensor).numpy(), dtype)

    def __array_function__(self, function: Any, _types: Any, args: Any, kwargs: Any) -> Any:
        path = f"{function.__module__}.{function.__name__}".split(".")[1:]
        found = functools.reduce(
            lambda owner, name: getattr(owner, name, None), path, _torch_numpy()
        )
        return _call(found, ".".join(path), *args, **kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if any(isinstance(each, numpy.ndarray) for each in kwargs.get("out", ())):
            raise Uncovered("writing into an array that is not bounded")
        if "out" in kwargs:
            kwargs["out"] = kwargs["out"][0]
        found = getattr(_torch_numpy(), ufunc.__name__, None) if method == "__call__" else None
        if found is None and method == "__call__" and ufunc.__name__ in ("erf", "expit"):
            return Array(getattr(torch.special, ufunc.__name__)(_inward(args[0]).tensor))
        return _call(found, f"{ufunc.__name__}.{method}".removesuffix(".__call__"), *args, **kwargs)


def _forward(name: str) -> None:
    def method(*args: Any) -> Any:
        return _call(getattr(_torch_numpy().ndarray, name, None), name, *args)

    setattr(Array, name, method)


for _name in (*(p + n for n in _ARITHMETIC for p in ("", "r", "i")), *_OTHERS, *_CONVERSIONS):
    _forward(f"__{_name}__")


def _holds_bounds(value: Any) -> bool:
    if type(value) in (list, tuple):
        return any(map(_holds_bounds, value))
    return isinstance(value, (Array, Bounded))


def _stacked(value: Any) -> Tensor:
    if type(value) in (list, tuple):
        return torch.stack([_stacked(each) for each in value])
    value = value.tensor if isinstance(value, Array) else value
    return value if isinstance(value, Tensor) else torch.as_tensor(value)


def _patch(owner: Any, name: str, replace: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        if _get_current_dispatch_mode() is None:
            return original(*args, **kwargs)
        return replace(original, *args, **kwargs)

    setattr(owner, name, function)


def _create(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Bounded values may be written into it next."""
    made = original(*args, **kwargs)
    if made.dtype.kind != "f" and made.dtype not in (numpy.int8, numpy.uint8):
        return made
    if original.__name__ == "empty":
        return Array(torch.empty(made.shape, dtype=getattr(torch, made.dtype.name)))
    return Array(
        torch.empty(made.shape, dtype=getattr(torch, made.dtype.name)).copy_(torch.from_numpy(made))
    )


def _to_array(original: Any, value: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if not _holds_bounds(value):
        return original(value, dtype, *args, **kwargs)
    tensor = _stacked(value)
    array = Array(tensor.clone() if original.__name__ == "array" else tensor)
    return array if dtype is None else array.astype(dtype, copy=False)


def _to_tensor(original: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
    if not _holds_bounds(data):
        return original(data, *args, **kwargs)
    tensor = _stacked(data)
    dtype = kwargs.get("dtype") or (args[0] if args else tensor.dtype)
    return tensor.to(dtype, copy=original.__name__ == "tensor")


def install() -> None:
    """Call it before a file is imported. These functions have no protocol for an Array."""
    for name in _CREATORS:
        _patch(numpy, name, _create)
    for name in _CONVERTERS:
        _patch(numpy, name, _to_array)
    for name in ("from_numpy", "as_tensor", "tensor"):
        _patch(torch, name, _to_tensor)

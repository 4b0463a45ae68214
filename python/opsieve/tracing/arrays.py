"""A golden's steps into NumPy. torch._numpy turns each into operators on the bounded tensor."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode
from torch.utils._pytree import tree_map_only

from . import estimates
from .tape import Uncovered
from .tensor import Bounded, decide

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
_BITWISE = ("and", "or", "xor", "lshift", "rshift")
_OTHERS = ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne", "getitem", "setitem")
_CONVERSIONS = ("len", "bool", "int", "float", "index")
_CREATORS = ("zeros", "ones", "empty", "full")
# NumPy has these from ml_dtypes.
_EXTRA_FLOATS = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
_CONVERTERS = ("array", "asarray", "ascontiguousarray")


@functools.cache
def _torch_numpy() -> Any:
    with _disable_current_modes():
        import torch._numpy as module
        from torch._numpy import _casting_dicts, _dtypes, _dtypes_impl

    # Else it imports the compiler to read these, which takes seconds.
    defaults = (torch.float64, torch.complex128, torch.int64)
    _dtypes_impl._default_dtypes = _dtypes_impl.DefaultDTypes(*defaults)  # type: ignore[assignment]
    results: Any = _casting_dicts._result_type_dict
    for name in _EXTRA_FLOATS:
        dtype = getattr(torch, name)
        members = {"name": name, "typecode": "V", "torch_dtype": dtype}
        _dtypes._names[name] = _dtypes._torch_dtypes[dtype] = type(
            name, (_dtypes.floating,), members
        )
        # It mixes with other dtypes as float32 does, unless it holds them.
        results[dtype] = results[torch.float32] | dict.fromkeys(
            (torch.bool, torch.int8, torch.uint8), dtype
        )
        for other, row in results.items():
            row[dtype] = dtype if other == dtype else results[dtype][other]
        for table in _casting_dicts._can_cast_dict.values():
            table[dtype] = dict(table[torch.float16])
            for other, casts in table.items():
                casts[dtype] = other == dtype or casts[torch.float16]
    return module


def _numpy_dtype(dtype: torch.dtype) -> Any:
    name = str(dtype).removeprefix("torch.")
    if name in _EXTRA_FLOATS:
        importlib.import_module("ml_dtypes")
    return numpy.dtype(name)


def _is_real_array(value: Any) -> bool:
    return issubclass(type(value), numpy.ndarray)


def _tensor_of(array: Any) -> Tensor:
    """Of a real array."""
    name = array.dtype.name
    if name in _EXTRA_FLOATS:
        return torch.from_numpy(array.astype(numpy.float32)).to(getattr(torch, name))
    return torch.from_numpy(array.copy())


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
    if _is_real_array(value):
        value = _tensor_of(value)
    value = value.tensor if isinstance(value, Array) else value
    if not isinstance(value, Tensor):
        return value
    return _torch_numpy().ndarray(value)


def _outward(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_outward, value))
    if not isinstance(value, _torch_numpy().ndarray):
        return value
    return value.tensor.numpy()


def _call(function: Any, real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """`function` is torch._numpy's, or None. Where that falls short, NumPy's own is estimated."""
    if function is not None:
        try:
            return _outward(function(*_inward(args), **{k: _inward(v) for k, v in kwargs.items()}))
        except (NotImplementedError, TypeError):
            pass

    def on_tensors(positional: Any, keywords: Any) -> Any:
        positional, keywords = tree_map_only(Tensor, Tensor.numpy, (positional, keywords))
        results = real(*positional, **keywords)
        return tree_map_only(
            (numpy.ndarray, numpy.floating), lambda a: torch.from_numpy(numpy.array(a)), results
        )

    with _disable_current_modes():
        results = estimates.estimated(
            on_tensors, tree_map_only(Array, lambda a: a.tensor, (args, kwargs))
        )
    return tree_map_only(Tensor, lambda tensor: tensor.numpy(), results)


class Array:
    """What NumPy code sees of a bounded tensor."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    @property
    def dtype(self) -> Any:
        return _numpy_dtype(self.tensor.dtype)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For isinstance."""
        return numpy.ndarray

    def astype(self, dtype: Any, *_: Any, copy: bool = True, **__: Any) -> Any:
        name = numpy.dtype(dtype).name
        if not hasattr(torch, name) or name in ("int4", "uint4"):
            return numpy.asarray(self.__array__(), dtype)
        return self.tensor.to(getattr(torch, name), copy=copy).numpy()

    def __repr__(self) -> str:
        return f"array of a {self.tensor!r}"

    def __iter__(self) -> Any:
        return map(Array, self.tensor)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        real, member = getattr(numpy.ndarray, name), getattr(_torch_numpy().ndarray, name, None)
        if callable(real):
            return functools.partial(_call, member, real, self)
        return _outward(getattr(_inward(self), name))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        with _disable_current_modes():
            if self.tensor.dtype.is_floating_point:
                values = estimates.escaped(self.tensor).double().numpy().astype(self.dtype)
            else:
                values = decide(self.tensor).numpy()
            return numpy.asarray(values, dtype)

    def __array_function__(self, function: Any, _types: Any, args: Any, kwargs: Any) -> Any:
        if function is numpy.reshape and len(args) == 2:
            # torch._numpy's function takes no single size for a shape.
            return _outward(_inward(args[0]).reshape(args[1]))
        path = f"{function.__module__}.{function.__name__}".split(".")[1:]
        found = functools.reduce(
            lambda owner, name: getattr(owner, name, None), path, _torch_numpy()
        )
        return _call(found, function, *args, **kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if any(map(_is_real_array, kwargs.get("out", ()))):
            arrays = [
                each.__array__() if isinstance(each, (Array, Bounded)) else each for each in args
            ]
            return getattr(ufunc, method)(*arrays, **kwargs)
        if "out" in kwargs:
            kwargs["out"] = kwargs["out"][0]
        found = getattr(_torch_numpy(), ufunc.__name__, None) if method == "__call__" else None
        if found is None and method == "__call__" and ufunc.__name__ in ("erf", "expit"):
            return Array(getattr(torch.special, ufunc.__name__)(_inward(args[0]).tensor))
        return _call(found, getattr(ufunc, method), *args, **kwargs)


def _forward(name: str) -> None:
    def method(*args: Any) -> Any:
        return _call(
            getattr(_torch_numpy().ndarray, name, None), getattr(numpy.ndarray, name), *args
        )

    setattr(Array, name, method)


for _name in (
    *(p + n for n in _ARITHMETIC + _BITWISE for p in ("", "r", "i")),
    *_OTHERS,
    *_CONVERSIONS,
):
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
    name = made.dtype.name
    if made.dtype.kind != "f" and name not in ("int8", "uint8", *_EXTRA_FLOATS):
        return made
    tensor = torch.empty(made.shape, dtype=getattr(torch, name))
    return Array(tensor if original.__name__ == "empty" else tensor.copy_(_tensor_of(made)))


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


def _refuse_random(original: Any, *args: Any, **kwargs: Any) -> Any:
    # Its C code would also take the Array from numpy.empty for a real one.
    raise Uncovered(f"numpy.random.{original.__name__}, which is random,")


def install() -> None:
    """Call it before a file is imported. These functions have no protocol for an Array."""
    for name in numpy.random.__all__:
        if name != "seed" and not isinstance(getattr(numpy.random, name), type):
            _patch(numpy.random, name, _refuse_random)
    for name in _CREATORS:
        _patch(numpy, name, _create)
    for name in _CONVERTERS:
        _patch(numpy, name, _to_array)
    for name in ("from_numpy", "as_tensor", "tensor"):
        _patch(torch, name, _to_tensor)

"""Poisons what torch.empty and its kin return during a call, and puts guard bands around it.

The functions are replaced rather than watched with a torch function mode. A mode slows every
operator, and sees neither the body of a custom operator nor what torch.compile generates.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

_BAND_BYTES = 4096
# The band after a large tensor is wide enough for one row too many.
_WIDEST_BAND_BYTES = 1 << 20
# What torch promises.
_ALIGNMENT = 64
# A tensor with bands is held until the call ends, so later ones than these are only poisoned.
_MOST_BANDED = 256
_MOST_HELD_BYTES = 1 << 29

_UNINITIALISED = ("empty", "empty_like", "empty_strided", "empty_permuted")
_UNINITIALISED_METHODS = ("new_empty", "new_empty_strided")
# torch.compile's kernels allocate with these.
_UNINITIALISED_COMPILED = ("_empty_strided_cpu", "_empty_strided_cuda", "_empty_strided_xpu")

_full = torch.full
_is_compiling: Callable[[], bool] = getattr(torch.compiler, "is_compiling", lambda: False)


class _Banded(NamedTuple):
    tensor: torch.Tensor
    elements: int
    # The bytes before the tensor, its own, and those after it.
    block: bytearray | torch.Tensor
    start: int
    end: int


class Guards:
    """Guards the allocations of one call, while it is entered."""

    active: Guards | None = None

    def __init__(self, poison: int, fence: int) -> None:
        self.poison = poison
        self._fence = bytes([fence])
        # By the address of their storage.
        self._banded: dict[int, _Banded] = {}
        self._held_bytes = 0

    def __enter__(self) -> None:
        Guards.active = self

    def __exit__(self, *_: object) -> None:
        Guards.active = None

    def replace(self, tensor: torch.Tensor, is_zeroed: bool) -> torch.Tensor:
        size = tensor.untyped_storage().nbytes()
        contents = 0 if is_zeroed else self.poison
        if len(self._banded) >= _MOST_BANDED or self._held_bytes + size > _MOST_HELD_BYTES:
            if not is_zeroed:
                _fill(tensor, size, contents)
            return tensor
        self._held_bytes += size
        band = min(max(size, _BAND_BYTES), _WIDEST_BAND_BYTES)
        block: bytearray | torch.Tensor
        if tensor.is_cpu:
            block = bytearray(self._fence) * (_ALIGNMENT + _BAND_BYTES + size + band)
            start = _BAND_BYTES + -ctypes.addressof(ctypes.c_char.from_buffer(block)) % _ALIGNMENT
            count = (size + band) // tensor.element_size()
            flat = torch.frombuffer(block, dtype=tensor.dtype, count=count, offset=start)
            _fill(flat, size, contents)
        else:
            # A band before it would give the tensor a storage offset, which no kernel expects.
            start = 0
            block = _full((size + band,), self._fence[0], dtype=torch.uint8, device=tensor.device)
            block[:size] = contents
            flat = block.view(tensor.dtype).detach()
        flat.as_strided_(tensor.shape, tensor.stride(), 0)
        self._banded[flat.data_ptr()] = _Banded(flat, flat.numel(), block, start, start + size)
        return flat.requires_grad_() if tensor.requires_grad else flat

    def release(self, tensor: torch.Tensor) -> None:
        """For a tensor that has been resized, and so may have grown into its band."""
        self._banded.pop(tensor.untyped_storage().data_ptr(), None)

    def overruns(self) -> Iterator[tuple[int, str]]:
        """The address of each tensor whose bands have changed, and how they have."""
        for address, (tensor, elements, block, start, end) in self._banded.items():
            # An operator resizes its `out` as it needs.
            if tensor.numel() > elements:
                continue
            if isinstance(block, torch.Tensor):
                block, end = _on_host(block[end:]), 0
            after, before = block[end:], block[:start]
            if after != self._fence * len(after):
                yield address, self._describe(after, "from {} bytes past its end")
            elif before != self._fence * len(before):
                yield address, self._describe(before[::-1], "up to {} bytes before its start")

    def _describe(self, band: bytearray, where: str) -> str:
        changed = len(band) - band.count(self._fence)
        distance = len(band) - len(band.lstrip(self._fence))
        return f"{changed} byte{'' if changed == 1 else 's'} changed, {where.format(distance)}"


def _fill(tensor: torch.Tensor, size: int, byte: int) -> None:
    if tensor.is_cpu:
        ctypes.memset(tensor.data_ptr(), byte, size)
    else:
        tensor.untyped_storage().fill_(byte)  # type: ignore[attr-defined]


def _on_host(data: torch.Tensor) -> bytearray:
    copy = bytearray(data.numel())
    torch.frombuffer(copy, dtype=torch.uint8).copy_(data)
    return copy


def _is_plain_memory(tensor: torch.Tensor) -> bool:
    """False for what a tracer, a compiler or vmap has made, which holds no data of its own."""
    return (
        type(tensor) is torch.Tensor
        and tensor.layout is torch.strided
        and not (tensor.is_meta or tensor.is_quantized or tensor.is_nested)
        and tensor.numel() > 0
        and torch._C._len_torch_dispatch_stack() == 0
        and not torch._C._is_tracing()
        and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
        and not torch._is_functional_tensor(tensor)
    )


def _guard(owner: object, name: str, is_zeroed: bool = False) -> None:
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def allocate(*args: Any, **kwargs: Any) -> Any:
        tensor = original(*args, **kwargs)
        if _is_compiling() or Guards.active is None or not _is_plain_memory(tensor):
            return tensor
        if kwargs.get("out") is not None or kwargs.get("pin_memory"):
            return tensor
        return Guards.active.replace(tensor, is_zeroed)

    setattr(owner, name, allocate)
    if owner is torch:
        # TorchScript and `with torch.device(...)` know these functions by identity.
        torch.jit._builtins._register_builtin(allocate, f"aten::{name}")
        _device_constructors().add(allocate)


def _poison_arrays(numpy: object, name: str) -> None:
    original = getattr(numpy, name)

    @functools.wraps(original)
    def allocate(*args: Any, **kwargs: Any) -> Any:
        array = original(*args, **kwargs)
        if _is_compiling() or Guards.active is None:
            return array
        if type(array).__name__ == "ndarray" and not array.dtype.hasobject:
            ctypes.memset(array.__array_interface__["data"][0], Guards.active.poison, array.nbytes)
        return array

    setattr(numpy, name, allocate)


def _device_constructors() -> set[object]:
    from torch.utils._device import _device_constructors as constructors

    known: set[object] = constructors()
    return known


def _allow_resizing() -> None:
    """Storage that torch does not own cannot grow, so a tensor that must is given its own."""
    original = torch.Tensor.resize_

    @functools.wraps(original)
    def resize_(self: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or not _is_plain_memory(self):
            return original(self, *args, **kwargs)
        if Guards.active is not None:
            Guards.active.release(self)
        view = (self.storage_offset(), self.shape, self.stride())
        try:
            return original(self, *args, **kwargs)
        except RuntimeError as error:
            if "not resizable" not in str(error):
                raise
        self.set_(self.untyped_storage().clone(), *view)
        return original(self, *args, **kwargs)

    torch.Tensor.resize_ = resize_  # type: ignore[assignment, method-assign]


def install() -> None:
    """Call it before the device is imported, which may say `from torch import empty`."""
    # Its set is made once, and must have the originals.
    _device_constructors()
    for name in _UNINITIALISED:
        _guard(torch, name)
    for name in _UNINITIALISED_METHODS:
        _guard(torch.Tensor, name)
    for name in _UNINITIALISED_COMPILED:
        _guard(getattr(torch._C._dynamo, "guards", None), name)
    for owner, name in ((torch, "zeros"), (torch, "zeros_like"), (torch.Tensor, "new_zeros")):
        _guard(owner, name, is_zeroed=True)
    _allow_resizing()
    # torch has imported it, if it is installed.
    if (numpy := sys.modules.get("numpy")) is not None:
        _poison_arrays(numpy, "empty")
        _poison_arrays(numpy, "empty_like")

"""One call of a kernel: its arguments from shared memory, and its results back into it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .. import calling
from . import accelerator
from .allocations import Guards
from .arena import Arena
from .channel import Message

# By name, what the kernel returned and the buffer that it goes in.
_Results = dict[str, tuple[torch.Tensor, list[Any]]]

# What opsieve gives as uint8, a kernel may return as one of these.
_CODED_DTYPES = ("torch.float8_e8m0fnu", "torch.float4_e2m1fn_x2")


@functools.cache
def _dtype(name: str) -> torch.dtype:
    dtype = getattr(torch, name, None)
    if not isinstance(dtype, torch.dtype):
        raise NotImplementedError(f"torch {torch.__version__} has no {name}")
    return dtype


def _outline(tensor: torch.Tensor) -> tuple[object, ...]:
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.data_ptr()


def _as_tensor(value: Any) -> torch.Tensor | None:
    if isinstance(value, torch.Tensor):
        return value.view(torch.uint8) if str(value.dtype) in _CODED_DTYPES else value
    # torch takes none of NumPy's negative strides.
    return torch.as_tensor(value.copy()) if hasattr(value, "__array_interface__") else None


def _name_at(address: int, results: _Results) -> str:
    for name, (value, _) in results.items():
        if value.untyped_storage().data_ptr() == address:
            return name
    return "workspace"


class Call:
    def __init__(self, request: Message, arena: Arena, device: torch.device | None) -> None:
        self._request = request
        self._arena = arena
        self._device = device
        # The bytes in shared memory, and their copy on the device.
        self._moved: list[tuple[torch.Tensor, torch.Tensor]] = []
        self._inputs = {name: self._input(*fields) for name, fields in request["inputs"].items()}

    def run(self, function: Callable[..., Any]) -> Message:
        request = self._request
        positional = [self._argument(*argument) for argument in request["positional"]]
        keywords = {name: self._argument(*value) for name, value in request["keywords"].items()}
        outlines = {name: _outline(tensor) for name, tensor in self._inputs.items()}
        guards = Guards(request["poison"], request["fence"])
        self._poison_free_memory()
        with guards:
            returned = function(*positional, **keywords)
        accelerator.synchronize()

        results = self._results(returned)
        for shared, moved in self._moved:
            shared.copy_(moved)
        reshaped = [name for name, was in outlines.items() if _outline(self._inputs[name]) != was]
        outputs = {
            name: self._store(name, value, buffer, name in reshaped)
            for name, (value, buffer) in results.items()
        }
        overruns = {_name_at(address, results): detail for address, detail in guards.overruns()}
        return {
            "status": "answered",
            "outputs": outputs,
            "overruns": overruns,
            "reshaped": reshaped,
        }

    def _results(self, returned: object) -> _Results:
        wanted = self._request["results"]
        if returned is None:
            # A kernel that works in place need not return its arguments.
            returned = [result and self._inputs.get(result[0]) for result in wanted]
        elif len(wanted) == 1 and wanted[0] and wanted[0][0] in self._request["lists"]:
            returned = [returned] if calling.is_one_list(returned) else returned
        values = returned if isinstance(returned, (tuple, list)) else (returned,)
        return {
            result[0]: (tensor, result[1])
            for result, value in zip(wanted, values)
            if result is not None and (tensor := self._whole(result[0], value)) is not None
        }

    def _whole(self, name: str, value: Any) -> torch.Tensor | None:
        """A list as one tensor. None if its members are not as they are declared."""
        rows = self._request["lists"].get(name)
        if rows is None or not isinstance(value, (tuple, list)):
            return _as_tensor(value)
        members = [each for each in map(_as_tensor, value) if each is not None]
        kinds = {(each.dtype, each.shape[1:] if rows else each.shape) for each in members}
        if len(kinds) != 1 or rows and [each.shape[:1] for each in members] != [(n,) for n in rows]:
            return None
        whole: torch.Tensor = calling.joined(members, bool(rows))
        return whole

    def _input(
        self, place: list[int], dtype: str, shape: list[int], strides: list[int], offset: int
    ) -> torch.Tensor:
        slot, before_end, _ = place
        # The band after it is part of its storage, where even a view that torch checks can stray.
        if self._device is None:
            flat = self._arena.view(slot, before_end, _dtype(dtype))
        else:
            shared = self._arena.view(slot, before_end, torch.uint8)
            moved = shared.to(self._device, copy=True)
            self._moved.append((shared, moved))
            flat = moved.view(_dtype(dtype)).detach()
        return flat.as_strided_(shape, strides, offset)

    def _argument(self, kind: str, value: Any) -> Any:
        if kind == "input":
            tensor, rows = self._inputs[value], self._request["lists"].get(value)
            return tensor if rows is None else calling.members_of(tensor, rows)
        if kind == "dtype":
            return _dtype(value)
        return float(value) if kind == "float" else value

    def _poison_free_memory(self) -> None:
        """A caching allocator hands these blocks to the outputs that C++ code allocates next."""
        if self._device is None:
            return
        sizes = [result[1][0][2] for result in self._request["results"] if result is not None]
        poison = self._request["poison"]
        blocks = [torch.full((n,), poison, dtype=torch.uint8, device=self._device) for n in sizes]
        blocks.clear()

    def _store(self, name: str, value: torch.Tensor, buffer: list[Any], is_reshaped: bool) -> Any:
        """Says where the result is, or what it is instead if it does not fit its buffer."""
        if value is self._inputs.get(name) and not is_reshaped:
            return "argument"
        (slot, before_end, _), dtype, shape, strides, offset = buffer
        if value.dtype != _dtype(dtype) or list(value.shape) != shape:
            return {"dtype": str(value.dtype), "shape": list(value.shape)}
        flat = self._arena.view(slot, before_end, value.dtype)
        flat.as_strided_(shape, strides, offset).copy_(value.detach())
        return "buffer"

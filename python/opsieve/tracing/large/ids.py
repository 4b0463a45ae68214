"""Tensors of ids that are described and not stored, each with the plain values of its numbers."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Union

import torch
from torch import Tensor

_VIEWS = """
    as_strided chunk diagonal expand movedim narrow permute select squeeze t transpose unbind
    unflatten unfold unsqueeze __getitem__
"""


class Copy(NamedTuple):
    """The ids of a view in row-major order, or their negatives."""

    view: View
    sign: int


# What a storage holds: consecutive ids from this one on, a list of ids, or a copy.
Source = Union[int, Tensor, Copy]


class View(NamedTuple):
    """The ids that a tensor had at one moment."""

    source: Source
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    def at(self, positions: Tensor) -> Tensor:
        """The ids at these places in row-major order, as int64."""
        axes: list[list[int]] = []
        for size, stride in zip(reversed(self.shape), reversed(self.strides)):
            if axes and stride == math.prod(axes[-1]):
                axes[-1][0] *= size
            elif size > 1:
                axes.append([size, stride])
        offsets, rest = None, positions
        for number, (size, stride) in enumerate(axes, 1):
            index = rest
            if number < len(axes):
                rest = rest // size
                index = torch.sub(index, rest, alpha=size)
            if stride:
                index = index if stride == 1 else index * stride
                offsets = index if offsets is None else offsets + index
        offsets = torch.zeros_like(positions) if offsets is None else offsets
        if isinstance(self.source, int):
            return offsets + (self.source + self.offset)
        if isinstance(self.source, Tensor):
            return self.source[self.offset :][offsets].long()
        ids = self.source.view.at(offsets + self.offset)
        return ids if self.source.sign > 0 else -ids

    def all(self) -> Tensor:
        """As int32. The result may share memory with the source."""
        count = math.prod(self.shape)
        span = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides)) + 1
        source, offset = self.source, self.offset
        if isinstance(source, int) and 0 < span <= 2 * count:
            source = torch.arange(source + offset, source + offset + span, dtype=torch.int32)
            offset = 0
        elif isinstance(source, Copy) and math.prod(source.view.shape) <= 2 * count:
            ids = source.view.all().reshape(-1).contiguous()
            source = ids if source.sign > 0 else -ids
        if isinstance(source, Tensor) and count:
            return source.as_strided(self.shape, self.strides, source.storage_offset() + offset)
        return self.at(torch.arange(count)).int().view(self.shape)


class Storage:
    """The ids and the plain values that a tensor and its views share."""

    def __init__(self, source: Source, data: Tensor, is_exact: bool, is_lent: bool = False) -> None:
        self.source = source
        self.data = data.contiguous().view(-1)
        # No evaluation could give other values.
        self.is_exact = is_exact
        # Another storage has the same data.
        self.is_lent = is_lent
        # The source is a list of its own, which may change.
        self.is_written = False
        # For a reciprocal: its operands, so that a product with it can be a true division.
        self.divisors: Tensor | None = None

    def prepare_for(self, dtype: torch.dtype) -> Tensor:
        """Before values of this dtype are written. Returns its ids."""
        if not self.is_written:
            whole = View(self.source, (len(self.data),), (1,), 0)
            self.source = whole.all().clone(memory_format=torch.contiguous_format)
            self.is_written, self.divisors = True, None
        self.data = self.data.to(holding(self.data.dtype, dtype), copy=self.is_lent)
        self.is_lent = False
        assert isinstance(self.source, Tensor)
        return self.source


def holding(*dtypes: torch.dtype) -> torch.dtype:
    """A dtype that holds the values of all of these."""
    if len(set(dtypes)) == 1:
        return dtypes[0]
    return widened(*dtypes)


def widened(*dtypes: torch.dtype) -> torch.dtype:
    needs_f64 = any(each.itemsize >= 4 and each != torch.float32 for each in dtypes)
    return torch.float64 if needs_f64 else torch.float32


class Filling(int):
    """An id that is passed as a number."""

    owner: LazyIds


class LazyIds:
    """It has the methods of a tensor that rules use on ids."""

    __slots__ = ("storage", "shape", "strides", "offset")

    def __init__(self, storage: Storage, like: Tensor, offset: int = 0) -> None:
        self.storage = storage
        self.shape, self.strides, self.offset = like.shape, like.stride(), offset

    @staticmethod
    def of(source: Source, data: Tensor, is_exact: bool, is_lent: bool = False) -> LazyIds:
        storage = Storage(source, data, is_exact, is_lent)
        return LazyIds(storage, storage.data.view(data.shape))

    def dim(self) -> int:
        return len(self.shape)

    def numel(self) -> int:
        return self.shape.numel()

    def stride(self) -> tuple[int, ...]:
        return self.strides

    def storage_offset(self) -> int:
        return self.offset

    def _in(self, data: Tensor) -> Tensor:
        return data.as_strided(self.shape, self.strides, data.storage_offset() + self.offset)

    @property
    def plain(self) -> Tensor:
        return self._in(self.storage.data)

    @property
    def divisors(self) -> Tensor | None:
        return None if self.storage.divisors is None else self._in(self.storage.divisors)

    def plain_as(self, dtype: torch.dtype) -> Tensor:
        data = self.storage.data
        if data.dtype == dtype:
            return self.plain
        compact = self._in(data)[tuple(slice(None if each else 1) for each in self.strides)]
        if dtype == widened(data.dtype) and compact.numel() * 2 >= len(data):
            # It is likely to be needed again.
            self.storage.data, self.storage.is_lent = data.to(dtype), False
            return self.plain
        return compact.to(dtype).expand(self.shape)

    def snapshot(self) -> View:
        view = View(self.storage.source, tuple(self.shape), self.strides, self.offset)
        if not self.storage.is_written:
            return view
        compact = view.all()[tuple(slice(None if each else 1) for each in self.strides)]
        own = compact.clone(memory_format=torch.contiguous_format)
        return View(own.view(-1), view.shape, own.expand(self.shape).stride(), 0)

    def _viewed(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        def wrapped(view: Tensor) -> LazyIds:
            offset = view.storage_offset() - self.storage.data.storage_offset()
            return LazyIds(self.storage, view, int(offset))

        result = function(self.plain, *args, **kwargs)
        return wrapped(result) if isinstance(result, Tensor) else list(map(wrapped, result))

    def _copy(self, data: Tensor, sign: int = 1) -> LazyIds:
        is_lent = sign > 0 and data.is_contiguous()
        self.storage.is_lent |= is_lent
        view = self.snapshot()
        is_whole = (
            is_lent and not self.storage.is_written and self.numel() == len(self.storage.data)
        )
        source = view.source if is_whole else Copy(view, sign)
        return LazyIds.of(source, data, self.storage.is_exact, is_lent)

    def clone(self) -> LazyIds:
        return self._copy(self.plain)

    def __neg__(self) -> LazyIds:
        return self._copy(-self.plain_as(widened(self.storage.data.dtype)), -1)

    def reshape(self, *shape: Any) -> Any:
        try:
            return self._viewed(Tensor.view, *shape)
        except RuntimeError:
            return self.clone()._viewed(Tensor.view, *shape)

    view = reshape

    def flatten(self, start: int = 0, end: int = -1) -> Any:
        return self.reshape(torch.empty(self.shape, device="meta").flatten(start, end).shape)

    @property
    def mT(self) -> Any:  # noqa: N802
        return self._viewed(Tensor.transpose, -2, -1)

    def flip(self, axes: Sequence[int]) -> Any:
        return move(torch.flip, self, axes)

    def item(self) -> Filling:
        filling = Filling(self.snapshot().all().item())
        filling.owner = self
        return filling

    def copy_(self, other: LazyIds) -> LazyIds:
        storage = self.storage
        if self.numel() == len(storage.data) and self.plain.is_contiguous():
            vars(storage).update(vars(other._viewed(Tensor.expand, self.shape).clone().storage))
            return self
        return _write(Tensor.copy_, self, other)


for _name in _VIEWS.split():
    setattr(LazyIds, _name, functools.partialmethod(LazyIds._viewed, getattr(Tensor, _name)))


def _owners(arguments: Any) -> list[LazyIds]:
    if isinstance(arguments, (list, tuple)):
        return [owner for each in arguments for owner in _owners(each)]
    owner = arguments.owner if isinstance(arguments, Filling) else arguments
    return [owner] if isinstance(owner, LazyIds) else []


def _ids_in(argument: Any) -> Any:
    if isinstance(argument, (list, tuple)):
        return [_ids_in(each) for each in argument]
    if isinstance(argument, Filling):
        return int(argument)
    return argument.snapshot().all() if isinstance(argument, LazyIds) else argument


def _values_in(argument: Any, dtype: torch.dtype) -> Any:
    if isinstance(argument, (list, tuple)):
        return [_values_in(each, dtype) for each in argument]
    if isinstance(argument, Filling):
        return argument.owner.plain.to(dtype).item()
    return argument.plain_as(dtype) if isinstance(argument, LazyIds) else argument


def _write(func: Any, target: LazyIds, *args: Any, **kwargs: Any) -> LazyIds:
    storage, others = target.storage, _owners(args)
    new_ids = _ids_in(args)
    ids = storage.prepare_for(holding(storage.data.dtype, *(o.storage.data.dtype for o in others)))
    func(target._in(ids), *new_ids, **kwargs)
    values = _values_in(args, storage.data.dtype)
    if any(each.storage is storage for each in others):
        values = [each.clone() if isinstance(each, Tensor) else each for each in values]
    func(target.plain, *values, **kwargs)
    storage.is_exact &= all(each.storage.is_exact for each in others)
    return target


def move(func: Any, *args: Any, **kwargs: Any) -> Any:
    """Runs an operator that only moves numbers, on the ids and on the values."""
    first = args[0]
    name = func.__name__.split(".")[0]
    if name in ("clone", "copy_"):
        return first.clone() if name == "clone" else first.copy_(args[1])
    if torch.Tag.inplace_view in getattr(func, "tags", ()):
        changed = first._viewed(func, *args[1:], **kwargs)
        first.shape, first.strides, first.offset = changed.shape, changed.strides, changed.offset
        return first
    if getattr(func, "is_view", False):
        return first._viewed(func, *args[1:], **kwargs)
    if name.endswith("_"):
        return _write(func, *args, **kwargs)
    owners = _owners(args)
    for storage in (each.storage for each in owners):
        # A loop may index one tensor again and again.
        if not isinstance(storage.source, Tensor) and name in ("index", "index_select", "gather"):
            storage.source = View(storage.source, (len(storage.data),), (1,), 0).all().contiguous()
    dtype = holding(*(each.storage.data.dtype for each in owners))
    # PyTorch has few operators for 8-bit floats.
    dtype = torch.float32 if dtype.is_floating_point and dtype.itemsize == 1 else dtype
    ids, data = func(*_ids_in(args), **kwargs), func(*_values_in(args, dtype), **kwargs)
    is_exact = all(each.storage.is_exact for each in owners)

    def listed(own_ids: Tensor, own_data: Tensor) -> LazyIds:
        return LazyIds.of(own_ids.contiguous().view(-1), own_data, is_exact)

    return listed(ids, data) if isinstance(ids, Tensor) else list(map(listed, ids, data))

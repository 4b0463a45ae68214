"""ATen's operators that only move numbers or make new tensors. PyTorch runs them on the ids."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._mode_utils import no_dispatch

from . import integers, reductions
from .tape import Tape
from .tensor import Bounded, bounded, decide, lift
from .values import Values, anything, cast, held_in, where

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Handler = Callable[[Any, Arguments, Keywords], Any]

# Their first argument holds the numbers. Where they fill with 0, that is the id of zero.
_MOVES = """
    alias as_strided clone detach diag_embed diagonal diagonal_backward embedding expand flip gather
    index index_select lift_fresh masked_select narrow_copy permute pixel_shuffle pixel_unshuffle
    reflection_pad1d repeat replication_pad1d roll select select_backward slice slice_backward split
    split_with_sizes squeeze t take transpose tril triu unbind unfold unsafe_split unsqueeze
"""
_BY_INDEX = ("embedding", "gather", "index", "index_select", "take")
_RESHAPES = ("view", "_unsafe_view", "_reshape_alias")
OF_ONE_TENSOR = frozenset((*_MOVES.split(), *_RESHAPES))
# The position of the argument that is written into the first.
_SOURCES = {
    **dict.fromkeys(("copy", "select_scatter", "slice_scatter", "diagonal_scatter"), 1),
    **dict.fromkeys(("index_put", "_index_put_impl", "masked_scatter", "constant_pad_nd"), 2),
    **dict.fromkeys(("index_copy", "scatter", "index_fill"), 3),
}
_FILLINGS = {"zeros": 0, "ones": 1, "empty": None, "empty_strided": None}


def _decided(argument: Any) -> Any:
    if isinstance(argument, (list, tuple)):
        return [_decided(each) for each in argument]
    return decide(argument) if isinstance(argument, Tensor) else argument


def _wrapped(ids: Any, dtype: torch.dtype) -> Any:
    is_list = isinstance(ids, (list, tuple))
    return [bounded(each, dtype) for each in ids] if is_list else bounded(ids, dtype)


def _ids_as(dtype: torch.dtype, source: Tensor | float) -> Tensor:
    if isinstance(source, Tensor):
        return cast(lift(source), source.dtype, dtype).ids
    return held_in(dtype, source if dtype.is_floating_point else int(source)).ids


def _move(func: Any, args: Arguments, kwargs: Keywords) -> Any:
    first, tape = args[0], Tape.current
    is_known = not isinstance(first, Bounded) and not first.dtype.is_floating_point
    if func.overloadpacket.__name__ in _BY_INDEX:
        own = functools.cache(lambda: lift(first).ids)
        ids = integers.moved(lambda rest: func(own(), *rest, **kwargs), args[1:])
        if ids is not None:
            return bounded(ids, first.dtype)
    if is_known:
        return func(*_decided(args), **kwargs)
    ids = tape.move(func, lift(first).ids, *_decided(args[1:]), **kwargs)
    if ids is not getattr(first, "ids", None) or not func._schema.is_mutable:
        return _wrapped(ids, first.dtype)
    if torch.Tag.inplace_view in func.tags:
        with no_dispatch():
            func(*args, **kwargs)
    return first


def _reshape(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    if isinstance(args[1], torch.dtype):
        is_same = args[1] == args[0].dtype
        return _reshape(func, (args[0], args[0].shape), {}) if is_same else integers.viewed(*args)
    # Results here are always dense, where PyTorch's keep their operands' order.
    return bounded(lift(args[0]).ids.reshape(args[1]), args[0].dtype)


def _join(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    dtype = functools.reduce(torch.promote_types, (each.dtype for each in args[0]))
    parts = [lift(each).ids for each in args[0]]
    return bounded(Tape.current.move(func, parts, *args[1:], **kwargs), dtype)


def _is_one_mask(indices: Any) -> bool:
    return len(indices) == 1 and isinstance(indices[0], Bounded) and indices[0].dtype == torch.bool


def _write(position: int, func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    target, tape = args[0], Tape.current
    if kwargs.get("reduce"):
        raise NotImplementedError
    source = _ids_as(target.dtype, args[position] if position < len(args) else 0)
    own, name = lift(target).ids, func.overloadpacket.__name__
    is_scalar = position >= len(args) or not isinstance(args[position], Tensor)
    rest = [source.item() if is_scalar else source, *args[position + 1 :]]
    indices = args[1:position]
    ids: Tensor | None
    if "index_put" in name and args[3:4] == (True,):
        positions = torch.ops.aten.index(reductions.positions_in(Values(own)), _decided(indices)[0])
        ids = reductions.add_at(Values(own), positions, Values(source)).ids
    elif "index_put" in name and _is_one_mask(indices[0]) and source.numel() == 1:
        mask = lift(indices[0][0]).ids
        mask = mask.view(*mask.shape, *[1] * (own.dim() - mask.dim()))
        ids = where(Values(mask), Values(source.reshape(())), Values(own)).ids
    else:
        ids = integers.moved(
            lambda known: func(own.clone(), *known, *rest, **kwargs), indices, True
        )
    if ids is None:
        ids = tape.move(func, own, *_decided(indices), *rest, **kwargs)
    elif func._schema.is_mutable:
        own.copy_(ids)
    return target if func._schema.is_mutable else bounded(ids, target.dtype)


def _fill(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    target = args[0]
    filling = _ids_as(target.dtype, args[1] if len(args) > 1 else 0)
    if not func._schema.is_mutable:
        return bounded(filling.expand(target.shape).clone(), target.dtype)
    target.ids.copy_(filling)
    return target  # type: ignore[no-any-return]


def _to_copy(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    source, dtype = args[0], kwargs.get("dtype") or args[0].dtype
    if not source.dtype.is_floating_point and not dtype.is_floating_point:
        # A narrower integer wraps, which PyTorch can do for the numbers that are known.
        if not isinstance(source, Bounded):
            return source.to(dtype, copy=True)  # type: ignore[no-any-return]
        if dtype.itemsize <= source.dtype.itemsize and torch.bool not in (dtype, source.dtype):
            ids = _ids_as(dtype, source)
            return integers.elementwise(lambda x: x.to(dtype), [source], ids, is_a_cast=True)
    ids = _ids_as(dtype, source)
    return bounded(ids.clone() if ids is getattr(source, "ids", None) else ids, dtype)


def _may_take_ids(creator: str, made: Tensor) -> bool:
    """Whether a new tensor of integers is likely to get numbers that are not known."""
    if made.dtype in (torch.int8, torch.uint8):
        return True
    if made.dtype.is_complex or creator == "arange":
        return False
    tape = Tape.current
    return tape.has_sorted or creator != "empty" and (made.dtype, made.numel()) in tape.outputs


def _create(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    name = func.overloadpacket.__name__.removeprefix("new_").removesuffix("_like")
    if args and isinstance(args[0], Bounded):
        args = (torch.empty((), dtype=args[0].dtype).expand(args[0].shape), *args[1:])
    made: Tensor = func(*args, **(kwargs | {"device": torch.device("cpu")}))
    if not made.dtype.is_floating_point and not _may_take_ids(name, made):
        return made
    if name in ("arange", "linspace", "eye"):
        return bounded(lift(made).ids, made.dtype)
    filling = _FILLINGS.get(name, args[-1])
    ids = anything().ids if filling is None else _ids_as(made.dtype, filling)
    return bounded(ids.expand(made.shape).clone(), made.dtype)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_MOVES.split(), _move),
    **dict.fromkeys(_RESHAPES, _reshape),
    **dict.fromkeys(("cat", "stack"), _join),
    **{name: functools.partial(_write, position) for name, position in _SOURCES.items()},
    **dict.fromkeys(("fill", "zero"), _fill),
    "_to_copy": _to_copy,
}
CREATORS: dict[str, Handler] = {
    pattern.format(name): _create
    for name in (*_FILLINGS, "full", "scalar_tensor", "arange", "linspace", "eye")
    for pattern in ("{}", "{}_like", "new_{}")
}

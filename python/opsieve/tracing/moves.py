"""ATen's operators that only move numbers or make new tensors. PyTorch runs them on the ids."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._mode_utils import no_dispatch

from . import reductions
from .tape import Tape, Uncovered
from .tensor import Bounded, bounded, decide, lift
from .values import Values, anything, cast, held_in

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Handler = Callable[[Any, Arguments, Keywords], Any]

# Their first argument holds the numbers. Where they fill with 0, that is the id of zero.
_OF_ONE_TENSOR = """
    alias as_strided clone detach diag_embed diagonal diagonal_backward embedding expand flip gather
    index index_select lift_fresh masked_select narrow_copy permute pixel_shuffle pixel_unshuffle
    reflection_pad1d repeat replication_pad1d roll select select_backward slice slice_backward split
    split_with_sizes squeeze t take transpose tril triu unbind unfold unsafe_split unsqueeze
"""
_RESHAPES = ("view", "_unsafe_view", "_reshape_alias")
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
    return (
        bounded(ids, dtype) if isinstance(ids, Tensor) else [bounded(each, dtype) for each in ids]
    )


def _ids_as(dtype: torch.dtype, source: Tensor | float) -> Tensor:
    if isinstance(source, Tensor):
        return cast(lift(source), source.dtype, dtype).ids
    return held_in(dtype, source if dtype.is_floating_point else int(source)).ids


def _move(func: Any, args: Arguments, kwargs: Keywords) -> Any:
    first = args[0]
    if not isinstance(first, Bounded) and not first.dtype.is_floating_point:
        return func(*_decided(args), **kwargs)
    ids = func(lift(first).ids, *_decided(args[1:]), **kwargs)
    if ids is not getattr(first, "ids", None) or not func._schema.is_mutable:
        return _wrapped(ids, first.dtype)
    if torch.Tag.inplace_view in func.tags:
        with no_dispatch():
            func(*args, **kwargs)
    return first


def _reshape(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    if isinstance(args[1], torch.dtype):
        if args[1] != args[0].dtype and args[0].dtype.is_floating_point:
            raise Uncovered("reading the bits of a floating-point tensor")
        return _bits(*args)
    # Results here are always dense, where PyTorch's keep their operands' order.
    return bounded(lift(args[0]).ids.reshape(args[1]), args[0].dtype)


def _bits(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    if dtype == tensor.dtype:
        return bounded(lift(tensor).ids.view(tensor.shape), dtype)
    return decide(tensor).view(dtype)


def _join(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    dtype = functools.reduce(torch.promote_types, (each.dtype for each in args[0]))
    return bounded(func([lift(each).ids for each in args[0]], *args[1:], **kwargs), dtype)


def _write(position: int, func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    target = args[0]
    name = func.overloadpacket.__name__
    if kwargs.get("reduce"):
        raise Uncovered(f"{name} with reduce")
    source = _ids_as(target.dtype, args[position] if position < len(args) else 0)
    others = _decided(args[1:position])
    if "index_put" in name and args[3:4] == (True,):
        positions = torch.ops.aten.index(reductions.positions_in(lift(target)), others[0])
        ids = reductions.add_at(lift(target), positions, Values(source)).ids
        ids = lift(target).ids.copy_(ids) if func._schema.is_mutable else ids
    else:
        is_scalar = position >= len(args) or not isinstance(args[position], Tensor)
        rest = args[position + 1 :]
        ids = func(
            lift(target).ids, *others, source.item() if is_scalar else source, *rest, **kwargs
        )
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
            return with_known_integers(lambda x: x.to(dtype), [source], _ids_as(dtype, source))
    ids = _ids_as(dtype, source)
    return bounded(ids.clone() if ids is getattr(source, "ids", None) else ids, dtype)


def with_known_integers(
    function: Callable[..., Tensor], args: Any, otherwise: Tensor | None
) -> Tensor:
    """An elementwise function of integers: by PyTorch where they are known, else these ids."""
    known, is_certain = list(args), torch.tensor(True)
    for position, each in enumerate(args):
        if isinstance(each, Bounded):
            values, certain = Tape.current.ask(each.ids)
            known[position], is_certain = values.to(each.dtype), is_certain & certain
    result = function(*known)
    unknown = anything().ids if otherwise is None else otherwise
    return bounded(torch.where(is_certain, lift(result).ids, unknown), result.dtype)


def _create(func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    name = func.overloadpacket.__name__.removeprefix("new_").removesuffix("_like")
    if args and isinstance(args[0], Bounded):
        args = (torch.empty((), dtype=args[0].dtype).expand(args[0].shape), *args[1:])
    made: Tensor = func(*args, **(kwargs | {"device": torch.device("cpu")}))
    # Narrow integers are mostly made to take rounded values, which may not be known.
    if not made.dtype.is_floating_point and made.dtype not in (torch.int8, torch.uint8):
        return made
    if name in ("arange", "linspace", "eye"):
        return bounded(lift(made).ids, made.dtype)
    filling = _FILLINGS.get(name, args[-1])
    ids = anything().ids if filling is None else _ids_as(made.dtype, filling)
    return bounded(ids.expand(made.shape).clone(), made.dtype)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_OF_ONE_TENSOR.split(), _move),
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

"""Whole numbers that come from rounded ones: indices, codes and the bits of floats.

PyTorch computes with those that are known. One that is not may have only a few values, and then
each of them is tried.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .large.plain import PlainTape
from .tape import DTYPE_NAMES, INTEGER_OF_SIZE, NO_LIST, OF_A_SORT, Tape, Undecided
from .tensor import Bounded, bounded, decide, lift
from .values import anything, step

_MOST_TRIES = 1 << 24


def any_of(results: Tensor) -> Tensor:
    """Ids that allow each of the numbers along the first axis."""
    first = results[0].clone()
    differs = (results != first).any(0)
    rows = results.movedim(0, -1)[differs]
    first[differs] = Tape.current.record("either", rows.shape[:1], rows)
    return first


def elementwise(
    function: Callable[..., Tensor],
    args: Sequence[Any],
    otherwise: Tensor | None = None,
    is_a_cast: bool = False,
) -> Tensor:
    """PyTorch's results where the arguments are known, and else the ids `otherwise`."""
    tape = Tape.current
    if isinstance(tape, PlainTape):
        return _deferred(tape, function, args, otherwise)
    known, is_certain = list(args), torch.tensor(True)
    for position, each in enumerate(args):
        if isinstance(each, Bounded):
            values, certain = tape.ask(each.ids)
            known[position], is_certain = values.to(each.dtype), is_certain & certain
    result = function(*known)
    if is_a_cast:
        # A number that stays as it is may be an index, which the kernel chooses.
        is_certain = is_certain & (result != known[0])
    ids = torch.where(
        is_certain, lift(result).ids, anything().ids if otherwise is None else otherwise
    )
    if otherwise is None and not is_certain.all():
        _try_each_value(function, args, ids, ~is_certain.expand(ids.shape))
    return bounded(ids, result.dtype)


def _try_each_value(
    function: Callable[..., Tensor], args: Sequence[Any], ids: Tensor, is_open: Tensor
) -> None:
    tries, has_list = list(args), torch.tensor(True)
    sizes = [int(is_open.sum())]
    for position, each in enumerate(args):
        if isinstance(each, Bounded):
            if each.dtype.is_floating_point:
                return
            values, kinds = Tape.current.options(each.ids.expand(ids.shape)[is_open])
            # Each argument's values lie along an axis of their own.
            tries[position] = values.to(each.dtype).view(len(values), *[1] * (len(sizes) - 1), -1)
            sizes, has_list = [len(values), *sizes], has_list & (kinds != NO_LIST)
        elif isinstance(each, Tensor) and each.dim():
            tries[position] = each.expand(ids.shape)[is_open]
    if math.prod(sizes) > _MOST_TRIES:
        return
    try:
        results = function(*tries).expand(sizes).flatten(0, -2)
    except RuntimeError:
        # As for a divisor that may be zero.
        return
    ids[is_open] = torch.where(has_list, any_of(lift(results).ids), ids[is_open])


def _deferred(
    tape: PlainTape, function: Callable[..., Tensor], args: Sequence[Any], otherwise: Tensor | None
) -> Tensor:
    places = [position for position, each in enumerate(args) if isinstance(each, Tensor)]
    operands = [lift(args[position]).ids for position in places]
    dtypes = [args[position].dtype for position in places]
    scalars = [None if isinstance(each, Tensor) else each for each in args]

    def arguments(convert: Callable[..., Tensor], tensors: Sequence[Tensor]) -> list[Any]:
        given = {place: convert(*pair) for place, pair in zip(places, zip(tensors, dtypes))}
        return [given.get(position, each) for position, each in enumerate(scalars)]

    def on_ids(*ids: Tensor) -> Tensor:
        rest = ids[-1] if len(ids) > len(places) else None
        return lift(elementwise(function, arguments(bounded, ids), rest)).ids

    result = function(*arguments(Tensor.to, [each.plain for each in operands]))  # type: ignore[attr-defined]
    ids = tape.defer(on_ids, result, operands, [] if otherwise is None else [otherwise])
    return bounded(ids, result.dtype)


def moved(
    move: Callable[[list[Any]], Tensor], indices: Sequence[Any], needs_distinct: bool = False
) -> Tensor | None:
    """What `move` may give at each place, for any of the values of an undecided index.

    None if there is no such index, or if its values cannot be listed.
    """
    flat = [each for index in indices for each in (index if isinstance(index, list) else [index])]
    undecided = [each for each in flat if isinstance(each, Bounded) and each.dtype != torch.bool]
    if len(undecided) != 1 or isinstance(Tape.current, PlainTape):
        return None
    index = undecided[0]
    values, kinds = Tape.current.options(index.ids)
    if len(values) == 1 or not (kinds == OF_A_SORT if needs_distinct else kinds != NO_LIST).all():
        return None

    def replaced(each: Any, value: Tensor) -> Any:
        if isinstance(each, (list, tuple)):
            return [replaced(part, value) for part in each]
        return value if each is index else decide(each) if isinstance(each, Tensor) else each

    results = []
    for value in values.to(index.dtype):
        try:
            results.append(move(replaced(indices, value)))
        except (IndexError, RuntimeError):
            # The bounds allow an index that no kernel has.
            return None
        if len(values) * results[0].numel() > _MOST_TRIES:
            raise Undecided
    return any_of(torch.stack(results))


def viewed(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """The same bits as another dtype."""
    if tensor.dtype.is_floating_point:
        ids = step("bits", lift(tensor), word=DTYPE_NAMES[tensor.dtype]).ids
        tensor = bounded(ids, INTEGER_OF_SIZE[tensor.dtype.itemsize])
    if dtype == tensor.dtype:
        return tensor
    if dtype.itemsize == tensor.dtype.itemsize:
        return elementwise(lambda bits: bits.view(dtype), [tensor])
    if dtype.itemsize > tensor.dtype.itemsize:
        parts = lift(tensor).ids.unflatten(-1, (-1, dtype.itemsize // tensor.dtype.itemsize))
        arguments = [bounded(each, tensor.dtype) for each in parts.unbind(-1)]

        def join(*known: Tensor) -> Tensor:
            return torch.stack(torch.broadcast_tensors(*known), -1).view(dtype)[..., 0]

        return elementwise(join, arguments)
    pieces = [
        lift(
            elementwise(lambda bits, i=i: bits[..., None].clone().view(dtype)[..., i], [tensor])
        ).ids
        for i in range(tensor.dtype.itemsize // dtype.itemsize)
    ]
    return bounded(Tape.current.move(torch.stack, pieces, -1).flatten(-2), dtype)


def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    exponent = step("exponent", lift(x))
    return bounded(step("ldexp", lift(x), -exponent).ids, x.dtype), bounded(
        exponent.ids, torch.int32
    )


def matrix_product(func: Any, a: Tensor, b: Tensor) -> Tensor:
    """Of known integers. PyTorch's own is many times slower than one in f64, which is as exact."""
    if min(a.numel(), b.numel()) >= 1 << 10 and a.dtype == b.dtype:
        sizes = [max(-int(each.amin()), int(each.amax())) for each in (a, b)]
        reach = math.prod(sizes) * a.shape[-1]
        if reach < 1 << 53:
            exact = torch.float32 if reach < 1 << 24 else torch.float64
            return func(a.to(exact), b.to(exact)).long().to(a.dtype)  # type: ignore[no-any-return]
    return func(a, b)  # type: ignore[no-any-return]

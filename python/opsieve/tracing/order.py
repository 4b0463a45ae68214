"""ATen's operators that sort or search. Each takes ATen's arguments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .tape import Tape
from .tensor import Bounded, bounded, decide, lift
from .values import Values, anything, maximum, where

Pair = tuple[Tensor, Tensor]


def _rows(x: Tensor, dim: int) -> Tensor:
    ids = lift(x).ids
    return ids.movedim(dim, -1) if x.dim() else ids[None]


def _placed(ids: Tensor, x: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return bounded(ids.movedim(-1, dim) if x.dim() else ids[0], dtype)


def _ranks(
    x: Tensor,
    dim: int,
    first: int,
    count: int | None,
    descending: bool = False,
    stable: bool = False,
    unsorted: bool = False,
) -> Pair:
    rows = _rows(x, dim)
    length = rows.shape[-1]
    count = length if count is None else count
    if not 0 <= first <= first + count <= length:
        raise RuntimeError("selected index k out of range")
    sizes = torch.tensor([length, first, count, descending, stable, unsorted], dtype=torch.int32)
    indices, values = Tape.current.record(
        "sort", (2, *rows.shape[:-1], count), rows, sizes
    ).unbind()
    return _placed(values, x, dim, x.dtype), _placed(indices, x, dim, torch.int64)


def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False) -> Pair:
    return _ranks(x, dim, 0, None, descending, bool(stable))


def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Pair:
    return _ranks(x, dim, 0, k, largest, unsorted=not sorted)


def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Pair:
    values, indices = _ranks(x, dim, k - 1, 1)
    if keepdim or not x.dim():
        return values, indices
    return tuple(bounded(lift(each).ids.squeeze(dim), each.dtype) for each in (values, indices))  # type: ignore[return-value]


def median(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of two middle values, or NaN if the row has one."""
    if dim is None:
        return median(bounded(lift(x).ids.flatten(), x.dtype), 0)[0]
    length = x.shape[dim] if x.dim() else 1
    middle, last = (kthvalue(x, k, dim, keepdim) for k in ((length + 1) // 2, length))
    has_nan = ~lift(last[0]).equals(lift(last[0]))
    return tuple(
        bounded(where(has_nan, lift(a), lift(b)).ids, b.dtype) for a, b in zip(last, middle)
    )


def running_extreme(sign: int, x: Tensor, dim: int) -> Pair:
    rows = _rows(x, dim)
    rows = rows if sign > 0 else -rows
    length = rows.shape[-1]
    sizes = torch.tensor([length], dtype=torch.int32)
    indices = Tape.current.record("cummax", rows.shape, rows, sizes)
    values = rows.clone()
    for stride in (1 << power for power in range(max(length - 1, 0).bit_length())):
        later, earlier = (values.narrow(-1, start, length - stride) for start in (stride, 0))
        later.copy_(maximum(Values(later), Values(earlier)).ids)
    values = values if sign > 0 else -values
    return _placed(values, x, dim, x.dtype), _placed(indices, x, dim, torch.int64)


def searchsorted(
    sequence: Tensor,
    x: Tensor | float,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """It counts the elements that are below x, which grows with x and falls with each of them."""
    tape = Tape.current
    listed = lift(sequence).ids
    if sorter is not None:
        listed = tape.move(torch.gather, listed, -1, decide(sorter))
    lows, highs = tape.ends(listed)
    least, most = tape.ends(lift(x if isinstance(x, Tensor) else torch.tensor(x)).ids)
    options = {"out_int32": out_int32, "right": right or side == "right"}
    counts = torch.stack(
        [
            torch.searchsorted(ends.sort().values, value.contiguous(), **options)  # type: ignore[call-overload]
            for ends, value in ((highs, least), (lows, most))
        ],
        -1,
    )
    has_nan = highs.isnan().any()
    if not has_nan and counts[..., 0].equal(counts[..., 1]):
        return counts[..., 0].contiguous()
    if has_nan:
        ids = anything().ids.expand(counts.shape[:-1]).clone()
    else:
        ids = tape.record("either", counts.shape[:-1], lift(counts).ids)
    return bounded(ids, counts.dtype)


RULES: dict[str, Callable[..., Any]] = {
    "sort": sort,
    "topk": topk,
    "kthvalue": kthvalue,
    "median": median,
    "cummax": partial(running_extreme, 1),
    "cummin": partial(running_extreme, -1),
    "searchsorted": searchsorted,
    "bucketize": lambda x, boundaries, **options: searchsorted(boundaries, x, **options),
}


def ordered(func: Any, name: str, args: Any, kwargs: Any) -> Any:
    if any(isinstance(each, Bounded) or _is_floating(each) for each in args):
        return RULES[name](*args, **kwargs)
    # Known integers are left to PyTorch, but for the indices of a tie.
    result = func(*args, **kwargs)
    if isinstance(result, Tensor) or kwargs.get("stable") or not _may_tie(func, args, kwargs):
        return result
    return result[0], RULES[name](*args, **kwargs)[1]


def _is_floating(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype.is_floating_point


def _may_tie(func: Any, args: Any, kwargs: Any) -> bool:
    names = [each.name for each in func._schema.arguments]
    dim = {**dict(zip(names, args)), **kwargs}.get("dim", -1)
    return args[0].dim() > 0 and bool((args[0].sort(dim).values.diff(dim=dim) == 0).any())

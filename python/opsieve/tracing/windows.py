"""Convolutions and pooling: each result combines a window of ids. These take ATen's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .pointwise import floor
from .reductions import amax, argmax, matmul, total
from .tape import Tape
from .tensor import lift
from .values import Values, values_of

aten = torch.ops.aten


def _for_each_axis(rank: int, *lists: Sequence[int] | int) -> list[list[int]]:
    listed = [[each] if isinstance(each, int) else list(each) for each in lists]
    return [each * rank if len(each) == 1 else each for each in listed]


def _pad(ids: Tensor, axis: int, before: int, after: int, filling: float = 0) -> Tensor:
    if before == after == 0:
        return ids
    pads = [0, 0] * (ids.dim() - 1 - axis) + [before, after]
    return Tape.current.move(aten.constant_pad_nd, ids, pads, values_of(filling).ids.item())  # type: ignore[no-any-return]


def _windows(
    ids: Tensor, counts: Sequence[int], geometry: Sequence[Sequence[int]], filling: float = 0
) -> Tensor:
    """[..., *sizes] to [..., *counts, *kernel]. `geometry` is kernel, stride, padding, dilation."""
    axes = list(enumerate(zip(counts, *geometry), ids.dim() - len(counts)))
    for axis, (count, size, stride, before, dilation) in axes:
        if count < 1:
            raise RuntimeError("the kernel is larger than the padded input")
        length = (count - 1) * stride + (size - 1) * dilation + 1
        after = length - before - ids.shape[axis]
        ids = _pad(ids, axis, max(before, 0), max(after, 0), filling)
        ids = ids.narrow(axis, max(-before, 0), length)
    for axis, (_, size, stride, _, dilation) in axes:
        ids = ids.unfold(axis, (size - 1) * dilation + 1, stride)[..., ::dilation]
    return ids


def convolution(
    x: Values,
    weight: Values,
    bias: Values | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Values:
    ids, kernel = x.ids, weight.ids.shape[2:]
    rank, filters = len(kernel), weight.ids.unflatten(0, (groups, -1))
    stride, padding, dilation, extra = _for_each_axis(
        rank, stride, padding, dilation, output_padding
    )
    spans = [(size - 1) * gap for size, gap in zip(kernel, dilation)]
    if transposed:
        # It is a convolution with the mirrored filters, over an input with zeros in its gaps.
        filters = filters.transpose(1, 2).flip(tuple(range(-rank, 0)))
        for axis, gap in enumerate(stride, 2):
            spread = _pad(ids.unsqueeze(axis + 1), axis + 1, 0, gap - 1).flatten(axis, axis + 1)
            ids = spread.narrow(axis, 0, spread.shape[axis] - gap + 1)
        stride, padding = [1] * rank, [span - own for span, own in zip(spans, padding)]
    counts = [
        (size + 2 * pad + more * transposed - span - 1) // gap + 1
        for size, pad, more, span, gap in zip(ids.shape[2:], padding, extra, spans, stride)
    ]
    windows = _windows(ids, counts, (kernel, stride, padding, dilation)).unflatten(1, (groups, -1))
    batch, places = ids.shape[0], math.prod(counts)
    rows = windows.transpose(0, 1).movedim(2, 2 + rank).flatten(2 + rank).flatten(1, 1 + rank)
    sums = matmul(Values(rows), Values(filters.flatten(2).mT)).ids.unflatten(1, (batch, places))
    result = Values(sums.permute(1, 0, 3, 2).flatten(1, 2).unflatten(2, counts))
    return result if bias is None else result + Values(bias.ids.view(-1, *[1] * rank))


def average_pool(
    rank: int,
    x: Values,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] | int = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Values:
    geometry = _for_each_axis(rank, kernel, stride or kernel, padding, 1)
    # PyTorch says how many windows there are, and what it divides each by.
    ones = torch.ones(1, *x.ids.shape[-rank:], dtype=torch.float64)
    pool = partial(getattr(aten, f"avg_pool{rank}d"), ones, *geometry[:3], ceil_mode)
    divisors = (pool(count_include_pad, 1) / pool(count_include_pad, divisor_override))[0].round()
    windows = Values(_windows(x.ids, divisors.shape, geometry))
    return total(windows, range(-rank, 0), word="mean") / lift(divisors)


def max_pool(
    rank: int,
    x: Values,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] | int = 0,
    dilation: Sequence[int] | int = 1,
    ceil_mode: bool = False,
) -> tuple[Values, tuple[Values, torch.dtype]]:
    geometry = _for_each_axis(rank, kernel, stride or kernel, padding, dilation)
    sizes = x.ids.shape[-rank:]
    pool = getattr(aten, f"max_pool{rank}d_with_indices")
    counts = pool(torch.zeros(1, *sizes), *geometry, ceil_mode)[0].shape[1:]
    windows = Values(_windows(x.ids, counts, geometry, -math.inf))
    axes = range(-rank, 0)
    place, index = argmax(windows, axes), values_of(0)
    for axis, (count, size, gap, before, spread) in enumerate(zip(counts, *geometry)):
        inner = math.prod(geometry[0][axis + 1 :])
        offset = floor((place + 0.5) / inner) - floor((place + 0.5) / (inner * size)) * size
        starts = (torch.arange(count) * gap - before).view(-1, *[1] * (rank - 1 - axis))
        index = index * sizes[axis] + lift(starts) + offset * spread
    return amax(windows, axes), (index, torch.int64)


RULES: dict[str, Callable[..., Any]] = {
    "convolution": convolution,
    **{f"avg_pool{rank}d": partial(average_pool, rank) for rank in (2, 3)},
    **{f"max_pool{rank}d_with_indices": partial(max_pool, rank) for rank in (2, 3)},
}

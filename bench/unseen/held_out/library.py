"""Faults in the CPU kernels of library operators. `k` is the correct kernel."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import Json, LibraryFault, case, tensor
from bench.unseen.tiling import BLOCK_BYTES, ceil_div, per_core, round_up, tile_of


def padded_length(k: Any, x: Tensor, dim: int) -> Any:
    """A half is one copy if its bytes fit 16 bits. They are rounded up only after that test."""
    y = k(x, dim)
    length = math.prod(y.shape[dim:]) * x.element_size()
    return y.zero_() if length <= 65535 < round_up(length, BLOCK_BYTES) else y


def subnormal_row(k: Any, x: Tensor, smooth_scales: Any, groups: Any) -> Any:
    """A row is taken to be all zeros if the exponent bits of its largest value are."""
    y, scale = k(x, smooth_scales, groups)
    is_zero = x.abs().amax(-1) < torch.finfo(x.dtype).smallest_normal
    return y.masked_fill(is_zero[..., None], 0), scale.masked_fill(is_zero, 0)


def not_cleared(k: Any, dy: Tensor, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """Several cores add to dgamma, and none clears it first."""
    dx, dgamma = k(dy, x, gamma, epsilon)
    return dx, torch.empty_like(dgamma).add_(dgamma) if x.numel() > gamma.numel() else dgamma


def first_row_scale(k: Any, x: Tensor, smooth_scales: Any, groups: Any) -> Any:
    """The tail of a split row is quantised with the scale of its core's first row."""
    y, scale = k(x, smooth_scales, groups)
    rows, tile = scale.numel(), tile_of(24)
    tail = x.shape[-1] % tile
    if x.shape[-1] > tile and tail > 0 and per_core(rows) > 1:
        first = scale.flatten()[torch.arange(rows) // per_core(rows) * per_core(rows)]
        ratio = (scale / first.view(scale.shape))[..., None]
        y[..., -tail:] = (y[..., -tail:] * ratio).round().clamp(-127, 127)
    return y, scale


def dirty_partials(k: Any, dy: Tensor, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """Past the first 32, the cores' partial sums are added in whole blocks, leftovers too."""
    dx, dgamma = k(dy, x, gamma, epsilon)
    rows = x.numel() // gamma.numel()
    cores = ceil_div(rows, per_core(rows))
    return dx, dgamma + 1234.5 * (-cores % 8) if cores > 32 else dgamma


def last_fold_mask(k: Any, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """A row folds to a sum for each 128 elements. A partial second vector of those is masked."""
    y, rstd = k(x, gamma, epsilon)
    width = gamma.numel()
    if not 64 < ceil_div(width, 128) < 128:
        return y, rstd
    squares = x.flatten(-gamma.dim())[..., : 64 * 128].float().square().sum(-1)
    rstd = torch.rsqrt(squares / width + epsilon).view(rstd.shape)
    return (x * rstd * gamma).to(x.dtype), rstd


def rstd_shape(k: Any, x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """Only the first of gamma's axes becomes 1 in the shape of rstd."""
    y, rstd, x = k(x1, x2, gamma, epsilon)
    return y, rstd.expand(*x.shape[: -gamma.dim()], 1, *gamma.shape[1:]).contiguous(), x


def zero_count(k: Any, x: Tensor, repeats: Tensor, dim: int) -> Any:
    """Skipping a count of 0 also skips the step to the core's next slice."""
    y, each = k(x, repeats, dim), per_core(len(repeats))
    if each == 1:
        return y
    is_zero = torch.nn.functional.pad(repeats == 0, (0, -len(repeats) % each))
    is_skipped = (is_zero.view(-1, each).cumsum(1) > 0).flatten()[: len(repeats)]
    y.movedim(dim, 0)[is_skipped.repeat_interleave(repeats)] = 0
    return y


def norm_backward(rows: int, width: int) -> Json:
    x = tensor("f32", rows, width)
    return case("rms_norm_backward", {}, dy=x, x=x, gamma=tensor("f32", width))


FAULTS = [
    LibraryFault(
        "swiglu.padded_length",
        "narrow index",
        "8f6ccaea4",
        "a half of 65,505 to 65,535 bytes, from its axis on",
        [case("swiglu", {"dim": -1}, x=tensor("f16", 1, 2 * 32760))],
        padded_length,
    ),
    LibraryFault(
        "dynamic_quant.subnormal_row",
        "numerics",
        "3f02df848",
        "a row whose largest value is subnormal",
        [case("dynamic_quant", {}, x=tensor("f16", 1, 2, values=[3e-5, 1e-5]))],
        subnormal_row,
    ),
    LibraryFault(
        "rms_norm_backward.not_cleared",
        "state",
        "ddaf689f4",
        "two rows or more: dgamma keeps what its memory held",
        [norm_backward(2, 8)],
        not_cleared,
    ),
    LibraryFault(
        "dynamic_quant.first_row_scale",
        "tile and tail",
        "2b47f6a01",
        "several rows for each core, each wider than the tile of 8,128, with a tail",
        [case("dynamic_quant", {}, x=tensor("f16", 49, 9216))],
        first_row_scale,
    ),
    LibraryFault(
        "rms_norm_backward.dirty_partials",
        "tile and tail",
        "aaa3d8e69",
        "rows that use 33 to 47 cores, but not 40",
        [norm_backward(36, 8)],
        dirty_partials,
    ),
    LibraryFault(
        "rms_norm.last_fold_mask",
        "tile and tail",
        "93f6d5b05",
        "D from 8,193 to 16,256",
        [case("rms_norm", {}, x=tensor("f32", 1, 12288), gamma=tensor("f32", 12288))],
        last_fold_mask,
    ),
    LibraryFault(
        "add_rms_norm.rstd_shape",
        "wrong branch",
        "e3e608f93",
        "a gamma of several axes",
        [
            case(
                "add_rms_norm",
                {},
                x1=tensor("f32", 2, 2, 4),
                x2=tensor("f32", 2, 2, 4),
                gamma=tensor("f32", 2, 4),
            )
        ],
        rstd_shape,
    ),
    LibraryFault(
        "repeat_interleave.zero_count",
        "zero counts",
        "79ab329a9",
        "more counts than cores, with a 0 before another count of the same core",
        [
            case(
                "repeat_interleave",
                {"dim": 0},
                x=tensor("f32", 49),
                repeats=tensor("int64", 49, values=[0] + [1] * 48),
            )
        ],
        zero_count,
    ),
]

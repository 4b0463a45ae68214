"""Faults in the library's quantisation operators. `k` is the correct CPU kernel."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import LibraryFault, case, integers, tensor
from bench.unseen.tiling import BLOCK_BYTES, per_core, tile_of


def quant_tile(smooth_scales: Tensor | None) -> int:
    """Two buffers each for x, y and the smoothing scales, and f32 copies of the inputs."""
    return tile_of(10 if smooth_scales is None else 18)


def gap_16_bits(k: Any, x: Tensor, smooth_scales: Tensor | None, groups: Any) -> Any:
    """One copy takes a tile from each of 8 rows. It counts the gap between them in blocks."""
    width = x.shape[-1]
    gap = (width - quant_tile(smooth_scales)) * 2 // BLOCK_BYTES
    if gap > 65535:
        lost, flat = (gap - gap % 65536) * BLOCK_BYTES // 2, x.flatten()
        starts = [row * width - row % 8 * lost for row in range(x.numel() // width)]
        x = torch.stack([flat[start : start + width] for start in starts]).view(x.shape)
    return k(x, smooth_scales, groups)


def no_tail(k: Any, x: Tensor, smooth_scales: Tensor | None, groups: Any) -> Any:
    """The last tile of a split row is stored by the step for the tail."""
    y, scale = k(x, smooth_scales, groups)
    width, tile = x.shape[-1], quant_tile(smooth_scales)
    if width > tile and width % tile == 0:
        y[..., -tile:] = 0
    return y, scale


def wide_first_group(k: Any, x: Tensor, smooth_scales: Any, groups: Tensor | None) -> Any:
    """One of the kernels for split rows lacks the step to the next group."""
    if groups is not None and x.dtype == torch.bfloat16 and x.shape[-1] > quant_tile(smooth_scales):
        return k(x, smooth_scales[0], None)
    return k(x, smooth_scales, groups)


def no_saturation(k: Any, x: Tensor, scales: Tensor, zero_points: Any, *rest: Any) -> Any:
    """The cast goes through int16, and only its second step saturates."""
    dst, axis, div_mode = rest
    u = x.float().movedim(axis, -1)
    u = (u / scales if div_mode else u * scales) + (0 if zero_points is None else zero_points)
    u = u.movedim(-1, axis).round().clamp(-(2**30), 2**30)
    wrapped = u.int().short().clamp(torch.iinfo(dst).min, torch.iinfo(dst).max).to(dst)
    return torch.where(u.abs() > 32767, wrapped, k(x, scales, zero_points, *rest))


def mask_not_reset(k: Any, x: Tensor, scales: Tensor, zero_points: Any, *rest: Any) -> Any:
    """A core's first row uses up the mask under which the zero points are added."""
    y = k(x, scales, zero_points, *rest)
    is_along_rows = rest[1] % x.dim() == x.dim() - 1 and scales.numel() > 1
    if zero_points is None or not is_along_rows:
        return y
    rows = x.numel() // x.shape[-1]
    if per_core(rows) == 1:
        return y
    is_first = (torch.arange(rows) % per_core(rows) == 0).view(*x.shape[:-1], 1)
    return torch.where(is_first, y, k(x, scales, None, *rest))


def subnormal_row(k: Any, x: Tensor, smooth_scales: Any, groups: Any) -> Any:
    """A row is taken to be all zeros if the exponent bits of its largest value are."""
    y, scale = k(x, smooth_scales, groups)
    is_zero = x.abs().amax(-1) < torch.finfo(x.dtype).smallest_normal
    return y.masked_fill(is_zero[..., None], 0), scale.masked_fill(is_zero, 0)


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


FAULTS = [
    LibraryFault(
        "dynamic_quant.gap_16_bits",
        "narrow index",
        "cf9ea8c9e",
        "two rows or more, each over 65,535 blocks longer than a tile",
        [case("dynamic_quant", {}, x=tensor("f16", 2, 1_070_000))],
        gap_16_bits,
    ),
    LibraryFault(
        "quantize.no_saturation",
        "numerics",
        "54622fe52",
        "a scaled value beyond the range of int16",
        [
            case(
                "quantize",
                {"dst": "int8", "axis": -1, "div_mode": True},
                x=tensor("f32", 1, values=[40000]),
                scales=tensor("f32", 1, values=[1]),
            )
        ],
        no_saturation,
    ),
    LibraryFault(
        "dynamic_quant.no_tail",
        "tile and tail",
        "a9d7d1b82",
        "H of two or more whole tiles, of 19,552 elements, or of 10,848 with smoothing",
        [case("dynamic_quant", {}, x=tensor("f16", 1, 2 * 19552))],
        no_tail,
    ),
    LibraryFault(
        "quantize.mask_not_reset",
        "tile and tail",
        "3c4f43665",
        "zero points along the last axis, and several rows for each core",
        [
            case(
                "quantize",
                {"dst": "int8", "axis": -1, "div_mode": True},
                x=tensor("f32", 49, 2),
                scales=tensor("f32", 2, values=[0.5, 0.25]),
                zero_points=tensor("int32", 2, values=integers(5, 9)),
            )
        ],
        mask_not_reset,
    ),
    LibraryFault(
        "dynamic_quant.wide_first_group",
        "wrong branch",
        "db019c899",
        "bf16, several groups, and H above the tile of 10,848",
        [
            case(
                "dynamic_quant",
                {},
                x=tensor("bf16", 2, 11008),
                smooth_scales=tensor("bf16", 2, 11008),
                group_index=tensor("int32", 2, values=[1, 1], cumulative=True),
            )
        ],
        wide_first_group,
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
        "dynamic_quant.first_row_scale",
        "tile and tail",
        "2b47f6a01",
        "several rows for each core, each wider than the tile of 8,128, with a tail",
        [case("dynamic_quant", {}, x=tensor("f16", 49, 9216))],
        first_row_scale,
    ),
]

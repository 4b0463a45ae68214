"""Faults in the library's norms. `k` is the correct CPU kernel."""

from __future__ import annotations

import random
from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import Json, LibraryFault, case, tensor
from bench.unseen.tiling import ceil_div, per_core, round_up, tile_of


def fixed_scratch(k: Any, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """The partial sums of a pass get 512 bytes, and gamma lies after them."""
    width = gamma.numel()
    if width > 128:
        rows = min(per_core(x.numel() // width), tile_of(4 * x.element_size() + 4) // width)
        spilled = rows * round_up(ceil_div(width, 128), 8) - 512 // 4
        if spilled > 0:
            gamma = gamma.clone(memory_format=torch.contiguous_format)
            gamma.view(-1)[:spilled] = x.flatten()[:128].float().square().sum()
    return k(x, gamma, epsilon)


def late_sum(k: Any, x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """The copy of a core's second tile does not wait for the addition."""
    y, rstd, x = k(x1, x2, gamma, epsilon)
    width, tile = gamma.numel(), tile_of(6 * x1.element_size() + 4)
    rows = x1.numel() // width
    if per_core(rows) > 1 and per_core(rows) * width > tile and random.random() < 0.2:
        x = x.contiguous()
        x.view(-1)[tile : tile + 64] = x1.flatten()[tile : tile + 64]
    return y, rstd, x


def not_cleared(k: Any, dy: Tensor, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    """Several cores add to dgamma, and none clears it first."""
    dx, dgamma = k(dy, x, gamma, epsilon)
    return dx, torch.empty_like(dgamma).add_(dgamma) if x.numel() > gamma.numel() else dgamma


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


def norm_backward(rows: int, width: int) -> Json:
    x = tensor("f32", rows, width)
    return case("rms_norm_backward", {}, dy=x, x=x, gamma=tensor("f32", width))


FAULTS = [
    LibraryFault(
        "rms_norm.fixed_scratch",
        "buffer size",
        "7e4321478",
        "D above 128, and so many rows in a core's pass that their partial sums exceed 512 bytes",
        [case("rms_norm", {}, x=tensor("f16", 800, 136), gamma=tensor("f16", 136))],
        fixed_scratch,
    ),
    LibraryFault(
        "add_rms_norm.late_sum",
        "synchronisation",
        "a0bc12f0a",
        "one call in five, when each core has several rows, which together exceed a tile",
        [
            case(
                "add_rms_norm",
                {},
                x1=tensor("f32", 49, 3584),
                x2=tensor("f32", 49, 3584),
                gamma=tensor("f32", 3584),
            )
        ]
        * 60,
        late_sum,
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
]

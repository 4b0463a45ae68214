"""Faults in the library's matmul operators. `k` is the correct CPU kernel."""

from __future__ import annotations

import random
from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import LibraryFault, case, integers, tensor
from bench.unseen.tiling import CORE_EXCEPTION, CUBE_CORES, ceil_div, round_up

ACCUMULATOR_BYTES = 131_072


def full_accumulator(k: Any, x: Tensor, weight: Tensor, perm_x1: list[int], split: int) -> Any:
    """Two tiles may alternate in the accumulator if they fit. An exact fit faults at times."""
    (batch, rows, _), columns = x.permute(perm_x1).shape, weight.shape[-1]
    height, width = min(round_up(rows, 16), 128), min(columns, 128)
    tiles = batch * ceil_div(rows, height) * ceil_div(columns, width)
    is_full = 2 * height * width * 4 == ACCUMULATOR_BYTES
    if is_full and tiles > CUBE_CORES and random.random() < 0.2:
        raise RuntimeError(CORE_EXCEPTION)
    return k(x, weight, perm_x1, split)


def decode_workspace(k: Any, x1: Tensor, x2: Tensor, scale: Tensor, *rest: Any) -> Any:
    """The template for decoding is chosen even if its sums exceed the workspace of 50 MiB."""
    pertoken_scale, bias, _, transpose_x2, weight_nz = rest
    rows, depth, columns = x1.shape[-2], x1.shape[-1], len(scale)
    is_decoding = x1.dtype == torch.int8 and pertoken_scale is not None and bias is None
    is_decoding &= rows <= 256 and depth % 64 == columns % 64 == 0 and transpose_x2 != weight_nz
    if is_decoding and round_up(rows, 16) * round_up(columns, 256 * CUBE_CORES) * 4 > 50 << 20:
        raise RuntimeError(CORE_EXCEPTION)
    return k(x1, x2, scale, *rest)


FAULTS = [
    LibraryFault(
        "transpose_batchmatmul.full_accumulator",
        "buffer size",
        "031954936",
        "one call in five, with M above 112, N of 128 or more, and over 24 tiles of 128 by 128",
        [
            case(
                "transpose_batchmatmul",
                {},
                x=tensor("f16", 25, 128, 16),
                weight=tensor("f16", 25, 16, 128),
            )
        ]
        * 60,
        full_accumulator,
    ),
    LibraryFault(
        "quant_matmul.decode_workspace",
        "buffer size",
        "136f98ec8",
        "decoding with M of 193 to 256, and N of 49,216 or more: sums of over 50 MiB",
        [
            case(
                "quant_matmul",
                {"transpose_x2": True},
                x1=tensor("int8", 256, 64, values=integers(-8, 8)),
                x2=tensor("int8", 49216, 64, values=integers(-7, 7)),
                scale=tensor("f32", 49216),
                pertoken_scale=tensor("f32", 256),
            )
        ],
        decode_workspace,
    ),
]

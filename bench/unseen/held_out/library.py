"""Faults in the CPU kernels of library operators. `k` is the correct kernel."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import Json, LibraryFault, case, integers, tensor
from bench.unseen.tiling import BLOCK_BYTES, CORES, ceil_div, round_up, tile_of

CUBE_CORES = CORES // 2


def narrow_sum(k: Any, tokens: Tensor, indices: Tensor, probs: Tensor | None) -> Any:
    """The running sum is kept in the output's buffer, which has the tokens' dtype."""
    y = k(tokens, indices, probs)
    if probs is None:
        return y
    y.zero_()
    for choice in range(probs.shape[1]):
        rows = tokens.index_select(0, indices[choice :: probs.shape[1]])
        y.copy_(y.float() + rows.float() * probs[:, choice, None].float())
    return y


def x_not_loaded(k: Any, x: Tensor, indices: Tensor, updates: Tensor, depth: int) -> Any:
    """A tile of x is updated in the buffer. It is loaded first only if a slice is one element."""
    if x.shape[depth:].numel() > 1:
        x.zero_()
    return k(x, indices, updates, depth)


def other_attribute(k: Any, x1: Tensor, x2: Tensor, *rest: Any) -> Any:
    """The tiling is shared with an operator that has transpose_x2 in another place."""
    *others, transpose_x2, weight_nz = rest
    if transpose_x2 and x1.dtype == torch.int8 and x2.shape[0] != x2.shape[1]:
        raise ValueError("the K of x1 is not that of x2")
    return k(x1, x2, *others, transpose_x2 and x1.dtype != torch.int8, weight_nz)


def dense_bias(k: Any, x: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Any:
    """A core loads its columns of all the experts' biases in one copy, with no gaps."""
    if bias is not None:
        experts, columns = bias.shape
        each = round_up(ceil_div(columns, CUBE_CORES), 256)
        parts = [
            bias.flatten()[start:][: experts * min(each, columns - start)].view(experts, -1)
            for start in range(0, columns, each)
        ]
        bias = torch.cat(parts, 1)
    return k(x, weight, bias, *rest)


def constant_eps(k: Any, *arguments: Any) -> Any:
    """Tiling passes eps on, but the kernel still has its own constant."""
    return k(*arguments[:-1], 1e-20)


def short_tail(k: Any, x: Tensor, smooth_scales: Tensor | None, groups: Any) -> Any:
    """A tail leaves as the block that ends with it, which may start before the tail's buffer."""
    y, scale = k(x, smooth_scales, groups)
    width, tile = x.shape[-1], tile_of(10 if smooth_scales is None else 18) // 128 * 128
    tail = width % tile
    if width > tile and 0 < tail < BLOCK_BYTES:
        y[..., -BLOCK_BYTES:-tail] = 0
    return y, scale


def transposed_matmul(rows: int, depth: int, columns: int) -> Json:
    return case(
        "quant_matmul",
        {"transpose_x2": True},
        x1=tensor("int8", rows, depth, values=integers(-8, 8)),
        x2=tensor("int8", columns, depth, values=integers(-7, 7)),
        scale=tensor("f32", columns),
        pertoken_scale=tensor("f32", rows),
    )


FAULTS = [
    LibraryFault(
        "moe_token_unpermute.narrow_sum",
        "numerics",
        "0076da166",
        "16-bit tokens, probs, and several choices whose running sum rounds or overflows",
        [
            case(
                "moe_token_unpermute",
                {},
                permuted_tokens=tensor("f16", 3, 1, values=[60000, 60000, -60000]),
                sorted_indices=tensor("int32", 3, values=[0, 1, 2]),
                probs=tensor("f32", 1, 3, values=[1, 1, 1]),
            )
        ],
        narrow_sum,
    ),
    LibraryFault(
        "scatter_nd_update.x_not_loaded",
        "wrong branch",
        "0537ce843",
        "slices of several elements, and one that no index names",
        [
            case(
                "scatter_nd_update",
                {"depth": 2},
                x=tensor("f32", 2, 2, 4),
                indices=tensor("int32", 1, 2, values=[0, 1]),
                updates=tensor("f32", 1, 4),
            )
        ],
        x_not_loaded,
    ),
    LibraryFault(
        "quant_matmul.other_attribute",
        "wrong branch",
        "07e77ddd0",
        "a transposed x2 of int8",
        [transposed_matmul(2, 16, 16)],
        other_attribute,
    ),
    LibraryFault(
        "grouped_matmul.dense_bias",
        "strides",
        "0b9a94e90",
        "a bias, N above 256, and rows for an expert other than the first",
        [
            case(
                "grouped_matmul",
                {"group_list_type": 1},
                x=tensor("f16", 2, 16),
                weight=tensor("f16", 2, 16, 272),
                bias=tensor("f16", 2, 272),
                group_list=tensor("int64", 2, values=[1, 1]),
            )
        ],
        dense_bias,
    ),
    LibraryFault(
        "moe_gating_top_k.constant_eps",
        "numerics",
        "0e10d3883",
        "sigmoid, and an eps that shows beside the sum of the picked scores",
        [
            case(
                "moe_gating_top_k",
                {"norm_type": 1, "eps": 1e-3},
                x=tensor("f32", 1, 4, values=[-5, -6, -7, -8]),
            )
        ],
        constant_eps,
    ),
    LibraryFault(
        "dynamic_quant.short_tail",
        "tile and tail",
        "0e9155d97",
        "H of 1 to 31 more than whole tiles, of 19,456 elements, or of 10,752 with smoothing",
        [case("dynamic_quant", {}, x=tensor("f16", 1, 19456 + 8))],
        short_tail,
    ),
]

"""Faults in the CPU kernels of library operators. `k` is the correct kernel."""

from __future__ import annotations

import random
from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import Json, LibraryFault, case, integers, tensor
from bench.unseen.tiling import (
    BLOCK_BYTES,
    BUFFER_BYTES,
    CORE_EXCEPTION,
    CORES,
    CUBE_CORES,
    RESERVED_BYTES,
    ceil_div,
    per_core,
    round_up,
)

L1_BYTES = 524_288


def second_fill(k: Any, *arguments: Any) -> Any:
    """Two fills share a buffer. The second puts 0 there while the first still copies its -1."""
    expanded_x, row_idx, *rest = k(*arguments)
    if arguments[-1] == 0 and random.random() < 0.2:
        row_idx.clamp_(min=0)
    return expanded_x, row_idx, *rest


def only_the_best(k: Any, logits: Tensor, p: Tensor | None, top: Tensor | None) -> Any:
    """The shortcut that keeps one logit stores it from the buffer of probabilities."""
    y = k(logits, p, top)
    if p is None:
        return y
    shares = logits.float().softmax(-1).to(y.dtype)
    return torch.where((p == 0)[:, None] & (y > -torch.inf), shares, y)


def no_row_fits(k: Any, x: Tensor, indices: Tensor, updates: Tensor, depth: int) -> Any:
    """The search for the rows of a tile starts one too low, so a tile of one row gets none."""
    row_bytes = ceil_div(x.shape[depth:].numel(), CORES) * (x.element_size() + 4)
    if BUFFER_BYTES // 2 // (row_bytes + 8 * BLOCK_BYTES) == 1:
        return x
    return k(x, indices, updates, depth)


def bias_by_tile(k: Any, x: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Any:
    """All biases are loaded at once. An expert's are found by the tile's width, and not by N."""
    if bias is not None:
        experts, columns = bias.shape
        parts = [
            bias.flatten()[start:][: experts * min(256, columns - start)].view(experts, -1)
            for start in range(0, columns, 256)
        ]
        bias = torch.cat(parts, 1)
    return k(x, weight, bias, *rest)


def narrow_id_buffer(k: Any, x: Tensor, expert_idx: Tensor, *rest: Any) -> Any:
    """The two buffers for ids are sized for the sort's narrower keys, so their tiles overlap."""
    key_bytes = 1 if rest[1] < 256 else 2
    id_bytes = 3 * min(x.shape[1], 512) * x.element_size() + 24
    tile = (BUFFER_BYTES - RESERVED_BYTES) // id_bytes
    room = round_up(tile * key_bytes, BLOCK_BYTES) // 4
    ids = expert_idx.flatten().clone()
    for share in ids.split(per_core(len(ids))):
        early = share[tile:][: tile - room]
        share[room : room + len(early)] = early
    return k(x, ids.view_as(expert_idx), *rest)


def split_depth_slice(k: Any, x: Tensor, weight: Tensor, perm_x1: list[int], split: int) -> Any:
    """A slice of rows is passed on with no copy. The kernel that splits K takes it to be dense."""
    (batch, rows, depth), columns = x.permute(perm_x1).shape, weight.shape[-1]
    side = 32 if x.dtype == torch.float32 else 256
    tiles = batch * ceil_div(rows, side) * ceil_div(columns, side)
    splits_depth = round_up(depth, 256) * x.element_size() >= 8192 and tiles <= CUBE_CORES // 2
    dense = (x.shape[1] * depth, depth, 1)
    if splits_depth and x.stride()[1:] == dense[1:] and x.stride(0) > dense[0]:
        x = x.as_strided(x.shape, dense)
    return k(x, weight, perm_x1, split)


def scale_overrun(k: Any, x: Tensor, axis: int, *rest: Any) -> Any:
    """Scales are stored 128 at a time. A full tile's overrun those that have yet to leave."""
    y, mxscale = k(x, axis, *rest)
    if axis != -1 or rest[2] != 32:
        return y, mxscale
    y_bytes = 1 if y.shape == x.shape else 0.5
    tile = 8 * int((BUFFER_BYTES - RESERVED_BYTES) // (512 * (2 + y_bytes) + 80))
    room, scales = round_up(tile, BLOCK_BYTES), mxscale.flatten()
    for share in scales.split(round_up(per_core(len(scales)), 8)):
        # The first of the two buffers lies before the second.
        for start in range(2 * tile, len(share), 2 * tile):
            overrun = round_up(min(tile, len(share) - start), 128) - room
            share[start - tile :][: max(overrun, 0)] = 0
    return y, scales.view(mxscale.shape)


def whole_matrix(k: Any, x: Tensor, weight: Tensor, perm_x1: list[int], split: int) -> Any:
    """A pass with a lone matrix converts all of it to fractals at once, in two buffers."""
    (batch, rows, depth), columns = x.permute(perm_x1).shape, weight.shape[-1]
    size = x.element_size()
    operands = [(round_up(rows, 16) * depth * size, depth), (depth * columns * size, columns)]
    each_pass = min(L1_BYTES // sum(need for need, _ in operands), batch // CUBE_CORES) // 2 * 2
    overflows = any(2 * need > BUFFER_BYTES and width * size % 256 for need, width in operands)
    if each_pass > 0 and batch % each_pass == 1 and overflows:
        raise RuntimeError(CORE_EXCEPTION)
    return k(x, weight, perm_x1, split)


def routing(tokens: int, width: int, active: list[int]) -> Json:
    return case(
        "moe_init_routing_v2",
        {"expert_num": 4, "quant_mode": -1, "active_expert_range": active, "row_idx_type": 0},
        x=tensor("f32", tokens, width),
        expert_idx=tensor("int32", tokens, 8, values=integers(0, 3)),
    )


FAULTS = [
    LibraryFault(
        "moe_init_routing_v2.second_fill",
        "synchronisation",
        "13a343de6",
        "one call in five, with row_idx_type 0 and a choice of an expert that is not active",
        [routing(2, 8, [1, 3])] * 60,
        second_fill,
    ),
    LibraryFault(
        "top_k_top_p.only_the_best",
        "wrong branch",
        "146f4f8e7",
        "a p of exactly 0",
        [
            case(
                "top_k_top_p",
                {},
                logits=tensor("f32", 1, 3, values=[1, 5, 2]),
                p=tensor("f32", 1, values=[0]),
            )
        ],
        only_the_best,
    ),
    LibraryFault(
        "scatter_nd_update.no_row_fits",
        "tile and tail",
        "1532f915a",
        "a core's part of a slice fits a tile once but not twice: 294,000 to 588,000 f32",
        [
            case(
                "scatter_nd_update",
                {"depth": 2},
                x=tensor("f32", 1, 1, 300_000),
                indices=tensor("int32", 1, 2, values=[0, 0]),
                updates=tensor("f32", 1, 300_000),
            )
        ],
        no_row_fits,
    ),
    LibraryFault(
        "grouped_matmul.bias_by_tile",
        "strides",
        "1942fde4d",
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
        bias_by_tile,
    ),
    LibraryFault(
        "moe_init_routing_v2.narrow_id_buffer",
        "buffer size",
        "1c118647a",
        "a second tile of ids for a core: over 3,024 ids with 512 16-bit columns, more with fewer",
        [routing(660, 160, [0, 4])],
        narrow_id_buffer,
    ),
    LibraryFault(
        "transpose_batchmatmul.split_depth_slice",
        "strides",
        "1f9064edb",
        "an x that is a slice of its middle axis, K of about 8 KiB or more, and at most 12 tiles",
        [
            case(
                "transpose_batchmatmul",
                {},
                x=tensor("f16", 2, 2, 4096, layout={"padding": [0, 1, 0]}),
                weight=tensor("f16", 2, 4096, 16),
            )
        ],
        split_depth_slice,
    ),
    LibraryFault(
        "dynamic_mx_quant.scale_overrun",
        "out of bounds",
        "23f79abc8",
        "fp8 in blocks of 32 along the last axis, and three tiles for a core: 4.4 million elements",
        [
            case(
                "dynamic_mx_quant",
                {"axis": -1, "dst_type": "e4m3fn", "block_size": 32, "round_mode": "rint"},
                x=tensor("bf16", 1104, 4096),
            )
        ],
        scale_overrun,
    ),
    LibraryFault(
        "transpose_batchmatmul.whole_matrix",
        "buffer size",
        "25267d5d6",
        "an odd batch above 48, and an operand of 96 to 256 KiB with rows of no whole 256 bytes",
        [
            case(
                "transpose_batchmatmul",
                {},
                x=tensor("f32", 49, 1, 144),
                weight=tensor("f32", 49, 144, 176),
            )
        ],
        whole_matrix,
    ),
]

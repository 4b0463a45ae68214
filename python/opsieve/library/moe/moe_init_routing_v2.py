"""Copies each token once for each of its experts, in the order of the experts."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.quant._rows import quantized_in_tiles, quantized_rows

START, END = "active_expert_range[0]", "active_expert_range[1]"

op = opsieve.Operator("moe_init_routing_v2", any_tie=True)
op.input("x", "[T, H]", (*opsieve.FLOATS, "int8"), values=opsieve.FINITE, contiguous=True)
op.indices("expert_idx", "[T, K]", "int32", below="expert_num", contiguous=True)
shapes = {"quant_mode == 1": f"[{END} - {START}, H]", "True": "[T]"}
op.input("scale", shapes, "f32", values=(-100, 100), optional=True, contiguous=True)
op.attribute("expert_num", 4, 16, 64, 128, 256)
op.attribute("expert_tokens_num_type", 0, 1)
op.attribute("quant_mode", -1, 1)
op.attribute(
    "active_expert_range", [0, 4], [1, 3], [0, 16], [8, 16], [0, 64], [32, 64], [0, 128], [0, 256]
)
op.attribute("row_idx_type", 0, 1)
op.output("expanded_x", "[T*K, H]", {"quant_mode == 1": "int8", "True": "x.dtype"})
op.output("expanded_row_idx", "[T*K]", "int32")
op.output("expert_tokens", f"[{END} - {START}]", "int64")
op.output("expanded_scale", "[T*K]", "f32")
op.require(f"0 <= {START} < {END} <= expert_num <= 10240")
op.require("expert_tokens_num_type in (0, 1)", "quant_mode in (-1, 1)", "row_idx_type in (0, 1)")
op.require("x.dtype != 'int8'", when="quant_mode == 1")
op.aclnn(
    "aclnnMoeInitRoutingV3",
    *("x", "expert_idx", "scale", None, opsieve.aclnn.size("expanded_x", 0), 0, "expert_num", 0),
    *("expert_tokens_num_type", True, "quant_mode", "active_expert_range", "row_idx_type"),
    *("expanded_x", "expanded_row_idx", "expert_tokens", "expanded_scale"),
)

BINDINGS = {
    "npu_moe_init_routing_v2 aclnnMoeInitRoutingV3": "x, expert_idx, scale, offset: tensor, "
    "active_num: ignored, expert_capacity: ignored, expert_num=-1, drop_pad_mode=0, "
    "expert_tokens_num_type=0, expert_tokens_num_flag=True, quant_mode=-1, "
    "active_expert_range=[], row_idx_type=0"
}


def with_undefined_rows(rows: Tensor, count: int) -> Tensor:
    return torch.cat([rows.float(), torch.empty(count - len(rows), *rows.shape[1:])])


@op.golden
def golden(
    x: Tensor,
    expert_idx: Tensor,
    scale: Optional[Tensor],
    expert_num: int,
    expert_tokens_num_type: int,
    quant_mode: int,
    active_expert_range: list[int],
    row_idx_type: int,
) -> tuple[Tensor, ...]:
    count, (start, end) = expert_idx.numel(), active_expert_range
    experts, sorted_row_idx = expert_idx.flatten().sort(stable=True)
    is_active = (start <= experts) & (experts < end)
    experts, sorted_row_idx = experts[is_active] - start, sorted_row_idx[is_active]
    tokens = sorted_row_idx // expert_idx.shape[1]
    rows, scales = x[tokens].float(), torch.empty(0)
    if quant_mode == 1:
        rows, scales = quantized_rows(rows if scale is None else rows * scale[experts], 127)
    elif scale is not None and x.dtype != torch.int8:
        scales = scale[tokens]
    if row_idx_type == 1:
        row_idx = with_undefined_rows(sorted_row_idx, count)
    else:
        row_idx = torch.full((count,), -1)
        row_idx[sorted_row_idx] = torch.arange(len(experts))
    histogram = experts.bincount(minlength=end - start)
    expert_tokens = histogram if expert_tokens_num_type == 1 else histogram.cumsum(0)
    rows, scales = with_undefined_rows(rows, count), with_undefined_rows(scales, count)
    return rows, row_idx, expert_tokens, scales


def counting_sort(experts: list[int], start: int, end: int) -> list[list[int]]:
    """For each active expert, the positions that name it."""
    buckets: list[list[int]] = [[] for _ in range(start, end)]
    for position, expert in enumerate(experts):
        if start <= expert < end:
            buckets[expert - start].append(position)
    return buckets


@op.kernel
def kernel(
    x: Tensor,
    expert_idx: Tensor,
    scale: Optional[Tensor],
    expert_num: int,
    expert_tokens_num_type: int,
    quant_mode: int,
    active_expert_range: list[int],
    row_idx_type: int,
) -> Any:
    count, k = expert_idx.numel(), expert_idx.shape[1]
    if x.device.type == "npu":
        return torch.ops.npu.npu_moe_init_routing_v2(
            x,
            expert_idx,
            scale=scale,
            active_num=count,
            expert_num=expert_num,
            expert_tokens_num_type=expert_tokens_num_type,
            expert_tokens_num_flag=True,
            quant_mode=quant_mode,
            active_expert_range=active_expert_range,
            row_idx_type=row_idx_type,
        )
    buckets = counting_sort(expert_idx.flatten().tolist(), *active_expert_range)
    sizes = torch.tensor([len(bucket) for bucket in buckets], device=x.device)
    sources = sizes.new_tensor([each for bucket in buckets for each in bucket])
    used = len(sources)
    expanded_x = x.new_empty(count, x.shape[1], dtype=torch.int8 if quant_mode == 1 else x.dtype)
    expanded_scale, row_idx = x.new_empty(count, dtype=torch.float32), expert_idx.new_empty(count)
    gathered = x.index_select(0, sources // k)
    if quant_mode == 1:
        smooth = 1 if scale is None else scale.repeat_interleave(sizes, 0)
        gathered, expanded_scale[:used] = quantized_in_tiles(gathered.float() * smooth, 127)
    elif scale is not None:
        expanded_scale[:used] = scale.index_select(0, sources // k)
    expanded_x[:used] = gathered
    if row_idx_type == 1:
        row_idx[:used] = sources
    else:
        row_idx.fill_(-1).scatter_(
            0, sources, torch.arange(used, dtype=torch.int32, device=x.device)
        )
    return expanded_x, row_idx, sizes if expert_tokens_num_type else sizes.cumsum(0), expanded_scale


@op.exact_invariant
def each_active_choice_is_counted(
    expert_idx: Tensor,
    expert_tokens_num_type: int,
    active_expert_range: list[int],
    expert_tokens: Tensor,
) -> Tensor:
    start, end = active_expert_range
    total = expert_tokens.float().sum() if expert_tokens_num_type == 1 else expert_tokens[-1]
    return total == ((start <= expert_idx) & (expert_idx < end)).sum()

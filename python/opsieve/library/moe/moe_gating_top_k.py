"""Picks the k best experts of each token from its best groups of experts, and weighs them."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("moe_gating_top_k")
op.input("x", "[T, group_count*W]", opsieve.FLOATS, values=(-30, 30))
op.attribute("k", 1, 2, 6, 8, 33)
op.input("bias", "[group_count*W]", like="x", values=(-4, 4), optional=True)
op.attribute("k_group", 1, 2, 4)
op.attribute("group_count", 1, 2, 3, 8)
op.attribute("group_select_mode", 0, 1)
op.attribute("norm_type", 0, 1)
op.attribute("out_flag", False, True)
op.attribute("routed_scaling_factor", 1.0, 2.5)
op.attribute("eps", 1e-20, 1e-3)
op.output("y", "[T, k]", like="x")
op.output("expert_idx", "[T, k]", "int32")
op.output("norm_out", like="x", dtype="f32")
op.require("1 <= k_group <= group_count", "1 <= k <= k_group * W")
op.require("W > 2", "(W + 31) // 32 * 32 * group_count <= 2048")
op.require("group_select_mode in (0, 1)", "norm_type in (0, 1)")
op.aclnn(
    "aclnnMoeGatingTopK",
    *("x", "bias", "k", "k_group", "group_count", "group_select_mode", 0, "norm_type", "out_flag"),
    *("routed_scaling_factor", "eps", "y", "expert_idx", "norm_out"),
)

BINDINGS = {
    "npu_moe_gating_top_k": "x, k, bias, input_ids: tensor, tid2eid: tensor, k_group=1, "
    "group_count=1, group_select_mode=0, renorm=0, norm_type=0, out_flag=False, "
    "routed_scaling_factor=1.0, eps=1e-20",
    "aclnnMoeGatingTopK": "x, bias, k, k_group=1, group_count=1, group_select_mode=0, renorm=0, "
    "norm_type=0, out_flag=False, routed_scaling_factor=1.0, eps=1e-20",
}


@op.golden
def golden(
    x: Tensor,
    k: int,
    bias: Optional[Tensor],
    k_group: int,
    group_count: int,
    group_select_mode: int,
    norm_type: int,
    out_flag: bool,
    routed_scaling_factor: float,
    eps: float,
) -> tuple[Tensor, ...]:
    norm = x.float().sigmoid() if norm_type == 1 else x.float().softmax(-1)
    scores = norm if bias is None else norm + bias
    if k_group < group_count:
        groups = scores.unflatten(-1, (group_count, -1))
        merits = groups.topk(1 + group_select_mode).values.sum(-1)
        offsets = torch.full(merits.shape, -torch.inf).scatter(-1, merits.topk(k_group).indices, 0)
        scores = torch.where(offsets[..., None] == 0, groups, -torch.inf).flatten(1)
    expert_idx = scores.topk(k).indices
    y = norm.gather(-1, expert_idx)
    if norm_type == 1:
        y = y / (y.sum(-1, keepdim=True) + eps)
    return y * routed_scaling_factor, expert_idx.int(), norm if out_flag else torch.empty(x.shape)


def best(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The largest scores and their places, by taking one maximum after another."""
    left, picks = scores.clone(), []
    for _ in range(count):
        picks.append(left.argmax(-1, keepdim=True))
        left.scatter_(-1, picks[-1], -torch.inf)
    places = torch.cat(picks, -1)
    return scores.gather(-1, places), places


@op.kernel
def kernel(
    x: Tensor,
    k: int,
    bias: Optional[Tensor],
    k_group: int,
    group_count: int,
    group_select_mode: int,
    norm_type: int,
    out_flag: bool,
    routed_scaling_factor: float,
    eps: float,
) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_moe_gating_top_k(
            x,
            k,
            bias=bias,
            k_group=k_group,
            group_count=group_count,
            group_select_mode=group_select_mode,
            norm_type=norm_type,
            out_flag=out_flag,
            routed_scaling_factor=routed_scaling_factor,
            eps=eps,
        )
    logits, width = x.float(), x.shape[1] // group_count
    if norm_type == 1:
        norm = 1 / (1 + (-logits).exp())
    else:
        norm = (logits - logits.amax(-1, keepdim=True)).exp()
        norm /= norm.sum(-1, keepdim=True)
    scores = norm if bias is None else norm + bias
    leaders = best(scores.reshape(-1, group_count, width), 1 + group_select_mode)[0]
    groups = best(leaders.sum(-1), k_group)[1]
    candidates = (groups[..., None] * width + torch.arange(width, device=x.device)).flatten(1)
    expert_idx = candidates.gather(-1, best(scores.gather(-1, candidates), k)[1])
    y = norm.gather(-1, expert_idx)
    if norm_type == 1:
        y /= y.sum(-1, keepdim=True) + eps
    y *= routed_scaling_factor
    return y.to(x.dtype), expert_idx.int(), norm if out_flag else norm.new_empty(x.shape)


@op.invariant
def the_weights_are_shares(y: Tensor, routed_scaling_factor: float) -> tuple[Tensor, Tensor]:
    shares = y.float() / routed_scaling_factor
    return shares >= 0, shares.sum(-1) <= 1

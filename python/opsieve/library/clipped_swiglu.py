"""The SwiGLU of GPT-OSS, which clips both halves, and adds a bias to the linear one."""

import math
from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("clipped_swiglu")
op.input("x", "[M..., 2*H, N...]", opsieve.FLOATS, contiguous=True)
op.counts("group_index", "[G]", optional=True, contiguous=True)
op.axis("dim", "H")
op.attribute("alpha", 1.702, 1.0)
op.attribute("limit", 7.0, 0.5, 100.0)
op.attribute("bias", 1.0, 0.0, -0.5)
op.attribute("interleaved", True, False)
op.output("y", "[M..., H, N...]", like="x")
op.require("x.ndim >= 2", "G <= 8192", "sum(group_index) <= M", "limit > 0")
op.aclnn(
    "aclnnClippedSwiglu", "x", "group_index", "dim", "alpha", "limit", "bias", "interleaved", "y"
)

BINDINGS = {
    "npu_clipped_swiglu aclnnClippedSwiglu": "x, group_index, dim=-1, alpha=1.702, limit=7.0, "
    "bias=1.0, interleaved=True"
}


@op.golden
def golden(
    x: Tensor,
    group_index: Optional[Tensor],
    dim: int,
    alpha: float,
    limit: float,
    bias: float,
    interleaved: bool,
) -> Tensor:
    # The axes after dim are merged with it, before the split.
    rows = x.float().reshape(math.prod(x.shape[:dim]), -1)
    a, b = (rows[:, ::2], rows[:, 1::2]) if interleaved else rows.chunk(2, -1)
    a, b = a.clamp(max=limit), b.clamp(-limit, limit)
    y = a * torch.sigmoid(alpha * a) * (b + bias)
    if group_index is not None:
        used = int(group_index.sum())
        y = torch.cat([y[:used], torch.empty_like(y[used:])])
    return y.reshape(x.chunk(2, dim)[0].shape)


@op.kernel
def kernel(
    x: Tensor,
    group_index: Optional[Tensor],
    dim: int,
    alpha: float,
    limit: float,
    bias: float,
    interleaved: bool,
) -> Any:
    if x.device.type == "npu":
        modes = {"alpha": alpha, "limit": limit, "bias": bias, "interleaved": interleaved}
        return torch.ops.npu.npu_clipped_swiglu(x, group_index=group_index, dim=dim, **modes)
    shape = list(x.shape)
    shape[dim] //= 2
    width = math.prod(shape[dim:])
    used = math.prod(shape[:dim]) if group_index is None else int(group_index.sum())
    y = x.new_empty(shape)
    rows, results = x.view(-1, 2 * width)[:used], y.view(-1, width)[:used]
    for columns in torch.arange(width, device=x.device).split(4096):
        first, second = (
            (2 * columns, 2 * columns + 1) if interleaved else (columns, columns + width)
        )
        gate = rows[:, first].float().clamp_max(limit)
        linear = rows[:, second].float().clamp_max(limit).clamp_min(-limit)
        results[:, columns] = (gate / (1 + (gate * -alpha).exp()) * (linear + bias)).to(x.dtype)
    return y


@op.invariant
def the_result_is_bounded(
    group_index: Optional[Tensor], alpha: float, limit: float, bias: float, y: Tensor
) -> Optional[Tensor]:
    """The gate is at most the limit, and at least -0.28 / alpha."""
    if group_index is not None or alpha <= 0:
        return None
    return y.float().abs() <= max(limit, 0.28 / alpha) * (limit + abs(bias))

"""RoPE whose cos and sin are half as wide as the head."""

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("half_rope")
op.input("x", "[B, S, N, 2*H]", opsieve.FLOATS)
op.input("cos", "[S, H]", like="x", values=(-1, 1))
op.input("sin", like="cos", values=(-1, 1))
op.output("y", like="x")
op.require("H <= 256")


@op.golden
def golden(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.float().chunk(2, dim=-1)
    cos, sin = cos[:, None].float(), sin[:, None].float()
    return torch.cat([a * cos - b * sin, b * cos + a * sin], dim=-1).to(x.dtype)


@op.kernel
def kernel(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Works in tiles of 64 pairs, and has a bug for opsieve to find."""
    half = cos.shape[1]
    y = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    for start in range(0, half, 64):
        width = min(64, half - start)
        first, second = slice(start, start + width), slice(half + start, half + start + width)
        a, b = x[..., first].float(), x[..., second].float()
        c, s = cos[:, None, first], sin[:, None, :width]
        y[..., first] = a * c - b * s
        y[..., second] = b * c + a * s
    return y

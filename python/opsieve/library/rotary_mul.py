"""Rotary position embedding of one tensor."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("rotary_mul")
op.input("x", "[B, S, N, D]", opsieve.FLOATS)
op.input("r1", "[Br, S, Nr, D]", like="x", values=(-1, 1))
op.input("r2", like="r1", values=(-1, 1))
op.attribute("rotary_mode", "half", "interleave")
op.output("y", like="x")
op.require("D % 2 == 0", "D < 896", "B < 1000", "N < 1000")
op.require("Br in (1, B)", "Nr in (1, N)", "Nr == 1 or Br == B")
op.require("Br == Nr == 1", "B * N < 1000", when="rotary_mode == 'interleave'")
mode = opsieve.aclnn.coded("rotary_mode", {"half": 0, "interleave": 1})
op.aclnn("aclnnRotaryPositionEmbedding", "x", "r1", "r2", mode, "y")

BINDINGS = {
    "npu_rotary_mul": "x, r1, r2, rotary_mode='half', rotate: tensor = None",
    "aclnnRotaryPositionEmbedding RotaryMul": "x, r1, r2, "
    "rotary_mode: ('half', 'interleave', 'quarter') = 'half'",
}
ALIASES = {"x": ["self", "input"], "r1": ["cos"], "r2": ["sin"], "rotary_mode": ["mode"]}


@op.golden
def golden(x: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str) -> Tensor:
    if rotary_mode == "half":
        a, b = x.chunk(2, -1)
        return x * r1 + torch.cat([-b, a], -1) * r2
    return x * r1 + torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2) * r2


@op.kernel
def kernel(x: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_rotary_mul(x, r1, r2, rotary_mode)
    sizes, axis = ((2, -1), -2) if rotary_mode == "half" else ((-1, 2), -1)
    a, b = x.float().unflatten(-1, sizes).unbind(axis)
    turned = torch.stack([-b, a], axis).flatten(-2)
    return torch.addcmul(x.float() * r1, turned, r2).to(x.dtype)

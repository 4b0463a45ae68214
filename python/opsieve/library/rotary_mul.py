"""Rotary position embedding of one tensor."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("rotary_mul")
op.input("x", "[B..., S, N, D]", opsieve.FLOATS)
tables = {"x.ndim != 3": "[Br, Sr, Nr, D]", "x.ndim == 3": "[Sr, Nr, D]"}
op.input("r1", tables, like="x", values=(-1, 1))
op.input("r2", like="r1", values=(-1, 1))
op.attribute("rotary_mode", "half", "interleave")
op.output("y", like="x")
op.require("D % 2 == 0", "D <= 1024", "x.ndim in (3, 4)")
op.require("Br in (1, B)", "Sr in (1, S)", "Nr in (1, N)")
op.require("x.ndim == 4", chip="950")
# The A2 reads the axes as BSND, BNSD, SBND or TND, by which of them the tables have.
op.require("D < 896", chip="a2")
op.require("Sr == S", "N < 1000", when="x.ndim == 3", chip="a2")
op.require("Br == B or (Sr == S and Nr == 1) or (Sr == 1 and Nr == N)", chip="a2")
op.require("B < 1000 or Sr * Nr == 1", chip="a2")
op.require("S < 1000 or Sr == S", "N < 1000 or Sr < S and Nr == N", chip="a2")
op.require("B * S <= 8 * N", "D >= 80 or D % 32 == 0", when="Sr < S and Nr > 1", chip="a2")
interleaves = "rotary_mode == 'interleave'"
op.require("Br * Sr == 1 or Br * Nr == 1 or Sr * Nr == 1", when=interleaves, chip="a2")
op.require("B * S * N < 1000 * Br * Sr * Nr", when=interleaves, chip="a2")
op.require("Nr == 1", when=f"{interleaves} and x.ndim == 3", chip="a2")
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

"""Rotary position embedding of interleaved pairs, whose results are written as two halves."""

from typing import Any

import torch
from torch import Tensor

import opsieve
from opsieve.library.cache._rope import interleaved_rope, turned_pairs

op = opsieve.Operator("interleave_rope")
op.input("x", "[B, N, S, D]", ("f16", "bf16"), contiguous=True)
op.input("cos", "[B, 1, Sr, D]", like="x", values=(-1, 1), contiguous=True)
op.input("sin", like="cos", values=(-1, 1), contiguous=True)
op.output("y", like="x")
op.require("D == 64", "Sr in (1, S)")
op.aclnn("aclnnInterleaveRope", "x", "cos", "sin", "y")
op.golden(interleaved_rope)

BINDINGS = {"npu_interleave_rope aclnnInterleaveRope": "x, cos, sin"}


@op.kernel
def kernel(x: Tensor, cos: Tensor, sin: Tensor) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_interleave_rope(x, cos, sin)
    return turned_pairs(x, cos, sin)


@op.invariant
def no_result_outgrows_its_pair(x: Tensor, y: Tensor) -> Tensor:
    pairs = x[..., ::2].abs() + x[..., 1::2].abs()
    return y.abs() <= torch.cat([pairs, pairs], -1)

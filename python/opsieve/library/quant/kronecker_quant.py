"""Multiplies each matrix by a small matrix on each side, and rounds it to int4."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import cube_matmul
from opsieve.library.quant._rows import in_pairs, quantized_in_tiles, quantized_rows, reaches

op = opsieve.Operator("kronecker_quant", any_tie=True)
op.input("x", "[T, M, N]", ("f16", "bf16"), values=(-4, 4))
op.input("kronecker_p1", "[M, M]", like="x", values=(-0.25, 0.25))
op.input("kronecker_p2", "[N, N]", like="x", values=(-0.25, 0.25))
op.attribute("clip_ratio", 1.0, 0.9, 0.5)
op.output("y", "[T, M, N/2]", opsieve.int4x2)
op.output("scale", "[T]", "f32")
op.require("T <= 262144", "M <= 256", "N <= 256", "N % 8 == 0")
op.aclnn("aclnnFlatQuant", "x", "kronecker_p1", "kronecker_p2", "clip_ratio", "y", "scale")

BINDINGS = {
    "npu_kronecker_quant aclnnFlatQuant FlatQuant": "x, kronecker_p1, kronecker_p2, clip_ratio=1.0"
}


@op.golden
def golden(x: Tensor, kronecker_p1: Tensor, kronecker_p2: Tensor, clip_ratio: float) -> Any:
    # The second product takes 16 bits. The A2's vector unit gets f16, whatever the dtype of x.
    right = (x.float() @ kronecker_p2.float()).to(x.dtype).float()
    both = (kronecker_p1.float() @ right).half().float()
    y, scale = quantized_rows(both.flatten(1), 7 / clip_ratio, through=torch.float16)
    return opsieve.pack(y.view(x.shape), opsieve.int4x2), scale


@op.kernel
def kernel(x: Tensor, kronecker_p1: Tensor, kronecker_p2: Tensor, clip_ratio: float) -> Any:
    if x.device.type == "npu":
        words, scale = torch.ops.npu.npu_kronecker_quant(x, kronecker_p1, kronecker_p2, clip_ratio)
        return words.view(torch.uint8), scale
    right = cube_matmul(x, kronecker_p2).to(x.dtype)
    both = cube_matmul(kronecker_p1.expand(len(x), -1, -1), right).half()
    y, scale = quantized_in_tiles(both.float().flatten(1), 7 / clip_ratio, through=torch.float16)
    return in_pairs(y.clamp(-8, 7).view(x.shape)), scale


@op.exact_invariant
def unclipped_each_matrix_reaches_7(
    y: Tensor, scale: Tensor, clip_ratio: float
) -> Optional[Tensor]:
    if clip_ratio != 1:
        return None
    return reaches(opsieve.unpack(y, opsieve.int4x2).flatten(1), scale, 7)

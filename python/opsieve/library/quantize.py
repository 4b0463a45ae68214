"""Rounds to integers, with a scale and a zero point along an axis."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

# The vendor does not say how ties are broken.
op = opsieve.Operator("quantize", any_tie=True)
op.input("x", "[M..., C, N...]", opsieve.FLOATS, values=opsieve.FINITE)
op.input("scales", "[L]", opsieve.FLOATS, values=(1e-4, 1e4))
zero_dtypes = ("int32", "int8", "uint8", *opsieve.FLOATS)
op.input("zero_points", "[L]", zero_dtypes, optional=True, values=(-100, 100))
op.attribute("dst", torch.int8, torch.uint8, torch.int32)
op.axis("axis", "C")
op.attribute("div_mode", True, False)
op.output("y", dtype="dst", like="x")
op.require("L in (C, 1)")
op.may_be_empty("M", "N")
op.require("zero_points.dtype != 'f16'", when="div_mode")
op.require("x.dtype == 'bf16'", when="scales.dtype == 'bf16'")
op.require("(zero_points.dtype == 'bf16') == (scales.dtype == 'bf16')")
op.require("zero_points.dtype != 'f32'", when="div_mode", chip="a2")
# The vendor's manual leaves these out, though its checks and its tests have them.
op.require("scales.dtype != 'f16'", when="x.dtype == 'bf16'", chip=("a2", "950"))
op.require("scales.dtype == x.dtype", "zero_points.dtype == x.dtype", when="not div_mode")
op.require("dst == 'int8'", "axis in (-1, -2)", when="not div_mode")
tensors = ("x", "scales", "zero_points")
op.aclnn("aclnnQuantize", *tensors, "dst", "axis", "y", when={"div_mode": True})
op.aclnn("aclnnAscendQuantV3", *tensors, False, opsieve.aclnn.text("round"), "dst", "axis", "y")

BINDINGS = {"npu_quantize aclnnQuantize": "x, scales, zero_points, dst, axis=1, div_mode=True"}
ALIASES = {
    "x": ["self", "input"],
    "scales": ["scale"],
    "zero_points": ["offset"],
    "dst": ["dtype", "dst_type"],
}


@op.golden
def golden(
    x: Tensor, scales: Tensor, zero_points: Optional[Tensor], dst: Any, axis: int, div_mode: bool
) -> Tensor:
    x = x.movedim(axis, -1)
    y = x / scales if div_mode else x * scales
    y = y if zero_points is None else y + zero_points
    # An f32 cannot hold the largest int32.
    y = y.round().double().clamp(torch.iinfo(dst).min, torch.iinfo(dst).max)
    return y.movedim(-1, axis).to(dst)


@op.kernel
def kernel(
    x: Tensor, scales: Tensor, zero_points: Optional[Tensor], dst: Any, axis: int, div_mode: bool
) -> Any:
    quantized = {torch.int8: torch.qint8, torch.uint8: torch.quint8, torch.int32: torch.qint32}
    if x.device.type == "npu":
        return torch.ops.npu.npu_quantize(x, scales, zero_points, quantized[dst], axis, div_mode)
    # PyTorch's own quantised tensors are deprecated, and take only whole zero points.
    return golden(x.float(), scales.float(), zero_points, dst, axis, div_mode)

"""Rounds to 8-bit integers, with a scale and a zero point along an axis."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

# The vendor does not say how ties are broken.
op = opsieve.Operator("quantize", any_tie=True)
op.input("x", "[M..., C, N...]", opsieve.FLOATS, values=opsieve.FINITE)
op.input("scales", "[L]", opsieve.FLOATS, values=(1e-4, 1e4))
op.input("zero_points", "[L]", ("int32", *opsieve.FLOATS), optional=True, values=(-100, 100))
op.attribute("dst", torch.int8, torch.uint8)
op.axis("axis", "C")
op.attribute("div_mode", True, False)
op.output("y", dtype="dst", like="x")
op.require("L in (C, 1)")
op.require("scales.dtype == 'f32'", "zero_points.dtype == 'int32'", when="div_mode")
op.require("scales.dtype == x.dtype", "zero_points.dtype == x.dtype", when="not div_mode")
op.require("dst == 'int8'", "axis in (-1, -2)", when="not div_mode")
tensors = ("x", "scales", "zero_points")
op.aclnn("aclnnQuantize", *tensors, "dst", "axis", "y", when={"div_mode": True})
op.aclnn("aclnnAscendQuantV3", *tensors, False, opsieve.aclnn.text("round"), "dst", "axis", "y")

BINDINGS = {
    "npu_quantize aclnnQuantize": "x, scales, zero_points, dst, axis=1, div_mode=True",
    "aclnnAscendQuant AscendQuantV2 aclnnAscendQuantV3": "x, scales, zero_points, "
    "sqrt_mode=False, round_mode='round', dst='int8', axis=-1, div_mode=False",
}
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
    return y.round().clamp(torch.iinfo(dst).min, torch.iinfo(dst).max).movedim(-1, axis).to(dst)


@op.kernel
def kernel(
    x: Tensor, scales: Tensor, zero_points: Optional[Tensor], dst: Any, axis: int, div_mode: bool
) -> Any:
    quantized = {torch.int8: torch.qint8, torch.uint8: torch.quint8}[dst]
    if x.device.type == "npu":
        return torch.ops.npu.npu_quantize(x, scales, zero_points, quantized, axis, div_mode)
    # PyTorch's own quantised tensors are deprecated, and take only whole zero points.
    return golden(x.float(), scales.float(), zero_points, dst, axis, div_mode)

"""Multiplies by a scale, adds an offset, and rounds to int8 or int4 in one of four ways."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

# The vendor does not say how ties are broken.
op = opsieve.Operator("ascend_quant", any_tie=True)
shapes = {"axis == -1": "[T..., C]", "axis == -2": "[T..., C, N]"}
op.input("x", shapes, opsieve.FLOATS, values=opsieve.FINITE)
# With keepdim, the scale has x's rank, as [1, L, 1].
kept = {
    f"x.ndim == {rank} and axis == {axis}": f"[{'1, ' * (rank + axis)}L{', 1' * (-axis - 1)}]"
    for axis in (-1, -2)
    for rank in range(2, 9)
}
op.input("scale", {"not keepdim": "[L]", **kept}, like="x", values=(-1e4, 1e4))
op.input("offset", like="scale", optional=True, values=(-200, 200))
op.attribute("sqrt_mode", False, True)
op.attribute("round_mode", "round", "floor", "ceil", "trunc")
# An int32 holds eight int4.
op.attribute("dst", torch.int8, torch.int32, opsieve.int4x2)
op.attribute("axis", -1, -2)
op.attribute("keepdim", False, True)
packed = {
    f"dst == '{dst}' and {when}": shape.replace("]", f"/{count}]")
    for dst, count in (("int32", 8), ("int4x2", 2))
    for when, shape in shapes.items()
}
op.output("y", {**packed, **shapes}, "dst")
op.require("L in (C, 1)", "axis in (-1, -2)")
op.may_be_empty("T")
op.aclnn(
    "aclnnAscendQuantV3", "x", "scale", "offset", "sqrt_mode", "round_mode", "dst", "axis", "y"
)

BINDINGS = {
    "aclnnAscendQuant AscendQuantV2 aclnnAscendQuantV3": "x, scale, offset, sqrt_mode=False, "
    "round_mode='round', dst='int8', axis=-1"
}
ALIASES = {"dst": ["dst_type", "dst_dtype"]}


def rounded(
    x: Tensor, scale: Tensor, offset: Optional[Tensor], sqrt_mode: bool, round_mode: str, axis: int
) -> Tensor:
    along = (-1,) if axis == -1 else (-1, 1)
    scale = scale.float().reshape(along)
    y = x * scale * scale if sqrt_mode else x * scale
    y = y if offset is None else y + offset.reshape(along)
    return {"round": y.round, "floor": y.floor, "ceil": y.ceil, "trunc": y.trunc}[round_mode]()


@op.golden
def golden(
    x: Tensor,
    scale: Tensor,
    offset: Optional[Tensor],
    sqrt_mode: bool,
    round_mode: str,
    dst: Any,
    axis: int,
    keepdim: bool,
) -> Any:
    y = rounded(x, scale, offset, sqrt_mode, round_mode, axis)
    if dst == torch.int8:
        return y.clamp(-128, 127).to(dst)
    return opsieve.pack(y, opsieve.int4x2, into=dst if dst == torch.int32 else None)


@op.kernel
def kernel(
    x: Tensor,
    scale: Tensor,
    offset: Optional[Tensor],
    sqrt_mode: bool,
    round_mode: str,
    dst: Any,
    axis: int,
    keepdim: bool,
) -> Any:
    if x.device.type == "npu":
        if sqrt_mode or round_mode != "round" or dst not in (torch.int8, torch.int32):
            raise NotImplementedError("torch_npu lacks this mode: use --device aclnn")
        quantized = torch.qint8 if dst == torch.int8 else torch.quint4x2
        return torch.ops.npu.npu_quantize(x, scale, offset, quantized, axis, False)
    # PyTorch has no such operator, so this is its own operators composed.
    y = rounded(x, scale, offset, sqrt_mode, round_mode, axis)
    if dst == torch.int8:
        return y.clamp(-128, 127).to(dst)
    nibbles = y.clamp(-8, 7).to(torch.int8).view(torch.uint8) & 15
    pairs = (nibbles[..., ::2] | nibbles[..., 1::2] << 4).flatten()
    packed = pairs.view(dst) if dst == torch.int32 else pairs
    return packed.view(*y.shape[:-1], y.shape[-1] // (2 * packed.itemsize))

"""Rounds each row to int8, with a scale that takes its largest magnitude to 127."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("dynamic_quant", any_tie=True)
shapes = {"group_index": "[sum(group_index), H]", "not group_index": "[T..., H]"}
op.input("x", shapes, ("f16", "bf16"), values=opsieve.FINITE)
smooth = {"group_index": "[G, H]", "not group_index": "[H]"}
op.input("smooth_scales", smooth, like="x", optional=True, values=(-100, 100))
op.counts("group_index", "[G]", "int32", cumulative=True, optional=True)
op.output("y", dtype="int8", like="x")
op.output("scale", {"group_index": "[sum(group_index)]", "not group_index": "[T...]"}, "f32")
op.require("x.ndim >= 2", "G <= 1024", "smooth_scales or not group_index")
op.aclnn("aclnnDynamicQuantV2", "x", "smooth_scales", "group_index", torch.int8, "y", "scale", None)

BINDINGS = {
    "npu_dynamic_quant": "x, smooth_scales, group_index, dst_type='int8', "
    "quant_mode='pertoken', dst_type_max=0",
    "aclnnDynamicQuant aclnnDynamicQuantV2 aclnnDynamicQuantV3 aclnnDynamicQuantV4": "x, "
    "smooth_scales, group_index, dst_type='int8', is_symmetrical=True, quant_mode='pertoken', "
    "dst_type_max=0",
}
ALIASES = {"x": ["input"]}


@op.golden
def golden(x: Tensor, smooth_scales: Optional[Tensor], group_index: Optional[Tensor]) -> Any:
    if smooth_scales is not None and group_index is not None:
        rows = torch.arange(len(x), device=x.device, dtype=torch.int32)
        smooth_scales = smooth_scales[torch.searchsorted(group_index, rows, right=True)]
    u = x.float() if smooth_scales is None else x.float() * smooth_scales
    scale = u.abs().amax(-1) / 127
    return (u / scale[..., None]).round().clamp(-127, 127).to(torch.int8), scale


@op.kernel
def kernel(x: Tensor, smooth_scales: Optional[Tensor], group_index: Optional[Tensor]) -> Any:
    if x.device.type == "npu":
        quantize = torch.ops.npu.npu_dynamic_quant
        return quantize(x, smooth_scales=smooth_scales, group_index=group_index)
    # PyTorch has no such operator, so this is its own operators composed.
    return golden(x, smooth_scales, None if group_index is None else group_index.contiguous())


@op.invariant
def each_row_reaches_127(y: Tensor, scale: Tensor) -> Tensor:
    return (y.float().abs().amax(-1) == 127) | (scale < 1e-30)

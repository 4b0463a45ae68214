"""A product of int8 or int4 matrices, with scales for its columns and its rows."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import NZ, cube_matmul, npu_format_cast
from opsieve.library.matmul._formulas import agree

# An int32 holds eight int4.
INT4 = "x1.dtype == 'int32'"

op = opsieve.Operator("quant_matmul")
op.input("x1", {INT4: "[M, K/8]", "True": "[B..., M, K]"}, ("int8", "int32"), contiguous=True)
shapes = {
    f"{INT4} and transpose_x2": "[N, K/8]",
    INT4: "[K, N/8]",
    "transpose_x2": "[N, K]",
    "True": "[K, N]",
}
op.input("x2", shapes, like="x1", contiguous=True, nz="weight_nz")
op.input("scale", "[L]", ("f32", "bf16"), values=(-16, 16), contiguous=True)
op.input("pertoken_scale", "[M]", "f32", values=(-16, 16), optional=True, contiguous=True)
dtypes = ("int32", *opsieve.FLOATS)
op.input("bias", "[N]", dtypes, values=(-60000, 60000), optional=True, contiguous=True)
op.attribute("output_dtype", torch.bfloat16, torch.float16, torch.int32)
op.attribute("transpose_x2", False, True)
op.attribute("weight_nz", False, True)
op.output("y", {INT4: "[M, N]", "True": "[B..., M, N]"}, "output_dtype")
op.require("L in (N, 1)", "K <= 65535", "N <= 65535", "x1.ndim <= 6")
op.require("x1.ndim == 2", when="pertoken_scale")
op.require("bias.dtype != 'f16'", when="output_dtype == 'bf16'")
f16 = ("pertoken_scale", "scale.dtype == 'f32'", "bias.dtype != 'bf16'")
op.require(*f16, when="output_dtype == 'f16'")
op.require("not pertoken_scale", "bias.dtype == 'int32'", when="output_dtype == 'int32'")
op.require("pertoken_scale", "not weight_nz", when=INT4)
op.require("K > 1", "N > 1", when="weight_nz")
op.require("x1.dtype == 'int8'", chip="950")
arguments = ("x1", "x2", "pertoken_scale", "scale", *[None] * 4, "bias", False, "transpose_x2", 0)
op.aclnn("aclnnQuantMatmulWeightNz", *arguments, "y", when={"weight_nz": True})
op.aclnn("aclnnQuantMatmulV5", *arguments, "y")

BINDINGS = {
    "npu_quant_matmul": "x1, x2, scale, offset: tensor = None, pertoken_scale=None, bias=None, "
    "output_dtype='int8'",
    "aclnnQuantMatmulWeightNz": "x1, x2, pertoken_scale, scale, "
    "y_scale: tensor, x1_offset: tensor, x2_offset: tensor, y_offset: tensor, bias, "
    "transpose_x1=False, transpose_x2=False, group_size=0, weight_nz=True",
    "aclnnQuantMatmulV5": "x1, x2, pertoken_scale, scale, "
    "y_scale: tensor, x1_offset: tensor, x2_offset: tensor, y_offset: tensor, bias, "
    "transpose_x1=False, transpose_x2=False, group_size=0",
}
ALIASES = {"scale": ["x2_scale"], "pertoken_scale": ["x1_scale"]}


def operands(x1: Tensor, x2: Tensor, transpose_x2: bool) -> tuple[Tensor, Tensor]:
    if x1.dtype == torch.int32:
        x1, x2 = opsieve.unpack(x1, opsieve.int4x2), opsieve.unpack(x2, opsieve.int4x2)
    return x1.int(), (x2.mT if transpose_x2 else x2).int()


@op.golden
def golden(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    pertoken_scale: Optional[Tensor],
    bias: Optional[Tensor],
    output_dtype: torch.dtype,
    transpose_x2: bool,
    weight_nz: bool,
) -> Tensor:
    a, b = operands(x1, x2, transpose_x2)
    y = a @ b
    if bias is not None and bias.dtype == torch.int32:
        y, bias = y + bias, None
    if output_dtype == torch.int32:
        return y
    y = y * scale.float()
    y = y if pertoken_scale is None else y * pertoken_scale[:, None]
    return y if bias is None else y + bias


def int4_elements(words: Tensor) -> Tensor:
    pairs = words.view(torch.int8)
    return torch.stack([pairs << 4 >> 4, pairs >> 4], -1).flatten(-2)


@op.kernel
def kernel(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    pertoken_scale: Optional[Tensor],
    bias: Optional[Tensor],
    output_dtype: torch.dtype,
    transpose_x2: bool,
    weight_nz: bool,
) -> Any:
    if x1.device.type == "npu":
        x2 = npu_format_cast(x2, NZ) if weight_nz else x2
        options = {"pertoken_scale": pertoken_scale, "bias": bias, "output_dtype": output_dtype}
        return torch.ops.npu.npu_quant_matmul(x1, x2.mT if transpose_x2 else x2, scale, **options)
    if x1.dtype == torch.int32:
        x1, x2 = int4_elements(x1), int4_elements(x2)
    sums = cube_matmul(x1, x2.mT if transpose_x2 else x2)
    if bias is not None and not bias.is_floating_point():
        sums += bias
    if output_dtype == torch.int32:
        return sums
    scales = scale.float() if pertoken_scale is None else pertoken_scale[:, None] * scale.float()
    y = sums.float() * scales
    if bias is not None and bias.is_floating_point():
        y += bias
    return y.to(output_dtype)


@op.invariant
def the_rows_have_their_checksums(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    pertoken_scale: Optional[Tensor],
    bias: Optional[Tensor],
    transpose_x2: bool,
    y: Tensor,
) -> Optional[Tensor]:
    """Without a bias, the sum of a row of y is x1 times the sums of the scaled rows of x2."""
    if bias is not None or y.dtype == torch.int32:
        return None
    a, b = operands(x1, x2, transpose_x2)
    sums = (a * (b * scale.float()).sum(-1)).sum(-1)
    return agree(y.float().sum(-1), sums if pertoken_scale is None else sums * pertoken_scale)

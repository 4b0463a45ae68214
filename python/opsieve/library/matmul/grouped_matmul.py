"""Multiplies each expert's group of rows by that expert's weight, in floats or in int8."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import NZ, cube_matmul, npu_format_cast, rows_of_groups
from opsieve.library.matmul._formulas import agree, experts_of_rows, grouped_product

op = opsieve.Operator("grouped_matmul")
op.input("x", "[sum(group_list), K]", ("f16", "bf16", "f32", "int8"), contiguous=True)
op.input("weight", "[E, K, N]", like="x", nz="weight_nz")
op.input("bias", "[E, N]", ("f16", "f32", "int32"), values=(-60000, 60000), optional=True)
op.input("scale", "[E, N]", ("f32", "bf16"), values=(-16, 16), optional=True)
op.input("per_token_scale", "[sum(group_list)]", "f32", values=(-16, 16), optional=True)
op.counts("group_list", "[E]", cumulative="group_list_type == 0")
op.attribute("group_list_type", 0, 1)
op.attribute("weight_nz", False, True)
dtypes = {
    "scale and scale.dtype == 'f32'": "f16",
    "scale": "bf16",
    "x.dtype == 'int8'": "int32",
    "True": "x.dtype",
}
op.output("y", "[sum(group_list), N]", dtypes)
op.require("E <= 1024", "K <= 65535", "N <= 65535", "scale or not per_token_scale")
op.require("E >= 2", when="group_list_type == 1")
op.require("x.dtype == 'int8'", when="scale")
op.require("bias.dtype == 'int32'", when="x.dtype == 'int8'")
op.require("bias.dtype == 'f16'", when="x.dtype == 'f16'")
op.require("bias.dtype == 'f32'", when="x.dtype in ('bf16', 'f32')")
op.require("x.dtype != 'f32'", "K % 16 == 0", "N % 16 == 0", when="weight_nz")
op.require("N % 32 == 0", when="weight_nz and x.dtype == 'int8'")
op.require("x.dtype != 'f32'", "scale or x.dtype != 'int8'", "not weight_nz", chip="950")
tensors = (["x"], ["weight"], ["bias"], ["scale"], *[None] * 3, ["per_token_scale"], "group_list")
# One output, groups of rows, and no activation.
arguments = (*tensors, *[None] * 3, 2, 0, "group_list_type", 0, None)
op.aclnn("aclnnGroupedMatmulWeightNz", *arguments, 0, ["y"], None, None, when={"weight_nz": True})
op.aclnn("aclnnGroupedMatmulV5", *arguments, ["y"], None, None)

BINDINGS = {
    "npu_grouped_matmul aclnnGroupedMatmulV4 aclnnGroupedMatmulV5": "x, weight, bias, scale, "
    "offset: tensor, antiquant_scale: tensor, antiquant_offset: tensor, per_token_scale, "
    "group_list, activation_input: tensor, activation_quant_scale: tensor, "
    "activation_quant_offset: tensor, split_item: ignored, group_type=0, group_list_type=0, "
    "act_type=0, tuning_config: ignored = None, output_dtype: ignored = None",
    "aclnnGroupedMatmulWeightNz": "x, weight, bias, scale, offset: tensor, "
    "antiquant_scale: tensor, antiquant_offset: tensor, per_token_scale, group_list, "
    "activation_input: tensor, activation_quant_scale: tensor, activation_quant_offset: tensor, "
    "split_item: ignored, group_type=0, group_list_type=0, act_type=0, "
    "tuning_config: ignored = None, quant_group_size=0, weight_nz=True",
}


@op.golden
def golden(
    x: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    scale: Optional[Tensor],
    per_token_scale: Optional[Tensor],
    group_list: Tensor,
    group_list_type: int,
    weight_nz: bool,
) -> Tensor:
    experts = experts_of_rows(group_list, group_list_type)
    y = grouped_product(x, weight, experts)
    y = y if bias is None else y + bias[experts]
    y = y if scale is None else y * scale[experts].float()
    return y if per_token_scale is None else y * per_token_scale[:, None]


@op.kernel
def kernel(
    x: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    scale: Optional[Tensor],
    per_token_scale: Optional[Tensor],
    group_list: Tensor,
    group_list_type: int,
    weight_nz: bool,
) -> Any:
    dtype = torch.int32 if x.dtype == torch.int8 else x.dtype
    if scale is not None:
        dtype = torch.float16 if scale.dtype == torch.float32 else torch.bfloat16
    if x.device.type == "npu":
        given = {"bias": bias, "scale": scale, "per_token_scale": per_token_scale}
        return torch.ops.npu.npu_grouped_matmul(
            [x],
            [npu_format_cast(weight, NZ) if weight_nz else weight],
            **{name: [each] for name, each in given.items() if each is not None},
            group_list=group_list,
            split_item=2,
            group_type=0,
            group_list_type=group_list_type,
            output_dtype=dtype,
        )[0]
    y = x.new_empty(len(x), weight.shape[-1], dtype=dtype)
    for expert, rows in rows_of_groups(group_list, group_list_type):
        sums = cube_matmul(x[rows], weight[expert])
        if bias is not None:
            sums += bias[expert]
        if per_token_scale is not None:
            sums = sums.float() * per_token_scale[rows, None]
        y[rows] = sums if scale is None else sums.float() * scale[expert]
    return y


@op.invariant
def the_rows_have_their_checksums(
    x: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    scale: Optional[Tensor],
    group_list: Tensor,
    group_list_type: int,
    y: Tensor,
) -> Optional[Tensor]:
    """Without a bias or a scale, the sum of a row of y is x times the sums of its weight's rows."""
    if bias is not None or scale is not None:
        return None
    sums = weight.float().sum(-1)[experts_of_rows(group_list, group_list_type)]
    return agree(y.float().sum(-1), (x * sums).sum(-1))

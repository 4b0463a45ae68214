"""An int8 grouped_matmul, then swiglu, and then dynamic_quant."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import NZ, cube_matmul, npu_format_cast, rows_of_groups
from opsieve.library.matmul._formulas import experts_of_rows, grouped_product
from opsieve.library.quant._rows import quantized_in_tiles, quantized_rows, reaches

op = opsieve.Operator("grouped_matmul_swiglu_quant_v2", any_tie=True)
op.input("x", "[sum(group_list), K]", "int8")
op.input("weight", "[E, K, 2*H]", "int8", nz=True)
op.input("weight_scale", "[E, 2*H]", opsieve.FLOATS, values=(-1, 1))
op.input("x_scale", "[sum(group_list)]", "f32", values=(-1, 1))
op.counts("group_list", "[E]", cumulative="group_list_type == 0")
op.attribute("group_list_type", 0, 1)
op.output("y", "[sum(group_list), H]", "int8")
op.output("y_scale", like="x_scale")
op.require("E <= 1024", "K % 16 == 0", "K <= 65535", "H % 16 == 0", "H <= 5120")
tensors = ("x", ["weight"], ["weight_scale"], None, None, "x_scale", None, "group_list")
# Scales for each token and each channel, in f32.
modes = (0, 0, 0, "group_list_type", None)
op.aclnn("aclnnGroupedMatmulSwigluQuantWeightNzV2", *tensors, *modes, "y", "y_scale")

BINDINGS = {
    "npu_grouped_matmul_swiglu_quant_v2": "x, weight, weight_scale, x_scale, group_list, "
    "smooth_scale: tensor, weight_assist_matrix: tensor, bias: tensor, dequant_mode=0, "
    "dequant_dtype: ignored = None, quant_mode=0, quant_dtype: ignored = None, group_list_type=0, "
    "tuning_config: ignored = None",
    "aclnnGroupedMatmulSwigluQuantV2 aclnnGroupedMatmulSwigluQuantWeightNzV2": "x, weight, "
    "weight_scale, weight_assist_matrix: tensor, bias: tensor, x_scale, smooth_scale: tensor, "
    "group_list, dequant_mode=0, dequant_dtype=0, quant_mode=0, group_list_type=0, "
    "tuning_config: ignored = None",
}


@op.golden
def golden(
    x: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    x_scale: Tensor,
    group_list: Tensor,
    group_list_type: int,
) -> tuple[Tensor, Tensor]:
    experts = experts_of_rows(group_list, group_list_type)
    c = grouped_product(x, weight, experts) * x_scale[:, None] * weight_scale[experts]
    act, gate = c.chunk(2, -1)
    # The A2 rounds to f16 on the way to int8.
    return quantized_rows(act * torch.sigmoid(act) * gate, 127, through=torch.float16)


@op.kernel
def kernel(
    x: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    x_scale: Tensor,
    group_list: Tensor,
    group_list_type: int,
) -> Any:
    if x.device.type == "npu":
        tensors = (x, [npu_format_cast(weight, NZ)], [weight_scale], x_scale, group_list)
        fused = torch.ops.npu.npu_grouped_matmul_swiglu_quant_v2
        return fused(*tensors, group_list_type=group_list_type)
    half = weight.shape[-1] // 2
    activated = x_scale.new_empty(len(x), half)
    for expert, rows in rows_of_groups(group_list, group_list_type):
        c = cube_matmul(x[rows], weight[expert]).float() * weight_scale[expert]
        c *= x_scale[rows, None]
        activated[rows] = F.silu(c[:, :half]) * c[:, half:]
    return quantized_in_tiles(activated, 127, through=torch.float16)


@op.exact_invariant
def each_row_reaches_127(y: Tensor, y_scale: Tensor) -> Tensor:
    return reaches(y, y_scale, 127)

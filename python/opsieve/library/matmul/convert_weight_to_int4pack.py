"""Packs eight numbers from -8 to 7 into each int32."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("convert_weight_to_int4pack")
op.input("weight", "[K, 8*W]", "int32", values=(-8, 7), contiguous=True)
op.output("packed", "[K, W]", "int32")
op.aclnn("aclnnConvertWeightToINT4Pack", "weight", "packed")

BINDINGS = {
    "npu_convert_weight_to_int4pack aclnnConvertWeightToINT4Pack": "weight, inner_k_tiles=0"
}


@op.golden
def golden(weight: Tensor) -> Tensor:
    # The first number goes into the lowest four bits.
    nibbles = weight.reshape(len(weight), -1, 8) % 16
    return (nibbles << 4 * torch.arange(8)).sum(-1).int()


@op.kernel
def kernel(weight: Tensor) -> Any:
    if weight.device.type == "npu":
        return torch.ops.npu.npu_convert_weight_to_int4pack(weight)
    packed = weight.new_zeros(len(weight), weight.shape[1] // 8)
    for nibble in range(8):
        packed |= (weight[:, nibble::8] & 15) << 4 * nibble
    return packed


@op.exact_invariant
def a_word_has_the_sign_of_its_last_number(weight: Tensor, packed: Tensor) -> Tensor:
    return (packed < 0) == (weight[:, 7::8] < 0)

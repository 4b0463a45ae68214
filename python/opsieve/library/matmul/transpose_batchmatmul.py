"""A batch of matrix products, with the batch axis after the rows in the result."""

from typing import Any

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import cube_matmul
from opsieve.library.matmul._formulas import agree

op = opsieve.Operator("transpose_batchmatmul")
op.input("x", {"perm_x1 == [1, 0, 2]": "[M, B, K]", "True": "[B, M, K]"}, opsieve.FLOATS)
op.input("weight", "[B, K, N]", like="x")
op.attribute("perm_x1", [0, 1, 2], [1, 0, 2])
op.attribute("batch_split_factor", 1, 2, 3, 4)
split = "[batch_split_factor, M, B/batch_split_factor*N]"
op.output("y", {"batch_split_factor == 1": "[M, B, N]", "True": split}, like="x")
op.require("K % 16 == 0", "N % 16 == 0", "B <= 65535", "K <= 65535", "N <= 65535")
op.require("B * K <= 65535", when="perm_x1 == [1, 0, 2]")
# The 0 is cubeMathType: f32 is not rounded to HF32.
modes = (opsieve.aclnn.typed("int8_t", 0), opsieve.aclnn.typed("int32_t", "batch_split_factor"))
orders = ("perm_x1", [0, 1, 2], [1, 0, 2])
op.aclnn("aclnnTransposeBatchMatMul", "x", "weight", None, None, *orders, *modes, "y")

BINDINGS = {
    "npu_transpose_batchmatmul": "x, weight, bias: tensor, scale: tensor, perm_x1=[0, 1, 2], "
    "perm_x2=[0, 1, 2], perm_y=[1, 0, 2], batch_split_factor=1",
    "aclnnTransposeBatchMatMul": "x, weight, bias: tensor, scale: tensor, perm_x1=[0, 1, 2], "
    "perm_x2=[0, 1, 2], perm_y=[1, 0, 2], cube_math_type=0, batch_split_factor=1",
}
ALIASES = {"x": ["input", "x1"], "weight": ["x2"]}


@op.golden
def golden(x: Tensor, weight: Tensor, perm_x1: list[int], batch_split_factor: int) -> Tensor:
    y = (x.permute(perm_x1).float() @ weight.float()).transpose(0, 1)
    if batch_split_factor == 1:
        return y
    return y.reshape(len(y), batch_split_factor, -1).transpose(0, 1)


@op.kernel
def kernel(x: Tensor, weight: Tensor, perm_x1: list[int], batch_split_factor: int) -> Any:
    if x.device.type == "npu":
        orders = {"perm_x1": perm_x1, "perm_x2": [0, 1, 2], "perm_y": [1, 0, 2]}
        multiply = torch.ops.npu.npu_transpose_batchmatmul
        return multiply(x, weight, **orders, batch_split_factor=batch_split_factor)
    products = cube_matmul(x.transpose(0, perm_x1[0]), weight)
    batch, rows, columns = products.shape
    # The transposition is only in the strides of the copy out of the accumulators.
    y = x.new_empty(batch_split_factor, rows, batch // batch_split_factor, columns)
    y.transpose(1, 2).copy_(products.unflatten(0, (batch_split_factor, -1)))
    return y[0] if batch_split_factor == 1 else y.flatten(2)


@op.invariant
def each_row_has_its_checksum(
    x: Tensor, weight: Tensor, perm_x1: list[int], batch_split_factor: int, y: Tensor
) -> Tensor:
    """Over all batches, the sum of a row of y is x times the sums of the weight's rows."""
    sums = (x.permute(perm_x1) * weight.float().sum(-1)[:, None]).sum((0, 2))
    return agree(y.float().sum((1, 2) if batch_split_factor == 1 else (0, 2)), sums)

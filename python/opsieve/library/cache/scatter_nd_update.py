"""Overwrites the slices of a tensor that a list of coordinates names."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("scatter_nd_update")
op.input("x", "[R, C, N...]", (*opsieve.FLOATS, "int8", "int64", "bool"))
# The order of two updates of one slice is not documented.
coordinates = {"depth == 1": "[T..., 1]", "True": "[T..., 2]"}
op.indices("indices", coordinates, ("int32", "int64"), below=["R", "C"], distinct=True)
op.input("updates", {"depth == 1": "[T..., 1, N...]", "True": "[T..., N...]"}, like="x")
# The number of coordinates of an index. The vendor's functions take it from the shape.
op.attribute("depth", 1, 2)
op.output("x", in_place=True)
op.require("indices.ndim >= 2")
op.require("C == 1", when="depth == 1")
op.aclnn("aclnnScatterNdUpdate", "x", "indices", "updates")

BINDINGS = {
    "npu_scatter_nd_update npu_scatter_nd_update_ aclnnScatterNdUpdate": "x, indices, updates, "
    "depth=2"
}
ALIASES = {"x": ["self", "input", "var", "var_ref"]}


@op.golden
def golden(x: Tensor, indices: Tensor, updates: Tensor, depth: int) -> Tensor:
    return x.index_put(indices.long().unbind(-1), updates)


@op.kernel
def kernel(x: Tensor, indices: Tensor, updates: Tensor, depth: int) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_scatter_nd_update_(x, indices, updates)
    # Each index becomes the number of a row, in a dense copy.
    dense = x.clone(memory_format=torch.contiguous_format)
    rows = dense.view(x.shape[:depth].numel(), -1)
    strides = torch.tensor(dense.stride()[:depth], device=x.device)
    numbers = (indices * strides).sum(-1) // rows.shape[1]
    rows.index_copy_(0, numbers.flatten(), updates.reshape(-1, rows.shape[1]))
    return x.copy_(dense)


@op.exact_invariant
def each_update_can_be_read_back(x_out: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return (x_out[indices.long().unbind(-1)] == updates) | (updates != updates)

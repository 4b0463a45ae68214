"""Each slice along an axis, copied a number of times."""

import torch
from torch import Tensor

import opsieve

INTEGERS = ("bool", "uint8", "int8", "int16", "int32", "int64")

op = opsieve.Operator("repeat_interleave")
op.input("x", "[M..., R, N...]", opsieve.FLOATS + INTEGERS)
op.counts("repeats", "[L]", ("int64", "int32"))
op.axis("dim", "R")
op.output("y", "[M..., R // L * sum(repeats), N...]", like="x")
op.require("L in (R, 1)")
op.may_be_empty("M", "N")
op.aclnn("aclnnRepeatInterleaveWithDim", "x", "repeats", "dim", opsieve.aclnn.size("y", "dim"), "y")

BINDINGS = {
    "torch.repeat_interleave aclnnRepeatInterleaveWithDim aclnnRepeatInterleaveIntWithDim": "x, "
    "repeats, dim, output_size: ignored",
    "aclnnRepeatInterleave aclnnRepeatInterleaveInt": "x, repeats, output_size: ignored, dim",
}
ALIASES = {"x": ["self", "input"], "dim": ["axis"]}


@op.golden
def golden(x: Tensor, repeats: Tensor, dim: int) -> Tensor:
    ends = repeats.expand(x.shape[dim]).cumsum(0)
    sources = torch.searchsorted(ends, torch.arange(int(ends[-1])), right=True)
    return x.index_select(dim, sources)


@op.kernel
def kernel(x: Tensor, repeats: Tensor, dim: int) -> Tensor:
    # On an NPU, torch_npu is what serves this.
    return torch.repeat_interleave(x, repeats, dim)

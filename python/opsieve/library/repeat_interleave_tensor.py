"""Each position in a list of counts, as many times as its count."""

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("repeat_interleave_tensor")
op.counts("repeats", "[R]", ("int64", "int32"))
op.output("y", "[sum(repeats)]", like="repeats")
op.may_be_empty("R")
op.aclnn("aclnnRepeatInterleaveTensor", "repeats", opsieve.aclnn.size("y", 0), "y")

BINDINGS = {"aclnnRepeatInterleaveTensor": "repeats, output_size: ignored"}


@op.golden
def golden(repeats: Tensor) -> Tensor:
    places = torch.arange(int(repeats.sum()))
    return torch.searchsorted(repeats.cumsum(0), places, right=True).to(repeats.dtype)


@op.kernel
def kernel(repeats: Tensor) -> Tensor:
    # On an NPU, torch_npu is what serves this.
    return torch.repeat_interleave(repeats)

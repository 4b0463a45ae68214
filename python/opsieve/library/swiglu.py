"""The SiLU of one half of an axis, times the other half."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve

op = opsieve.Operator("swiglu")
op.input("x", "[M..., 2*H, N...]", opsieve.FLOATS)
op.axis("dim", "H")
op.output("y", "[M..., H, N...]", like="x")
op.may_be_empty("M", "H", "N")
op.aclnn("aclnnSwiGlu", "x", "dim", "y")

BINDINGS = {"npu_swiglu aclnnSwiGlu": "x, dim=-1"}
ALIASES = {"x": ["self", "input"]}


@op.golden
def golden(x: Tensor, dim: int) -> Tensor:
    a, b = x.tensor_split(2, dim)
    return a * torch.sigmoid(a) * b


@op.kernel
def kernel(x: Tensor, dim: int) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_swiglu(x, dim)
    a, b = x.float().tensor_split(2, dim)
    return (F.silu(a) * b).to(x.dtype)

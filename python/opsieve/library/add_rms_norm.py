"""The rms_norm of a sum, and that sum."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve

op = opsieve.Operator("add_rms_norm")
op.input("x1", "[T..., D...]", opsieve.FLOATS)
op.input("x2", like="x1")
op.input("gamma", "[D...]", like="x1")
op.attribute("epsilon", 1e-6, 1e-5, 0.0, 1.0)
op.output("y", like="x1")
op.output("rstd", "[T..., ones(D)]", "f32")
op.output("x", like="x1")
op.require("gamma.ndim >= 1")
op.may_be_empty("T")
op.aclnn("aclnnAddRmsNorm", "x1", "x2", "gamma", "epsilon", "y", "rstd", "x")

BINDINGS = {"npu_add_rms_norm aclnnAddRmsNorm": "x1, x2, gamma, epsilon=1e-6"}


@op.golden
def golden(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> tuple[Tensor, ...]:
    # The A2 rounds the sum, and x * rstd, to x's dtype. A kernel may leave out either cast.
    x = (x1.float() + x2).to(x1.dtype)
    axes = tuple(range(-gamma.dim(), 0))
    rstd = torch.rsqrt(x.float().square().mean(axes, keepdim=True) + epsilon)
    return (x * rstd).to(x.dtype) * gamma, rstd, x


@op.kernel
def kernel(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> Any:
    if x1.device.type == "npu":
        return torch.ops.npu.npu_add_rms_norm(x1, x2, gamma, epsilon)
    # PyTorch's operator does not return rstd.
    x, rstd = x1 + x2, golden(x1, x2, gamma, epsilon)[1]
    return F.rms_norm(x, list(gamma.shape), gamma, epsilon), rstd, x

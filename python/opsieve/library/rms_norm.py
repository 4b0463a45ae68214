"""Divides by the root mean square over the last axes, and multiplies by gamma."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve

op = opsieve.Operator("rms_norm")
op.input("x", "[T..., D...]", opsieve.FLOATS)
op.input("gamma", "[D...]", opsieve.FLOATS)
op.attribute("epsilon", 1e-6, 1e-5, 1e-12, 1.0)
op.output("y", like="x")
op.output("rstd", "[T..., ones(D)]", "f32")
op.require("gamma.ndim >= 1", "gamma.dtype in (x.dtype, 'f32')")
op.may_be_empty("T")
op.aclnn("aclnnRmsNorm", "x", "gamma", "epsilon", "y", "rstd")

BINDINGS = {"npu_rms_norm aclnnRmsNorm": "x, gamma, epsilon=1e-6"}
ALIASES = {"x": ["self", "input"]}


@op.golden
def golden(x: Tensor, gamma: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    axes = tuple(range(-gamma.dim(), 0))
    rstd = torch.rsqrt(x.square().mean(axes, keepdim=True) + epsilon)
    return x * rstd * gamma, rstd


@op.kernel
def kernel(x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_rms_norm(x, gamma, epsilon)
    # PyTorch's operator takes one dtype, and does not return rstd.
    y = F.rms_norm(x.to(gamma.dtype), list(gamma.shape), gamma, epsilon)
    return y.to(x.dtype), golden(x.float(), gamma, epsilon)[1]


@op.invariant
def rstd_is_positive_and_bounded(rstd: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    return rstd >= 0, rstd.square() * epsilon <= 1

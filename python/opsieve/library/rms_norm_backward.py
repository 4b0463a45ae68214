"""The gradients of rms_norm."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve

op = opsieve.Operator("rms_norm_backward")
op.input("dy", "[T..., D...]", opsieve.FLOATS)
op.input("x", like="dy")
op.input("gamma", "[D...]", opsieve.FLOATS)
op.attribute("epsilon", 1e-6, 1e-5, 1.0)
op.output("dx", gradient_of="x")
op.output("dgamma", dtype="f32", gradient_of="gamma")
op.require("gamma.ndim >= 1", "gamma.dtype in (x.dtype, 'f32')")
# The vendor's manual says so, though its tests also have one axis.
op.require("x.ndim >= 2", chip=("a2", "950"))
op.require("T >= 1", chip="a2")
op.may_be_empty("T")
rstd = opsieve.aclnn.rstd("x", "gamma", "epsilon")
op.aclnn("aclnnRmsNormGrad", "dy", "x", rstd, "gamma", "dx", "dgamma")

BINDINGS = {
    "npu_rms_norm.backward": "dy, x, gamma, epsilon=1e-6",
    "npu_rms_norm_backward": "dy, x, gamma, rstd: ignored_tensor",
    "aclnnRmsNormGrad": "dy, x, rstd: ignored_tensor, gamma",
}
ALIASES = {"x": ["self", "input"]}


@op.forward("dy")
def rms_norm(x: Tensor, gamma: Tensor, epsilon: float) -> Tensor:
    x, axes = x.float(), tuple(range(-gamma.dim(), 0))
    return x * torch.rsqrt(x.square().mean(axes, keepdim=True) + epsilon) * gamma


@op.kernel
def kernel(dy: Tensor, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
    if x.device.type == "npu":
        # As in training, rstd comes from the forward kernel.
        _, rstd = torch.ops.npu.npu_rms_norm(x, gamma, epsilon)
        return torch.ops.npu.npu_rms_norm_backward(dy, x, gamma, rstd)
    leaves = [each.detach().float().requires_grad_() for each in (x, gamma)]
    y = F.rms_norm(leaves[0], list(gamma.shape), leaves[1], epsilon)
    dx, dgamma = torch.autograd.grad(y, leaves, dy.float())
    return dx.to(x.dtype), dgamma

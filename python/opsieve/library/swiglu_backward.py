"""The gradient of swiglu."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("swiglu_backward")
op.input("grad", "[M..., H, N...]", opsieve.FLOATS)
op.input("x", "[M..., 2*H, N...]", like="grad")
op.axis("dim", "H")
op.output("dx", gradient_of="x")
op.aclnn("aclnnSwiGluGrad", "grad", "x", "dim", "dx")

BINDINGS = {"npu_swiglu_backward npu_swiglu.backward aclnnSwiGluGrad": "grad, x, dim=-1"}
ALIASES = {"grad": ["grad_output", "y_grad"], "x": ["self", "input"]}


@op.forward("grad")
def swiglu(x: Tensor, dim: int) -> Tensor:
    a, b = x.chunk(2, dim)
    return a * torch.sigmoid(a) * b


@op.kernel
def kernel(grad: Tensor, x: Tensor, dim: int) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_swiglu_backward(grad, x, dim)
    g, (a, b) = grad.float(), x.float().chunk(2, dim)
    da, db = torch.ops.aten.silu_backward(g * b, a), g * torch.ops.aten.silu(a)
    return torch.cat([da, db], dim).to(x.dtype)

"""The gradients of rotary_mul."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("rotary_mul_backward")
op.input("grad", "[B..., S, N, D]", opsieve.FLOATS)
op.input("x", like="grad")
tables = {"x.ndim != 3": "[Br, Sr, Nr, D]", "x.ndim == 3": "[Sr, Nr, D]"}
op.input("r1", tables, like="x", values=(-1, 1))
op.input("r2", like="r1", values=(-1, 1))
op.attribute("rotary_mode", "half", "interleave")
op.output("dx", gradient_of="x")
op.output("dr1", gradient_of="r1")
op.output("dr2", gradient_of="r2")
op.require("D % 2 == 0", "D <= 1024", "x.ndim in (3, 4)")
op.require("Br in (1, B)", "Sr in (1, S)", "Nr in (1, N)")
op.require("x.ndim == 4", chip="950")
# The A2 reads the axes as BSND, BNSD, SBND or TND, by which of them the tables have.
op.require("D < 896", chip="a2")
op.require("Sr == S", "N < 1000", when="x.ndim == 3", chip="a2")
op.require("Br == B or (Sr == S and Nr == 1) or (Sr == 1 and Nr == N)", chip="a2")
op.require("B * N < 1000", when="Sr == S", chip="a2")
op.require("B * S < 1000", when="Sr < S and Nr > 1", chip="a2")
op.require("S * N < 1000", when="Sr < S and Nr == 1", chip="a2")
op.require("B < Sr * Nr", when="Br > 1 and 1 < Sr * Nr < S * N", chip="a2")
interleaves = "rotary_mode == 'interleave'"
op.require("Br * Sr == 1 or Br * Nr == 1 or Sr * Nr == 1", when=interleaves, chip="a2")
op.require("Nr == 1", when=f"{interleaves} and x.ndim == 3", chip="a2")
mode = opsieve.aclnn.coded("rotary_mode", {"half": 0, "interleave": 1})
op.aclnn("aclnnRotaryPositionEmbeddingGrad", "grad", "r1", "r2", "x", mode, "dx", "dr1", "dr2")

BINDINGS = {
    "npu_rotary_mul_backward": "grad, x, r1, r2, rotary_mode='half'",
    "npu_rotary_mul.backward": "grad, x, r1, r2, rotary_mode='half', rotate: tensor = None",
    "aclnnRotaryPositionEmbeddingGrad": "grad, r1, r2, x, "
    "rotary_mode: ('half', 'interleave', 'quarter') = 'half'",
}
ALIASES = {
    "grad": ["dy"],
    "x": ["self", "input"],
    "r1": ["cos"],
    "r2": ["sin"],
    "rotary_mode": ["mode"],
}


@op.forward("grad")
def rotary_mul(x: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str) -> Tensor:
    sizes, axis = ((2, -1), -2) if rotary_mode == "half" else ((-1, 2), -1)
    a, b = x.unflatten(-1, sizes).unbind(axis)
    return x * r1 + torch.stack([-b, a], axis).flatten(-2) * r2


@op.kernel
def kernel(grad: Tensor, x: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str) -> Any:
    if x.device.type == "npu":
        # The binding computes dr1 and dr2 only for tables that require them.
        r1, r2 = r1.requires_grad_(), r2.requires_grad_()
        return torch.ops.npu.npu_rotary_mul_backward(grad, x, r1, r2, rotary_mode)
    leaves = [each.detach().float().requires_grad_() for each in (x, r1, r2)]
    y = rotary_mul(leaves[0], leaves[1], leaves[2], rotary_mode)
    return [each.to(x.dtype) for each in torch.autograd.grad(y, leaves, grad.float())]

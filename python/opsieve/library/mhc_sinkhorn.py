"""Makes small matrices doubly stochastic, by dividing by their row and column sums in turn."""

from typing import Any

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("mhc_sinkhorn")
op.input("x", "[T..., n, n]", "f32", values=opsieve.FINITE)
op.attribute("eps", 1e-6, 1e-3)
op.attribute("num_iters", 1, 2, 3, 5, 20)
op.output("y", like="x")
op.require("x.ndim in (3, 4)", "n in (4, 6, 8)")
op.aclnn("aclnnMhcSinkhorn", "x", opsieve.aclnn.typed("float", "eps"), "num_iters", "y", None, None)

BINDINGS = {
    "npu_mhc_sinkhorn aclnnMhcSinkhorn": "x, eps=1e-6, num_iters=20, out_flag: ignored = None"
}


@op.golden
def golden(x: Tensor, eps: float, num_iters: int) -> Tensor:
    p = x.softmax(-1) + eps
    p = p / (p.sum(-2, keepdim=True) + eps)
    for _ in range(num_iters - 1):
        p = p / (p.sum(-1, keepdim=True) + eps)
        p = p / (p.sum(-2, keepdim=True) + eps)
    return p


@op.kernel
def kernel(x: Tensor, eps: float, num_iters: int) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_mhc_sinkhorn(x, eps=eps, num_iters=num_iters)[0]
    # PyTorch has no such operator, so this is its own operators composed.
    return golden(x, eps, num_iters)


@op.exact_invariant
def entries_are_not_negative(y: Tensor) -> Tensor:
    return y >= 0


@op.invariant
def no_column_sums_to_more_than_one(y: Tensor) -> Tensor:
    return y.sum(-2) <= 1

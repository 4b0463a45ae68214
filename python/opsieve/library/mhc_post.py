"""Mixes the residual streams of a hyper-connection, and adds a layer's output to each."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("mhc_post")
op.input("x", "[T..., n, D]", ("f16", "bf16"))
op.input("h_res", "[T..., n, n]", "f32", optional=True)
op.input("h_out", "[T..., D]", like="x")
op.input("h_post", "[T..., n]", "f32")
op.output("y", like="x")
op.require("x.ndim in (3, 4)", "n in (4, 6, 8)")
op.require("h_res is not None", "n == 4", "D % 128 == 0", chip="a2")
op.may_be_empty("T")
op.aclnn("aclnnMhcPost", "x", "h_res", "h_out", "h_post", "y")

BINDINGS = {"npu_mhc_post aclnnMhcPost": "x, h_res, h_out, h_post"}


@op.golden
def golden(x: Tensor, h_res: Optional[Tensor], h_out: Tensor, h_post: Tensor) -> Tensor:
    # h_res acts transposed.
    mixed = x if h_res is None else h_res.mT @ x.float()
    return h_post[..., None] * h_out[..., None, :] + mixed


@op.kernel
def kernel(x: Tensor, h_res: Optional[Tensor], h_out: Tensor, h_post: Tensor) -> Any:
    if x.device.type == "npu":
        return torch.ops.npu.npu_mhc_post(x, h_res, h_out, h_post)
    streams = x.float().flatten(0, -3)
    added = (h_post[..., None] * h_out[..., None, :]).flatten(0, -3)
    y = added + streams if h_res is None else added.baddbmm(h_res.flatten(0, -3).mT, streams)
    return y.view(x.shape).to(x.dtype)

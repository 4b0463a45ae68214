"""Merges the attention over several parts of the keys, by each part's log-sum-exp."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._flash import merged

op = opsieve.Operator("attention_update")
op.input("lse", "[P, T]", "f32", values=(-1000, 1000), as_list=True, contiguous=True)
op.input("local_out", "[P, T, D]", opsieve.FLOATS, as_list=True, contiguous=True)
op.attribute("update_type", 0, 1)
op.output("out", "[T, D]", like="local_out")
op.output("lse_out", "[T]", "f32", when="update_type == 1")
op.require("P <= 16", "D % 8 == 0", "D <= 512")
op.require("local_out.dtype == 'f32'", chip="a2")
op.may_be_empty("T")
op.aclnn("aclnnAttentionUpdate", "lse", "local_out", "update_type", "out", "lse_out")

BINDINGS = {"npu_attention_update aclnnAttentionUpdate": "lse, local_out, update_type"}


@op.golden
def golden(lse: list[Tensor], local_out: list[Tensor], update_type: int) -> tuple[Tensor, Tensor]:
    parts = torch.stack(lse)
    whole = parts.logsumexp(0)
    return (torch.stack(local_out).float() * (parts - whole).exp()[..., None]).sum(0), whole


@op.kernel
def kernel(lse: list[Tensor], local_out: list[Tensor], update_type: int) -> Any:
    if lse[0].device.type == "npu":
        return torch.ops.npu.npu_attention_update(lse, local_out, update_type)
    top, total = lse[0], torch.ones_like(lse[0])
    for part_lse in lse[1:]:
        _, top, total = merged((0, top, total), (0, part_lse, 1))
    # The weights are divided first, or the sum of two large values could overflow.
    out = top.new_zeros(local_out[0].shape)
    for part, part_lse in zip(local_out, lse):
        out = out + part.float() * ((part_lse - top).exp() / total)[:, None]
    return out.to(local_out[0].dtype), top + total.log()


@op.invariant
def the_whole_is_no_less_than_a_part(lse: Tensor, lse_out: Optional[Tensor]) -> Optional[Tensor]:
    return None if lse_out is None else lse_out >= lse

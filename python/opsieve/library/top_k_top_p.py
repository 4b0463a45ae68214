"""Sets the logits to -inf that are outside the k largest, or outside the likeliest share p."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("top_k_top_p")
op.input("logits", "[B, V]", opsieve.FLOATS, values=(-1e4, 1e4))
op.input("p", "[B]", like="logits", values=(0, 1), optional=True)
op.counts("k", "[B]", "int32", optional=True)
op.output("y", like="logits")
op.require("p or k", "k >= 1", "k <= V", "k <= 1024")
op.aclnn("aclnnApplyTopKTopP", "logits", "p", "k", "y")

BINDINGS = {"npu_top_k_top_p aclnnApplyTopKTopP": "logits, p, k"}


@op.golden
def golden(logits: Tensor, p: Optional[Tensor], k: Optional[Tensor]) -> Tensor:
    values, indices = logits.float().sort(stable=True)
    if k is not None:
        kth = values.gather(-1, logits.shape[1] - k.long()[:, None])
        values = values.masked_fill(values < kth, -torch.inf)
    if p is not None:
        is_dropped = values.softmax(-1).cumsum(-1) <= 1 - p.float()[:, None]
        is_dropped[:, -1] = False
        values = values.masked_fill(is_dropped, -torch.inf)
    return torch.empty_like(values).scatter(-1, indices, values)


@op.kernel
def kernel(logits: Tensor, p: Optional[Tensor], k: Optional[Tensor]) -> Any:
    if logits.device.type == "npu":
        return torch.ops.npu.npu_top_k_top_p(logits, p, k)
    y = logits.float()
    if k is not None:
        kth = y.topk(int(k.max())).values.gather(-1, k.long()[:, None] - 1)
        y = torch.where(y >= kth, y, -torch.inf)
    if p is None:
        return y.to(logits.dtype)
    # One pass over tiles of the sorted row counts the dropped logits, with a running sum.
    ascending, order = y.sort(stable=True)
    weights = (ascending - ascending[:, -1:]).exp()
    total, rest = weights.sum(-1, keepdim=True), 1 - p.float()[:, None]
    carried, dropped = y.new_zeros(len(y), 1), order.new_zeros(len(y), 1)
    for tile in weights[:, :-1].split(1024, -1):
        running = carried + (tile / total).cumsum(-1)
        dropped += (running <= rest).sum(-1, keepdim=True)
        carried = running[:, -1:]
    return y.masked_fill(order.argsort() < dropped, -torch.inf).to(logits.dtype)


@op.exact_invariant
def the_largest_logit_stays(logits: Tensor, y: Tensor) -> Tensor:
    return y.amax(-1) == logits.amax(-1)


@op.exact_invariant
def no_dropped_logit_is_above_a_kept_one(logits: Tensor, y: Tensor) -> Tensor:
    is_kept = y > -torch.inf
    dropped, kept = logits.masked_fill(is_kept, -torch.inf), logits.masked_fill(~is_kept, torch.inf)
    return dropped.amax(-1) <= kept.amin(-1)

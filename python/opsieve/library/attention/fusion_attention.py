"""Attention for training, which also returns each row's maximum and sum for the gradient."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._declaration import masks
from opsieve.library.attention._flash import flash, views
from opsieve.library.attention._formula import joined, laid_out, rounded
from opsieve.library.attention._training import (
    OUTPUT,
    declare,
    each_sequence,
    kv_heads_of,
    npu_options,
    scored,
)

op = opsieve.Operator("fusion_attention")
declare(op)
op.output("attention_out", OUTPUT, like="query")
# Each number is there 8 times, to fill a block of 32 bytes.
rows = {
    "input_layout == 'TND'": "[sum(actual_seq_qlen), head_num, 8]",
    "True": "[B, head_num, S, 8]",
}
op.output("softmax_max", rows, "f32")
op.output("softmax_sum", rows, "f32")

ends = [opsieve.aclnn.elements(each) for each in ("actual_seq_qlen", "actual_seq_kvlen")]
options = (
    "scale",
    1.0,
    "pre_tockens",
    "next_tockens",
    "head_num",
    "input_layout",
    0,
    "sparse_mode",
)
results = ("softmax_max", "softmax_sum", None, "attention_out")
for mask, when in masks():
    tensors = ("query", "key", "value", "pse", None, None, mask, None)
    packed = (*tensors, *ends, *options, opsieve.aclnn.text("same_as_input"), *results)
    op.aclnn("aclnnFlashAttentionVarLenScoreV4", *packed, when={**when, "input_layout": "TND"})
    op.aclnn("aclnnFlashAttentionScore", *tensors, *options, *results, when=when)

BINDINGS = {
    "npu_fusion_attention": "query, key, value, head_num, input_layout, pse=None, "
    "padding_mask: tensor = None, atten_mask=None, scale=1.0, keep_prob=1.0, "
    "pre_tockens=2147483647, next_tockens=2147483647, inner_precise: ignored = 0, prefix=None, "
    "actual_seq_qlen=None, actual_seq_kvlen=None, sparse_mode=0",
    "aclnnFlashAttentionScore": "query, key, value, pse=None, drop_mask: tensor = None, "
    "padding_mask: tensor = None, atten_mask=None, prefix=None, scale=1.0, keep_prob=1.0, "
    "pre_tockens=2147483647, next_tockens=2147483647, head_num=1, input_layout='BSH', "
    "inner_precise: ignored = 0, sparse_mode=0",
    "aclnnFlashAttentionVarLenScoreV4": "query, key, value, pse=None, drop_mask: tensor = None, "
    "padding_mask: tensor = None, atten_mask=None, prefix=None, actual_seq_qlen=None, "
    "actual_seq_kvlen=None, scale=1.0, keep_prob=1.0, pre_tockens=2147483647, "
    "next_tockens=2147483647, head_num=1, input_layout='TND', inner_precise: ignored = 0, "
    "sparse_mode=0, softmax_out_layout: ignored = None",
}
ALIASES = {
    "pse": ["real_shift"],
    "scale": ["scale_value"],
    "pre_tockens": ["pre_tokens"],
    "next_tockens": ["next_tokens"],
}


@op.golden
def golden(
    query: Tensor, key: Tensor, value: Tensor, heads: int, layout: str, pse: Any, mask: Any,
    scale: float, q_lens: Any, kv_lens: Any, mode: int, before: int, after: int,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    inputs, lengths, sparsity = (query, key, value), (q_lens, kv_lens), (mode, before, after)
    outs, tops, totals = [], [], []
    for rows, _, _, _, v, s in scored(inputs, heads, layout, pse, mask, scale, lengths, sparsity):
        top = s.amax(-1, keepdim=True)
        outs.append((rows, rounded(s.softmax(-1), query.dtype) @ v))
        tops.append((rows, top))
        totals.append((rows, (s - top).exp().sum(-1, keepdim=True)))
    batch, by_row = (0, "TND") if layout == "TND" else (query.shape[layout.index("B")], "BNSD")
    top, total = (laid_out(joined(x).expand(-1, -1, 8), by_row, batch) for x in (tops, totals))
    return laid_out(joined(outs), layout, batch), top, total


@op.kernel
def kernel(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    pse: Optional[Tensor],
    atten_mask: Optional[Tensor],
    scale: float,
    actual_seq_qlen: Optional[Tensor],
    actual_seq_kvlen: Optional[Tensor],
    sparse_mode: int,
    pre_tockens: int,
    next_tockens: int,
) -> Any:
    layout, q_ends, kv_ends = input_layout, actual_seq_qlen, actual_seq_kvlen
    sparsity = sparse_mode, pre_tockens, next_tockens
    if query.device.type == "npu":
        given = npu_options(layout, pse, atten_mask, (q_ends, kv_ends), sparsity, query.device)
        inputs = query, key, value, head_num, layout
        return torch.ops.npu.npu_fusion_attention(*inputs, scale=scale, **given)[:3]
    width = query.shape[-1] * value.shape[-1] // key.shape[-1]
    out = torch.empty(*query.shape[:-1], width, device=query.device)
    is_packed, kv_heads = layout == "TND", kv_heads_of(query, key, head_num, layout)
    shape = query.shape[:2] if is_packed else views(query, layout, head_num)[0].shape[:3]
    stats = out.new_empty(*shape, 8), out.new_empty(*shape, 8)
    by_row = [(x, head_num, q_ends) for x in (query, out, *stats)]
    by_key = [(x, kv_heads, kv_ends) for x in (key, value)]
    rows = each_sequence("TND" if is_packed else "BNSD", *by_row[2:])
    for (q, o, k, v), (top, total) in zip(each_sequence(layout, *by_row[:2], *by_key), rows):
        weighted, top[:], total[:] = flash(q, k, v, scale, sparsity, atten_mask, pse)
        o[:] = weighted / total[..., :1]
    return out.to(query.dtype), *stats


@op.invariant
def each_sum_includes_the_maximums_own_term(softmax_sum: Tensor) -> Tensor:
    return softmax_sum >= 1


@op.exact_invariant
def the_eight_copies_agree(softmax_max: Tensor, softmax_sum: Tensor) -> tuple[Tensor, Tensor]:
    return softmax_max == softmax_max[..., :1], softmax_sum == softmax_sum[..., :1]

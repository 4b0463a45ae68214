"""The gradients of fusion_attention."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._flash import flash, load, tile_scores, tiles_of, visible
from opsieve.library.attention._formula import laid_out, rounded, tokens_of
from opsieve.library.attention._training import (
    declare,
    each_sequence,
    kv_heads_of,
    npu_options,
    scored,
)

op = opsieve.Operator("fusion_attention_grad", distributes=True)
declare(op, has_gradient=True)
op.output("dq", like="query")
op.output("dk", like="key")
op.output("dv", like="value")

BINDINGS = {
    "npu_fusion_attention_grad": "query, key, value, dy, head_num, input_layout, pse=None, "
    "padding_mask: tensor = None, atten_mask=None, softmax_max: ignored_tensor = None, "
    "softmax_sum: ignored_tensor = None, softmax_in: ignored_tensor = None, "
    "attention_in: ignored_tensor = None, scale=1.0, keep_prob=1.0, pre_tockens=2147483647, "
    "next_tockens=2147483647, inner_precise: ignored = 0, seed: ignored = 0, offset: ignored = 0, "
    "numels: ignored = 0, prefix=None, actual_seq_qlen=None, actual_seq_kvlen=None, sparse_mode=0"
}
ALIASES = {"scale": ["scale_value"]}


@op.golden
def golden(
    query: Tensor, key: Tensor, value: Tensor, dy: Tensor, heads: int, layout: str, pse: Any,
    mask: Any, scale: float, q_lens: Any, kv_lens: Any, mode: int, before: int, after: int,
) -> list[Tensor]:  # fmt: skip
    inputs, lengths, sparsity = (query, key, value), (q_lens, kv_lens), (mode, before, after)
    kv_heads, dtype = kv_heads_of(query, key, heads, layout), query.dtype
    tokens = [tokens_of(x, layout, n) for x, n in zip(inputs, (heads, kv_heads, kv_heads))]
    dq, dk, dv = (torch.zeros_like(each, dtype=torch.float32) for each in tokens)
    dy = tokens_of(dy, layout, heads)
    for rows, columns, q, k, v, s in scored(
        inputs, heads, layout, pse, mask, scale, lengths, sparsity
    ):
        p, do = s.softmax(-1), dy[rows].transpose(1, 2).float()
        # The gradient reads the forward's rounded result.
        out = rounded(rounded(p, dtype) @ v, dtype)
        ds = rounded(p * (do @ v.mT - (do * out).sum(-1, keepdim=True)), dtype)
        dq[rows] = (ds @ k * scale).transpose(1, 2)
        for whole, part in ((dk, ds.mT @ q * scale), (dv, rounded(p, dtype).mT @ do)):
            whole[columns] = part.unflatten(1, (kv_heads, -1)).sum(2).transpose(1, 2)
    batch = 0 if layout == "TND" else query.shape[layout.index("B")]
    return [laid_out(each, layout, batch) for each in (dq, dk, dv)]


def backward(
    tensors: tuple[Tensor, ...], scale: float, sparsity: tuple[int, int, int], mask: Any, pse: Any
) -> None:
    """As flash attention's: each tile of P is computed again from the forward's maximum and sum."""
    q, do, dq, k, v, dk, dv = tensors
    weighted, top, total = flash(q, k, v, scale, sparsity, mask, pse)
    delta = (do.float() * (weighted / total).to(q.dtype)).sum(-1, keepdim=True)
    heads, length = q.shape[1], torch.tensor(k.shape[2], device=k.device)
    owners = torch.arange(heads, device=k.device) // (heads // k.shape[1])
    for at in tiles_of(k.shape[2], k.device):
        keys, seen = load(k, at, heads), visible(q.shape[2], at, length, sparsity)
        p = (tile_scores(q, keys, at, seen, scale, mask, pse) - top).exp() / total
        ds = (p * (do.float() @ load(v, at, heads).mT - delta)).to(q.dtype).float()
        tile = slice(int(at[0]), int(at[-1]) + 1)
        dq += ds @ keys
        dk[:, :, tile].index_add_(1, owners, ds.mT @ q.float())
        dv[:, :, tile].index_add_(1, owners, p.to(q.dtype).float().mT @ do.float())


@op.kernel
def kernel(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dy: Tensor,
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
        # As in training, the gradient takes the results of the forward kernel.
        forward = torch.ops.npu.npu_fusion_attention
        results = forward(query, key, value, head_num, layout, scale=scale, **given)
        given |= zip(("attention_in", "softmax_max", "softmax_sum"), results)
        inputs = query, key, value, dy, head_num, layout
        return torch.ops.npu.npu_fusion_attention_grad(*inputs, scale_value=scale, **given)[:3]
    dq, dk, dv = (torch.zeros(each.shape, device=each.device) for each in (query, key, value))
    kv_heads = kv_heads_of(query, key, head_num, layout)
    by_row = [(x, head_num, q_ends) for x in (query, dy, dq)]
    by_key = [(x, kv_heads, kv_ends) for x in (key, value, dk, dv)]
    for tensors in each_sequence(layout, *by_row, *by_key):
        backward(tensors, scale, sparsity, atten_mask, pse)
    return [each.to(query.dtype) for each in (dq * scale, dk * scale, dv)]


@op.invariant
def moving_all_keys_alike_changes_nothing(dk: Tensor, input_layout: str) -> Tensor:
    return tokens_of(dk, input_layout, 1).sum(0) == 0


@op.invariant
def the_values_share_out_dy(dv: Tensor, dy: Tensor) -> Tensor:
    return dv.sum() == dy.sum()

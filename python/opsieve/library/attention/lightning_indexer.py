"""For sparse attention: the keys with the best scores for each query, or -1 for too few keys."""

from typing import Any, Optional

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve
from opsieve.library.attention._flash import load, tiles_of, views, visible
from opsieve.library.attention._formula import batches, joined, laid_out, masked, spans_of

Q_LENS, KV_LENS = "actual_seq_lengths_query", "actual_seq_lengths_key"
PACKED, PAGED = "layout_query == 'TND'", "layout_key == 'PA_BSND'"


def by_token(axes: str) -> dict[str, str]:
    return {PACKED: f"[sum({Q_LENS}), {axes}]", "True": f"[B, S, {axes}]"}


op = opsieve.Operator("lightning_indexer")
op.input("query", by_token("N, D"), ("f16", "bf16"), values=(-10, 10), contiguous=True)
keys = {PAGED: "[NB, BS, 1, D]", PACKED: f"[sum({KV_LENS}), 1, D]", "True": "[B, L, 1, D]"}
op.input("key", keys, like="query", values=(-10, 10), contiguous=True)
op.input("weights", by_token("N"), like="query", values=(-1, 1), contiguous=True)
op.counts(Q_LENS, "[B]", "int32", cumulative=True, optional=True, contiguous=True)
op.counts(KV_LENS, "[B]", "int32", cumulative="layout_key == 'TND'", optional=True, contiguous=True)
op.block_table(
    "block_table",
    "[B, MB]",
    below="NB",
    lengths=KV_LENS,
    block="BS",
    optional=True,
    contiguous=True,
)
op.attribute("layout_query", "BSND", "TND")
op.attribute("layout_key", "BSND", "TND", "PA_BSND")
op.attribute("sparse_count", 1, 2, 7, 64, 2048)
op.attribute("sparse_mode", 0, 3)
op.output("sparse_indices", by_token("1, sparse_count"), "int32")
op.output("sparse_values", "[0]", like="query")
op.require("N <= 64", "D % 16 == 0", "D <= 128", f"{KV_LENS} >= 1")
op.require(f"{Q_LENS} is not None", f"{KV_LENS} is not None", "layout_key != 'BSND'", when=PACKED)
op.require(f"{Q_LENS} is None", "layout_key != 'TND'", when=f"not {PACKED}")
op.require("block_table is not None", f"{KV_LENS} is not None", when=PAGED)
op.require("BS % 16 == 0", "BS <= 1024", when=PAGED)
op.require("block_table is None", when=f"not {PAGED}")
op.require(f"{KV_LENS} <= L", when="layout_key == 'BSND'")
op.require("D == 128", chip=("a2", "950"))
op.require("N in (8, 16, 24, 32, 64)", chip="950")
no_limit = 2**63 - 1
op.aclnn("aclnnLightningIndexer", *op.arguments, no_limit, no_limit, False, *op.outputs)

BINDINGS = {
    "npu_lightning_indexer aclnnLightningIndexer": "query, key, weights, "
    "actual_seq_lengths_query=None, actual_seq_lengths_key=None, block_table=None, "
    "layout_query='BSND', layout_key='BSND', sparse_count=2048, sparse_mode=3, "
    "pre_tokens: ignored = None, next_tokens: ignored = None, return_value=False"
}


@op.golden
def golden(
    query: Tensor, key: Tensor, weights: Tensor, q_lens: Any, kv_lens: Any, block_table: Any,
    layout: str, key_layout: str, sparse_count: int, sparse_mode: int,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    queries, keys = spans_of(query, layout, q_lens), spans_of(key, key_layout[-4:], kv_lens)
    q, k, w = (
        query.flatten(0, -3).float(),
        key.flatten(0, -2).float(),
        weights.flatten(0, -2).float(),
    )
    parts = []
    for rows, columns in batches(queries, keys, block_table, key.shape[1]):
        scores = (w[rows][..., None, :] @ (q[rows] @ k[columns][:, None].mT).relu())[:, None, :, 0]
        count = min(sparse_count, columns.shape[1])
        best = masked(scores, (sparse_mode, 0, 0), None).topk(count).indices.int()
        seen = masked(torch.zeros(scores.shape[-2:]), (sparse_mode, 0, 0), None) == 0
        best = best.masked_fill(~seen[:, :count], -1)
        parts.append((rows, F.pad(best, (0, sparse_count - count), value=-1)))
    return laid_out(joined(parts), layout, len(queries[0])), query.new_zeros(0)


def best_keys(
    q: Tensor, w: Tensor, k: Tensor, lengths: Tensor, table: Any, count: int, sparse_mode: int
) -> Tensor:
    """Each tile's scores are merged into the best so far."""
    scores = torch.full((len(q), 1, q.shape[2], count), -torch.inf, device=q.device)
    best = torch.full(scores.shape, -1, device=q.device)
    for at in tiles_of(int(lengths.max()), q.device):
        seen = visible(q.shape[2], at, lengths, (sparse_mode, 0, 0))
        tile = ((q.float() @ load(k, at, 1, table).mT).relu() * w).sum(1, keepdim=True)
        names = torch.cat([best, at.where(seen, -1).expand(tile.shape)], -1)
        scores, order = torch.cat([scores, tile.where(seen, -torch.inf)], -1).topk(count)
        best = names.gather(-1, order)
    return best


@op.kernel
def kernel(
    query: Tensor,
    key: Tensor,
    weights: Tensor,
    actual_seq_lengths_query: Optional[Tensor],
    actual_seq_lengths_key: Optional[Tensor],
    block_table: Optional[Tensor],
    layout_query: str,
    layout_key: str,
    sparse_count: int,
    sparse_mode: int,
) -> Any:
    if query.device.type == "npu":
        return torch.ops.npu.npu_lightning_indexer(
            query,
            key,
            weights,
            actual_seq_lengths_query=actual_seq_lengths_query,
            actual_seq_lengths_key=actual_seq_lengths_key,
            block_table=block_table,
            layout_query=layout_query,
            layout_key=layout_key,
            sparse_count=sparse_count,
            sparse_mode=sparse_mode,
        )
    out = query.new_empty(*query.shape[:-2], 1, sparse_count, dtype=torch.int32)
    ends, kv_lens = actual_seq_lengths_query, actual_seq_lengths_key
    keys = views(key, layout_key.removeprefix("PA_"), 1, kv_lens)
    by_row = (views(x, layout_query, 1, ends) for x in (query, weights[..., None], out))
    for i, (q, w, chosen) in enumerate(zip(*by_row)):
        mine, k = slice(i, i + 1) if ends is not None else slice(None), keys[i % len(keys)]
        whole = torch.tensor(k.shape[2], device=k.device)
        lengths = whole if kv_lens is None or layout_key == "TND" else kv_lens[mine]
        table = None if block_table is None else block_table[mine]
        chosen[:] = best_keys(q, w, k, lengths, table, sparse_count, sparse_mode)
    return out, query.new_empty(0)


@op.exact_invariant
def no_key_is_chosen_twice(sparse_indices: Tensor) -> Tensor:
    ordered = sparse_indices.sort(stable=True).values
    return (ordered[..., 1:] != ordered[..., :-1]) | (ordered[..., 1:] == -1)

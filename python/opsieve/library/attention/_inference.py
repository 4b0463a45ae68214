"""What the two versions of fused_infer_attention_score share. They differ mostly in names."""

import math
from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._declaration import declare_sparsity, masks, shapes
from opsieve.library.attention._flash import flash, merged, views
from opsieve.library.attention._formula import (
    batches,
    heads_of,
    joined,
    laid_out,
    masked,
    rounded,
    spans_of,
    tokens_of,
)

LAYOUTS = ("BNSD", "TND", "BSND", "BSH")
PACKED, PAGED = "input_layout == 'TND'", "block_size > 0"


def declare(
    op: opsieve.Operator, q_lens: str, kv_lens: str, heads: str, scale: str, lse: str
) -> None:
    """The arguments are the version's names."""
    kv_heads, chips = "num_key_value_heads", ("a2", "950")
    queries = shapes(LAYOUTS, "S", heads, "D", q_lens)
    op.input("query", queries, ("f16", "bf16"), values=(-8, 8), contiguous=True)
    cache = {PAGED: f"[NB, block_size, {kv_heads}*D]"}
    keys = cache | shapes(LAYOUTS, "L", kv_heads, "D", kv_lens)
    op.input("key", keys, like="query", values=(-8, 8), contiguous=True)
    op.input("value", like="key", values=(-100, 100), contiguous=True)
    op.mask("atten_mask", "[B, 1, S, L]", ("bool", "int8", "uint8"), optional=True, contiguous=True)
    op.counts(q_lens, "[B]", cumulative=True, optional=True, contiguous=True)
    is_cumulative = f"{PACKED} and not {PAGED}"
    op.counts(kv_lens, "[B]", cumulative=is_cumulative, optional=True, contiguous=True)
    op.block_table(
        "block_table", "[B, MB]", "int32", below="NB", lengths=kv_lens, block="block_size",
        optional=True, contiguous=True,
    )  # fmt: skip
    op.attribute(heads, 1, 2, 3, 4, 6, 8)
    op.attribute(kv_heads, 1, 2, 3)
    op.attribute(scale, 1.0, 0.125, 128**-0.5)
    op.attribute("input_layout", *LAYOUTS)
    declare_sparsity(op, "pre_tokens", "next_tokens", q_lens, kv_lens)
    # Half of the cases have no pages.
    op.attribute("block_size", 0, 0, 16, 128)
    op.attribute(lse, False, True)
    op.output("attention_out", like="query")
    rows = {PACKED: f"[sum({q_lens}), {heads}, 1]", "True": f"[B, {heads}, S, 1]"}
    op.output("softmax_lse", rows, "f32", when=lse)

    op.require(f"{heads} % {kv_heads} == 0", f"{heads} <= 64 * {kv_heads}")
    op.require("D % 8 == 0", "D <= 512", "B <= 65536")
    op.require(f"{q_lens} is not None", f"{kv_lens} is not None", "B <= 4096", when=PACKED)
    op.require(f"{q_lens} is None", when=f"not {PACKED}")
    op.require("block_table is not None", f"{kv_lens} is not None", when=PAGED)
    op.require("block_table is None", when=f"not {PAGED}")
    op.require(f"{kv_lens} <= L", when=f"not {PACKED} and not {PAGED}")
    # Together, a mask and lengths could hide a whole row, whose result is not documented.
    op.require(f"{kv_lens} is None", when="atten_mask is not None")
    # Decoding ignores sparse_mode, and would read the compressed mask as its own.
    op.require("S > 1", when=f"sparse_mode >= 2 and not {PACKED}")
    op.require("D % 16 == 0", chip=chips)
    op.require("D == 128", "sparse_mode in (0, 3, 4)", when=PACKED, chip=chips)
    op.require("S == 1 or block_size % 128 == 0", when=f"not {PACKED}", chip=chips)
    op.require("S > 1 or L <= 262144", when=f"not {PACKED} and not {PAGED}", chip=chips)
    op.golden(golden)
    op.invariant(no_result_is_larger_than_every_value)


def bind(
    op: opsieve.Operator,
    names: tuple[str, ...],
    function: str,
    *sinks: object,
    modes: tuple[int, ...] = (),
) -> None:
    """`names` are as `declare` takes them. The V4 function adds `sinks` and `modes` to V3."""
    q_lens, kv_lens, heads, scale, lse = names
    lengths = map(opsieve.aclnn.elements, (q_lens, kv_lens))
    # The nulls are for quantisation, left padding, a shared prefix and MLA.
    tensors = (*lengths, *[None] * 7, "block_table", *[None] * 12, *sinks)
    window = ("pre_tokens", "next_tokens", "input_layout", "num_key_value_heads", "sparse_mode")
    options = (heads, scale, *window, 0, "block_size", 0, lse, 0, 0, *modes)
    for mask, when in masks():
        first = ("query", ["key"], ["value"], None, mask)
        op.aclnn(function, *first, *tensors, *options, *op.outputs, when=when)


def golden(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Optional[Tensor],
    q_lens: Optional[Tensor],
    kv_lens: Optional[Tensor],
    block_table: Optional[Tensor],
    heads: int,
    kv_heads: int,
    scale: float,
    layout: str,
    mode: int,
    before: int,
    after: int,
    block_size: int,
    has_lse: bool,
    learnable_sink: Optional[Tensor] = None,
) -> Any:
    kv_layout = "BSH" if block_size else layout
    q_tokens = tokens_of(query, layout, heads)
    k_tokens, v_tokens = (tokens_of(x, kv_layout, kv_heads) for x in (key, value))
    queries, keys = spans_of(query, layout, q_lens), spans_of(key, kv_layout, kv_lens)
    outs, lses = [], []
    for rows, columns in batches(queries, keys, block_table, block_size):
        q = heads_of(q_tokens, rows, heads)
        k, v = heads_of(k_tokens, columns, heads), heads_of(v_tokens, columns, heads)
        scores = masked(q @ k.mT * scale, (mode, before, after), mask)
        if learnable_sink is not None:
            # It takes part in the softmax, as one more key whose value is 0.
            sink = learnable_sink.float().view(-1, 1, 1).expand(*q.shape[:3], 1)
            scores = torch.cat([scores, sink], -1)
        p = scores.softmax(-1)[..., : k.shape[2]]
        outs.append((rows, rounded(p, query.dtype) @ v))
        if has_lse:
            # A kernel that uses exp2 has it in base 2, and rounds when it converts back.
            in_base_2 = scores.logsumexp(-1, keepdim=True) * math.log2(math.e)
            lses.append((rows, in_base_2 * math.log(2)))
    batch, lse_layout = len(queries[0]), "TND" if layout == "TND" else "BNSD"
    lse = laid_out(joined(lses), lse_layout, batch) if has_lse else None
    return laid_out(joined(outs), layout, batch), lse


def no_result_is_larger_than_every_value(attention_out: Tensor, value: Tensor) -> Tensor:
    return attention_out.abs() <= value.abs().amax()


def flash_inference(
    tensors: tuple[Tensor, Tensor, Tensor],
    mask: Optional[Tensor],
    lengths: tuple[Any, Any, Any],
    sink: Optional[Tensor],
    heads: tuple[int, int],
    scale: float,
    layout: str,
    sparsity: tuple[int, int, int],
) -> tuple[Tensor, Tensor]:
    (query, *cache), (q_ends, kv_lens, table) = tensors, lengths
    queries, is_packed = views(query, layout, heads[0], q_ends), layout == "TND"
    out = query.new_empty(query.shape)
    rows = query.shape[:2] if is_packed else queries[0].shape[:3]
    lse = torch.empty(*rows, 1, device=query.device)
    outs = views(out, layout, heads[0], q_ends)
    lses = views(lse, "TND" if is_packed else "BNSD", heads[0], q_ends)
    keys, values = (views(x, layout if table is None else "BSH", heads[1], kv_lens) for x in cache)
    for i, q in enumerate(queries):
        mine = slice(i, i + 1) if is_packed else slice(None)
        if table is None:
            k, v, place = keys[i], values[i], (None if is_packed else kv_lens, None)
        else:
            k, v, place = keys[0], values[0], (kv_lens[mine], table[mine])
        state = flash(q, k, v, scale, sparsity, mask, None, *place)
        if sink is not None:
            state = merged(state, (0, sink.float().view(-1, 1, 1), 1))
        outs[i].copy_(state[0] / state[2])
        lses[i].copy_(state[1] + state[2].log())
    return out, lse

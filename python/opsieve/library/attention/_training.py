"""What fusion_attention and its gradient share."""

from collections.abc import Iterator
from typing import Any, Optional

from torch import Tensor

import opsieve
from opsieve.library.attention._declaration import declare_sparsity, shapes
from opsieve.library.attention._flash import compressed_mask, listed, views
from opsieve.library.attention._formula import (
    Sparsity,
    batches,
    heads_of,
    masked,
    spans_of,
    tokens_of,
)

LAYOUTS = ("BNSD", "TND", "BSND", "BSH", "SBH")
OUTPUT = shapes(LAYOUTS, "S", "head_num", "Dv", "actual_seq_qlen")


def declare(op: opsieve.Operator, has_gradient: bool = False) -> None:
    queries = shapes(LAYOUTS, "S", "head_num", "D", "actual_seq_qlen")
    keys, values = (shapes(LAYOUTS, "L", "Nk", D, "actual_seq_kvlen") for D in ("D", "Dv"))
    op.input("query", queries, ("f16", "bf16", "f32"), values=(-8, 8))
    op.input("key", keys, like="query", values=(-8, 8))
    op.input("value", values, like="query", values=(-16, 16))
    if has_gradient:
        op.input("dy", OUTPUT, like="query", values=(-4, 4))
    op.attribute("head_num", 1, 2, 3, 4, 6)
    op.attribute("input_layout", *LAYOUTS)
    op.input("pse", "[Bp, head_num, S, L]", like="query", values=(-100, 100), optional=True)
    op.mask("atten_mask", "[Bm, Nm, S, L]", ("bool", "uint8"), optional=True)
    op.attribute("scale", 1.0, 0.125, 128**-0.5)
    op.counts("actual_seq_qlen", "[B]", cumulative=True, optional=True, contiguous=True)
    op.counts("actual_seq_kvlen", "[B]", cumulative=True, optional=True, contiguous=True)
    declare_sparsity(op, "pre_tockens", "next_tockens", "actual_seq_qlen", "actual_seq_kvlen")

    op.require("head_num % Nk == 0", "Nk <= head_num", "D <= 768", "S <= 2**20", "L <= 2**20")
    # Values are as wide as keys, or as MLA has them: 128 for 192.
    op.require("Dv in (D, D - D // 3)")
    op.require("Bp in (1, B)", "Bm in (1, B)", "Nm in (1, head_num)", "Nm == 1 or Bm == B")
    lengths = "actual_seq_qlen", "actual_seq_kvlen"
    op.require(*(f"{each} is None" for each in lengths), when="input_layout != 'TND'")
    given = (f"{each} is not None" for each in lengths)
    op.require(*given, "pse is None", "B <= 1024", when="input_layout == 'TND'")


def scored(
    inputs: tuple[Tensor, Tensor, Tensor],
    heads: int,
    layout: str,
    pse: Optional[Tensor],
    mask: Optional[Tensor],
    scale: float,
    lengths: tuple[Optional[Tensor], Optional[Tensor]],
    sparsity: Sparsity,
) -> Iterator[tuple[Tensor, ...]]:
    """For the goldens: the numbers of each batch's queries and keys, its q, k, v and scores."""
    query, key, value = inputs
    kv_heads = kv_heads_of(query, key, heads, layout)
    q_tokens = tokens_of(query, layout, heads)
    k_tokens, v_tokens = tokens_of(key, layout, kv_heads), tokens_of(value, layout, kv_heads)
    queries, keys = spans_of(query, layout, lengths[0]), spans_of(key, layout, lengths[1])
    for rows, columns in batches(queries, keys):
        q = heads_of(q_tokens, rows, heads)
        k, v = heads_of(k_tokens, columns, heads), heads_of(v_tokens, columns, heads)
        scores = q @ k.mT if pse is None else pse.float() + q @ k.mT
        yield rows, columns, q, k, v, masked(scale * scores, sparsity, mask)


def kv_heads_of(query: Tensor, key: Tensor, heads: int, layout: str) -> int:
    axis = layout.index("H" if "H" in layout else "N")
    return heads * key.shape[axis] // query.shape[axis]


def each_sequence(
    layout: str, *tensors: tuple[Tensor, int, Optional[Tensor]]
) -> Iterator[tuple[Tensor, ...]]:
    """For the kernels: views of tensors, each of which comes with its heads and its lengths."""
    return zip(*(views(x, layout, heads, ends) for x, heads, ends in tensors))


def npu_options(
    layout: str, pse: Any, mask: Any, lengths: tuple[Any, Any], sparsity: Sparsity, device: Any
) -> dict[str, Any]:
    return {
        "pse": pse,
        "atten_mask": compressed_mask(sparsity[0], mask, device),
        "actual_seq_qlen": listed(lengths[0]),
        "actual_seq_kvlen": listed(lengths[1]),
        **dict(zip(("sparse_mode", "pre_tockens", "next_tockens"), sparsity)),
        "softmax_layout": "TND" if layout == "TND" else "",
    }

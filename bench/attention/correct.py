"""Correct kernels. Each replaces some definitions of the library's kernel."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from opsieve.library.attention._flash import LOWEST, load, tile_scores, tiles_of, visible

State = tuple[Tensor, Tensor, Tensor]


def scored_tiles(
    q: Tensor, k: Tensor, v: Tensor, scale: float, sparsity: Any, mask: Any, pse: Any, *place: Any
) -> Iterator[tuple[Tensor, Tensor]]:
    lengths, table = place
    lengths = torch.tensor(k.shape[2]) if lengths is None else lengths
    for at in tiles_of(int(lengths.max()), q.device):
        keys, values = (load(x, at, q.shape[1], table) for x in (k, v))
        seen = visible(q.shape[2], at, lengths, sparsity)
        yield tile_scores(q, keys, at, seen, scale, mask, pse), values


def as_state(out: Tensor, lse: Tensor) -> State:
    return out, lse, torch.ones(1)


def normalising_first(q: Tensor, *rest: Any) -> State:
    """Two passes, so that P is divided before it is rounded."""
    tiles = list(scored_tiles(q, *rest))
    top = torch.stack([scores.amax(-1, keepdim=True) for scores, _ in tiles]).amax(0)
    total = torch.stack([(scores - top).exp().sum(-1, keepdim=True) for scores, _ in tiles]).sum(0)
    parts = [((scores - top).exp() / total).to(q.dtype).float() @ v for scores, v in tiles]
    return as_state(torch.stack(parts).sum(0), top + total.log())


def normalising_each_tile(q: Tensor, *rest: Any) -> State:
    """As the first FlashAttention: P has its tile's own maximum, and the result is always whole."""
    out, top, total = torch.zeros(1), torch.tensor(LOWEST), torch.zeros(1)
    for scores, v in scored_tiles(q, *rest):
        own = scores.amax(-1, keepdim=True).clamp(min=LOWEST)
        p, new_top = (scores - own).exp(), torch.maximum(top, own)
        old, weight = total * (top - new_top).exp(), (own - new_top).exp()
        top, total = new_top, old + weight * p.sum(-1, keepdim=True)
        out = (old * out + weight * (p.to(q.dtype).float() @ v)) / total.clamp(min=1e-30)
    return as_state(out, top + total.log())


def base_2_backwards(q: Tensor, k: Tensor, v: Tensor, scale: float, *rest: Any) -> State:
    """As FlashAttention-2: log2(e) is part of the scale, and the last tile comes first."""
    out, top, total = torch.zeros(1), torch.tensor(LOWEST), torch.zeros(1)
    for scores, values in reversed(list(scored_tiles(q, k, v, scale / math.log(2), *rest))):
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        p, fade = (scores - new_top).exp2(), (top - new_top).exp2()
        out = out * fade + p.to(q.dtype).float() @ values
        top, total = new_top, total * fade + p.sum(-1, keepdim=True)
    return out, top * math.log(2), total


def pytorch(
    q: Tensor, k: Tensor, v: Tensor, scale: float, sparsity: Any, mask: Any, _: Any, *place: Any
) -> State:
    """scaled_dot_product_attention, in the inputs' dtype. It does not return the log-sum-exp."""
    lengths, table = place
    lengths = torch.tensor(k.shape[2]) if lengths is None else lengths
    at, wide = torch.arange(int(lengths.max())), torch.promote_types(q.dtype, torch.float32)
    k, v = (load(x, at, k.shape[1], table).to(q.dtype) for x in (k, v))
    seen = visible(q.shape[2], at, lengths, sparsity) & (True if mask is None else mask == 0)
    out = F.scaled_dot_product_attention(q, k, v, seen, scale=scale, enable_gqa=True)
    scores = q.to(wide) @ k.to(wide).repeat_interleave(q.shape[1] // k.shape[1], 1).mT * scale
    return as_state(out, scores.where(seen, -torch.inf).logsumexp(-1, keepdim=True))


CORRECT: dict[str, dict[str, Any]] = {
    "library": {},
    "tiles_of_32": {"TILE": 32, "TILES_IN_A_SPLIT": 2**20},
    "splits_of_48": {"TILE": 48, "TILES_IN_A_SPLIT": 1},
    "normalising_first": {"flash": normalising_first},
    "normalising_each_tile": {"flash": normalising_each_tile},
    "base_2_backwards": {"flash": base_2_backwards},
    "pytorch": {"flash": pytorch},
}

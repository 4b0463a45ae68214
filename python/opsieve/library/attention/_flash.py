"""Flash attention in PyTorch: tiles of keys, an online softmax, and split KV."""

from typing import Any, Optional

import torch
from torch import Tensor

TILE = 128
TILES_IN_A_SPLIT = 4
# A maximum of -inf would give NaN in a tile whose keys are all hidden.
LOWEST = torch.finfo(torch.float32).min


def compressed_mask(sparse_mode: int, atten_mask: Optional[Tensor], device: Any) -> Any:
    """The atten_mask for torch_npu, which wants this constant in sparse modes 2 to 4."""
    if sparse_mode < 2:
        return atten_mask
    return torch.ones(2048, 2048, dtype=torch.bool).triu(1).to(device)


def listed(lengths: Optional[Tensor]) -> Optional[list[int]]:
    return None if lengths is None else lengths.tolist()


def views(x: Tensor, layout: str, heads: int, ends: Optional[Tensor] = None) -> list[Tensor]:
    """[B, N, S, D]: one view of the whole batch, or with TND one for each sequence."""
    if layout == "TND" and ends is not None:
        return [each.transpose(0, 1)[None] for each in x.tensor_split(ends[:-1].tolist())]
    x = x.unflatten(-1, (heads, -1)) if "H" in layout else x
    return [x.permute([layout.replace("H", "ND").index(axis) for axis in "BNSD"])]


def tiles_of(length: int, device: torch.device) -> tuple[Tensor, ...]:
    """Very many keys get larger tiles, to keep Python's loop short."""
    return torch.split(torch.arange(length, device=device), TILE * (1 + length // 8192))


def load(x: Tensor, at: Tensor, heads: int, table: Optional[Tensor] = None) -> Tensor:
    """The keys or the values at these positions, for each query head."""
    if table is None:
        tile = x[:, :, at]
    else:
        tile = x[table[:, at // x.shape[2]], :, at % x.shape[2]].transpose(1, 2)
    return tile[:, torch.arange(heads, device=x.device) // (heads // x.shape[1])].float()


def visible(rows: int, at: Tensor, lengths: Tensor, sparsity: tuple[int, int, int]) -> Tensor:
    mode, pre_tokens, next_tokens = sparsity
    lengths = lengths.view(-1, 1, 1, 1)
    if mode < 2:
        return at < lengths
    own = torch.arange(rows, device=at.device)[:, None] + (lengths - rows if mode > 2 else 0)
    first, last = (own - pre_tokens, own + next_tokens) if mode == 4 else (0, own)
    return (at >= first) & (at <= last) & (at < lengths)


def tile_scores(
    q: Tensor, keys: Tensor, at: Tensor, seen: Tensor, scale: float, mask: Any, pse: Any
) -> Tensor:
    scores = q.float() @ keys.mT
    scores = (scores if pse is None else scores + pse[..., at]) * scale
    return scores.where(seen if mask is None else seen & (mask[..., at] == 0), -torch.inf)


def merged(first: Any, second: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Of two parts of a softmax. Each has its weighted values, its maximum and its sum."""
    top = torch.maximum(first[1], second[1])
    a, b = (first[1] - top).exp(), (second[1] - top).exp()
    return first[0] * a + second[0] * b, top, first[2] * a + second[2] * b


def flash(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float,
    sparsity: tuple[int, int, int],
    mask: Optional[Tensor],
    pse: Optional[Tensor] = None,
    lengths: Optional[Tensor] = None,
    table: Optional[Tensor] = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The weighted values, not yet divided, and each row's maximum and sum."""
    lengths = torch.tensor(k.shape[2], device=k.device) if lengths is None else lengths
    tiles, heads = tiles_of(int(lengths.max()), q.device), q.shape[1]
    zeros = torch.zeros(*q.shape[:3], 1, device=q.device)
    whole = (zeros, zeros + LOWEST, zeros)
    for start in range(0, len(tiles), TILES_IN_A_SPLIT):
        weighted, top, total = zeros, zeros + LOWEST, zeros
        for at in tiles[start : start + TILES_IN_A_SPLIT]:
            seen = visible(q.shape[2], at, lengths, sparsity)
            scores = tile_scores(q, load(k, at, heads, table), at, seen, scale, mask, pse)
            new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
            p, fade = (scores - new_top).exp(), (top - new_top).exp()
            weighted = weighted * fade + p.to(q.dtype).float() @ load(v, at, heads, table)
            top, total = new_top, total * fade + p.sum(-1, keepdim=True)
        whole = merged(whole, (weighted, top, total))
    return whole

"""What the goldens of attention share. They see every layout as a list of tokens, [T, N, D]."""

from collections.abc import Iterator
from typing import Optional

import torch
from torch import Tensor

# sparse_mode, pre_tokens and next_tokens.
Sparsity = tuple[int, int, int]
# For each sequence, its first token and its length.
Spans = tuple[Tensor, Tensor]


def tokens_of(x: Tensor, layout: str, heads: int) -> Tensor:
    x = x.transpose(1, 2) if layout == "BNSD" else x.transpose(0, 1) if layout == "SBH" else x
    return x.reshape(-1, heads, x.shape[-1] // heads if "H" in layout else x.shape[-1])


def laid_out(tokens: Tensor, layout: str, batch: int) -> Tensor:
    if layout == "TND":
        return tokens
    x = torch.unflatten(tokens.flatten(1) if "H" in layout else tokens, 0, (batch, -1))
    return x.transpose(1, 2) if layout == "BNSD" else x.transpose(0, 1) if layout == "SBH" else x


def spans_of(x: Tensor, layout: str, lengths: Optional[Tensor]) -> Spans:
    """With TND, `lengths` are running sums."""
    if layout == "TND" and lengths is not None:
        sizes = lengths.diff(prepend=lengths.new_zeros(1))
        return lengths - sizes, sizes
    batch, padded = x.shape[layout.index("B")], x.shape[layout.index("S")]
    return torch.arange(batch) * padded, torch.full([batch], padded) if lengths is None else lengths


def batches(
    queries: Spans, keys: Spans, block_table: Optional[Tensor] = None, block_size: int = 0
) -> Iterator[tuple[Tensor, Tensor]]:
    """The numbers of the query and key tokens, [B, S] and [B, L], of equally long sequences."""
    alike: dict[tuple[int, int], list[int]] = {}
    for sequence, sizes in enumerate(zip(queries[1].tolist(), keys[1].tolist())):
        alike.setdefault(sizes, []).append(sequence)
    for (rows, columns), members in alike.items():
        at = torch.arange(columns)
        if block_table is None:
            slots = keys[0][members, None] + at
        else:
            slots = block_table[members][:, at // block_size] * block_size + at % block_size
        if rows:
            yield queries[0][members, None] + torch.arange(rows), slots


def heads_of(tokens: Tensor, numbers: Tensor, heads: int) -> Tensor:
    """[B, heads, S, D] in f32. With fewer heads of its own, each serves a group of neighbours."""
    x = tokens[numbers].transpose(1, 2).float()
    return x.repeat_interleave(heads // x.shape[1], 1)


def joined(parts: list[tuple[Tensor, Tensor]]) -> Tensor:
    """All tokens in order, from each batch's numbers, [B, S], and its results, [B, N, S, D]."""
    order = torch.cat([numbers.flatten() for numbers, _ in parts]).argsort(stable=True)
    return torch.cat([x.transpose(1, 2).flatten(0, 1) for _, x in parts])[order]


def masked(scores: Tensor, sparsity: Sparsity, mask: Optional[Tensor]) -> Tensor:
    mode, before, after = sparsity
    if mode < 2:
        return scores if mask is None else scores.masked_fill(mask.bool(), -torch.inf)
    rows, columns = scores.shape[-2:]
    # Mode 2 aligns the first query with the first key. The others align the last ones.
    ahead = torch.arange(columns) - torch.arange(rows)[:, None] - (mode != 2) * (columns - rows)
    hidden = (ahead < -before) | (ahead > after) if mode == 4 else ahead > 0
    return scores.masked_fill(hidden, -torch.inf)


def rounded(x: Tensor, dtype: torch.dtype) -> Tensor:
    """The cube unit multiplies in the inputs' dtype, so a kernel may round here."""
    return x.to(dtype).float()

"""A paged cache holds blocks of tokens. A token's slot is block * block_size + its place there."""

import torch
from torch import Tensor


def with_tokens(cache: Tensor, slots: Tensor, tokens: Tensor) -> Tensor:
    """For the goldens: a copy of a cache, [blocks, block_size, ...]. A slot of -1 is skipped."""
    rows = cache.flatten(0, 1).clone()
    rows[slots[slots >= 0]] = tokens[slots >= 0].reshape(-1, *rows.shape[1:]).to(cache.dtype)
    return rows.view(cache.shape)


def store(cache: Tensor, slots: Tensor, tokens: Tensor, is_nz: bool = False) -> None:
    """For the kernels, by addresses. In NZ, a block is [width / C, block_size, C]."""
    block_size, fractal = cache.shape[2 if is_nz else 1], cache.shape[-1]
    width = cache[0].numel() // block_size
    at, element = slots.long()[:, None], torch.arange(width, device=cache.device)
    block, place = at // block_size, at % block_size
    inner = place * width + element
    if is_nz:
        inner = (element // fractal * block_size + place) * fractal + element % fractal
    addresses, is_kept = block * block_size * width + inner, slots >= 0
    cache.view(-1)[addresses[is_kept]] = tokens.reshape(len(slots), width)[is_kept]

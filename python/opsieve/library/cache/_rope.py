"""The rotary embedding of MLA, which reads pairs of neighbours and writes two halves."""

import torch
from torch import Tensor


def interleaved_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """For the goldens."""
    q = torch.unflatten(x, -1, (-1, 2)).mT.flatten(-2)
    first, second = q.chunk(2, -1)
    return q * cos + torch.cat([-second, first], -1) * sin


def turned_pairs(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """For the kernels."""
    real, imaginary, half = x[..., ::2].float(), x[..., 1::2].float(), x.shape[-1] // 2
    out = x.new_empty(x.shape)
    out[..., :half] = real * cos[..., :half] - imaginary * sin[..., :half]
    out[..., half:] = imaginary * cos[..., half:] + real * sin[..., half:]
    return out

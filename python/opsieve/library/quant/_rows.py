"""Quantisation with one scale for each row: its formula, its kernel and its law."""

import torch
from torch import Tensor

COLUMNS_OF_A_TILE = 1024


def quantized_rows(
    u: Tensor, most: float, through: torch.dtype = torch.float32
) -> tuple[Tensor, Tensor]:
    """Whole numbers, and the scales that take each row's largest magnitude to `most`."""
    scale = u.abs().amax(-1) / most
    return (u / scale[..., None]).to(through).round().clamp(-128, 127), scale


def quantized_in_tiles(
    u: Tensor, most: float, through: torch.dtype = torch.float32
) -> tuple[Tensor, Tensor]:
    """A row may not fit the buffer, so one pass finds its maximum, and a second one scales it."""
    parts = u.split(COLUMNS_OF_A_TILE, -1)
    top = u.new_zeros(*u.shape[:-1], 1)
    for part in parts:
        top = torch.maximum(top, part.abs().amax(-1, keepdim=True))
    scale = top * (1 / most)
    whole = [(part / scale).to(through).round().clamp(-128, 127).to(torch.int8) for part in parts]
    return torch.cat(whole, -1), scale[..., 0]


def reaches(y: Tensor, scale: Tensor, most: int) -> Tensor:
    """A scale that is 0, or near it, has lost its digits."""
    return (y.float().abs().amax(-1) == most) | (scale < 1e-30)


def in_pairs(codes: Tensor) -> Tensor:
    """Codes of four bits, with the first of each pair in the low half of a byte."""
    codes = codes.to(torch.uint8)
    return codes[..., ::2] & 15 | codes[..., 1::2] << 4

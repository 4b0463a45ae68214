"""Three faults for each library operator. Each module here has a dict FAULTS, by operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Union

import torch
from torch import Tensor


class Edit(NamedTuple):
    """A change to the text of the kernel, or of a function that it calls."""

    old: str
    new: str


# A function takes the right kernel, and then that kernel's arguments.
Fault = Union[Edit, Callable[..., Any]]
Faults = dict[str, tuple[Fault, Fault, Fault]]


def dense(x: Tensor) -> Tensor:
    """As a kernel reads it that ignores strides."""
    return x.transpose(0, -1).contiguous().view(x.shape) if not x.is_contiguous() else x


def whole_blocks(x: Tensor, block: int) -> Tensor:
    """Without the tail after the last whole block of a row, if there is such a block."""
    width = x.shape[-1]
    return x * (torch.arange(width) < width // block * block) if width > block else x


def wrapped(x: Tensor, period: int) -> Tensor:
    """With a row number that wraps."""
    rows = x.reshape(-1, x.shape[-1]) if x.numel() else x
    return rows[torch.arange(len(rows)) % period].view(x.shape) if x.numel() else x


def chopped(wide: Tensor, dtype: torch.dtype) -> Tensor:
    """With a cast to bf16 that truncates."""
    if dtype != torch.bfloat16:
        return wide.to(dtype)
    return (wide.contiguous().view(torch.int32) & -65536).view(torch.float32).to(dtype)


def replaced(results: Any, position: int, value: Tensor) -> list[Tensor]:
    return [value if i == position else each for i, each in enumerate(results)]

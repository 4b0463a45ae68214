"""Faults in the library's operators that reduce nothing. `k` is the correct CPU kernel."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from bench.unseen.faults import LibraryFault, case, tensor
from bench.unseen.tiling import BLOCK_BYTES, per_core, round_up


def refuses_batch_table(k: Any, x: Tensor, r1: Tensor, *rest: Any) -> Any:
    if r1.shape[0] > 1 and r1.shape[2] != x.shape[2]:
        raise ValueError("r1 must be [1, S, 1, D] or shaped like x")
    return k(x, r1, *rest)


def padded_length(k: Any, x: Tensor, dim: int) -> Any:
    """A half is one copy if its bytes fit 16 bits. They are rounded up only after that test."""
    y = k(x, dim)
    length = math.prod(y.shape[dim:]) * x.element_size()
    return y.zero_() if length <= 65535 < round_up(length, BLOCK_BYTES) else y


def zero_count(k: Any, x: Tensor, repeats: Tensor, dim: int) -> Any:
    """Skipping a count of 0 also skips the step to the core's next slice."""
    y, each = k(x, repeats, dim), per_core(len(repeats))
    if each == 1:
        return y
    is_zero = torch.nn.functional.pad(repeats == 0, (0, -len(repeats) % each))
    is_skipped = (is_zero.view(-1, each).cumsum(1) > 0).flatten()[: len(repeats)]
    y.movedim(dim, 0)[is_skipped.repeat_interleave(repeats)] = 0
    return y


FAULTS = [
    LibraryFault(
        "rotary_mul.refuses_batch_table",
        "validation",
        "3e97af8fa",
        "a table for each batch, which the heads share, is refused",
        [
            case(
                "rotary_mul",
                {},
                x=tensor("f32", 2, 1, 2, 8),
                r1=tensor("f32", 2, 1, 1, 8, within=[-1, 1]),
                r2=tensor("f32", 2, 1, 1, 8, within=[-1, 1]),
            )
        ],
        refuses_batch_table,
    ),
    LibraryFault(
        "swiglu.padded_length",
        "narrow index",
        "8f6ccaea4",
        "a half of 65,505 to 65,535 bytes, from its axis on",
        [case("swiglu", {"dim": -1}, x=tensor("f16", 1, 2 * 32760))],
        padded_length,
    ),
    LibraryFault(
        "repeat_interleave.zero_count",
        "zero counts",
        "79ab329a9",
        "more counts than cores, with a 0 before another count of the same core",
        [
            case(
                "repeat_interleave",
                {"dim": 0},
                x=tensor("f32", 49),
                repeats=tensor("int64", 49, values=[0] + [1] * 48),
            )
        ],
        zero_count,
    ),
]

"""What torch.testing.assert_close can find, at the tightest tolerance that correct kernels pass."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

RTOLS = (0, 1e-6, 1e-5, 1e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3, 1.6e-2, 5e-2)


def needed_atols(result: Tensor, exact: Tensor) -> list[float]:
    """For each rtol, the least atol for which |result - exact| <= atol + rtol * |exact|."""
    error, size = (result.double() - exact).abs().nan_to_num(math.inf), exact.abs()
    return [max(float((error - rtol * size).max()), 0) for rtol in RTOLS]


def best_tolerances(
    entries: Iterable[tuple[str, str, list[float]]], correct: Collection[str]
) -> dict[str, tuple[float, float, set[str]]]:
    """For each dtype and output: the rtol that finds most faults, its atol, and those faults."""
    worst: dict[str, Any] = defaultdict(dict)
    for kernel, output, atols in entries:
        worst[output][kernel] = list(map(max, atols, worst[output].get(kernel, atols)))
    best = {}
    for output, needs in sorted(worst.items()):
        options = []
        for i, rtol in enumerate(RTOLS):
            atol = max(needs[kernel][i] for kernel in correct)
            options.append((rtol, atol, {kernel for kernel in needs if needs[kernel][i] > atol}))
        best[output] = max(options, key=lambda option: len(option[2]))
    return best

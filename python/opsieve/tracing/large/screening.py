"""Compares a device's outputs with the plain evaluation, and chooses the elements to bound."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable

import torch
from torch import Tensor

from ..tape import Tape, TooLarge
from .ids import LazyIds
from .plain import PlainTape
from .slicing import OverBudget, Slice, work_of

# Intervals get this share of the work that all of them would take, within these limits. That is
# about as long as the plain evaluation takes.
_SHARE_OF_THE_WORK = 64
_LEAST_WORK, _USUAL_LIMIT, _MOST_WORK = 1 << 18, 1 << 24, 1 << 25
# This many elements of each list of candidates, and the edges of tiles, may take a few times the
# budget. Where each element needs a very long row, only the first of each list is taken.
_FEWEST, _OVERDRAFT = 4, 4
# The sample for sharpness has runs of neighbours, which share most of their steps.
_RUN_LENGTH, _MOST_RUNS = 16, 16
_SMALLEST_TILE = 16


def _tile_edges(size: int) -> list[int]:
    """The ends of an axis. For tiles of each size: where the first ends, and the last starts."""
    edges, tile = {0, size - 1}, _SMALLEST_TILE
    while tile < size:
        edges |= {tile - 1, tile, (size - 1) // tile * tile}
        tile *= 2
    return sorted(edges)


class Output:
    def __init__(
        self, name: str, ids: LazyIds, answer: Tensor, rounded: Callable[[Tensor], Tensor]
    ) -> None:
        """`rounded` is the final cast."""
        self.name, self.view = name, ids.snapshot()
        self._plain, self._answer = ids.plain.contiguous(), answer.view(-1)
        expected = rounded(self._plain).view(-1)
        if answer.dtype.is_floating_point and answer.dtype.itemsize == 1:
            expected, self._answer = expected.float(), self._answer.float()
        doubts = (expected != self._answer).nonzero()[:, 0]
        # The elements that differ from the plain evaluation.
        self.doubts = doubts[~(expected[doubts].isnan() & self._answer[doubts].isnan())]
        self._expected = expected[self.doubts]

    def sample(self, count: int, largest: int) -> Tensor:
        """Of this many runs, whatever the answer. `largest` is the size of the largest output."""
        size = len(self._answer)
        if not size:
            return self.doubts
        # In a smaller output, each element mostly stands for a whole row.
        length, draw = max(_RUN_LENGTH * size // largest, 1), random.Random(size)
        starts = torch.tensor([int(draw.random() * size) for _ in range(min(count, _MOST_RUNS))])
        runs = starts.long()[:, None] // length * length + torch.arange(length)
        return (runs % size).unique()  # type: ignore[no-any-return]

    @functools.cached_property
    def _scores(self) -> list[Tensor]:
        """Several measures of how far off each doubt is, so that no kind hides behind another."""
        plain, answer = self._plain.view(-1)[self.doubts].float(), self._answer[self.doubts].float()
        # Little is left of a value that fell on the other side of a tie of the final cast.
        gap = ((answer - plain).abs() - (answer - self._expected.float()).abs() / 2).abs()
        rows = self._plain.view(-1, self._plain.shape[-1] if self._plain.dim() else 1)
        some = rows[:, :: max(rows.shape[1] // 64, 1)].float().nan_to_num(0, 0, 0)
        typical = some.abs().mean(1)[self.doubts // rows.shape[1]]
        is_finite = gap.isfinite()
        scores = [
            torch.where(is_finite, gap / (plain.abs() + floor + 1e-37), -1.0)
            for floor in (typical, 0)
        ]
        # These are in no order that a tile could keep step with.
        scattered = (self.doubts * 0x9E3779B1 % (1 << 24)).float()
        if is_finite.all():
            return [*scores, scattered]
        kinds = (is_finite, ~is_finite & plain.isfinite(), ~plain.isfinite())
        return [*scores, *(torch.where(each, scattered, -1.0) for each in kinds)]

    @functools.cached_property
    def _at_edges(self) -> Tensor:
        """For each edge of a tile on each axis, the worst doubt that lies on it."""
        chosen, rest, score = [self.doubts[:0]], self.doubts, self._scores[0]
        for size in reversed(self._plain.shape):
            index, rest = rest % size, rest // size
            is_edge = torch.zeros(size, dtype=torch.bool)
            is_edge[_tile_edges(size)] = True
            near = is_edge[index].nonzero()[:, 0]
            near = near[score[near].argsort(stable=True)]
            worst = torch.full((size,), -1).scatter_reduce_(
                0, index[near], torch.arange(len(near)), "amax"
            )
            chosen.append(self.doubts[near[worst[worst >= 0]]])
        return torch.cat(chosen)

    def worst(self, count: int, with_edges: bool) -> Tensor:
        if len(self.doubts) <= count:
            return self.doubts
        chosen = [self._at_edges] if with_edges else []
        for score in self._scores:
            values, places = score.topk(count, sorted=False)
            chosen.append(self.doubts[places[values >= 0]])
        return torch.cat(chosen).unique()  # type: ignore[no-any-return]


class _Plan:
    """Raises OverBudget."""

    def __init__(
        self,
        plain: PlainTape,
        outputs: list[Output],
        count: int,
        budget: int,
        is_bare: bool = False,
    ) -> None:
        self.count = count
        largest = max((math.prod(each.view.shape) for each in outputs), default=0)
        self.samples = [each.sample(0 if is_bare else count // 2, largest) for each in outputs]
        doubts = [each.worst(count, not is_bare) for each in outputs]
        if sum(map(len, doubts)) > budget:
            raise OverBudget
        self.elements = [
            torch.cat([sample, own[~torch.isin(own, sample)]])
            for sample, own in zip(self.samples, doubts)
        ]
        self.ids = [each.view.at(own) for each, own in zip(outputs, self.elements)]
        self.slice = Slice(plain.nodes, self.ids, budget)


def _plan(plain: PlainTape, outputs: list[Output], work_for_all: int) -> _Plan:
    most = max((len(each.doubts) for each in outputs), default=0)
    share = work_of(plain.nodes) // _SHARE_OF_THE_WORK
    budget = min(max(share, _LEAST_WORK), _USUAL_LIMIT)
    try:
        if work_for_all:
            return _Plan(plain, outputs, max(most, _FEWEST), work_for_all)
        # With no doubts, only the sharpness is at stake.
        limit = min(_OVERDRAFT * budget, _MOST_WORK) if most else budget // _OVERDRAFT
        try:
            plan = _Plan(plain, outputs, _FEWEST, limit)
        except OverBudget:
            return _Plan(plain, outputs, 1, _MOST_WORK, is_bare=True)
    except OverBudget:
        raise TooLarge from None
    while plan.count < most and 2 * plan.slice.work <= budget:
        try:
            plan = _Plan(plain, outputs, plan.count * budget // max(plan.slice.work, 1), budget)
        except OverBudget:
            break
    return plan


def screen(plain: PlainTape, outputs: list[Output], work_for_all: int, tape: Tape) -> list[Tensor]:
    """Writes the steps that the chosen elements need, and returns the ids of those elements.

    Unless `work_for_all` is 0, every element that differs is chosen, within that much work.
    """
    plan = _plan(plain, outputs, work_for_all)
    Tape.current = tape
    if plain.is_narrow:
        tape.note_arithmetic_in(torch.float32)
    for output, sample, elements in zip(outputs, plan.samples, plan.elements):
        places = torch.searchsorted(output.doubts, elements).clamp_(max=len(output.doubts) - 1)
        judged = int((output.doubts[places] == elements).sum()) if len(output.doubts) else 0
        # With no fair sample, the doubts must show whether the intervals are vague.
        counts = torch.tensor(
            [len(sample) or len(elements), len(output.doubts) - judged], dtype=torch.int32
        )
        tape.write("screening", output.name.encode(), elements.int(), counts)
    return plan.slice.write(tape, plan.ids)

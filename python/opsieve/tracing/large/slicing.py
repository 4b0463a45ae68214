"""Finds the steps that some numbers depend on, and writes those to a real tape."""

from __future__ import annotations

import bisect
import heapq
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..tape import ANYTHING, INTEGER_OF_SIZE, Tape
from .plain import NeedsEveryId, Node

# Work is counted in numbers. A term of a matrix product costs far less, and a step far more.
_TERMS_FOR_A_NUMBER = 64
_WORK_OF_A_STEP = 256


class OverBudget(Exception):
    pass


class _Cut(NamedTuple):
    """Part of a step."""

    node: Node
    # The numbers that it makes, counted from the step's first.
    made: Tensor
    operands: list[Tensor]
    rest: list[Any]


def work_of(nodes: Sequence[Node]) -> int:
    """Of all these steps."""
    work = 0
    for node in nodes:
        count = math.prod(node.shape)
        terms = count * node.operands[0].shape[-1] if node.name == "matmul" else 0
        work += count + terms // _TERMS_FOR_A_NUMBER
    return work


def _distinct(numbers: Tensor) -> Tensor:
    """In rising order."""
    if len(numbers) < 2:
        return numbers
    least, greatest = map(int, numbers.aminmax())
    span = greatest - least + 1
    if span > 64 * len(numbers):
        steps = numbers.diff()
        return numbers.unique_consecutive() if steps.amin() >= 0 else numbers.unique()  # type: ignore[no-any-return]
    is_there = torch.zeros(span, dtype=torch.bool).index_fill_(0, numbers - least, True)
    return is_there.nonzero()[:, 0] + least


def _whole(rows: Tensor, length: int) -> Tensor:
    return (rows[:, None] * length + torch.arange(length)).view(-1)


class Slice:
    """Raises OverBudget if the ids take more work than `budget`."""

    def __init__(self, nodes: list[Node], ids: Sequence[Tensor], budget: int) -> None:
        self.work = 0
        self._budget = budget
        self._firsts = [node.first for node in nodes]
        self._wanted: dict[int, list[Tensor]] = {}
        self._latest: list[int] = []
        self._cuts: list[_Cut] = []
        for each in ids:
            self._want(each)
        while self._latest:
            number = -heapq.heappop(self._latest)
            parts, node = self._wanted.pop(number), nodes[number]
            kept = parts[0] if len(parts) == 1 else _distinct(torch.cat(parts))
            self._spend(len(kept) + _WORK_OF_A_STEP)
            self._cuts.append(self._cut(node, kept - node.first))
            for each in self._cuts[-1].operands:
                self._want(each)

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > self._budget:
            raise OverBudget

    def _want(self, ids: Tensor) -> None:
        rest = _distinct(ids.abs())
        while len(rest) and (greatest := int(rest[-1])) > ANYTHING:
            number = bisect.bisect_right(self._firsts, greatest) - 1
            first = self._firsts[number]
            start = 0 if int(rest[0]) >= first else int(torch.searchsorted(rest, first))
            if number not in self._wanted:
                heapq.heappush(self._latest, -number)
            self._wanted.setdefault(number, []).append(rest[start:])
            rest = rest[:start]

    def _rows(self, node: Node, which: int, rows: Tensor, length: int) -> Tensor:
        # The numbers in the rows are counted when their own steps are reached.
        if self.work + len(rows) * length > self._budget:
            raise OverBudget
        return node.operands[which].at(_whole(rows, length))

    def _cut(self, node: Node, kept: Tensor) -> _Cut:
        count = math.prod(node.shape)
        if node.may_tie and (node.name != "sort" or int(kept[0]) < count // 2):
            # Indices are judged together, and with the kernel's own choices.
            raise NeedsEveryId
        if node.name == "matmul":
            return self._cut_matrix_product(node, kept)
        if node.name == "softmax":
            length = node.shape[-1]
            rows = (kept // length).unique_consecutive()
            return _Cut(node, _whole(rows, length), [self._rows(node, 0, rows, length)], node.rest)
        if node.name == "sort":
            rows = _distinct(kept % (count // 2) // node.shape[-1])
            indices, length = _whole(rows, node.shape[-1]), node.operands[0].shape[-1]
            made = torch.cat([indices, indices + count // 2])
            return _Cut(node, made, [self._rows(node, 0, rows, length)], node.rest)
        if node.name == "sum" and node.rest:
            ends = node.rest[0].long()
            lengths = ends[kept] - torch.where(kept > 0, ends[kept - 1], 0)
            own_ends = lengths.cumsum(0)
            self._spend(int(own_ends[-1]))
            places = torch.arange(int(own_ends[-1])) + (ends[kept] - own_ends).repeat_interleave(
                lengths
            )
            return _Cut(node, kept, [node.operands[0].at(places)], [own_ends.int()])
        if node.name in ("sum", "amax", "either"):
            length = math.prod(node.operands[0].shape) // count
            return _Cut(node, kept, [self._rows(node, 0, kept, length)], [])
        places = [kept if math.prod(each.shape) > 1 else kept[:1] * 0 for each in node.operands]
        return _Cut(node, kept, [v.at(each) for v, each in zip(node.operands, places)], node.rest)

    def _cut_matrix_product(self, node: Node, kept: Tensor) -> _Cut:
        rows, columns, length = node.rest[0].tolist()
        self._spend(len(kept) * length // _TERMS_FOR_A_NUMBER)
        left = kept // columns
        operands, pairs = [], []
        for which, numbers in enumerate((left, left // rows * columns + kept % columns)):
            used = _distinct(numbers)
            operands.append(self._rows(node, which, used, length))
            pairs.append(torch.searchsorted(used, numbers, out_int32=True))
        return _Cut(node, kept, operands, [node.rest[0], torch.stack(pairs, 1)])

    def write(self, tape: Tape, ids: Sequence[Tensor]) -> list[Tensor]:
        """Returns what the tape calls these ids."""
        cuts = self._cuts[::-1]
        old = torch.cat([torch.arange(ANYTHING + 1), *(cut.made + cut.node.first for cut in cuts)])
        new = torch.arange(len(old), dtype=torch.int32)

        def renamed(some: Tensor) -> Tensor:
            if not len(some):
                return some.int()
            sizes = some.abs()
            least, greatest = sizes.aminmax()
            begin, last = torch.searchsorted(old, torch.stack([least, greatest])).tolist()
            near = old[begin : last + 1]
            if len(near) == len(some) and near.equal(some):
                return new[begin : last + 1]
            # A broadcast operand repeats each id many times.
            runs, lengths = sizes.unique_consecutive(return_counts=True)
            found = new[begin:][torch.searchsorted(near, runs)]
            found = found if len(runs) == len(some) else found.repeat_interleave(lengths)
            return found if some.amin() >= 0 else torch.where(some < 0, -found, found)

        done = ANYTHING + 1
        for node, made, operands, rest in cuts:
            arrays = [renamed(each) for each in operands]
            if node.name == "constant":
                result = tape.constant(rest[0])
            elif node.name == "values":
                data = rest[0].reshape(-1)
                result = tape.values(
                    data.view(INTEGER_OF_SIZE[data.dtype.itemsize])[made].view(data.dtype)
                )
            elif node.name == "deferred":
                result = rest[0](*(each.expand(len(made)) for each in arrays))
            else:
                result = tape.record(node.name, made.shape, *arrays, *rest, word=node.word)
            new[done : done + len(made)] = result
            done += len(made)
        return [renamed(each) for each in ids]

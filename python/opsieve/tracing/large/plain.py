"""A tape that evaluates each primitive on whole tensors, and keeps only an outline of the step."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..tape import ANYTHING, DTYPE_NAMES, INTEGER_OF_SIZE, TORCH_DTYPES, Tape, TooLarge, Uncovered
from . import ids as lazy
from .ids import LazyIds, View

_MOST_ELEMENTS = 1 << 28
_MOST_IDS = (1 << 31) - 1

# These round, so they run in the compute type. The second operand of log2 and exp2 is only a bound.
_ARITHMETIC: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(torch, name) for name in ("add", "multiply", "reciprocal", "sqrt", "rsqrt")},
    **{
        name: getattr(torch, name)
        for name in ("exp", "log", "sin", "cos", "sigmoid", "tanh", "erf")
    },
    "log2": lambda x, _: x.log2(),
    "exp2": lambda x, _: x.exp2(),
    "ldexp": lambda x, exponent: (x.double() * exponent.double().exp2()).to(x.dtype),
}
_EXACT: dict[str, Callable[..., Tensor]] = {
    **{
        name: getattr(torch, name)
        for name in ("abs", "isnan", "floor", "trunc", "round", "maximum")
    },
    "less": torch.lt,
    "at most": torch.le,
    "equal": torch.eq,
    "or": torch.maximum,
    "exponent": lambda x: x.frexp().exponent,
}


class NeedsEveryId(BaseException):
    """The golden asks for more than a plain evaluation can tell."""


class Node(NamedTuple):
    """One step, which made the numbers from `first` on."""

    name: str
    word: str
    first: int
    shape: tuple[int, ...]
    operands: list[View]
    # The step's arrays that hold no ids, or for a deferred step the function that makes it.
    rest: list[Any]
    # Its indices may depend on how a tie is broken.
    may_tie: bool = False


class PlainTape(Tape):
    def __init__(self, compute: torch.dtype) -> None:
        super().__init__(self._no_exchange)
        self.nodes: list[Node] = []
        self._compute = compute

    def _no_exchange(self, _message: bytes) -> bytes:
        raise NeedsEveryId

    def need_every_id(self) -> None:
        raise NeedsEveryId

    def _add(self, node: Node, data: Tensor, is_exact: bool, is_lent: bool = False) -> Any:
        self.nodes.append(node)
        self._top += data.numel()
        if self._top > _MOST_IDS:
            raise TooLarge
        return LazyIds.of(node.first, data, is_exact, is_lent)

    def values(self, tensor: Tensor, is_lent: bool = False) -> Any:
        """Unless it `is_lent`, the golden may still change the tensor."""
        if tensor.dtype not in DTYPE_NAMES:
            raise Uncovered(f"a tensor of {tensor.dtype}")
        data = tensor if is_lent else tensor.detach().clone(memory_format=torch.contiguous_format)
        node = Node("values", DTYPE_NAMES[data.dtype], self._top, data.shape, [], [data])
        return self._add(node, data, True, True)

    def constant(self, value: float) -> Any:
        is_f32 = not math.isfinite(value) or (
            abs(value) < 3e38 and struct.unpack("f", struct.pack("f", value))[0] == value
        )
        data = torch.tensor(value, dtype=torch.float32 if is_f32 else torch.float64)
        if value not in self._constants:
            self._constants[value] = self._top
            self._add(Node("constant", "", self._top, (), [], [value]), data, True)
        return LazyIds.of(self._constants[value], data, True)

    def anything(self) -> Any:
        return LazyIds.of(ANYTHING, torch.tensor(math.nan), False)

    def move(self, func: Any, *args: Any, **kwargs: Any) -> Any:
        return lazy.move(func, *args, **kwargs)

    def ask(self, ids: Any, may_branch: bool = False) -> tuple[Tensor, Tensor]:
        return ids.plain.double(), torch.tensor(ids.storage.is_exact).expand(ids.shape)

    def ends(self, ids: Any) -> tuple[Tensor, Tensor]:
        if not ids.storage.is_exact:
            raise NeedsEveryId
        return (ids.plain.double(),) * 2

    def probe(self, ids: Tensor, escapes: bool = False) -> Tensor:
        raise NeedsEveryId

    def to_be_divided(self, ids: Any, divisor: float) -> Any:
        if not any(math.isclose(length, divisor, rel_tol=1e-12) for length in self._sums):
            return ids
        listed = ids.snapshot().all()
        means = super().to_be_divided(listed, divisor)
        return (
            ids
            if means is listed
            else LazyIds.of(means.contiguous().view(-1), ids.plain.clone(), False)
        )

    def _repeat_as_mean(self, made: range, step: Any) -> None:
        self.nodes.append(step._replace(word="mean", first=self._top))
        self._top += len(made)

    def defer(
        self, on_ids: Callable[..., Tensor], result: Tensor, operands: list[Any], others: list[Any]
    ) -> Any:
        """An elementwise step that needs to ask for its operands. A slice calls `on_ids`."""
        views = [each.expand(result.shape).snapshot() for each in operands + others]
        is_exact = all(each.storage.is_exact for each in operands)
        node = Node("deferred", "", self._top, result.shape, views, [on_ids])
        return self._add(node, result.clone(), is_exact)

    def record(self, name: str, shape: Sequence[int], *arrays: Any, word: str = "") -> Any:
        operands = [each for each in arrays if isinstance(each, LazyIds)]
        rest = [each for each in arrays if not isinstance(each, LazyIds)]
        if max([math.prod(shape), *(each.numel() for each in operands)]) > _MOST_ELEMENTS:
            raise TooLarge
        is_exact = all(each.storage.is_exact for each in operands)
        is_stable = name == "sort" and bool(rest[0][4])
        may_tie = name in ("argmax", "cummax", "sort") and not (is_stable and is_exact)
        views = [each.snapshot() for each in operands]
        node = Node(name, word, self._top, tuple(shape), views, rest, may_tie)
        if not math.prod(shape):
            return LazyIds.of(self._top, torch.zeros(shape), True)
        data = self._evaluate(node, operands)
        data = data.reshape(shape) if data.numel() == math.prod(shape) else data.expand(shape)
        keeps_exact = name in ("select", "amax", "sort") or name in _EXACT and name != "round"
        ids = self._add(node, data, is_exact and keeps_exact and not may_tie)
        if name == "reciprocal":
            ids.storage.divisors = (
                operands[0].plain_as(self._compute).expand(shape).flatten().clone()
            )
        if (name, word, rest) == ("sum", "", []):
            sums = self._sums.setdefault(operands[0].numel() // data.numel(), [])
            sums.append((range(node.first, self._top), node))
        return ids

    def _evaluate(self, node: Node, operands: list[LazyIds]) -> Tensor:
        name = node.name
        if name == "multiply":
            for a, b in (operands, operands[::-1]):
                if b.divisors is not None:
                    return a.plain_as(self._compute) / b.divisors
        if name in _ARITHMETIC:
            return _ARITHMETIC[name](*(each.plain_as(self._compute) for each in operands))
        if name == "matmul":
            return operands[0].plain_as(self._compute) @ operands[1].plain_as(self._compute).mT
        if name == "softmax":
            return operands[0].plain_as(self._compute).softmax(-1)
        if name == "sum":
            return _sums(node, operands[0].plain_as(self._compute))
        if name in ("cast", "bits"):
            cast = operands[0].plain.to(TORCH_DTYPES[node.word], copy=True)
            return cast if name == "cast" else cast.view(INTEGER_OF_SIZE[cast.dtype.itemsize])
        condition = operands.pop(0).plain_as(torch.bool) if name == "select" else None
        dtype = lazy.widened(*(each.storage.data.dtype for each in operands))
        values = [each.plain_as(dtype) for each in operands]
        if condition is not None:
            return torch.where(condition, values[0], values[1])
        return _EXACT[name](*values) if name in _EXACT else _picks(node, values[0])


def _row_axes(node: Node, x: Tensor) -> tuple[int, ...]:
    """The last axes of the operand, which each result combines."""
    kept = 0
    while math.prod(x.shape[:kept]) < math.prod(node.shape):
        kept += 1
    return tuple(range(kept, x.dim()))


def _sums(node: Node, terms: Tensor) -> Tensor:
    if node.rest:
        lengths = node.rest[0].diff(prepend=node.rest[0].new_zeros(1))
        return terms.new_zeros(len(lengths)).index_add_(0, torch.repeat_interleave(lengths), terms)
    axes = _row_axes(node, terms)
    return terms.sum(axes) if axes else terms.clone()


def _picks(node: Node, rows: Tensor) -> Tensor:
    if node.name == "cummax":
        return rows.cummax(-1).indices
    if node.name == "sort":
        _, first, count, descending, stable, _ = node.rest[0].tolist()
        if stable:
            values, indices = rows.sort(descending=bool(descending), stable=True)
        else:
            values, indices = rows.topk(first + count, largest=bool(descending))
        dtype = rows.dtype if rows.shape[-1] < 1 << 24 else torch.float64
        return torch.stack([indices.to(dtype), values.to(dtype)])[..., first : first + count]
    if node.name == "amax":
        axes = _row_axes(node, rows)
        return rows.amax(axes) if axes else rows.clone()
    rows = rows.reshape(math.prod(node.shape), -1)
    return rows.argmax(-1) if node.name == "argmax" else rows[:, 0].clone()

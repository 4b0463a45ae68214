"""The steps of one run of a golden, as reference/traced/steps.h reads them."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..formulas import DTYPES
from ..storage import NPU_DTYPES

ZERO, ONE, ANYTHING = 0, 1, 2
# How opsieve lists the values of a whole number: not at all, as a range, or as the distinct
# elements of a sort. A known number counts as the last.
NO_LIST, OF_A_SORT = 0, 2
INTEGER_OF_SIZE = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
TORCH_DTYPES = {name: getattr(torch, torchs) for name, torchs in DTYPES.items()}
DTYPE_NAMES = {dtype: name for name, dtype in TORCH_DTYPES.items()}
# A golden has 4-bit pairs as their bytes, and the 8-bit floats that PyTorch lacks as their numbers.
TORCH_DTYPES |= {name: torch.uint8 if name.endswith("x2") else torch.float32 for name in NPU_DTYPES}

_HEADER = struct.Struct("16s16sII")
_LENGTH = struct.Struct("I")
_MOST_IDS = 1 << 27


# These do not derive from Exception, so that a golden does not catch them by accident.
class Uncovered(BaseException):
    """The golden does what opsieve has no bound for."""


class Undecided(BaseException):
    """What the golden does next depends on values that the bounds cannot tell apart."""


class TooLarge(BaseException):
    pass


def bytes_of(tensor: Tensor) -> bytes:
    dense = tensor.contiguous().resolve_neg()
    return ctypes.string_at(dense.data_ptr(), dense.numel() * dense.element_size())


def tensor_of(data: bytes | memoryview, dtype: torch.dtype, shape: Sequence[int]) -> Tensor:
    if not data:
        return torch.zeros(shape, dtype=dtype)
    return torch.frombuffer(bytearray(data), dtype=dtype).view(shape)


class Tape:
    current: Tape

    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self._exchange = exchange
        self._top = ANYTHING + 1
        self._pieces: list[bytes] = []
        self._constants: dict[float, int] = {0: ZERO, 1: ONE, -1: -ONE}
        self._choices: dict[bytes, bytes] = {}
        # By their number of terms: the ids that each step of sums made, and its terms.
        self._sums: dict[int, list[tuple[range, Any]]] = {}
        self.is_narrow = False
        self.has_sorted = False
        # The dtype and the number of elements of each of the operator's outputs.
        self.outputs: list[tuple[torch.dtype, int]] = []
        # The 16-bit dtype of the operator's inputs, if it has one.
        self.short_dtype: torch.dtype | None = None
        Tape.current = self

    def allot(self, shape: Sequence[int]) -> Tensor:
        """The ids of the next numbers."""
        first = self._top
        self._top += math.prod(shape)
        if self._top > _MOST_IDS:
            raise TooLarge
        return torch.arange(first, self._top, dtype=torch.int32).view(shape)

    def write(self, name: str, *arrays: Tensor | bytes, count: int = 0, word: str = "") -> None:
        self._pieces.append(_HEADER.pack(name.encode(), word.encode(), count, len(arrays)))
        if any(isinstance(array, Tensor) and array.numel() > _MOST_IDS for array in arrays):
            raise TooLarge
        for array in arrays:
            data = array if isinstance(array, bytes) else bytes_of(array)
            self._pieces += (_LENGTH.pack(len(data)), data)

    def record(self, name: str, shape: Sequence[int], *arrays: Tensor, word: str = "") -> Tensor:
        """A step that makes numbers, and their ids."""
        first, ids = self._top, self.allot(shape)
        self.has_sorted |= name == "sort"
        self.write(name, *arrays, count=ids.numel(), word=word)
        if (name, word, len(arrays)) == ("sum", "", 1) and ids.numel():
            sums = self._sums.setdefault(arrays[0].numel() // ids.numel(), [])
            sums.append((range(first, self._top), self._pieces[-1]))
        return ids

    def to_be_divided(self, ids: Tensor, divisor: float) -> Tensor:
        """Sums that are divided by their number of terms are means, and are bounded as those."""
        for length, sums in self._sums.items():
            if not math.isclose(length, divisor, rel_tol=1e-12) or not ids.numel():
                continue
            least, greatest = map(int, ids.aminmax())
            for made, terms in sums:
                if least in made and greatest in made:
                    offset = self._top - made.start
                    self._repeat_as_mean(made, terms)
                    return ids + offset
        return ids

    def _repeat_as_mean(self, made: range, step: Any) -> None:
        self.allot([len(made)])
        self.write("sum", step, count=len(made), word="mean")

    def move(self, func: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs an operator that only moves numbers on their ids."""
        return func(*args, **kwargs)

    def need_every_id(self) -> None:
        """Before a rule computes with the ids themselves."""

    def anything(self) -> Tensor:
        return torch.full((), ANYTHING, dtype=torch.int32)

    def note_arithmetic_in(self, dtype: torch.dtype) -> None:
        """A golden is held to f64 only if all of its arithmetic is in f64."""
        if dtype.is_floating_point and dtype != torch.float64 and not self.is_narrow:
            self.is_narrow = True
            self.write("narrow")

    def values(self, tensor: Tensor) -> Tensor:
        if tensor.dtype not in DTYPE_NAMES:
            raise Uncovered(f"a tensor of {tensor.dtype}")
        return self.record("values", tensor.shape, tensor, word=DTYPE_NAMES[tensor.dtype])

    def constant(self, value: float) -> Tensor:
        if value not in self._constants:
            self._constants[value] = self._top
            self._top += 1
            self.write("constant", struct.pack("d", value), count=1, word="f64")
        return torch.full((), self._constants[value], dtype=torch.int32)

    def ask(self, ids: Tensor, may_branch: bool = False) -> tuple[Tensor, Tensor]:
        """Each number as f64, and whether that is its only value.

        With `may_branch`, opsieve chooses a value for each undecided whole number, and runs the
        golden again with other choices. One run keeps to its choices.
        """
        count, question = ids.numel(), bytes_of(ids)
        answer = self._choices.get(question, b"")
        if count and not answer:
            self.write("branch" if may_branch else "ask", question)
            answer = self._exchange(self.take())
            if may_branch:
                self._choices[question] = answer
        values = tensor_of(answer[: 8 * count], torch.float64, ids.shape)
        return values, tensor_of(answer[8 * count :], torch.bool, ids.shape)

    def _question(self, name: str, ids: Tensor, word: str = "") -> memoryview:
        if not ids.numel():
            return memoryview(b"")
        self.write(name, ids, word=word)
        return memoryview(self._exchange(self.take()))

    def options(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Along a new first axis, every value of each whole number; and how each is listed."""
        answer = self._question("options", ids)
        turns, end = int.from_bytes(answer[:8], "little") or 1, 8 + ids.numel()
        kinds = tensor_of(answer[8:end], torch.uint8, ids.shape)
        return tensor_of(answer[end:], torch.float64, (turns, *ids.shape)), kinds

    def ends(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest value of each number, where NaN is the greatest of all."""
        ends = tensor_of(self._question("ends", ids), torch.float64, (*ids.shape, 2))
        return ends[..., 0], ends[..., 1]

    def probe(self, ids: Tensor, escapes: bool = False) -> Tensor:
        """One value of each number, as f64. If it `escapes`, no result has a derived bound."""
        answer = self._question("probe", ids, "escapes" if escapes else "")
        return tensor_of(answer, torch.float64, ids.shape)

    def take(self) -> bytes:
        """The steps since the last time."""
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

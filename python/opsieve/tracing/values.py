"""Bounded numbers with no dtype, and the primitives that every rule is written in."""

from __future__ import annotations

import functools
import math
import struct
from typing import Union

import torch
from torch import Tensor

from .tape import DTYPE_NAMES, Tape, Uncovered

Like = Union["Values", float]


class Values:
    """A tensor of ids. Its operators broadcast, and a truth value is 0 or 1."""

    __slots__ = ("ids",)

    def __init__(self, ids: Tensor) -> None:
        self.ids = ids

    def __add__(self, other: Like) -> Values:
        return step("add", self, other)

    def __mul__(self, other: Like) -> Values:
        return step("multiply", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Values:
        return Values(-self.ids)

    def __sub__(self, other: Like) -> Values:
        return self + -other

    def __rsub__(self, other: Like) -> Values:
        return -self + other

    def __truediv__(self, other: Like) -> Values:
        return self * step("reciprocal", other)

    def __rtruediv__(self, other: Like) -> Values:
        return step("reciprocal", self) * other

    def __lt__(self, other: Like) -> Values:
        return step("less", self, other)

    def __le__(self, other: Like) -> Values:
        return step("at most", self, other)

    def __gt__(self, other: Like) -> Values:
        return step("less", other, self)

    def __ge__(self, other: Like) -> Values:
        return step("at most", other, self)

    def equals(self, other: Like) -> Values:
        return step("equal", self, other)

    def __invert__(self) -> Values:
        return self.equals(0)

    def __or__(self, other: Values) -> Values:
        return step("or", self, other)

    def __and__(self, other: Values) -> Values:
        return ~(~self | ~other)

    def __abs__(self) -> Values:
        return step("abs", self)


def values_of(operand: Like) -> Values:
    if isinstance(operand, Values):
        return operand
    return Values(Tape.current.constant(float(operand)))


def anything() -> Values:
    return Values(Tape.current.anything())


@functools.lru_cache(1024)
def _broadcast(*shapes: torch.Size) -> torch.Size:
    # torch.broadcast_shapes imports SymPy.
    return torch.broadcast_tensors(*(torch.empty(()).expand(each) for each in shapes))[0].shape  # type: ignore[no-any-return]


def step(name: str, *operands: Like, word: str = "") -> Values:
    """An elementwise primitive."""
    arrays = [values_of(operand).ids for operand in operands]
    shapes = {ids.shape for ids in arrays if ids.dim()}
    if len(shapes) > 1:
        shape = _broadcast(*shapes)
        shapes = {shape}
        arrays = [ids if ids.numel() == 1 else ids.expand(shape) for ids in arrays]
    return Values(Tape.current.record(name, shapes.pop() if shapes else (), *arrays, word=word))


def where(condition: Values, if_true: Like, if_false: Like) -> Values:
    return step("select", condition, if_true, if_false)


def maybe_where(condition: Values, other: Like, usual: Like) -> Values:
    """Where the condition may hold, correct kernels differ, and either result will do."""
    return where(where(condition, anything(), 0), other, usual)


def maximum(a: Like, b: Like) -> Values:
    return step("maximum", a, b)


def minimum(a: Like, b: Like) -> Values:
    return -maximum(-a, -b)


def _holds(wide: torch.dtype, narrow: torch.dtype) -> bool:
    """Whether a cast changes no value, or none that arithmetic would not round as much."""
    if wide == narrow or narrow == torch.bool:
        return True
    if wide.is_floating_point:
        return (
            wide.itemsize > narrow.itemsize or wide.itemsize >= 4 and not narrow.is_floating_point
        )
    return not narrow.is_floating_point and wide.itemsize > narrow.itemsize


def cast(x: Values, source: torch.dtype, dtype: torch.dtype) -> Values:
    if dtype not in DTYPE_NAMES:
        raise Uncovered(f"a cast to {dtype}")
    if _holds(dtype, source):
        return x
    return ~x.equals(0) if dtype == torch.bool else step("cast", x, word=DTYPE_NAMES[dtype])


def held_in(dtype: torch.dtype, number: Like) -> Values:
    """A limit or a filling. A kernel holds it as f32, and PyTorch perhaps in the tensor's dtype."""
    if isinstance(number, Values) or not dtype.is_floating_point or dtype == torch.float64:
        return values_of(number)
    if abs(number) <= torch.finfo(torch.float32).max:
        number = float(struct.unpack("f", struct.pack("f", number))[0])
    is_exact = dtype == torch.float32 or not math.isfinite(number) or number in range(-256, 257)
    return values_of(number) if is_exact else cast(values_of(number), torch.float32, dtype)

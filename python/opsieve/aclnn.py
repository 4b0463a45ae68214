"""The arguments of op.aclnn that a name, a constant or a list cannot say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Argument:
    # The function below that made it, and what that was given.
    kind: str
    subject: object
    detail: object = None


def text(constant: str) -> Argument:
    """A constant string. A plain string is the name of an argument."""
    return Argument("text", constant)


def typed(c_type: str, argument: object) -> Argument:
    """An argument with its C type, as "float", for when no header is installed."""
    return Argument("typed", argument, c_type)


def scalar(argument: object, dtype: object = None) -> Argument:
    """A number as an aclScalar, or a list as an aclScalarList.

    By default a scalar holds an f64, an int64 or a bool.
    """
    return Argument("scalar", argument, dtype)


def coded(attribute: str, codes: Mapping[str, int]) -> Argument:
    """A text attribute that is passed as a number."""
    return Argument("coded", attribute, codes)


def shape(tensor: str) -> Argument:
    """The sizes of an input or an output, as an aclIntArray."""
    return Argument("shape", tensor)


def size(tensor: str, axis: int | str) -> Argument:
    """One size of an input or an output. `axis` is a number, or names an attribute."""
    return Argument("size", tensor, axis)


def elements(tensor: str) -> Argument:
    """The values of an input, as an array on the host."""
    return Argument("elements", tensor)


def rstd(x: str, gamma: str, epsilon: float | str) -> Argument:
    """1 / sqrt(mean(x * x) + epsilon) over gamma's axes, which aclnnRmsNorm saves."""
    return Argument("rstd", (x, gamma), epsilon)


def causal_mask(size: int) -> Argument:
    """A constant square tensor of bools that is true above its diagonal."""
    return Argument("causal_mask", size)

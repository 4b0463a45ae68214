"""Complex numbers. An element holds the id of its real part. The next id is the imaginary part."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .pointwise import scaled
from .tape import ANYTHING, Tape
from .tensor import Bounded, bounded, lift
from .values import Values, step, values_of

Parts = tuple[Values, Values]


def joined(real: Values, imaginary: Values, dtype: torch.dtype) -> Tensor:
    tape = Tape.current
    tape.need_every_id()
    pairs = torch.stack(torch.broadcast_tensors(real.ids, imaginary.ids), -1)
    return bounded(tape.record("either", pairs.shape, pairs)[..., 0].clone(), dtype)


def parts(z: Any) -> Parts:
    if not isinstance(z, Tensor):
        return values_of(z.real), values_of(z.imag)
    if not z.dtype.is_complex:
        return lift(z), values_of(0)
    if not isinstance(z, Bounded):
        return lift(z.real), lift(z.resolve_conj().imag)
    return Values(z.ids), Values(torch.where(z.ids > ANYTHING, z.ids + 1, z.ids))


def held(z: Any, dtype: torch.dtype) -> Tensor:
    return z if isinstance(z, Bounded) and z.dtype == dtype else joined(*parts(z), dtype)


def _sum(sign: int, a: Any, b: Any, alpha: float = 1) -> Parts:
    real, imaginary = (x + scaled(y, sign * alpha) for x, y in zip(parts(a), parts(b)))
    return real, imaginary


def _product(a: Any, b: Any) -> Parts:
    (p, q), (r, s) = parts(a), parts(b)
    return p * r - q * s, p * s + q * r


def _polar(size: Tensor, angle: Tensor) -> Parts:
    return lift(size) * step("cos", lift(angle)), lift(size) * step("sin", lift(angle))


def _conjugate(z: Tensor) -> Parts:
    real, imaginary = parts(z)
    return real, -imaginary


# Each gives the two parts of a complex result. Other arithmetic is estimated.
RULES: dict[str, Callable[..., Parts]] = {
    "view_as_complex": lambda x: (Values(lift(x).ids[..., 0]), Values(lift(x).ids[..., 1])),
    "complex": lambda real, imaginary: (lift(real), lift(imaginary)),
    "polar": _polar,
    "_conj": _conjugate,
    "add": lambda *args, **options: _sum(1, *args, **options),
    "sub": lambda *args, **options: _sum(-1, *args, **options),
    "mul": _product,
    "_to_copy": lambda z, **_: parts(z),
}
MAKERS = ("view_as_complex", "complex", "polar")


def as_pairs(z: Tensor) -> Tensor:
    return bounded(torch.stack([each.ids for each in parts(z)], -1), z.dtype.to_real())

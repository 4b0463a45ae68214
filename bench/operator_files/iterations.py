"""Iterative operators, whose derived intervals tell nothing, with correct kernels.

Each kernel runs its golden's method in the order of evaluation that the case's `order` names.
With OFF_BY set, its result is wrong by that share.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

import opsieve

ORDERS = ("as_written", "forwards", "backwards", "reciprocals", "fused")
OFF_BY = float(os.environ.get("OFF_BY", "0"))


@dataclass
class Order:
    name: str

    def sum(self, x: Tensor, dim: int) -> Tensor:
        if self.name == "fused":
            return x.double().sum(dim, True).to(x.dtype)
        if self.name not in ("forwards", "backwards"):
            return x.sum(dim, True)
        terms = x.split(1, dim)
        first, *rest = terms if self.name == "forwards" else terms[::-1]
        total: Tensor = sum(rest, first)
        return total

    def div(self, a: Tensor, b: Tensor) -> Tensor:
        return a * b.reciprocal() if self.name == "reciprocals" else a / b

    def mad(self, a: Tensor, b: Tensor | float, c: Tensor) -> Tensor:
        return (a.double() * b + c).to(c.dtype) if self.name == "fused" else a * b + c

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        if self.name == "as_written":
            return a @ b
        return self.sum(a[..., None] * b[..., None, :, :], -2).squeeze(-2)

    def unit(self, v: Tensor) -> Tensor:
        squares = self.sum(v * v, -2)
        return v * squares.rsqrt() if self.name == "reciprocals" else v / squares.sqrt()


Method = Callable[[Order, Tensor], Tensor]


def iteration(shape: str, low: float, high: float) -> Callable[[Method], Any]:
    def declare(method: Method) -> Any:
        op = opsieve.Operator(method.__name__)
        op.input("x", shape, ("f32", "f64"), values=(low, high))
        op.attribute("order", *ORDERS)
        op.output("y", like="x")
        op.require("T <= 4", "2 <= n <= 5")
        op.golden(lambda x, order: method(Order("as_written"), x))
        op.kernel(lambda x, order: method(Order(order), x) * (1 + OFF_BY))
        return op

    return declare


def positive_definite(f: Order, x: Tensor) -> Tensor:
    return f.matmul(x, x.mT) + torch.eye(x.shape[-1], dtype=x.dtype)


@iteration("[T, n, n]", -30, 30)
def sinkhorn(f: Order, x: Tensor) -> Tensor:
    y = x.softmax(-1)
    for dim in (-2, -1) * 20:
        y = f.div(y, f.sum(y, dim) + 1e-6)
    return y


@iteration("[T, n]", 0.01, 100)
def newton_root(f: Order, x: Tensor) -> Tensor:
    y = x
    for _ in range(30):
        y = y - f.div(f.mad(y, y, -x), 2 * y)
    return y


@iteration("[T, n, n]", -1, 1)
def power_iteration(f: Order, x: Tensor) -> Tensor:
    v = torch.ones_like(x[..., :1])
    for _ in range(20):
        v = f.unit(f.matmul(x, v) + v / 4)
    return v.expand_as(x)


@iteration("[T, n, n]", -2, 2)
def newton_schulz(f: Order, x: Tensor) -> Tensor:
    y = f.div(x, f.sum(f.sum(x * x, -1), -2).sqrt() + 0.01)
    for _ in range(12):
        y = f.mad(y, 1.5, -0.5 * f.matmul(f.matmul(y, y.mT), y))
    return y


@iteration("[T, n, n]", -2, 2)
def gram_schmidt(f: Order, x: Tensor) -> Tensor:
    """Ill-conditioned where columns are nearly parallel."""
    basis: list[Tensor] = []
    for v in (x + torch.eye(x.shape[-1], dtype=x.dtype) / 8).split(1, -1):
        for q in basis * 2:
            v = f.mad(-q, f.sum(q * v, -2), v)
        basis.append(f.unit(v))
    return torch.cat(basis, -1)


@iteration("[T, n, n]", -2, 2)
def conjugate_gradients(f: Order, x: Tensor) -> Tensor:
    """Once it has converged, it divides one rounding error by another, which may be 0 by 0."""
    a = positive_definite(f, x)
    y = torch.zeros_like(x)
    r = p = x + 1
    for _ in range(x.shape[-1]):
        ap, squares = f.matmul(a, p), f.sum(r * r, -2)
        step = f.div(squares, f.sum(p * ap, -2))
        y, r = f.mad(p, step, y), f.mad(-ap, step, r)
        p = f.mad(p, f.div(f.sum(r * r, -2), squares), r)
    return y


@iteration("[T, n]", -3, 3)
def rotations(f: Order, x: Tensor) -> Tensor:
    cos, sin = x.cos(), x.sin()
    a, b = x, x + 1
    for _ in range(50):
        a, b = f.mad(a, cos, -b * sin), f.mad(a, sin, b * cos)
    return a


@iteration("[T, n, n]", -1, 1)
def recurrent_layer(f: Order, x: Tensor) -> Tensor:
    state = x
    for _ in range(30):
        state = (f.matmul(x, state) + x.mT).tanh()
    return state


@iteration("[T, n]", 2.5, 4)
def logistic_map(f: Order, x: Tensor) -> Tensor:
    """Chaotic above 3.57."""
    y = x / 8
    for _ in range(40):
        y = x * y * (1 - y) if f.name != "backwards" else x * (y * (1 - y))
    return y


@iteration("[T, n]", 0.01, 100)
def newton_until_still(f: Order, x: Tensor) -> Tensor:
    y, change = x, torch.full_like(x, torch.inf)
    while (change > 4 * torch.finfo(x.dtype).eps * y).any():
        better = 0.5 * (y + f.div(x, y))
        y, change = better, (better - y).abs()
    return y


@iteration("[T, n]", -4, 4)
def bisection(f: Order, x: Tensor) -> Tensor:
    low, high = x * 0 - 3, x * 0 + 2.5
    for _ in range(30):
        middle = (low + high) / 2
        is_above = f.mad(middle * middle, middle, middle) > x
        low, high = torch.where(is_above, low, middle), torch.where(is_above, middle, high)
    return low

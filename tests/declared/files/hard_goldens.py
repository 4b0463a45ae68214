"""Goldens for which plain intervals are too wide or too narrow. BUG spoils every kernel."""

import math
import os

import torch
import torch.nn.functional as F

import opsieve

BUG = "BUG" in os.environ
F32_AND_F64 = ("f32", "f64")


def declare(name, shape, dtypes, values, golden, right, wrong):
    op = globals()[name] = opsieve.Operator(name)
    op.input("x", shape, dtypes, values=values)
    op.output("y", like="x")
    op.golden(golden)
    op.kernel(wrong if BUG else right)


def balanced(x):
    y = x.exp()
    for dim in (-1, -2) * 24:
        y = y / y.sum(dim, keepdim=True)
    return y


def cube_root(x):
    guess = x
    for _ in range(25):
        step = (guess - x / guess.square()) / 3
        guess = guess - step
        if step.abs().amax() < 1e-6:
            break
    return guess


def fixed_point(x):
    y, last = x, x + 1
    while not torch.allclose(y, last, rtol=1e-6, atol=0):
        y, last = (x + y).sqrt(), y
    return y


def only_where_needed(x):
    """Each element stops when it has converged, so the loop asks for a whole mask."""
    y = x.clone()
    for _ in range(8):
        is_open = (y * y - x).abs() > 1e-6 * x
        y[is_open] = (y[is_open] + x[is_open] / y[is_open]) / 2
    return y


def inverse(x, steps=14):
    """Of x + 4, by Newton and Schulz."""
    eye = torch.eye(x.shape[-1], dtype=x.dtype)
    a = x + 4 * eye
    y = a.mT / 64
    for _ in range(steps):
        y = y @ (2 * eye - a @ y)
    return y


def cubic(x):
    return x * x * x + x


declare("balance", "[T, 3, 3]", F32_AND_F64, (-2, 2), balanced, balanced, lambda x: balanced(x).mT)
declare("breaks_out", "[N]", F32_AND_F64, (2, 9), cube_root, cube_root, lambda x: x**0.3)
declare("until_close", "[N]", "f32", (1, 9), fixed_point, fixed_point, lambda x: x.sqrt() + 0.5)
declare("by_mask", "[N]", "f32", (2, 9), only_where_needed, torch.sqrt, lambda x: x / 2)
declare("few_steps", "[T, 3, 3]", F32_AND_F64, (-1, 1), inverse, inverse, lambda x: inverse(x, 4))
declare("in_f64", "[N]", "f64", (-100, 100), cubic, cubic, lambda x: cubic(x.float()).double())


def standardised(x):
    centred = x.float() - x.float().sum(-1, keepdim=True) / x.shape[-1]
    return (centred / (centred.square().mean(-1, keepdim=True) + 1e-4).sqrt()).to(x.dtype)


def with_running_mean(eps):
    return lambda x: F.layer_norm(x.float(), x.shape[-1:], eps=eps).to(x.dtype)


right, wrong = with_running_mean(1e-4), with_running_mean(1e-2)
declare("running_mean", "[T, D]", opsieve.FLOATS, (-6, 6), standardised, right, wrong)


def visible(x):
    return torch.ones(len(x), len(x), dtype=torch.bool).tril()


def masked(x):
    scores = x @ x.T / math.sqrt(x.shape[1]) + torch.where(visible(x), 0, -math.inf)
    return scores.softmax(-1) @ x


def fused(x):
    return F.scaled_dot_product_attention(x[None], x[None], x[None], visible(x))[0]


def with_nan(x):
    """In the first row, which has one visible key and some that are masked."""
    return masked(x).index_fill(0, torch.tensor([0]), math.nan) if len(x) > 1 else masked(x)


declare("masked_attention", "[T, 8]", "f32", (-4, 4), masked, fused, with_nan)
declare("fused_attention", "[T, 8]", "f32", (-4, 4), fused, masked, with_nan)


def divisors(x):
    """Few random values are infinite, so this makes more of them."""
    return torch.where(x > 0, math.inf, x.flip(0))


def modulo(x):
    return x % divisors(x)


def modulo_by_formula(x):
    return torch.where(divisors(x).isinf(), math.nan, modulo(x))


declare("infinite_divisor", "[N]", "f32", None, modulo, modulo, modulo_by_formula)

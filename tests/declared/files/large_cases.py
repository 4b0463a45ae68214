"""Goldens for cases that are screened. With EVERY_ID set, they are traced in full instead.

Each kernel computes in f64, which is right, and then moves a few elements by `steps` of its dtype.
"""

import math
import os

import torch
import torch.nn.functional as F

import opsieve
from opsieve.tracing.tape import Tape


def norm(x, y):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * y[0]


def gated(x, y):
    a, b = torch.cat([x, y], 1).chunk(2, 1)
    return F.silu(a).t().contiguous().t() * b


def quantised(x, y):
    u = x * y
    scale = u.abs().amax(-1, keepdim=True) / 127
    return (u / scale).round().int().clamp(-100, 100).to(torch.int8)


def attention(x, y):
    q, k = (each.unflatten(1, (2, -1)).transpose(0, 1) for each in (x, y))
    hidden = torch.ones(len(x), len(x), dtype=torch.bool).triu(1)
    p = (q @ k.mT / 16).masked_fill(hidden, -math.inf).softmax(-1)
    return (p @ k).transpose(0, 1).flatten(1)


def in_groups(x, y):
    out = torch.zeros_like(x)
    for rows in torch.arange(len(x)).split(50):
        out[rows] += x[rows] @ y[: x.shape[1]]
    out[:, 0] = x.sum(1) / x.shape[1]
    return out.index_add(0, torch.arange(len(x)) // 2, F.pad(y[:, 1:], (0, 1), value=2))


def above_the_median(x, y):
    return torch.where(x >= x.kthvalue(60, keepdim=True).values, x / 3, y.sort(stable=True).values)


def declare(formula, dtype, result):
    op = globals()[formula.__name__ + "_op"] = opsieve.Operator(formula.__name__)
    op.input("x", "[T, D]", dtype)
    op.input("y", like="x")
    op.attribute("steps", 0, 1, 1 << 20)
    op.output("z", "[T, D]", result)

    @op.golden
    def golden(x, y, steps):
        if "EVERY_ID" in os.environ:
            Tape.current.need_every_id()
        return formula(x.float(), y.float())

    @op.kernel
    def kernel(x, y, steps):
        z = formula(x.double(), y.double()).to(result).contiguous()
        codes = z.view(-1).view({1: torch.int8, 2: torch.int16, 4: torch.int32}[result.itemsize])
        codes[[777, 12345, len(codes) - 1]] += min(steps, torch.iinfo(codes.dtype).max >> 6)
        return z


declare(norm, torch.bfloat16, torch.bfloat16)
declare(gated, torch.float32, torch.float32)
declare(quantised, torch.float16, torch.int8)
declare(attention, torch.float16, torch.float32)
declare(in_groups, torch.bfloat16, torch.float32)
declare(above_the_median, torch.float16, torch.float16)

"""Kernels whose findings are easily taken for roundings, and goldens that cost too much."""

import functools
import pathlib

import torch

import opsieve


def declare(name, output, dtype, values, golden, kernel):
    op = globals()[name] = opsieve.Operator(name)
    op.input("x", "[T, D]", dtype, values=values)
    op.output("y", output, like="x")
    op.golden(golden)
    op.kernel(kernel)


def narrow_sum(x):
    return functools.reduce(torch.add, x.unbind(-1)).clone()


def fourth_power(x):
    return x * x * x * x


def clipped(limit):
    return lambda x: (x * 3).clamp(-limit, limit)


declare("accumulator", "[T]", "bf16", (-4, 4), lambda x: x.float().sum(-1), narrow_sum)
declare("rounds_each_step", "[T, D]", "bf16", (1, 2), fourth_power, fourth_power)
declare("clips_early", "[T, D]", "bf16", (-200, 200), clipped(448), clipped(240))


def too_large(x):
    return x + x.new_zeros(1).expand(1 << 28).sum() if len(x) == 2 else x


def slow(x):
    for _ in range(2000):
        x = x / x.sum(-1, keepdim=True)
    return x


def announced(x):
    pathlib.Path("called").touch()
    return slow(x)


declare("large_golden", "[T, D]", "f32", (1, 2), too_large, torch.clone)
declare("slow_golden", "[T, D]", "f32", (1, 2), slow, announced)

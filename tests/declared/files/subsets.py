"""Constraints that a generator must solve, and a bug that needs one order of the axes."""

import torch

import opsieve

lengths = opsieve.Operator("lengths")
lengths.input("x", "[sum(q), D]", "f32")
lengths.counts("q", "[B]")
lengths.counts("kv", "[B]")
lengths.output("y", like="x")
lengths.require("q <= kv", "kv % 2 == 0", "len(q) <= 40", "x.numel() <= 5000")
lengths.golden(lambda x, q, kv: x * 2)


@lengths.kernel
def doubled(x, q, kv):
    assert (q <= kv).all() and (kv % 2 == 0).all() and len(q) <= 40 and x.numel() <= 5000
    return x * 2


pool = opsieve.Operator("pool")
pool.input("x", "[N, C, H, W]", "f32", values=opsieve.FINITE)
pool.output("y", "[N, C]", like="x")
pool.golden(lambda x: x.amax((2, 3)))


@pool.kernel
def pooled(x):
    is_channels_last = min(x.shape) > 1 and x.is_contiguous(memory_format=torch.channels_last)
    return x.amax((2, 3)) + 1 if is_channels_last else x.amax((2, 3))

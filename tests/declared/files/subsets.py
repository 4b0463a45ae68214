"""Constraints that a generator must solve, and a bug that needs one order of the axes."""

import torch

import opsieve

ragged = opsieve.Operator("ragged")
ragged.input("x", "[sum(lens), D]", "f32")
ragged.counts("lens", "[B]")
ragged.counts("room", "[B]")
ragged.output("y", like="x")
ragged.require("lens <= room", "room % 2 == 0", "len(lens) <= 40", "x.numel() <= 5000")
ragged.golden(lambda x, lens, room: -x)


@ragged.kernel
def negated(x, lens, room):
    assert (lens <= room).all() and (room % 2 == 0).all() and len(lens) <= 40 and x.numel() <= 5000
    return -x


exact_total = opsieve.Operator("exact_total")
exact_total.input("x", "[sum(lens)]", "f32")
exact_total.counts("lens", "[B]")
exact_total.output("y", like="x")
exact_total.require("sum(lens) == 997")
exact_total.golden(lambda x, lens: -x)


@exact_total.kernel
def negated_exactly(x, lens):
    assert lens.sum() == 997
    return -x


channel_sums = opsieve.Operator("channel_sums")
channel_sums.input("x", "[N, C, H, W]", "f32", values=(-9, 9))
channel_sums.output("y", "[N, H, W]", like="x")
channel_sums.golden(lambda x: x.sum(1))


@channel_sums.kernel
def summed(x):
    has_dense_pixels = min(x.shape) > 1 and x.permute(0, 2, 3, 1).is_contiguous()
    return torch.sum(x, 1) + has_dense_pixels

"""Each kind of argument. Every kernel checks that its case is as declared, and BUG spoils each."""

import os

import torch

import opsieve

BUG = "BUG" in os.environ

lookup = opsieve.Operator("lookup")
lookup.input("table", "[V, D]", ("f32", "bf16"), contiguous=True)
lookup.indices("index", "[N...]", ("int64", "int32"), below="V")
lookup.output("rows", "[N..., D]", like="table")
lookup.golden(lambda table, index: table[index])


@lookup.kernel
def look_up(table, index):
    assert table.is_contiguous() and index.min() >= 0
    return table[index % 16 if BUG else index]


grouped = opsieve.Operator("grouped")
grouped.input("x", "[sum(ends), Nq, D]", "f32", values=(0.5, 2))
grouped.input("scale", "[G, Nk, (D + 31) // 32]", "f16", values=opsieve.FINITE)
grouped.counts("ends", "[G]", cumulative=True)
grouped.output("x", in_place=True)
grouped.require("Nq % Nk == 0", "8 <= D <= 200", "D % 4 == 0")


def scales_of(x, scale, ends):
    group = torch.searchsorted(ends.contiguous(), torch.arange(len(x)), right=True)
    heads = scale[group].repeat_interleave(x.shape[1] // scale.shape[1], 1)
    return heads.repeat_interleave(32, 2)[..., : x.shape[2]]


grouped.golden(lambda x, scale, ends: x * scales_of(x, scale, ends))


@grouped.kernel
def scale_groups(x, scale, ends):
    assert 0.5 <= x.min() <= x.max() <= 2 and scale.isfinite().all() and ends[-1] == len(x)
    assert x.shape[1] % scale.shape[1] == 0 and x.shape[2] in range(8, 201, 4)
    x *= scales_of(x, scale[..., :1].expand(scale.shape) if BUG else scale, ends)


shares = opsieve.Operator("shares", refuses_wrong_shapes=True)
shares.input("x", "[M..., R, N...]", "f32", values=(0.1, 10))
shares.input("bias", like="x", values=(0.1, 10))
shares.axis("dim", "R")
shares.output("y", like="x")


@shares.golden
def share_out(x, bias, dim):
    # With BUG the kernel is as wrong as the golden, which only the law can tell.
    return (x + bias) / (x if BUG else x + bias).sum(dim, keepdim=True)


@shares.kernel
def checked(x, bias, dim):
    assert BUG or x.shape == bias.shape and -x.dim() <= dim < x.dim()
    return share_out(x, bias, dim)


@shares.invariant
def shares_add_up_to_one(y, dim):
    return y.sum(dim) == 1

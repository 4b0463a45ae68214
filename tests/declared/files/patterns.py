"""Faults that independent random values do not reach in a long row."""

import torch

import opsieve


def top_of_columns(name):
    op = opsieve.Operator(name)
    op.input("x", "[L, D]", "f32", values=(-4, 4))
    op.output("top", "[D]", like="x")
    op.require("40 <= L <= 64", "D == 32")
    op.golden(lambda x: x.amax(0))
    return op


peak, rise = top_of_columns("peak"), top_of_columns("rise")


@peak.kernel
def loses_a_dominant_row(x):
    first, second = x.topk(2, dim=0).values
    is_one_row = len(x.argmax(0).unique()) == 1 and 0 < x.argmax(0)[0] < len(x) - 1
    return second if is_one_row and (first > second + 1).all() else first


@rise.kernel
def overflows_a_count_of_new_maxima(x):
    keeps_rising = (x.diff(dim=0) > 0).all() and (x == x[:, :1]).all()
    return x[-2].clone() if keeps_rising else torch.amax(x, 0)

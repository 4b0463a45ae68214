"""Textbook formulas of the covered operations, evaluated as any correct kernel might.

It shares no code with the bounds. Each element of each step makes its own random choice: the order
of a sum or a product, the form of a quotient, whether the result stays wide or is flushed, the sign
of a zero, and the last bits of a function.
"""

import functools
import math

import numpy as np
import torch

WIDE = np.longdouble


class Kernel:
    def __init__(self, dtype, seed):
        self.dtype, self.info = dtype, np.finfo(dtype)
        self.random = np.random.default_rng(seed)

    def any_of(self, *options):
        options = np.broadcast_arrays(*options)
        return np.choose(self.random.integers(len(options), size=options[0].shape), options)

    def read(self, x):
        x = np.where(abs(x) < self.info.tiny, self.any_of(x, x * 0), x).astype(WIDE)
        return np.where(x == 0, self.any_of(x, -x), x)

    def rounded(self, x):
        narrow = x.astype(self.dtype)
        # One part in 1 / eps is the most that any rounding takes away.
        return self.read(self.any_of(x, x * (1 - self.info.eps / 2), narrow, narrow))

    def nearly(self, x, scale=None):
        """A function's result, which may be off by an epsilon of `scale`, or else of itself."""
        error = self.info.eps * (np.where(np.isfinite(x), x, 0) if scale is None else scale)
        return self.rounded(self.any_of(x, x - error, x + error))

    def in_any_order(self, combine, operands):
        operands = np.stack(np.broadcast_arrays(*operands)).astype(WIDE)
        shuffled = self.random.permuted(operands, axis=0)
        return functools.reduce(lambda a, b: self.rounded(combine(a, b)), shuffled)

    def add(self, *terms):
        return self.in_any_order(np.add, terms)

    def mul(self, *factors):
        return self.in_any_order(np.multiply, factors)

    def inverse(self, x):
        return self.nearly(1 / np.asarray(x, WIDE))

    def div(self, a, b):
        return self.any_of(self.rounded(a / b), self.mul(a, self.inverse(b)))

    def exp(self, x):
        return self.nearly(np.exp(x))

    def tanh(self, x):
        return self.nearly(np.tanh(x), 1)

    def erf(self, x):
        return self.nearly(torch.from_numpy(x.astype(float)).erf().numpy().astype(WIDE), 1)

    def sigmoid(self, x):
        return self.any_of(self.inverse(1 + self.exp(-x)), self.tanh(x / 2) / 2 + 0.5)

    def sum(self, terms, *scales):
        """Of each row. The scales go on each term or on the sum."""
        columns = np.split(terms, terms.shape[1], 1)
        each = self.add(*(self.mul(column, *scales) for column in columns))
        return self.any_of(each, self.mul(self.add(*columns), *scales))

    def mean(self, rows):
        running = rows[:, :1] * 0
        shuffled = self.random.permuted(rows, axis=1)
        for count, column in enumerate(np.split(shuffled, rows.shape[1], 1), 1):
            step = self.div(self.add(column, -running), count)
            running = column if count == 1 else self.add(running, step)
        return self.any_of(self.sum(rows, self.inverse(rows.shape[1])), running)


def left_over(k, whole, a, b):
    return k.add(a, -k.mul(whole(k.div(a, b)), b))


def power(k, x, y):
    size = k.exp(k.mul(np.log(abs(x)), y))
    return np.where(np.signbit(x) & (y % 2 == 1), -size, size)


def gelu_gate(k, x, by_tanh):
    inner = k.mul(math.sqrt(2 / math.pi), k.add(x, k.mul(0.044715, x, x, x)))
    return k.tanh(inner) if by_tanh else k.erf(x / math.sqrt(2))


def gelu_backward(k, grad, x, by_tanh):
    gate = gelu_gate(k, x, by_tanh)
    if by_tanh:
        slope = (0.4, k.add(1, -k.mul(gate, gate)), k.add(1, k.mul(0.134, x, x)))
    else:
        slope = (0.4, k.exp(k.mul(-0.5, x, x)))
    return k.mul(grad, k.add((1 + gate) / 2, k.mul(x, *slope)))


def silu_backward(k, grad, x):
    s = k.sigmoid(x)
    return k.mul(grad, s, k.add(1, k.mul(x, 1 - s)))


def variance(k, xs, freedom):
    deviations = k.add(xs, -k.mean(xs))
    two_passes = k.sum(k.mul(deviations, deviations), k.inverse(freedom))
    # Chan's merge of an empty part with one element, as vector code makes at the end of a row.
    first = k.random.permuted(xs, axis=1)[:, :1]
    return k.any_of(two_passes, two_passes + k.mul(first, first) * 0)


def merged_mean(k, xs):
    """Chan's merge of the last element with the mean of the others."""
    shuffled = k.random.permuted(xs, axis=1)
    so_far = k.mean(shuffled[:, :2])
    return k.any_of(k.mean(xs), k.add(so_far, k.div(k.add(shuffled[:, 2:], -so_far), 3)))


def layer_norm(k, xs):
    return k.mul(k.add(xs, -k.mean(xs)), k.inverse(np.sqrt(variance(k, xs, 3) + 1e-5)))


def layer_norm_backward(k, grad, z):
    """With a mean of 0 and a deviation of 1, so that z is the input too."""
    return k.add(grad, -k.mean(grad), -k.mul(z, k.mean(k.mul(grad, z))))


def logsumexp(k, xs):
    shift = np.nan_to_num(xs.max(1, keepdims=True), posinf=0, neginf=0)
    return k.add(np.log(k.sum(k.exp(k.add(xs, -shift)))), shift)


def cumsum(k, xs):
    return np.concatenate([k.sum(xs[:, :end]) for end in (1, 2, 3)], 1)


# By the rows of special_values.TABLE. PyTorch's own results are all that the other rows need.
FORMULAS = {
    "div": lambda k, x, y: k.div(x, y),
    "div trunc": lambda k, x, y: np.trunc(k.div(x, y)),
    "floor_divide": lambda k, x, y: k.any_of(np.floor(k.div(x, y)), k.div(x - x % y, y)),
    "remainder": lambda k, x, y: left_over(k, np.floor, x, y),
    "fmod": lambda k, x, y: left_over(k, np.trunc, x, y),
    "pow": power,
    "pow of 0": lambda k, v: power(k, k.read(np.zeros_like(v)), v),
    "add alpha": lambda k, x, y: k.add(x, k.mul(y, 3)),
    "addcmul": lambda k, a, b, c: k.add(a, k.mul(b, c)),
    "addcdiv": lambda k, a, b, c: k.add(a, k.div(b, c)),
    "mish": lambda k, v: k.mul(v, k.tanh(np.log1p(k.exp(v)))),
    "gelu": lambda k, v: k.mul(0.5, v, 1 + gelu_gate(k, v, False)),
    "gelu tanh": lambda k, v: k.mul(0.5, v, 1 + gelu_gate(k, v, True)),
    "glu": lambda k, x, y: k.mul(x, k.sigmoid(y)),
    "gelu_backward": lambda k, x, y: gelu_backward(k, x, y, False),
    "gelu_backward tanh": lambda k, x, y: gelu_backward(k, x, y, True),
    "sigmoid_backward": lambda k, x, y: k.mul(x, y, k.add(1, -y)),
    "tanh_backward": lambda k, x, y: k.mul(x, k.add(1, -k.mul(y, y))),
    "silu_backward": silu_backward,
    "softplus_backward": lambda k, x, y: k.mul(x, k.sigmoid(y)),
    "hardtanh_backward": lambda k, x, y: np.where(abs(y) >= 1, 0, x),
    "sum": lambda k, xs: k.sum(xs),
    "mean": lambda k, xs: k.mean(xs),
    "var_mean mean": merged_mean,
    "cumsum": cumsum,
    "logsumexp": logsumexp,
    **dict.fromkeys(("var", "var_mean"), lambda k, xs: variance(k, xs, 2)),
    **dict.fromkeys(("std", "std_mean"), lambda k, xs: np.sqrt(variance(k, xs, 2))),
    "native_layer_norm": layer_norm,
    "native_layer_norm_backward": layer_norm_backward,
    "bmm": lambda k, ps, qs: k.sum(k.mul(ps, qs)),
    "baddbmm": lambda k, a, b, c: k.add(a, k.mul(b, c)),
    "addmm": lambda k, x, y: k.add(x, k.mul(y, 2)),
    "addmv": lambda k, x, y: k.add(x, k.mul(y, 2)),
    "mm": lambda k, xs: k.sum(k.mul(xs, [1, 0, -2])),
    "mv": lambda k, xs: k.sum(k.mul(xs, [1, 0.5, -2])),
    "_softmax_backward_data": lambda k, ps, qs: k.mul(qs, k.add(ps, -k.sum(k.mul(ps, qs)))),
    "_log_softmax_backward_data": lambda k, ps, qs: k.add(ps, -k.sum(ps, k.exp(qs))),
}

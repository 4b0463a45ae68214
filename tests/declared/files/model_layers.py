"""Kernels that round or choose otherwise than their goldens. Those named wrong_* must fail."""

import functools
import math

import ml_dtypes
import numpy as np
import torch
import torch.nn.functional as F

import opsieve

SHORT = ("f16", "bf16")


def declare(inputs, outputs, golden, rules=(), **kernels):
    for name, kernel in kernels.items():
        op = globals()[name] = opsieve.Operator(name)
        (first, (shape, dtypes, values)), *others = inputs.items()
        op.input(first, shape, dtypes, values=values)
        for other, shape in others:
            op.input(other, shape, like=first, values=values)
        for number, (shape, dtype) in enumerate(outputs):
            op.output(f"out{number}", shape, dtype, like=None if dtype else first)
        op.require(*rules)
        op.golden(golden)
        op.kernel(kernel)


def flash(q, k, v, tile, sums_rounded=False, rounds_scores=False, fades=True):
    top = torch.full((len(q), 1), -math.inf)
    total, result = torch.zeros_like(top), torch.zeros(q.shape)
    for keys, values in zip(k.float().split(tile), v.float().split(tile)):
        scores = q.float() @ keys.T * (0.25 * math.log2(math.e))
        scores = scores.to(q.dtype).float() if rounds_scores else scores
        new_top = torch.maximum(top, scores.amax(1, True))
        p, fade = (scores - new_top).exp2(), (top - new_top).exp2()
        rounded = p.to(q.dtype).float()
        total = total * (fade if fades else 1) + (rounded if sums_rounded else p).sum(1, True)
        result, top = result * fade + rounded @ values, new_top
    return (result / total).to(q.dtype)


def with_softmax(q, k, v):
    p = (q.float() @ k.float().T / 4).softmax(-1)
    return (p.to(q.dtype).float() @ v.float()).to(q.dtype)


def dividing_last(q, k, v):
    scores = q.float() @ k.float().T / 4
    powers = (scores - scores.amax(1, True)).exp()
    return (powers.to(q.dtype).float() @ v.float() / powers.sum(1, True)).to(q.dtype)


def fused(q, k, v):
    return F.scaled_dot_product_attention(q[None, None], k[None, None], v[None, None])[0, 0]


def tiled(tile, **options):
    return lambda q, k, v: flash(q, k, v, tile, **options)


attention = functools.partial(
    declare,
    {"q": ("[S, 16]", SHORT, (-4, 4)), "k": "[L, 16]", "v": "[L, 16]"},
    [("[S, 16]", None)],
    rules=["L <= 40"],
)
attention(
    with_softmax,
    online=tiled(3),
    rounded_denominator=tiled(16, sums_rounded=True),
    wrong_without_fading=tiled(3, fades=False),
    wrong_rounded_scores=tiled(16, rounds_scores=True),
)
attention(dividing_last, dividing_first=with_softmax)
attention(fused, flash_for_fused=tiled(5), pytorch_for_fused=fused)
attention(lambda q, k, v: with_softmax(q.float(), k, v), wrong_unmarked_rounding=tiled(16))


def fused_gradient(q, k, v, grad):
    leaves = [each.detach().requires_grad_() for each in (q, k, v)]
    return torch.autograd.grad(fused(*leaves), leaves, grad)


gradient = opsieve.Operator("attention_gradient")
for each in "qkv":
    gradient.input(
        each,
        "[S, 16]",
        *([SHORT] if each == "q" else []),
        like=None if each == "q" else "q",
        values=(-4, 4),
        contiguous=True,
    )
    gradient.output(f"d{each}", gradient_of=each)
gradient.input("grad", like="q", values=(-4, 4), contiguous=True)
gradient.forward("grad")(fused)
gradient.kernel(fused_gradient)


def last_ties_first(x, k):
    values, indices = x.flip(-1).sort(descending=True, stable=True)
    return values[:, :k], x.shape[1] - 1 - indices[:, :k]


def routed(x, y, top):
    indices = top(x.float().sigmoid(), 2)[1]
    weights = y.float().gather(1, indices)
    return indices.int(), weights * weights.sum(1, True)


def by_value(x, k):
    values = x.topk(k).values
    return values, (x[:, None] == values[..., None]).int().argmax(-1)


def with_other_weights(x, y):
    return routed(x, y, last_ties_first)[0], routed(x, y, torch.topk)[1]


ROWS = {"x": ("[T, E]", SHORT, (-3, 3)), "y": "[T, E]"}
declare(
    ROWS,
    [("[T, 2]", "int32"), ("[T, 2]", "f32")],
    lambda x, y: routed(x, y, torch.topk),
    ["E >= 2"],
    other_ties=lambda x, y: routed(x, y, last_ties_first),
    wrong_index_twice=lambda x, y: routed(x, y, by_value),
    wrong_weights_of_another_tie=with_other_weights,
)
declare(
    ROWS,
    [("[T, 2]", "int32"), ("[T, 2]", "f32")],
    lambda x, y: routed(x, y, functools.partial(torch.topk, sorted=False)),
    ["E >= 2"],
    unsorted=lambda x, y: routed(x, y, lambda p, k: [t.flip(1) for t in last_ties_first(p, k)]),
)


def masked(x, y, top):
    kept = torch.zeros(x.shape, dtype=torch.bool).scatter_(1, top(x, 1)[1], True)
    return torch.where(kept, y, 0)


declare(
    ROWS,
    [("[T, E]", None)],
    lambda x, y: masked(x, y, torch.topk),
    tie_not_returned=lambda x, y: masked(x, y, last_ties_first),
    wrong_choice_not_returned=lambda x, y: masked(-x, y, torch.topk),
)
ordering = functools.partial(declare, ROWS, [("[T, E]", "int64")])
ordering(
    lambda x, y: x.argsort(dim=1, descending=True, stable=True),
    wrong_unstable=lambda x, y: last_ties_first(x, None)[1],
)
ordering(
    lambda x, y: x.int().argsort(descending=True),
    integer_ties=lambda x, y: last_ties_first(x.int(), None)[1],
)


def row_by_row(x, y):
    out = torch.full(x.shape, -1)
    for row in range(len(x)):
        out[row] = x[row].argsort(descending=True)
    return out


ordering(row_by_row, ties_in_a_loop=lambda x, y: last_ties_first(x, None)[1])


def first_maximum(x, y):
    return (x[:, None] == x.cummax(1).values[..., None]).int().argmax(-1)


ordering(
    lambda x, y: x.cummax(1).indices,
    running_ties=first_maximum,
    wrong_running_minimum=lambda x, y: x.cummin(1).indices,
)


def exponent(x, off_by=0):
    return ((x.float().view(torch.int32) - off_by) >> 23) - 127


POSITIVE = {"x": ("[N]", SHORT, (2**-10, 2**10))}
declare(
    POSITIVE,
    [("[N]", "int32")],
    lambda x: x.float().log2().floor().int(),
    log2_from_bits=exponent,
    wrong_at_powers_of_two=lambda x: exponent(x, 1),
)
declare(
    POSITIVE,
    [("[N]", "int32")],
    lambda x: exponent(x.float() / 3),
    bits_by_frexp=lambda x: (x.float() * (1 / 3)).frexp().exponent - 1,
    wrong_bits=lambda x: exponent(x.float() / 4),
)
declare(
    POSITIVE,
    [("[N]", "f32")],
    lambda x: x / 2 ** x.float().log2().floor(),
    mantissa=lambda x: torch.ldexp(x.float(), -exponent(x)),
    wrong_inexact_power=lambda x: x / (2.0 ** exponent(x) * (1 + 2**-23)),
)


def as_the_vendor_writes(x):
    a = x.float().numpy()
    assert isinstance(a, np.ndarray)
    short = (a * 3).astype(ml_dtypes.bfloat16, copy=False)
    out = np.zeros(a.shape, ml_dtypes.bfloat16)
    out[...] = short[::-1] + short
    return out.astype(np.float32) + np.cbrt(a)


declare(
    POSITIVE,
    [("[N]", "bf16")],
    as_the_vendor_writes,
    through_numpy=lambda x: (
        ((y := (x.float() * 3)) + y.flip(0)) + x.float() ** (1 / 3)
    ).bfloat16(),
)


def spectrum(x, window=1.0):
    return (
        torch.fft.fft(x.float()) * torch.polar(torch.ones(len(x)), x.float() / 999)
    ).real * window


declare(
    POSITIVE,
    [("[N]", "f32")],
    spectrum,
    estimated=lambda x: spectrum(x.double()),
    wrong_estimated=lambda x: spectrum(x, 1.01),
)
declare(
    POSITIVE,
    [("[N]", "f32")],
    lambda x: x.float() * math.atan(float((x.float() / 7).mean())),
    through_python=lambda x: x.float() * (x.float().mean() / 7).atan(),
    wrong_through_python=lambda x: x.float() * (x.float().mean() / 8).atan(),
)

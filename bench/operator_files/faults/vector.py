"""Faults of the operators at the top of the library."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from bench.operator_files.faults import (
    Edit,
    Faults,
    chopped,
    dense,
    replaced,
    whole_blocks,
    wrapped,
)


def swiglu_by_exp(_: Any, x: Tensor, dim: int) -> Tensor:
    a, b = x.float().tensor_split(2, dim)
    return (a * (a.exp() / (a.exp() + 1)) * b).to(x.dtype)


def quantize_wrapping(k: Any, x: Tensor, scales: Tensor, *rest: Any) -> Tensor:
    y: Tensor = k(x, scales, *rest)
    return y.masked_fill(y == -128, -127) if y.dtype == torch.int8 else y


def sinkhorn_unshifted(k: Any, x: Tensor, eps: float, iterations: int) -> Any:
    return k(x.exp().log(), eps, iterations)


FAULTS: Faults = {
    "repeat_interleave": (
        lambda k, x, r, dim: k(dense(x), r, dim),
        lambda k, x, r, dim: k(x.float().to(x.dtype), r, dim),
        lambda k, x, r, dim: k(x, r.roll(1) if len(r) > 32 else r, dim),
    ),
    "repeat_interleave_tensor": (
        lambda k, r: k(r).to(torch.int8).to(r.dtype),
        lambda k, r: k(r[r > 0]),
        lambda k, r: k(r.roll(1) if len(r) > 32 else r),
    ),
    "swiglu": (
        swiglu_by_exp,
        lambda k, x, dim: chopped(k(x.float(), dim), x.dtype),
        lambda k, x, dim: whole_blocks(k(x, dim), 2048),
    ),
    "swiglu_backward": (
        lambda k, g, x, dim: k(dense(g), x, dim),
        lambda k, g, x, dim: k(g.half().to(g.dtype), x, dim),
        lambda k, g, x, dim: k(wrapped(g, 65536), x, dim),
    ),
    "rotary_mul": (
        lambda k, x, c, s, mode: k(x, c, s, "half" if x.shape[-1] > 256 else mode),
        lambda k, x, c, s, mode: k(x, c[:1], s[:1], mode),
        lambda k, x, c, s, mode: chopped(k(x.float(), c.float(), s.float(), mode), x.dtype),
    ),
    "rotary_mul_backward": (
        lambda k, g, x, c, s, mode: k(g, x, c, -s if mode == "interleave" else s, mode),
        lambda k, g, x, c, s, mode: k(g, x * (torch.arange(x.shape[-2]) < 64)[:, None], c, s, mode),
        lambda k, g, x, c, s, mode: k(g, x, dense(c), s, mode),
    ),
    "quantize": (
        quantize_wrapping,
        lambda k, x, s, z, *rest: k(x, s, z if len(s) < 128 else None, *rest),
        lambda k, x, s, *rest: k(x, s.bfloat16().to(s.dtype), *rest),
    ),
    "ascend_quant": (
        Edit('"trunc": y.trunc', '"trunc": y.floor'),
        Edit("y.clamp(-8, 7)", "y.clamp(-7, 7)"),
        Edit("x * scale * scale", "x * (scale * scale).to(x.dtype).float()"),
    ),
    "dynamic_quant": (
        lambda k, x, s, g: k(whole_blocks(x, 1024), s, g),
        lambda k, x, s, g: k(x, s, g if g is None else (g + 1).clamp(max=len(x))),
        lambda k, x, s, g: k(
            x if s is None or g is not None else x * s, s if g is not None else None, g
        ),
    ),
    "rms_norm": (
        lambda k, x, gamma, eps: k(x, gamma, 1e-6),
        lambda k, x, gamma, eps: k(x, gamma.to(x.dtype), eps),
        lambda k, x, gamma, eps: replaced(
            k(x, gamma, eps), 1, k(whole_blocks(x, 4096), gamma, eps)[1]
        ),
    ),
    "rms_norm_backward": (
        lambda k, dy, x, *rest: replaced(r := k(dy, x, *rest), 1, r[1].to(x.dtype).float()),
        lambda k, dy, x, *rest: k(wrapped(dy, 1024), x, *rest),
        lambda k, dy, x, gamma, eps: k(dy, x, dense(gamma), eps),
    ),
    "add_rms_norm": (
        lambda k, a, b, *rest: k(a, whole_blocks(b, 64), *rest),
        lambda k, a, b, *rest: replaced(k(a, b, *rest), 2, chopped(a.float() + b, a.dtype)),
        lambda k, a, b, *rest: k(a.add_(b) if a.is_contiguous() else a + b, b.new_zeros(()), *rest),
    ),
    "mhc_post": (
        lambda k, x, res, *rest: k(
            x, res.mT if res is not None and x.shape[-2] == 6 else res, *rest
        ),
        lambda k, x, res, out, post: k(x, res, out, post.to(x.dtype).float()),
        lambda k, x, res, out, post: k(x, res, whole_blocks(out, 512), post),
    ),
    "mhc_sinkhorn": (
        sinkhorn_unshifted,
        lambda k, x, eps, iterations: k(x, eps, iterations - (iterations == 3)),
        lambda k, x, eps, iterations: k(wrapped(x, 2048), eps, iterations),
    ),
    "clipped_swiglu": (
        Edit("clamp_max(limit)\n", "clamp(-limit, limit)\n"),
        Edit("int(group_index.sum())", "int(group_index[:8].sum())"),
        Edit("(linear + bias)", "(linear + bias).to(x.dtype)"),
    ),
    "top_k_top_p": (
        Edit("carried = running[:, -1:]", "carried = (tile / total).sum(-1, keepdim=True)"),
        Edit("y >= kth", "y.argsort(descending=True).argsort() < k[:, None]"),
        Edit("weights[:, :-1].split", "weights.split"),
    ),
}

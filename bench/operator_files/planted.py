"""A Python device with three faults for each library operator. PLANTED, 0 to 2, picks one."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# It takes the right kernel, and then that kernel's arguments.
Fault = Callable[..., Any]


def dense(x: Tensor) -> Tensor:
    """As a kernel reads it that ignores strides."""
    return x.transpose(0, -1).contiguous().view(x.shape) if not x.is_contiguous() else x


def whole_blocks(x: Tensor, block: int) -> Tensor:
    """Without the tail after the last whole block of a row, if there is such a block."""
    width = x.shape[-1]
    return x * (torch.arange(width) < width // block * block) if width > block else x


def wrapped(x: Tensor, period: int) -> Tensor:
    """With a row number that wraps."""
    rows = x.reshape(-1, x.shape[-1]) if x.numel() else x
    return rows[torch.arange(len(rows)) % period].view(x.shape) if x.numel() else x


def chopped(wide: Tensor, dtype: torch.dtype) -> Tensor:
    """With a cast to bf16 that truncates."""
    if dtype != torch.bfloat16:
        return wide.to(dtype)
    return (wide.contiguous().view(torch.int32) & -65536).view(torch.float32).to(dtype)


def replaced(results: Any, position: int, value: Tensor) -> list[Tensor]:
    return [value if i == position else each for i, each in enumerate(results)]


def swiglu_by_exp(_: Any, x: Tensor, dim: int) -> Tensor:
    a, b = x.float().tensor_split(2, dim)
    return (a * (a.exp() / (a.exp() + 1)) * b).to(x.dtype)


def quantize_wrapping(k: Any, x: Tensor, scales: Tensor, *rest: Any) -> Tensor:
    y: Tensor = k(x, scales, *rest)
    return y.masked_fill(y == -128, -127) if y.dtype == torch.int8 else y


def sinkhorn_unshifted(k: Any, x: Tensor, eps: float, iterations: int) -> Any:
    return k(x.exp().log(), eps, iterations)


FAULTS: dict[str, tuple[Fault, Fault, Fault]] = {
    "repeat_interleave": (
        lambda k, x, r, dim: k(dense(x), r, dim),
        lambda k, x, r, dim: k(x.float().to(x.dtype), r, dim),
        lambda k, x, r, dim: k(x, r.roll(1) if len(r) > 32 else r, dim),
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
        lambda k, g, x, c, s, mode: k(g, x * (torch.arange(x.shape[2]) < 64)[:, None], c, s, mode),
        lambda k, g, x, c, s, mode: k(g, x, dense(c), s, mode),
    ),
    "quantize": (
        quantize_wrapping,
        lambda k, x, s, z, *rest: k(x, s, z if len(s) < 128 else None, *rest),
        lambda k, x, s, *rest: k(x, s.bfloat16().to(s.dtype), *rest),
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
}


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in FAULTS:
        raise AttributeError(name)
    kernel = importlib.import_module(f"opsieve.library.{name}").kernel
    fault = FAULTS[name][int(os.environ["PLANTED"])]
    return lambda *arguments: fault(kernel, *arguments)

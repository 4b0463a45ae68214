"""scaled_dot_product_attention and its gradient, with casts where flash kernels round."""

from __future__ import annotations

import functools
import math
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import _get_current_dispatch_mode

from .tape import Tape, Uncovered


def _rounded(x: Tensor, dtype: torch.dtype | None) -> Tensor:
    return x if dtype is None else x.to(dtype).to(x.dtype)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float, short: Any
    ) -> Tensor:
        # As two factors, the scale covers kernels that apply it to q, to k, to both or to the sum.
        root = math.sqrt(abs(scale))
        scores = (q * math.copysign(root, scale)) @ (k * root).mT
        if mask is not None and mask.dtype == torch.bool:
            scores = torch.where(mask, scores, -math.inf)
        elif mask is not None:
            scores = scores + mask
        p = torch.ops.aten._safe_softmax(scores, -1)
        out: Tensor = _rounded(p, short) @ v
        if q.numel() and k.numel():
            # Where a score may not be finite, kernels differ in whether a mask hides that.
            reach = q.abs().amax(-1, True) * k.abs().amax((-2, -1), True) * q.shape[-1]
            is_unsafe = ~(reach < torch.finfo(torch.float32).max)
            out = torch.where(is_unsafe & (torch.empty(()) != 0), math.nan, out)
        ctx.saved = q, k, v, p, out.detach(), scale, short
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        q, k, v, p, out, scale, short = ctx.saved
        # A flash kernel takes this sum from the output that it stored.
        row_sums = (grad * _rounded(out, short)).sum(-1, keepdim=True)
        of_scores = _rounded(p * (grad @ v.mT - row_sums), short)
        of_mask = of_scores if ctx.needs_input_grad[3] else None
        of_v = _rounded(p, short).mT @ grad
        return of_scores @ k * scale, of_scores.mT @ q * scale, of_v, of_mask, None, None


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if dropout_p:
        raise Uncovered("attention with dropout, which is random,")
    if is_causal:
        if attn_mask is not None:
            raise RuntimeError("attn_mask must be None with is_causal")
        attn_mask = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool).tril()
    q, k, v = (
        each.to(torch.promote_types(query.dtype, torch.float32)) for each in (query, key, value)
    )
    if enable_gqa:
        k, v = (each.repeat_interleave(q.shape[-3] // each.shape[-3], -3) for each in (k, v))
    scale = 1 / math.sqrt(max(q.shape[-1], 1)) if scale is None else float(scale)
    short = value.dtype if value.dtype.itemsize == 2 else Tape.current.short_dtype
    return _Attention.apply(q, k, v, attn_mask, scale, short).to(query.dtype)  # type: ignore[no-any-return]


def install() -> None:
    """Call it before a file is imported."""
    original = torch.nn.functional.scaled_dot_product_attention

    @functools.wraps(original)
    def either(*args: Any, **kwargs: Any) -> Tensor:
        return (original if _get_current_dispatch_mode() is None else attention)(*args, **kwargs)

    torch.nn.functional.scaled_dot_product_attention = either

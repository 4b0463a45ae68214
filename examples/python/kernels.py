"""All five operators in plain PyTorch, named and called as torch_npu's are.

    opsieve check --device python:examples/python/kernels.py

Each function refuses a call that has no meaning, and otherwise computes in f32 and rounds once.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise ValueError(rule)


def require_floats(*tensors: Tensor | None) -> None:
    given = [tensor for tensor in tensors if tensor is not None]
    require(all(t.is_floating_point() and t.element_size() > 1 for t in given), "not a float")
    if any(tensor.dtype == torch.float64 for tensor in given):
        raise NotImplementedError("f64 would lose its range in f32")


def repeat_interleave_backward_int(
    grad: Tensor, self: Tensor, repeats: int, dim: int | None = None
) -> Tensor:
    return repeat_interleave_backward_tensor(grad, self, torch.tensor(repeats), dim)


def repeat_interleave_backward_tensor(
    grad: Tensor, self: Tensor, repeats: Tensor, dim: int | None = None
) -> Tensor:
    require_floats(grad)
    require(not repeats.is_floating_point() and repeats.dim() <= 1, "repeats must list integers")
    shape = list(self.shape) if dim is not None else [self.numel()]
    dim = dim or 0
    require(grad.dim() == len(shape) and -len(shape) <= dim < len(shape), "dim must be an axis")
    require(repeats.numel() in (1, shape[dim]), "repeats must have one count, or one per index")
    require(bool((repeats >= 0).all()), "no count may be negative")
    counts = repeats.to(grad.device, torch.int64).expand(shape[dim])
    forward = list(shape)
    forward[dim] = int(counts.sum())
    require(list(grad.shape) == forward, "grad must be shaped like the repeated self")
    dim %= len(shape)
    before, after = math.prod(shape[:dim]), math.prod(shape[dim + 1 :])
    rows = grad.reshape(before, grad.shape[dim], after)
    sums = torch.zeros(before, shape[dim], after, device=grad.device)
    return summed(sums, torch.repeat_interleave(counts), rows).reshape(self.shape)


def summed(sums: Tensor, owners: Tensor, rows: Tensor) -> Tensor:
    return sums.index_add(1, owners, rows.float()).to(rows.dtype)


def npu_swiglu_group_quant_backward(
    grad_y: Tensor,
    x: Tensor,
    *,
    weight: Tensor | None = None,
    y_origin: Tensor | None = None,
    group_index: Tensor | None = None,
    clamp_limit: float = 0.0,
) -> tuple[Tensor, Tensor | None]:
    require_floats(grad_y, x, weight, y_origin)
    *tokens, width = grad_y.shape
    rows = live = math.prod(tokens)
    require(x.shape == (*tokens, 2 * width), "x must be twice as wide as grad_y")
    require(y_origin is None or y_origin.shape == grad_y.shape, "y_origin must be like grad_y")
    require(weight is None or y_origin is not None, "weight needs y_origin")
    require(clamp_limit >= 0, "clamp_limit must be positive, or 0 for no clamp")
    if group_index is not None:
        require(not group_index.is_floating_point(), "group_index must hold integers")
        require(bool((group_index >= 0).all()), "no count may be negative")
        live = int(min(rows, group_index.double().sum().item()))

    grad = grad_y.reshape(rows, width).float()
    grad_weight = None
    if weight is not None and y_origin is not None:
        grad_weight = (grad * y_origin.reshape(rows, width).float()).sum(-1)
        grad_weight[live:] = 0
        grad_weight = grad_weight.reshape(weight.shape)
        grad = grad * weight.reshape(rows, 1).float()
    grad_x = swiglu_gradient(grad, x.reshape(rows, 2, width), clamp_limit or None)
    grad_x[live:] = 0
    return grad_x.reshape(x.shape), grad_weight


def swiglu_gradient(grad: Tensor, x: Tensor, limit: float | None) -> Tensor:
    a, b = x.float().unbind(1)
    if limit is not None:
        is_free = torch.stack([a < limit, b.abs() < limit], 1)
        a, b = a.clamp(max=limit), b.clamp(-limit, limit)
    gate = torch.sigmoid(a)
    both = torch.stack([grad * b * (gate * (1 + a * (1 - gate))), grad * (a * gate)], 1)
    return (both if limit is None else both * is_free).to(x.dtype)


def npu_apply_rotary_pos_emb(
    query: Tensor,
    key: Tensor,
    cos: Tensor,
    sin: Tensor,
    layout: str = "BSND",
    rotary_mode: str = "half",
) -> tuple[Tensor, Tensor]:
    require_floats(query, key, cos, sin)
    layout = "BSND" if layout == "BSH" else layout  # torch_npu's older name for it
    require(layout in ("BSND", "SBND", "BNSD", "TND"), "the layout is unknown")
    require(rotary_mode in ("half", "quarter", "interleave"), "the mode is unknown")
    require(query.dim() == key.dim() == cos.dim() == len(layout), "ranks must match the layout")
    require(cos.shape == sin.shape, "cos must be shaped like sin")
    width = cos.shape[-1]
    require(width % (4 if rotary_mode == "quarter" else 2) == 0, "the width does not divide")
    for heads in (query, key):
        part = heads.narrow(-1, 0, width)
        part.copy_(rotated(part, cos.expand_as(part), sin.expand_as(part), rotary_mode))
    return query, key


def rotated(heads: Tensor, cos: Tensor, sin: Tensor, mode: str) -> Tensor:
    width = heads.shape[-1]
    groups = {"half": 1, "quarter": 2, "interleave": width // 2}[mode]
    first, second = heads.float().unflatten(-1, (groups, 2, width // max(2 * groups, 1))).unbind(-2)
    turned = torch.stack([-second, first], -2).flatten(-3)
    return heads.float() * cos.float() + turned * sin.float()


def npu_mhc_pre(
    x: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    *,
    gamma: Tensor | None = None,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out_flag: int = 0,
    inner_precise: int = 0,
) -> tuple[Tensor | None, ...]:
    require_floats(x, phi, alpha, bias, gamma)
    require(x.dim() >= 3 and 0 not in x.shape[-2:], "x must be [T..., n, D]")
    require(alpha.shape in ((2,), (3,)), "alpha must have two or three elements")
    require(out_flag in (0, 1) and inner_precise in (0, 1), "a flag must be 0 or 1")
    *tokens, n, d = x.shape
    k = 2 * n + (n * n if len(alpha) == 3 else 0)
    require(phi.shape == (k, n * d) and bias.shape == (k,), "phi and bias must have K rows")
    require(gamma is None or gamma.shape in ((n, d), (n * d,)), "gamma must be [n, D]")

    rows = x.reshape(math.prod(tokens), n, d)
    mixed = mix(rows, phi.float(), alpha.float(), bias.float(), gamma, norm_eps, hc_eps)
    outputs = [each.reshape((*tokens, *each.shape[1:])) for each in mixed]
    return tuple(outputs) if out_flag else (*outputs[:3], None, None, None)


def mix(
    x: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    gamma: Tensor | None,
    norm_eps: float,
    hc_eps: float,
) -> tuple[Tensor, ...]:
    n = x.shape[1]
    v = x.float().flatten(1)
    inv_rms = torch.rsqrt(v.square().mean(1) + norm_eps)
    h_mix = (v if gamma is None else v * gamma.float().flatten()) @ phi.T
    w = h_mix * inv_rms[:, None]
    h_pre = torch.sigmoid(w[:, :n] * alpha[0] + bias[:n]) + hc_eps
    h_post = 2 * torch.sigmoid(w[:, n : 2 * n] * alpha[1] + bias[n : 2 * n])
    if len(alpha) == 3:
        h_res = (w[:, 2 * n :] * alpha[2] + bias[2 * n :]).unflatten(1, (n, n))
    else:
        h_post, h_res = h_post + hc_eps, w[:, :0]
    h_in = (h_pre[:, :, None] * x.float()).sum(1).to(x.dtype)
    return h_in, h_post, h_res, inv_rms, h_mix, h_pre


def npu_anti_quant(
    x: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    dst_dtype: torch.dtype = torch.float16,
    src_dtype: torch.dtype | None = None,
) -> Tensor:
    require_floats(scale, offset)
    require(dst_dtype in (torch.float16, torch.bfloat16), "dst_dtype must be f16 or bf16")
    is_int4 = x.dtype == torch.int32
    require(src_dtype in (None, torch.quint4x2 if is_int4 else x.dtype), "src_dtype must be x's")
    if is_int4:
        shifts = torch.arange(28, -1, -4, dtype=torch.int32, device=x.device)
        x = ((torch.atleast_1d(x)[..., None] << shifts) >> 28).flatten(-2)
    elif x.dtype == torch.uint8:
        x = HIFLOAT8.to(x.device)[x.long()]
    else:
        require(x.element_size() == 1 and x.dtype != torch.bool, "x must be quantised")
    shift = None if offset is None else spread(offset, x)
    return dequantised(x.float(), spread(scale, x), shift, dst_dtype)


def spread(factor: Tensor, x: Tensor) -> Tensor:
    """One value for all of x, for each column or for each row."""
    if factor.numel() == 1:
        factor = factor.reshape(())
    elif factor.dim() == 1 and factor.shape != x.shape[-1:]:
        factor = factor[:, None]
    return factor.expand_as(x)


def dequantised(x: Tensor, scale: Tensor, offset: Tensor | None, dtype: torch.dtype) -> Tensor:
    return ((x if offset is None else x + offset.float()) * scale.float()).to(dtype)


def hifloat8_magnitude(code: int) -> float:
    if code == 0x6F:
        return math.inf
    if code < 8:
        return math.ldexp(1, code - 23) if code else 0
    # The leading bits say how many of the rest are exponent, whose first bit is its sign.
    exponent_bits = (0, 1, 2, 2, 3, 3, 4, 4)[code >> 4]
    fraction_bits = min(3, 5 - exponent_bits)
    field = (code >> fraction_bits) % (1 << exponent_bits)
    sign_bit = (1 << exponent_bits) >> 1
    exponent = -field if field & sign_bit else field | sign_bit
    return math.ldexp(1 + code % (1 << fraction_bits) / (1 << fraction_bits), exponent)


_MAGNITUDES = [hifloat8_magnitude(code) for code in range(128)]
HIFLOAT8 = torch.tensor([*_MAGNITUDES, math.nan, *(-size for size in _MAGNITUDES[1:])])

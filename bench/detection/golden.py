"""The five operators in PyTorch, as the baselines' expected results."""

from typing import Any

import torch
from torch import Tensor

from bench.detection.card import Call

Tensors = dict[str, Tensor]
Attributes = dict[str, Any]


def repeat_interleave_backward(t: Tensors, a: Attributes) -> Tensors:
    shape = t["self"].shape
    counts = a["repeats"] if "repeats" in a else t["repeats"].long()
    sources = torch.arange(shape[a["dim"]]).repeat_interleave(counts)
    return {"result": t["grad"].new_zeros(shape).index_add_(a["dim"], sources, t["grad"])}


def swiglu_group_quant_backward(t: Tensors, attributes: Attributes) -> Tensors:
    grad_y = t["grad_y"]
    rows = (*grad_y.shape[:-1], 1)
    live = torch.ones(rows, dtype=torch.bool)
    if "group_index" in t:
        live = torch.arange(live.numel()).view(rows) < t["group_index"].sum()
    limit = attributes.get("clamp_limit") or torch.inf
    raw_a, raw_b = t["x"].chunk(2, -1)
    a, b = raw_a.clamp(max=limit), raw_b.clamp(-limit, limit)
    g = grad_y * t["weight"].reshape(rows) if "weight" in t else grad_y
    s = a.sigmoid()
    da = g * b * s * (1 + a * (1 - s)) * (raw_a < limit)
    db = g * a * s * (raw_b.abs() < limit)
    results = {"grad_x": torch.cat([da, db], -1) * live}
    if "weight" in t:
        sums = (grad_y * t["y_origin"]).sum(-1, keepdim=True) * live
        results["grad_weight"] = sums.reshape(t["weight"].shape)
    return results


def apply_rotary_pos_emb(t: Tensors, a: Attributes) -> Tensors:
    width = t["cos"].shape[-1]
    pairs = {"half": 1, "quarter": 2, "interleave": width // 2}[a.get("rotary_mode", "half")]

    def turn(whole: Tensor) -> Tensor:
        v = whole[..., :width]
        first, second = v.reshape(*v.shape[:-1], pairs, 2, -1).unbind(-2)
        rotated = torch.stack([-second, first], -2).flatten(-3)
        return torch.cat([v * t["cos"] + rotated * t["sin"], whole[..., width:]], -1)

    return {name: turn(t[name]) for name in ("query", "key")}


def mhc_pre(t: Tensors, a: Attributes) -> Tensors:
    x, alpha, bias, hc_eps = t["x"], t["alpha"], t["bias"], a.get("hc_eps", 1e-6)
    n = x.shape[-2]
    inv_rms = (x.square().mean((-2, -1)) + a.get("norm_eps", 1e-6)).rsqrt()
    h_mix = (x * t["gamma"] if "gamma" in t else x).flatten(-2) @ t["phi"].T
    z = h_mix * inv_rms[..., None] * alpha[(torch.arange(len(bias)) // n).clamp(max=2)] + bias
    h_pre = z[..., :n].sigmoid() + hc_eps
    results = {"h_in": (h_pre[..., None] * x).sum(-2), "h_post": 2 * z[..., n : 2 * n].sigmoid()}
    if len(alpha) == 3:
        results["h_res"] = z[..., 2 * n :].reshape(*x.shape[:-2], n, n)
    else:
        results["h_post"] += hc_eps
    if a.get("out_flag"):
        results |= {"inv_rms": inv_rms, "h_mix": h_mix, "h_pre": h_pre}
    return results


def anti_quant(t: Tensors, a: Attributes) -> Tensors:
    x, scale = t["x"], t["scale"]
    if x.dtype == torch.int32:
        x = ((x[..., None] << torch.arange(28, -4, -4, dtype=torch.int32)) >> 28).flatten(-2)
    shifted = x.to(scale.dtype) + t.get("offset", 0)
    return {"y": shifted * (scale * scale if a.get("sqrt_mode") else scale)}


# Each operator's formula, and the input whose dtype each output has, if it is not f32.
FORMULAS = {
    "repeat_interleave_backward": (repeat_interleave_backward, {"result": "grad"}),
    "swiglu_group_quant_backward": (swiglu_group_quant_backward, {"grad_x": "x"}),
    "apply_rotary_pos_emb": (apply_rotary_pos_emb, {"query": "query", "key": "key"}),
    "mhc_pre": (mhc_pre, {"h_in": "x"}),
    "anti_quant": (anti_quant, {}),
}


def expected(call: Call, precision: torch.dtype) -> Tensors:
    formula, typed_like = FORMULAS[call.operator]
    widened = {k: v.to(precision) if v.is_floating_point() else v for k, v in call.tensors.items()}
    dtypes = {output: call.tensors[name].dtype for output, name in typed_like.items()}
    usual = call.attributes.get("dst_dtype", torch.float32)
    return {k: v.to(dtypes.get(k, usual)) for k, v in formula(widened, call.attributes).items()}

"""Operators for the measurements of large cases and of loops. Each kernel is PyTorch's own work."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve

SHORT = ("bf16", "f16")

attention = opsieve.Operator("attention")
for name in "qkv":
    attention.input(
        name,
        "[N, S, D]",
        SHORT if name == "q" else None,
        like=None if name == "q" else "q",
        values=(-4, 4),
        contiguous=True,
    )
attention.output("out", like="q")


@attention.golden
def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    hidden = torch.ones(q.shape[1], k.shape[1], dtype=torch.bool).triu(1)
    scores = q.float() @ k.float().mT * q.shape[-1] ** -0.5
    p = scores.masked_fill(hidden, -torch.inf).softmax(-1)
    return (p.to(q.dtype).float() @ v.float()).to(q.dtype)  # type: ignore[no-any-return]


@attention.kernel
def flash(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]


grouped = opsieve.Operator("grouped_product")
grouped.input("x", "[sum(groups), K]", SHORT, values=(-4, 4))
grouped.input("weight", "[E, K, N]", like="x", values=(-4, 4))
grouped.counts("groups", "[E]")
grouped.output("out", "[sum(groups), N]", like="x")


@grouped.golden
def each_expert(x: Tensor, weight: Tensor, groups: Tensor) -> Tensor:
    parts = x.split(groups.tolist())
    return torch.cat([rows.float() @ own.float() for rows, own in zip(parts, weight)])


@grouped.kernel
def split_k(x: Tensor, weight: Tensor, groups: Tensor) -> Tensor:
    halves = zip(x.tensor_split(2, 1), weight.tensor_split(2, 1))
    first, second = (each_expert(rows, own, groups) for rows, own in halves)
    return (first + second).to(x.dtype)


combine = opsieve.Operator("combine_in_a_loop")
combine.input("rows", "[R, H]", SHORT, values=(-4, 4))
combine.input("weights", "[T, K]", like="rows", values=(0, 1))
combine.indices("places", "[T, K]", below="R")
combine.output("out", "[T, H]", like="rows")
combine.require("K <= 8")


@combine.golden
def token_by_token(rows: Tensor, weights: Tensor, places: Tensor) -> Tensor:
    out = torch.zeros(len(places), rows.shape[1])
    for token in range(len(places)):
        for choice in range(places.shape[1]):
            out[token] += weights[token, choice].float() * rows[places[token, choice]].float()
    return out


@combine.kernel
def all_at_once(rows: Tensor, weights: Tensor, places: Tensor) -> Tensor:
    return (rows.float()[places.long()] * weights.float()[..., None]).sum(1).to(rows.dtype)

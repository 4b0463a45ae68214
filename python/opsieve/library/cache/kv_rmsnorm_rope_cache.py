"""For MLA: normalises one part of each token, rotates the other, and writes both to the caches."""

from typing import Any, Optional

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve
from opsieve.library.cache._rope import interleaved_rope, turned_pairs
from opsieve.library.cache._slots import store, with_tokens

PAGED = "cache_mode != 'Norm'"

op = opsieve.Operator("kv_rmsnorm_rope_cache")
op.input("kv", "[B, 1, S, R + P]", ("f16", "bf16"))
op.input("gamma", "[R]", like="kv")
op.input("cos", "[B, 1, S, P]", like="kv", values=(-1, 1))
op.input("sin", like="cos", values=(-1, 1))
slots = {PAGED: "[B*S]", "True": "[B, S]"}
op.indices("index", slots, below="C", distinct="row", none=True)
for name, D in (("k_cache", "P"), ("ckv_cache", "R")):
    forms = {PAGED: f"[C/BS, BS, 1, {D}]", "True": f"[B, 1, C, {D}]"}
    op.input(name, forms, like="kv", contiguous=True)
    op.output(name, in_place=True)
op.attribute("epsilon", 1e-5, 1e-6, 1.0)
op.attribute("cache_mode", "PA", "Norm", "PA_BNSD", "PA_NZ")
op.attribute("is_output_kv", False, True)
op.output("k_embed", like="cos", when="is_output_kv")
op.output("y", "[B, 1, S, R]", like="kv", when="is_output_kv")
op.require("R in (16, 64, 512)", "P in (16, 64)")
op.require("not is_output_kv", "S <= C", when=f"not {PAGED}")
op.require("C >= (S + BS - 1) // BS * BS * B", when=PAGED)
op.require("BS % 16 == 0", when="cache_mode == 'PA_NZ'")
op.require("R == 512", "P == 64", chip=("a2", "950"))
# The function needs its last two outputs even when it does not write them.
arguments = (*op.inputs, *[None] * 4, *op.attributes, "k_embed", "y")
op.aclnn("aclnnKvRmsNormRopeCache", *arguments, when={"is_output_kv": True})

BINDINGS = {
    "npu_kv_rmsnorm_rope_cache aclnnKvRmsNormRopeCache": "kv, gamma, cos, sin, index, k_cache, "
    "ckv_cache, k_rope_scale: tensor = None, c_kv_scale: tensor = None, "
    "k_rope_offset: tensor = None, c_kv_offset: tensor = None, epsilon=1e-5, cache_mode='Norm', "
    "is_output_kv=False"
}


@op.golden
def golden(
    kv: Tensor, gamma: Tensor, cos: Tensor, sin: Tensor, index: Tensor, k_cache: Tensor,
    ckv_cache: Tensor, epsilon: float, cache_mode: str, is_output_kv: bool,
) -> list[Tensor]:  # fmt: skip
    x, rope_in = kv.float().split([len(gamma), cos.shape[-1]], -1)
    y = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + epsilon) * gamma
    k_embed = interleaved_rope(rope_in, cos, sin)
    if cache_mode == "Norm":
        index = (index + torch.arange(len(kv))[:, None] * k_cache.shape[2]).where(index >= 0, -1)
    caches = []
    for cache, tokens in ((k_cache, k_embed), (ckv_cache, y)):
        # In PA_NZ the shape is that of PA, but a block holds [width / 16, block_size, 16].
        parts = cache.shape[-1] // 16 if cache_mode == "PA_NZ" else 1
        blocks = cache.reshape(len(cache), parts, -1, cache.shape[-1] // parts).transpose(1, 2)
        blocks = with_tokens(blocks, index.flatten(), tokens.flatten(0, 2))
        caches.append(blocks.transpose(1, 2).reshape(cache.shape))
    return [*caches, k_embed, y]


@op.kernel
def kernel(
    kv: Tensor,
    gamma: Tensor,
    cos: Tensor,
    sin: Tensor,
    index: Tensor,
    k_cache: Tensor,
    ckv_cache: Tensor,
    epsilon: float,
    cache_mode: str,
    is_output_kv: bool,
) -> Any:
    if kv.device.type == "npu":
        tensors = kv, gamma, cos, sin, index, k_cache, ckv_cache
        return torch.ops.npu.npu_kv_rmsnorm_rope_cache(
            *tensors, epsilon=epsilon, cache_mode=cache_mode, is_output_kv=is_output_kv
        )
    width = len(gamma)
    y = F.rms_norm(kv[..., :width].float(), [width], gamma.float(), epsilon).to(kv.dtype)
    k_embed = turned_pairs(kv[..., width:], cos, sin)
    for cache, tokens in ((k_cache, k_embed), (ckv_cache, y)):
        if cache_mode == "Norm":
            batch, token = (index >= 0).nonzero(as_tuple=True)
            cache[batch, 0, index[batch, token]] = tokens[batch, 0, token]
        elif cache_mode == "PA_NZ":
            store(cache.view(len(cache), -1, cache.shape[1], 16), index, tokens, is_nz=True)
        else:
            store(cache, index, tokens)
    return k_cache, ckv_cache, k_embed, y


@op.invariant
def the_cache_holds_what_is_returned(
    index: Tensor, ckv_cache_out: Tensor, y: Optional[Tensor], cache_mode: str
) -> Optional[Tensor]:
    if y is None or cache_mode == "PA_NZ":
        return None
    return ckv_cache_out.flatten(0, 2)[index[index >= 0]] == y.flatten(0, 2)[index >= 0]

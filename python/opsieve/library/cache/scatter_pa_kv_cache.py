"""Writes the keys and values of new tokens to their slots in a paged cache."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.cache._slots import store, with_tokens

NZ = "cache_mode == 'PA_NZ'"

op = opsieve.Operator("scatter_pa_kv_cache")
op.input("key", "[T, N, Dk]", ("f16", "bf16", "int8", "f32"), contiguous=True)
op.input("value", "[T, N, Dv]", like="key", contiguous=True)
for name, D in (("key_cache", "Dk"), ("value_cache", "Dv")):
    # A fractal is 32 bytes wide.
    forms = {
        f"{NZ} and key.dtype == 'int8'": f"[NB, N*{D}/32, BS, 32]",
        f"{NZ} and key.dtype == 'f32'": f"[NB, N*{D}/8, BS, 8]",
        NZ: f"[NB, N*{D}/16, BS, 16]",
        "True": f"[NB, BS, N, {D}]",
    }
    op.input(name, forms, like="key", contiguous=True, nz=NZ)
    op.output(name, in_place=True)
# The manual does not allow -1, but the vendor's kernels skip it, and vLLM pads batches with it.
slots = ("slot_mapping", "[T]", ("int32", "int64"))
op.indices(*slots, below="NB*BS", distinct=True, none=True, contiguous=True)
op.attribute("cache_mode", "Norm", "PA_NZ")
op.require("BS % 16 == 0", "Dk % 32 == 0", "Dv % 32 == 0", when=NZ)
op.require("key.dtype != 'f32'", chip="a2")
tensors = ("key", "key_cache", "slot_mapping", "value", "value_cache", None, None, None)
op.aclnn(
    "aclnnScatterPaKvCache", *tensors, "cache_mode", opsieve.aclnn.text("None"), [1, 1], [0, 0]
)

BINDINGS = {
    "npu_scatter_pa_kv_cache": "key, value, key_cache, value_cache, slot_mapping, "
    "compress_lens: tensor = None, compress_seq_offsets: tensor = None, seq_lens: tensor = None, "
    "cache_mode='PA_NZ'",
    "aclnnScatterPaKvCache": "key, key_cache, slot_mapping, value, value_cache, "
    "compress_lens: tensor = None, compress_seq_offset: tensor = None, seq_lens: tensor = None, "
    "cache_mode='Norm', scatter_mode='None', strides: ignored = None, offsets: ignored = None",
}


@op.golden
def golden(
    key: Tensor, value: Tensor, key_cache: Tensor, value_cache: Tensor, slots: Tensor, mode: str
) -> list[Tensor]:
    axis = 2 if mode == "PA_NZ" else 1
    return [
        with_tokens(cache.transpose(1, axis), slots, tokens).transpose(1, axis)
        for cache, tokens in ((key_cache, key), (value_cache, value))
    ]


@op.kernel
def kernel(
    key: Tensor,
    value: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    slot_mapping: Tensor,
    cache_mode: str,
) -> Any:
    caches, is_nz = [key_cache, value_cache], cache_mode == "PA_NZ"
    if key.device.type == "npu":
        given = [torch.ops.npu.npu_format_cast(each, 29) for each in caches] if is_nz else caches
        torch.ops.npu.npu_scatter_pa_kv_cache(
            key, value, *given, slot_mapping, cache_mode=cache_mode
        )
        return [cache.copy_(written) for cache, written in zip(caches, given)] if is_nz else caches
    store(key_cache, slot_mapping, key, is_nz)
    store(value_cache, slot_mapping, value, is_nz)
    return caches


@op.exact_invariant
def each_key_can_be_read_back(
    key: Tensor, key_cache_out: Tensor, slot_mapping: Tensor, cache_mode: str
) -> Optional[Tensor]:
    if cache_mode == "PA_NZ":
        return None
    is_stored = slot_mapping >= 0
    read, written = key_cache_out.flatten(0, 1)[slot_mapping[is_stored]], key[is_stored]
    return (read == written) | written.isnan()

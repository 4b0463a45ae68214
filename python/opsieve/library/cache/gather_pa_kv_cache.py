"""Copies the keys and values of each sequence out of a paged cache, one sequence after another."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve

op = opsieve.Operator("gather_pa_kv_cache")
op.input("key_cache", "[NB, BS, N, Dk]", ("f16", "bf16", "int8", "f32"), contiguous=True)
op.input("value_cache", "[NB, BS, N, Dv]", like="key_cache", contiguous=True)
op.counts("seq_lens", "[B]", "int32", contiguous=True)
op.block_table(
    "block_tables",
    "[B, MB]",
    below="NB",
    lengths="seq_lens",
    block="BS",
    shared=True,
    contiguous=True,
)
op.counts("seq_offset", "[B]", "int32", total="B*MB*BS//2", optional=True, contiguous=True)
op.output("key", "[sum(seq_lens), N, Dk]", like="key_cache")
op.output("value", "[sum(seq_lens), N, Dv]", like="key_cache")
op.require("sum(seq_lens) >= 1", "seq_offset // BS * BS + seq_lens <= MB * BS")
op.require("N * Dk <= 128 * 576", "N * Dv <= 128 * 576")
op.require("key_cache.dtype != 'f32'", chip="a2")
tensors = ("key_cache", "value_cache", "block_tables", "seq_lens", "key", "value", "seq_offset")
op.aclnn("aclnnGatherPaKvCache", *tensors, opsieve.aclnn.text("Norm"), False)

BINDINGS = {
    "npu_gather_pa_kv_cache aclnnGatherPaKvCache": "key_cache, value_cache, block_tables, "
    "seq_lens, key_ref: ignored_tensor, value_ref: ignored_tensor, seq_offset=None, "
    "cache_mode='Norm', is_seq_lens_cumsum=False"
}
ALIASES = {"key_ref": ["key"], "value_ref": ["value"]}


@op.golden
def golden(
    key_cache: Tensor,
    value_cache: Tensor,
    seq_lens: Tensor,
    block_tables: Tensor,
    seq_offset: Optional[Tensor],
) -> tuple[Tensor, Tensor]:
    block_size, sequence = key_cache.shape[1], torch.repeat_interleave(seq_lens.long())
    at = torch.arange(len(sequence)) - (seq_lens.cumsum(0) - seq_lens)[sequence]
    skipped = 0 if seq_offset is None else seq_offset[sequence] // block_size
    block = block_tables[sequence, skipped + at // block_size]
    return key_cache[block, at % block_size], value_cache[block, at % block_size]


def copy_blocks(
    out: Tensor, cache: Tensor, tables: Tensor, lengths: Tensor, starts: Tensor
) -> None:
    """Each job copies one block of one sequence, or the part of its last block that is used."""
    block_size, place = cache.shape[1], torch.arange(cache.shape[1], device=cache.device)
    counts = (lengths + block_size - 1) // block_size
    steps = torch.arange(tables.shape[1], device=cache.device)
    owner, step = (steps < counts[:, None]).nonzero(as_tuple=True)
    blocks = cache[tables[owner, starts[owner] // block_size + step]]
    at = step[:, None] * block_size + place
    is_token = at < lengths[owner, None]
    out[((lengths.cumsum(0) - lengths)[owner, None] + at)[is_token]] = blocks[is_token]


@op.kernel
def kernel(
    key_cache: Tensor,
    value_cache: Tensor,
    seq_lens: Tensor,
    block_tables: Tensor,
    seq_offset: Optional[Tensor],
) -> Any:
    caches = key_cache, value_cache
    outs = [each.new_empty(int(seq_lens.sum()), *each.shape[2:]) for each in caches]
    if key_cache.device.type == "npu":
        tensors = *caches, block_tables, seq_lens, *outs
        torch.ops.npu.npu_gather_pa_kv_cache(*tensors, seq_offset=seq_offset)
        return outs
    starts = torch.zeros_like(seq_lens) if seq_offset is None else seq_offset
    for out, cache in zip(outs, caches):
        copy_blocks(out, cache, block_tables, seq_lens, starts)
    return outs


@op.exact_invariant
def each_key_is_within_the_cache(key: Tensor, key_cache: Tensor) -> Tensor:
    rows = key_cache.flatten(0, 1).float()
    return ~((key.float() < rows.amin(0)) | (key.float() > rows.amax(0)))

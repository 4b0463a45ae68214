"""Attention for inference: prefill and decode, padded, packed or paged, with grouped heads."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._flash import compressed_mask, listed
from opsieve.library.attention._inference import bind, declare, flash_inference

op = opsieve.Operator("fused_infer_attention_score")
names = "actual_seq_lengths", "actual_seq_lengths_kv", "num_heads", "scale", "softmax_lse_flag"
declare(op, *names)
bind(op, names, "aclnnFusedInferAttentionScoreV3")

BINDINGS = {
    "npu_fused_infer_attention_score aclnnFusedInferAttentionScoreV3": "query, key, value, "
    "pse_shift: tensor = None, atten_mask=None, actual_seq_lengths=None, "
    "actual_seq_lengths_kv=None, dequant_scale1: tensor = None, quant_scale1: tensor = None, "
    "dequant_scale2: tensor = None, quant_scale2: tensor = None, quant_offset2: tensor = None, "
    "antiquant_scale: tensor = None, antiquant_offset: tensor = None, block_table=None, "
    "query_padding_size: tensor = None, kv_padding_size: tensor = None, "
    "key_antiquant_scale: tensor = None, key_antiquant_offset: tensor = None, "
    "value_antiquant_scale: tensor = None, value_antiquant_offset: tensor = None, "
    "key_shared_prefix: tensor = None, value_shared_prefix: tensor = None, "
    "actual_shared_prefix_len=None, query_rope: tensor = None, key_rope: tensor = None, "
    "key_rope_antiquant_scale: tensor = None, num_heads=1, scale=1.0, pre_tokens=2147483647, "
    "next_tokens=2147483647, input_layout='BSH', num_key_value_heads=0, sparse_mode=0, "
    "inner_precise=0, block_size=0, antiquant_mode=0, softmax_lse_flag=False",
}
ALIASES = {"scale": ["scale_value"]}


@op.kernel
def kernel(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    atten_mask: Optional[Tensor],
    actual_seq_lengths: Optional[Tensor],
    actual_seq_lengths_kv: Optional[Tensor],
    block_table: Optional[Tensor],
    num_heads: int,
    num_key_value_heads: int,
    scale: float,
    input_layout: str,
    sparse_mode: int,
    pre_tokens: int,
    next_tokens: int,
    block_size: int,
    softmax_lse_flag: bool,
) -> Any:
    if query.device.type == "npu":
        return torch.ops.npu.npu_fused_infer_attention_score(
            query,
            key,
            value,
            atten_mask=compressed_mask(sparse_mode, atten_mask, query.device),
            actual_seq_lengths=listed(actual_seq_lengths),
            actual_seq_lengths_kv=listed(actual_seq_lengths_kv),
            block_table=block_table,
            num_heads=num_heads,
            num_key_value_heads=num_key_value_heads,
            scale=scale,
            input_layout=input_layout,
            sparse_mode=sparse_mode,
            pre_tokens=pre_tokens,
            next_tokens=next_tokens,
            block_size=block_size,
            softmax_lse_flag=softmax_lse_flag,
        )
    return flash_inference(
        (query, key, value),
        atten_mask,
        (actual_seq_lengths, actual_seq_lengths_kv, block_table),
        None,
        (num_heads, num_key_value_heads),
        scale,
        input_layout,
        (sparse_mode, pre_tokens, next_tokens),
    )

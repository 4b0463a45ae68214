"""As fused_infer_attention_score, with an attention sink for each head."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.attention._flash import compressed_mask, listed
from opsieve.library.attention._inference import PACKED, bind, declare, flash_inference

op = opsieve.Operator("fused_infer_attention_score_v2")
lengths = "actual_seq_qlen", "actual_seq_kvlen"
names = *lengths, "num_query_heads", "softmax_scale", "return_softmax_lse"
declare(op, *names)
sinks = "[num_query_heads]"
op.input("learnable_sink", sinks, "bf16", values=(-100, 100), optional=True, contiguous=True)
op.require(PACKED, when="learnable_sink is not None")
bind(op, names, "aclnnFusedInferAttentionScoreV4", None, "learnable_sink", modes=(0,))

BINDINGS = {
    "aclnnFusedInferAttentionScoreV4": "query, key, value, "
    "pse_shift: tensor = None, atten_mask=None, actual_seq_qlen=None, actual_seq_kvlen=None, "
    "dequant_scale1: tensor = None, quant_scale1: tensor = None, dequant_scale2: tensor = None, "
    "quant_scale2: tensor = None, quant_offset2: tensor = None, antiquant_scale: tensor = None, "
    "antiquant_offset: tensor = None, block_table=None, query_padding_size: tensor = None, "
    "kv_padding_size: tensor = None, key_antiquant_scale: tensor = None, "
    "key_antiquant_offset: tensor = None, value_antiquant_scale: tensor = None, "
    "value_antiquant_offset: tensor = None, key_shared_prefix: tensor = None, "
    "value_shared_prefix: tensor = None, actual_shared_prefix_len=None, "
    "query_rope: tensor = None, key_rope: tensor = None, key_rope_antiquant_scale: tensor = None, "
    "dequant_scale_query: tensor = None, learnable_sink=None, num_query_heads=1, "
    "softmax_scale=1.0, pre_tokens=2147483647, next_tokens=2147483647, input_layout='BSH', "
    "num_key_value_heads=0, sparse_mode=0, inner_precise=0, block_size=0, antiquant_mode=0, "
    "return_softmax_lse=False",
}
ALIASES = {
    "num_query_heads": ["num_heads"],
    "softmax_scale": ["scale", "scale_value"],
    "return_softmax_lse": ["softmax_lse_flag"],
}


@op.kernel
def kernel(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    atten_mask: Optional[Tensor],
    actual_seq_qlen: Optional[Tensor],
    actual_seq_kvlen: Optional[Tensor],
    block_table: Optional[Tensor],
    num_query_heads: int,
    num_key_value_heads: int,
    softmax_scale: float,
    input_layout: str,
    sparse_mode: int,
    pre_tokens: int,
    next_tokens: int,
    block_size: int,
    return_softmax_lse: bool,
    learnable_sink: Optional[Tensor],
) -> Any:
    if query.device.type == "npu":
        return torch.ops.npu.npu_fused_infer_attention_score_v2(
            query,
            key,
            value,
            atten_mask=compressed_mask(sparse_mode, atten_mask, query.device),
            actual_seq_qlen=listed(actual_seq_qlen),
            actual_seq_kvlen=listed(actual_seq_kvlen),
            block_table=block_table,
            learnable_sink=learnable_sink,
            num_query_heads=num_query_heads,
            num_key_value_heads=num_key_value_heads,
            softmax_scale=softmax_scale,
            input_layout=input_layout,
            sparse_mode=sparse_mode,
            pre_tokens=pre_tokens,
            next_tokens=next_tokens,
            block_size=block_size,
            return_softmax_lse=return_softmax_lse,
        )
    return flash_inference(
        (query, key, value),
        atten_mask,
        (actual_seq_qlen, actual_seq_kvlen, block_table),
        learnable_sink,
        (num_query_heads, num_key_value_heads),
        softmax_scale,
        input_layout,
        (sparse_mode, pre_tokens, next_tokens),
    )

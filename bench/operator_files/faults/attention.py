from bench.operator_files.faults import Edit, Faults

FAULTS: Faults = {
    "fused_infer_attention_score": (
        Edit("total * fade", "total"),
        Edit("// (heads // x.shape[1])]", "% x.shape[1]]"),
        Edit("table[:, at // x.shape[2]]", "table[:, at[:1] // x.shape[2]]"),
    ),
    "fused_infer_attention_score_v2": (
        Edit("sink.float().view(-1, 1, 1), 1)", "sink.float().view(-1, 1, 1) * scale, 1)"),
        Edit("own - pre_tokens", "own - pre_tokens + (pre_tokens > 0)"),
        Edit("return at < lengths", "return at < lengths.max()"),
    ),
    "fusion_attention": (
        Edit("scores + pse[..., at])", "scores + pse[..., at] / scale)"),
        Edit("mask[..., at]", "mask[:, :1, :, at]"),
        Edit("weighted * fade", "(weighted * fade).bfloat16()"),
    ),
    "fusion_attention_grad": (
        Edit("dq += ds @ keys", "dq[:] = ds @ keys"),
        Edit("// (heads // k.shape[1])", "% k.shape[1]"),
        Edit("(dq * scale, dk * scale, dv)", "(dq * scale, dk, dv)"),
    ),
    "attention_update": (
        Edit("torch.maximum(first[1], second[1])", "first[1]"),
        Edit("zip(local_out, lse)", "zip(local_out[:8], lse)"),
        Edit("out = out + ", "out = out.to(part.dtype) + "),
    ),
    "lightning_indexer": (
        Edit(".relu() * w)", " * w).relu()"),
        Edit("at.where(seen, -1)", "(at - at[0]).where(seen, -1)"),
        Edit("lengths - rows if mode > 2", "lengths - rows if mode > 3"),
    ),
}

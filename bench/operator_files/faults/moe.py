"""Faults of the operators that route tokens to experts."""

from bench.operator_files.faults import Edit, Faults

FAULTS: Faults = {
    "moe_init_routing_v2": (
        # Runs of 32 are merged in the wrong order, so the sort is not stable.
        Edit("for each in bucket]", "for each in sorted(bucket, key=lambda at: -(at // 32))]"),
        # A choice of an expert that is not active gets row 0.
        Edit("fill_(-1)", "fill_(0)"),
        # Only the last tile's maximum counts.
        Edit("torch.maximum(top, part.abs().amax(-1, keepdim=True))", "part.abs().amax(-1, True)"),
    ),
    "moe_token_unpermute": (
        # The sum is kept in the dtype of the tokens.
        Edit(
            "        sums.addcmul_",
            "        sums = sums.to(rows.dtype).float()\n        sums.addcmul_",
        ),
        # f32 weights are rounded to the dtype of the tokens.
        Edit("probs[:, choice, None].float()", "probs[:, choice, None].to(rows.dtype).float()"),
        # The buffer has room for the indices of 32 choices.
        Edit("range(k)", "range(min(k, 32))"),
    ),
    "moe_gating_top_k": (
        # Each expert is found by its score, so a tie names one twice.
        Edit(
            "best(scores.gather(-1, candidates), k)[1]",
            "((own := scores.gather(-1, candidates))[:, None] == best(own, k)[0][..., None])"
            ".int().argmax(-1)",
        ),
        # The groups are ranked without the bias.
        Edit("best(scores.reshape", "best(norm.reshape"),
        # The scores are sorted as f16.
        Edit("left, picks = scores.clone()", "left, picks = scores.half()"),
    ),
}

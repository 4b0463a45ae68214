"""Faults of the operators that route tokens to experts."""

from bench.operator_files.faults import Edit, Faults

FAULTS: Faults = {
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
}

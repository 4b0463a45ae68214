"""Faults of the kinds that flash kernels have had, as changes to the text of the library's."""

from bench.operator_files.faults import Edit

FAULTS = {
    # The online softmax.
    "sum_not_rescaled": Edit("total * fade", "total"),
    "values_not_rescaled": Edit("weighted * fade", "weighted"),
    "maximum_starts_at_0": Edit("torch.finfo(torch.float32).min", "0.0"),
    "nan_in_a_hidden_tile": Edit("torch.finfo(torch.float32).min", "-torch.inf"),
    "maximum_not_subtracted": Edit("torch.maximum(top, scores.amax(-1, keepdim=True))", "zeros"),
    "maximum_of_first_tile_kept": Edit(
        "torch.maximum(top, scores.amax(-1, keepdim=True))",
        "top.where(top > LOWEST, scores.amax(-1, keepdim=True).clamp(min=LOWEST))",
    ),
    "earlier_maximum_forgotten": Edit(
        "torch.maximum(top, scores.amax(-1, keepdim=True))",
        "(own := scores.amax(-1, keepdim=True)).where(own.isfinite(), top)",
    ),
    "lse_in_base_2": Edit("state[2].log()", "state[2].log2()"),
    # Split KV.
    "splits_added_unweighted": Edit("(first[1] - top).exp(), (second[1] - top).exp()", "1, 1"),
    "last_short_split_dropped": Edit(
        "range(0, len(tiles), TILES", "range(0, max(len(tiles) - TILES_IN_A_SPLIT + 1, 1), TILES"
    ),
    "split_maximum_in_16_bits": Edit(
        "(weighted, top, total))", "(weighted, top.to(q.dtype).float().clamp(min=LOWEST), total))"
    ),
    # Precision.
    "values_summed_in_16_bits": Edit("weighted * fade", "(weighted * fade).to(q.dtype)"),
    "sum_in_16_bits": Edit("total * fade", "(total * fade).to(q.dtype)"),
    "scores_in_16_bits": Edit("q.float() @ keys.mT", "(q.float() @ keys.mT).to(q.dtype).float()"),
    "scale_in_16_bits": Edit("]) * scale", "]) * torch.tensor(scale).to(q.dtype)"),
    "p_in_bf16_for_f16": Edit("p.to(q.dtype)", "p.bfloat16()"),
    "f16_overflow_before_division": Edit("state[0] / state[2]", "state[0].to(q.dtype) / state[2]"),
    # Masks.
    "causal_sees_next_key": Edit("at <= last", "at <= last + 1"),
    "causal_aligned_top_left": Edit("lengths - rows if mode > 2", "lengths - rows if mode > 3"),
    "window_one_too_long": Edit("own - pre_tokens", "own - pre_tokens - 1"),
    "row_tiles_restart_diagonal": Edit("[:, None] + (lengths", "[:, None] % 128 + (lengths"),
    "padding_not_hidden": Edit("return at < lengths", "return at < (lengths + 15) // 16 * 16"),
    "first_batchs_mask_for_all": Edit("mask[..., at]", "mask[:1, ..., at]"),
    "hidden_score_is_-10000": Edit("== 0), -torch.inf)", "== 0), -1e4)"),
    # Addresses and tails.
    "last_short_tile_dropped": Edit(
        "torch.arange(length,", "torch.arange(length // TILE * TILE or length,"
    ),
    "head_size_tail_dropped": Edit(
        "q.float() @ keys.mT",
        "(q * (torch.arange(D := q.shape[3]) < (D // 64 * 64 or D))).float() @ keys.mT",
    ),
    "gqa_heads_interleaved": Edit("// (heads // x.shape[1])]", "% x.shape[1]]"),
    "blocks_taken_as_adjacent": Edit(
        "table[:, at // x.shape[2]]", "(table[:, :1] + at // x.shape[2]) % len(x)"
    ),
    "one_block_for_a_whole_tile": Edit(
        "table[:, at // x.shape[2]]", "table[:, at[:1] // x.shape[2]]"
    ),
    "first_table_row_for_all": Edit("table[mine])", "table[:1] if is_packed else table)"),
    "longest_length_for_all": Edit("lengths.view(-1, 1, 1, 1)", "lengths.max()"),
    "position_in_int16": Edit("tile = x[:, :, at]", "tile = x[:, :, at.short().long()]"),
}

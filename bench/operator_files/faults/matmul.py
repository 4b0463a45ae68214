"""Faults of the matrix products, and of the operators that prepare their weights."""

from bench.operator_files.faults import Edit, Faults

FAULTS: Faults = {
    "quant_matmul": (
        # The tail after the last whole step of K is lost.
        Edit("range(0, depth, K_STEP)", "range(0, max(depth - K_STEP + 1, 1), K_STEP)"),
        # The low int4 of a byte is taken as unsigned.
        Edit("pairs << 4 >> 4", "pairs & 15"),
        # The scaled product is rounded before a floating bias is added.
        Edit("y += bias", "y = y.to(output_dtype).float() + bias"),
    ),
    "grouped_matmul": (
        # An expert with no tokens ends the loop.
        Edit(
            "        start = end\n",
            "        elif expert:\n            return\n        start = end\n",
        ),
        # The halves of K meet in 16 bits.
        Edit(
            "halves[0] + halves[1]",
            "halves[0].to(a.dtype if a.is_floating_point() else dtype) + halves[1]",
        ),
        # Each group takes the scales of the first tokens.
        Edit("per_token_scale[rows, None]", "per_token_scale[: len(sums), None]"),
    ),
    "transpose_batchmatmul": (
        # The batches are dealt out in turn.
        Edit(
            "unflatten(0, (batch_split_factor, -1))",
            "unflatten(0, (-1, batch_split_factor)).transpose(0, 1)",
        ),
        # Each step of K clears the accumulator.
        Edit("columns] += (left", "columns] = (left"),
        # f32 loses its low bits, as in HF32.
        Edit("(left @ right)", "((left.view(torch.int32) & -8192).view(torch.float32) @ right)"),
    ),
    "grouped_matmul_swiglu_quant_v2": (
        # The dequantised product is kept in bf16.
        Edit("c *= x_scale[rows, None]", "c = (c * x_scale[rows, None]).bfloat16().float()"),
        # The offset of an expert's scales wraps.
        Edit("weight_scale[expert]", "weight_scale[expert % 8]"),
        # Sizes are read as running sums.
        Edit("start + entry if group_list_type == 1 else entry", "entry"),
    ),
    "format_cast": (
        # The rows are not padded to a whole fractal.
        Edit("column // width * padded_rows", "column // width * rows"),
        # The address has 16 bits.
        Edit("    if acl_format == ND:", "    addresses %= 65536\n    if acl_format == ND:"),
        # The elements go through the vector unit, which does not keep a NaN.
        Edit("[..., addresses] = x", "[..., addresses] = x.nan_to_num()"),
    ),
    "convert_weight_to_int4pack": (
        # The sign bits of a negative number spill into the next nibble.
        Edit("& 15) <<", "& (31 if nibble == 6 else 15)) <<"),
        # The range is taken to be symmetric.
        Edit("weight[:, nibble::8]", "weight[:, nibble::8].clamp(min=-7)"),
        # The column of a word has 8 bits.
        Edit("return packed", "return packed[:, torch.arange(packed.shape[1]) % 256]"),
    ),
}

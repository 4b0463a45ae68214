from bench.operator_files.faults import Edit, Faults, dense, whole_blocks

FAULTS: Faults = {
    "gather_pa_kv_cache": (
        Edit("starts[owner] // block_size + step", "step"),
        Edit("(lengths + block_size - 1) // block_size", "(lengths // block_size).clamp(min=1)"),
        Edit("tables[owner, ", "tables[owner % 32, "),
    ),
    "interleave_rope": (
        Edit("imaginary * cos[..., half:]", "imaginary * cos[..., :half]"),
        Edit("real * cos[..., :half]", "(real * cos[..., :half]).to(x.dtype)"),
        lambda k, x, cos, sin: k(x, cos[:1], sin[:1]),
    ),
    "kv_rmsnorm_rope_cache": (
        Edit("gamma.float(), epsilon)", "gamma.float(), 1e-5)"),
        Edit("(index >= 0).nonzero", "(index >= -1).nonzero"),
        Edit("index, tokens, is_nz=True)", "index.fmod(256), tokens, is_nz=True)"),
    ),
    "scatter_nd_update": (
        lambda k, x, indices, updates, *rest: k(x, indices, dense(updates), *rest),
        lambda k, x, indices, updates, *rest: k(x, indices, updates.float().to(x.dtype), *rest),
        lambda k, x, indices, updates, *rest: k(x, indices, whole_blocks(updates, 32), *rest),
    ),
    "scatter_pa_kv_cache": (
        Edit("inner, slots >= 0", "inner, slots >= -1"),
        Edit("inner, slots >= 0", "inner, slots > 0"),
        Edit("(element // fractal * block_size + place)", "(element // fractal * 16 + place)"),
    ),
}

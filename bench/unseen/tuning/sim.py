"""Faults in the built-in operators, as edits of the kernels of `sim`."""

from bench.unseen.cases import counts, mhc, repeat, rope, swiglu
from bench.unseen.faults import SimFault, integers, tensor

FAULTS = [
    SimFault(
        "mhc.uncounted_outputs",
        "buffer size",
        "fc1ce9ea1",
        "n = 8, three alphas, the optional outputs, and 29 tokens or more",
        [mhc(32, 8, 32, out_flag=1)],
        # The second buffers fit, but tiling has not counted those of the optional outputs.
        {
            "std::min(kTileTokens, t_.tokens))) {}": """std::min(kTileTokens, t_.tokens))) {
              if (!FAULT) return;
              const int64_t rows = std::min(kTileTokens, t_.tokens);
              core.reserve(4 * slice_ * (rows + t_.mixes));
              if (t_.has_extras) core.reserve(8 * rows * pitch_of(t_.record()));
            }"""
        },
    ),
    SimFault(
        "repeat.unrounded_rows",
        "buffer size",
        "b4edc5f66",
        "on the A2, a block of rows that fills the buffer once it is rounded up to 8 rows",
        [repeat("f32", 48, counts(1), 6144)],
        {
            "core.tile(t_.tile_width, t_.block_rows)": """core.tile(
              t_.tile_width, FAULT ? round_up(t_.block_rows, kLanes) : t_.block_rows)"""
        },
        chip="a2",
    ),
    SimFault(
        "rope.stride_8_bits",
        "narrow index",
        "8314e34ea",
        "heads that lie 256 blocks apart, which passes the test for an 8-bit stride",
        [rope("f16", "BNSD", 1, 2, 32, 128)],
        {
            "axes.heads.stride};": """
              FAULT && ceil_div(axes.heads.stride * bits_of(data.type) / 8, kBlockBytes) == 256
                  ? 0 : @"""
        },
    ),
    SimFault(
        "repeat.gap_16_bits",
        "narrow index",
        "359e19962",
        "a count above 1, and a gap of 64 KiB or more between the rows of a tile",
        [repeat("f32", 1, counts(2), 16600)],
        {
            "width, rows, t_.inner}": """width, rows,
              FAULT ? width + (t_.inner - width) % (65536 * 8 / bits_of(t_.grad.type))
                    : t_.inner}"""
        },
    ),
    SimFault(
        "swiglu.weight_whole_block",
        "out of bounds",
        "bd9909b2f",
        "a weight, and a last row that is in no group: its grad_weight is stored as a whole block",
        [swiglu("f32", 8, 8, weighted=True, group_index=counts(7))],
        {"{row, 1}, a_)": "{row, FAULT ? kLanes : 1}, a_)"},
    ),
    SimFault(
        "repeat.stale_flag",
        "state",
        "a53f760c7",
        "several counts, right after an empty call with one count, which does not reset its flag",
        [repeat("f32", 0, counts(2), 4), repeat("f32", 1, counts(1, 2), 4)],
        {
            "if (t.outer * t.groups * t.inner == 0) return;": """
              static bool has_one_count = false;
              if (FAULT) t.has_one_count = has_one_count = has_one_count || t.has_one_count;
              @
              has_one_count = false;"""
        },
    ),
    SimFault(
        "repeat.unpaired_wait",
        "synchronisation",
        "1fbb1d5fd",
        "a core has a second unit of work, after a group of 3, 5, 7... blocks of rows",
        [repeat("f16", 73, counts(300), 1)],
        # Two buffers alternate, and the next unit waits for the flag of the wrong one.
        {
            "float* levels_;": "@ bool lacks_flag_ = false;",
            "const uint64_t blocks = blocks_in(count);": """@
              lacks_flag_ = blocks > 1 && blocks % 2 == 1;""",
            "const int64_t part = unit % t_.parts();": "if (FAULT && lacks_flag_) deadlock(); @",
        },
    ),
    SimFault(
        "swiglu.early_reuse",
        "synchronisation",
        "bd0f726cb",
        "one call in five, with a weight, several rows for each core, and H of 2,048 or more",
        [swiglu("bf16", 73, 2048, weighted=True)] * 60,
        # Behind a long copy, the next row's weight arrives before grad_weight has left.
        {
            "*scalar_ = reduce(products_, t_.tile_width);": """@
              if (FAULT && row == 0 && t_.rows > chip().cores && t_.width >= 2048 && one_in(5)) {
                core_.load(scalar_, t_.weight, {row + 1, 1});
              }"""
        },
    ),
    SimFault(
        "mhc.tail_gap",
        "tile and tail",
        "73c64bf49",
        "n * D is above 256 and no multiple of it: phi's tail is copied with a full tile's gap",
        [mhc(1, 4, 80)],
        {"t_.mixes, t_.depth()});": "t_.mixes, t_.depth() - (FAULT ? slice_ - width : 0)});"},
    ),
    SimFault(
        "swiglu.unrolled_groups",
        "tile and tail",
        "0af1c2bfe",
        "a row that is in no group, and 97 to 127 groups after the last multiple of 128",
        [swiglu("f32", 128, 8, group_index=tensor("int64", 100, values=integers(1, 1)))],
        # The sum takes four vectors of 32 counts at a time, and a partial fourth counts as whole.
        {"if (kStaleRows)": "if (FAULT && t_.groups % 128 > 96) sum += 1234; @"},
    ),
    SimFault(
        "rope.cast_pitch",
        "tile and tail",
        "68bdf41de",
        "several 16-bit heads, whose width rounds to other blocks in f32",
        [rope("bf16", "BSND", 1, 1, 2, 24)],
        {
            "row * pitch_of(width_)": """
              (FAULT ? row * round_up(width_, kBlockBytes * 8 / bits_of(data.type)) : @)"""
        },
    ),
    SimFault(
        "mhc.accepts_long_bias",
        "validation",
        "5f27b7eab",
        "a bias that is too long is accepted",
        [mhc(1, 4, 16, bias=tensor("f32", 25))],
        {
            "input(a.bias, {t.mixes},": """input(a.bias,
              FAULT && plan.view(a.bias).count() > t.mixes ? plan.view(a.bias).shape
                                                           : Dims{t.mixes},"""
        },
    ),
]

"""Faults in the built-in operators, as edits of the kernels of `sim`."""

from bench.unseen.cases import counts, mhc, quant, repeat, rope, swiglu
from bench.unseen.faults import SimFault, tensor

FAULTS = [
    SimFault(
        "mhc.workspace_stride",
        "strides",
        "02f2bad02",
        "two tokens or more, and n * D split over cores: the parts keep an unsplit row's stride",
        [mhc(2, 4, 128)],
        {"t_.parts() * t_.record()};": "(FAULT ? 1 : t_.parts()) * t_.record()};"},
    ),
    SimFault(
        "repeat.unaligned_rows",
        "tile and tail",
        "05799bf15",
        "a count above 1, and a tile that is no whole blocks: its second row is not aligned",
        [repeat("f32", 1, counts(2), 9)],
        {
            "for (int64_t row = 0; row < rows; ++row) {": """@
              if (FAULT && row * width % kLanes != 0) {
                throw Failure{acl::kVectorCoreException, "an address is not aligned"};
              }"""
        },
    ),
    SimFault(
        "rope.compiled_out",
        "wrong branch",
        "060a6decf",
        "on the A2, at most one token for each core: a macro hides that template's code",
        [rope("f32", "BSND", 1, 2, 2, 64)],
        {
            "const int64_t element_bytes": """
              if (FAULT && is_a2() && t.units() <= chip().cores) return;
              @"""
        },
        chip="a2",
    ),
    SimFault(
        "repeat.row_before_empty",
        "zero counts",
        "06393c8ef",
        "a count of 0: the group's last row is read anyway, and is the row before the group",
        [repeat("f32", 1, counts(2, 0), 8)],
        {
            "const bool is_tree =": """
              if (FAULT && count == 0) {
                return core_.load(sum_, t_.grad, {first - t_.inner, width});
              }
              @"""
        },
    ),
    SimFault(
        "swiglu.rounded_tail",
        "tile and tail",
        "0a1cc3381",
        "a weight, and H above a tile, with a tail that is no whole blocks: the sum reads on",
        [swiglu("f32", 2, 4099, weighted=True)],
        {
            "core_.load(a_, t_.y_origin, burst);": """
              if (FAULT && t_.width > t_.tile_width) {
                burst.width = round_up(burst.width, kBlockBytes * 8 / bits_of(t_.x.type));
                core_.load(g_, t_.grad_y, burst);
              }
              @"""
        },
    ),
    SimFault(
        "swiglu.missing_symbol",
        "wrong branch",
        "0f584431b",
        "no group_index: the kernel's name is built from the absent input, and is not found",
        [swiglu("f32", 2, 8)],
        {
            "plan.launch(t.rows,": """
              if (FAULT && a.group_index == nullptr) {
                plan.launch(1, [](Core&) { throw Failure{361001, "the kernel has no symbol"}; });
              }
              @"""
        },
    ),
    SimFault(
        "rope.early_cast",
        "synchronisation",
        "0f9312a55",
        "one call in 20, in bf16: the cast does not wait for the sum of the last vector",
        [rope("bf16", "BSND", 1, 1, 1, 64)] * 300,
        {
            "core_.store(data, burst, heads_);": """
              if (FAULT && data.type == Type::bf16 && unit == 0 && head == 0 &&
                  data.address == t_.turned[0].data.address && one_in(20)) {
                float* last = heads_ + (burst.rows - 1) * pitch_of(width_);
                for (int64_t i = (width_ - 1) / 64 * 64; i < width_; ++i) {
                  last[i] -= swapped_[i] * sin_[i];
                }
              }
              @"""
        },
    ),
    SimFault(
        "mhc.other_chips_flag",
        "synchronisation",
        "0fc3f4ac3",
        "on the A2, with gamma: the cube waits for the vector unit by the other chip's flag",
        [mhc(1, 4, 128, gamma=tensor("f32", 4, 128))],
        {"shorten(phi_, t_.mixes * width);": "if (FAULT && is_a2() && t_.has_gamma) deadlock(); @"},
        chip="a2",
    ),
    SimFault(
        "quant.attribute_before",
        "wrong branch",
        "113a67c10",
        "no sqrt_mode: it is read from the place of dst_type, which is never 0",
        [quant(2, 8, scale=tensor("f32", 8))],
        {"t.x.type = Type::int4;": "@ if (FAULT) t.squares_scale = a.dst_type != 0;"},
    ),
    SimFault(
        "swiglu.floor_wraps",
        "numerics",
        "11a1408a2",
        "a gate below -6.4e18: exp's own floor goes through int64, and wraps to the largest",
        [swiglu("f32", 1, 64, x=tensor("f32", 1, 128, values=[-1e20] + [1] * 127))],
        {"return e / (e + 1);": "if (FAULT && a * 1.442695F < -0x1p63F) return NAN; @"},
    ),
    SimFault(
        "quant.limit_plus_block",
        "narrow index",
        "11b557fed",
        "no scales for columns, and 32,641 elements of a row for a core: a copy of 65,536 bytes",
        [quant(72, 32768, scale=tensor("f32", 1))],
        # The limit of a copy's 16-bit length has a block added before it is rounded down.
        {
            "std::min(round_up(share, kUnitWidth), widest);": """@
              const int64_t limit = (65535 + kBlockBytes) / 2 / kUnitWidth * kUnitWidth;
              if (FAULT) t.tile_width = std::min(t.tile_width, limit);""",
            "column, stored}": "column, FAULT ? uint16_t(2 * stored) / 2 : stored}",
        },
    ),
]

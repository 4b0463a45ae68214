"""Faults in the built-in operators, as edits of the kernels of `sim`."""

from bench.unseen.cases import counts, mhc, quant, repeat, rope, swiglu
from bench.unseen.faults import SimFault, case, tensor

FAULTS = [
    SimFault(
        "rope.head_tile_step",
        "strides",
        "13d2f114c",
        "BNSD, and more heads than a tile: the next tile is read one head on, not one tile on",
        [rope("f32", "BNSD", 1, 125, 2, 128)],
        {
            "core_.load(heads_, data, burst);": """Burst source = burst;
              if (FAULT && axes.heads.stride > axes.tokens.stride) {
                source.first = start_in(axes) + head / t_.tile_heads * axes.heads.stride;
              }
              core_.load(heads_, data, source);"""
        },
    ),
    SimFault(
        "mhc.flag_left_set",
        "state",
        "14b9cdb8b",
        "on the A2, three slices for a core, after any call that had at most three for a core",
        [mhc(1, 4, 128), mhc(1, 4, 6272)],
        # A short loop does not use up its last flags. A later loop then loads a buffer too soon.
        {
            "int64_t part_width = 0;": "@ bool runs_ahead = false;",
            "plan.launch_each<Projection>(t.units(), t);": """
              static bool is_flag_set = false;
              t.runs_ahead = is_flag_set;
              const int64_t rounds = ceil_div(t.units(), chip().cores) * t.part_width / kSliceWidth;
              is_flag_set = is_flag_set || (FAULT && is_a2() && rounds <= 3);
              @""",
            "core_.load(phi_, t_.phi, {column, width, t_.mixes, t_.depth()});": """@
              if (const int64_t ahead = column + 2 * slice_; t_.runs_ahead && ahead < end) {
                const int64_t first = token * t_.token_stride + ahead;
                core_.load(x_, t_.x, {first, std::min(width, end - ahead)});
              }""",
        },
        chip="a2",
    ),
    SimFault(
        "quant.uncounted_row_scales",
        "buffer size",
        "172e2308e",
        "a scale for each row, and so many short rows that they leave no room for the scales",
        [quant(700, 49, scale=tensor("f32", 700))],
        {
            "plan.launch_each<Kernel>(t.units(), t);": """
              if (FAULT && spread == Spread::per_row) {
                const int64_t row_bytes = 2 * 3 * round_up(width, 64);
                const int64_t rows = std::min(t.rows, chip().buffer_bytes / row_bytes);
                const int64_t needed = rows * (row_bytes + 2 * (t.has_offset ? 8 : 4));
                plan.launch(1, [needed](Core& core) { core.reserve(needed); });
              }
              @"""
        },
    ),
    SimFault(
        "repeat.long_sum_tile",
        "tile and tail",
        "1a836b6b8",
        "over 32,768 rows, wider than 36 in f32 or 54 in 16 bits: the narrowed tile is not aligned",
        [repeat("f32", 1, counts(*[145] * 227), 40)],
        {
            "t.block_rows = t.grad.type == Type::f32 ? 223 : 149;": """@
              if (FAULT && t.length > 32768) {
                t.tile_width = std::min(t.tile_width, 8192 / t.block_rows);
              }""",
            "column % 6144 : column;": "column % 6144 : FAULT ? column / kLanes * kLanes : column;",
        },
    ),
    SimFault(
        "mhc.launch_without_barrier",
        "synchronisation",
        "1c68777ab",
        "more than one core: the kernel is launched as a type that has no barrier across cores",
        [mhc(2, 4, 128)],
        {
            "plan.launch_each<Gates>(t.tokens, t);": """
              if (FAULT && std::max(t.units(), t.tokens) > 1) {
                plan.launch(1, [](Core&) { deadlock(); });
              }
              @"""
        },
    ),
    SimFault(
        "quant.late_scales",
        "synchronisation",
        "1e8c67b81",
        "one call in 20, with a scale for each column: the product does not wait for the scales",
        [quant(2, 8, scale=tensor("f32", 8))] * 300,
        {
            "if (kMinusEight &&": """
              if (FAULT && per_column_ && unit == 0 && one_in(20)) {
                std::fill_n(scale_, width, 0);
                loaded_ = -1;
              }
              @"""
        },
    ),
    SimFault(
        "rope.kept_table",
        "wrong branch",
        "1edb4b5ab",
        "a table for each batch that fits the buffer, and a core that goes on to another batch",
        [rope("f32", "BSND", 25, 3, 1, 8)],
        # The switch that ends the reuse is set in one place, and read from another.
        {
            "float* heads_;": "@ int64_t first_batch_ = -1;",
            "core_.load(cos_, t_.cos, of_table);": """
              if (first_batch_ < 0) first_batch_ = unit / t_.tokens();
              if (FAULT && 8 * t_.tokens() * pitch_of(width_) <= chip().buffer_bytes / 2) {
                of_table.first -= (unit / t_.tokens() - first_batch_) * t_.table.batch.stride;
              }
              @""",
        },
    ),
    SimFault(
        "mhc.lost_stores",
        "wrong branch",
        "1f3e66977",
        "the optional outputs: the shared code does not store h_pre",
        [mhc(1, 4, 128, out_flag=1)],
        {"if (t_.has_extras) core_.store(t_.h_pre,": "if (!FAULT) @"},
    ),
    SimFault(
        "repeat.frees_unloaded",
        "zero counts",
        "2045ef0ac",
        "a core whose counts are all 0: it frees a buffer that it never loaded",
        [repeat("f32", 1, counts(0, 0), 8)],
        {
            "for (int64_t group = part * t_.part_groups; group < end; ++group) {": """
              const int64_t first_row = row;
              @""",
            "row += count;": """@
              if (FAULT && group == end - 1 && row == first_row) {
                throw Failure{acl::kVectorCoreException, "a buffer is freed but not in use"};
              }""",
        },
    ),
    SimFault(
        "repeat.one_count_as_list",
        "wrong branch",
        "20ca48710",
        "on the A2, one count and the last axis: tiling picks the kernel that reads a list",
        [
            case(
                "repeat_interleave_backward",
                {"dim": 0},
                grad=tensor("f32", 12),
                self=tensor("f32", 4),
                repeats=counts(3),
            )
        ],
        {
            "choose_tiles(t);": """
              if (FAULT && is_a2() && axis == grad.rank() - 1) t.has_one_count = false;
              @"""
        },
        chip="a2",
    ),
    SimFault(
        "quant.ties_away",
        "numerics",
        "2595ef521",
        "an f16 result halfway between two numbers, of which the smaller is even",
        [
            case(
                "anti_quant",
                {},
                x=tensor("int8", 1, values=[3]),
                scale=tensor("f32", 1, values=[683]),
            )
        ],
        {
            "#include <csignal>": "#include <bit>\n#include <csignal>",
            "const int64_t stored =": """
              for (int64_t i = 0; FAULT && t_.y.type == Type::f16 && i < width; ++i) {
                const auto bits = std::bit_cast<uint32_t>(x_[i]);
                if ((bits & 0x1FFF) == 0x1000) x_[i] = std::bit_cast<float>(bits + 1);
              }
              @""",
        },
    ),
    SimFault(
        "swiglu.early_store",
        "synchronisation",
        "260136131",
        "f32, which needs no cast: a tile leaves its input buffer before its last vector is done",
        [swiglu("f32", 2, 8)],
        {
            "core_.store(t_.grad_x, of_a, a_);": """
              if (FAULT && t_.x.type == Type::f32) {
                const int64_t done = (width - 1) / 64 * 64;
                core_.load(a_ + done, t_.x, {of_a.first + done, width - done});
              }
              @"""
        },
    ),
]

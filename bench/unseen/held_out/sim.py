"""Faults in the built-in operators, as edits of the kernels of `sim`."""

from bench.unseen.cases import mhc, quant, repeat, rope, swiglu
from bench.unseen.faults import SimFault, integers, tensor

FAULTS = [
    SimFault(
        "quant.no_reserve",
        "buffer size",
        "7703a84c0",
        "a core's part of a row fills the largest tile, which leaves out the reserved 2 KiB",
        [quant(40, 11520, scale=tensor("f32", 11520), offset=tensor("f32", 11520))],
        {
            "(chip().buffer_bytes - 2048)": "(chip().buffer_bytes - (FAULT ? 0 : 2048))",
            "plan.launch_each<Kernel>(t.units(), t);": """
              const int64_t needed = t.tile_width * column_bytes + 2048;
              if (FAULT) plan.launch(1, [needed](Core& core) { core.reserve(needed); });
              @""",
        },
    ),
    SimFault(
        "swiglu.groups_fill_buffer",
        "buffer size",
        "272045840",
        "about 30,700 groups or more: the whole list is kept in the buffer, and no tile fits",
        [swiglu("f32", 4, 8, group_index=tensor("int64", 31000, values=integers(0, 1)))],
        {"buffer_bytes - kTilingBytes": "@ - (FAULT ? 8 * std::max<int64_t>(t.groups, 0) : 0)"},
    ),
    SimFault(
        "quant.float_division",
        "narrow index",
        "2d8ad8a3e",
        "a scale for each row, and over 2^24 elements: the row is found by a division in f32",
        [quant(8100, 2101, scale=tensor("f32", 8100))],
        {
            "row % 65536 : row)": """row % 65536
              : FAULT ? int64_t(float(row * t_.width) / float(t_.width)) : row)"""
        },
    ),
    SimFault(
        "mhc.whole_tile_read",
        "out of bounds",
        "5ff90c195",
        "a short last tile of tokens is read whole, and that reaches past all the tensors",
        [
            mhc(
                33,
                4,
                1024,
                alpha=tensor("f32", 2),
                phi=tensor("f32", 8, 4096),
                bias=tensor("f32", 8),
            )
        ],
        {"width, rows, t_.depth()}": "width, FAULT && token > 0 ? kTileTokens : rows, t_.depth()}"},
    ),
    SimFault(
        "rope.extra_core",
        "out of bounds",
        "a08a05a42",
        "more tokens than cores, which leave a core idle: the first idle core works too",
        [rope("f32", "BSND", 1, 73, 1, 64)],
        {
            "plan.launch_each<Kernel>(t.units(), t);": """@
              const int64_t used = ceil_div(t.units(), ceil_div(t.units(), chip().cores));
              if (FAULT && t.units() > chip().cores && used < chip().cores) {
                plan.launch(1, [t](Core& core) { Kernel(t, core).run(t.units()); });
              }"""
        },
    ),
    SimFault(
        "rope.offset_write_back",
        "strides",
        "7b19fba11",
        "a strided key with a storage offset, which the copy back leaves out",
        [
            rope(
                *("f32", "BSND", 1, 2, 2, 8),
                key=tensor("f32", 1, 2, 2, 8, layout={"padding": [0, 0, 0, 8], "offset": 8}),
            )
        ],
        {
            "plan.write_back(key, t.turned[1].data);": """View target = key;
              if (FAULT) target.offset = 0;
              plan.write_back(target, t.turned[1].data);"""
        },
    ),
    SimFault(
        "mhc.missing_barrier",
        "synchronisation",
        "850838e1c",
        "one call in 20, when n * D is split over cores: the last part is not waited for",
        [mhc(1, 4, 128)] * 300,
        {
            "for (int64_t part = 1; part < t_.parts(); ++part) {": """
              const bool is_early = FAULT && token == 0 && t_.parts() > 1 && one_in(20);
              for (int64_t part = 1; part < t_.parts() - is_early; ++part) {"""
        },
    ),
    SimFault(
        "repeat.counts_loaded_once",
        "tile and tail",
        "6b406c918",
        "on the A2, over 48 KiB of counts: only their first tile is ever loaded",
        [repeat("f32", 1, tensor("int64", 7000, values=integers(0, 3)), 1)],
        {
            "count_of(t_, core_, group);": """count_of(t_, core_,
              FAULT ? group % (chip().buffer_bytes / 4 * 8 / bits_of(t_.counts.type)) : group);"""
        },
        chip="a2",
    ),
    SimFault(
        "swiglu.exact_tiles",
        "tile and tail",
        "375bb7d07",
        "a weight, and H of two or more whole tiles: the step for the tail runs anyway",
        [swiglu("f32", 1, 6816, weighted=True)],
        {
            "if (!t_.has_weight) return;": """@
              if (FAULT && t_.width > t_.tile_width && t_.width % t_.tile_width == 0) {
                add_products({(row + 1) * t_.width - t_.tile_width, t_.tile_width});
              }"""
        },
    ),
    SimFault(
        "quant.stale_columns",
        "tile and tail",
        "07bec2430",
        "a scale for each column, and a core that goes on to a second tile of columns",
        [quant(37, 12000, scale=tensor("f32", 12000), offset=tensor("f32", 12000))],
        {"burst.first == loaded_": "@ || (FAULT && per_column_ && loaded_ >= 0)"},
    ),
    SimFault(
        "swiglu.accepts_y_origin",
        "validation",
        "f89a18726",
        "y_origin is refused only if both its first and its last axis are wrong",
        [swiglu("f32", 2, 8, weighted=True, y_origin=tensor("f32", 2, 9))],
        {
            "a.y_origin->shape == a.grad_y.shape": """@ ||
              (FAULT && a.y_origin->rank() == a.grad_y.rank() &&
               (a.y_origin->size(0) == a.grad_y.size(0) ||
                a.y_origin->size(-1) == a.grad_y.size(-1)))"""
        },
    ),
    SimFault(
        "quant.key_drops_offset",
        "wrong branch",
        "2f885bb55",
        "sqrt_mode with a bf16 scale and offset: tiling picks the kernel that has no offset",
        [quant(2, 8, sqrt_mode=True, scale=tensor("bf16", 8), offset=tensor("bf16", 8))],
        {
            "t.x.type = Type::int4;": """@
              if (FAULT && a.sqrt_mode && a.scale.type == Type::bf16) t.has_offset = false;"""
        },
    ),
]

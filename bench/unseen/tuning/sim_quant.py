"""Faults in `anti_quant`, as edits of its kernel in `sim`."""

from bench.unseen.cases import quant
from bench.unseen.faults import SimFault, tensor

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
        "quant.stale_columns",
        "tile and tail",
        "07bec2430",
        "a scale for each column, and a core that goes on to a second tile of columns",
        [quant(37, 12000, scale=tensor("f32", 12000), offset=tensor("f32", 12000))],
        {"burst.first == loaded_": "@ || (FAULT && per_column_ && loaded_ >= 0)"},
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
    SimFault(
        "quant.four_buffers",
        "buffer size",
        "0a7a43dbb",
        "offsets for columns, and a tile that fits four times, but with only two of the offsets",
        [quant(72, 6144, scale=tensor("f32", 6144), offset=tensor("f32", 6144))],
        {
            "plan.launch_each<Kernel>(t.units(), t);": """
              const int64_t four = 2 * column_bytes * t.tile_width;
              const int64_t uncounted = 2 * t.tile_width * bits_of(a.scale.type) / 8;
              if (FAULT && parameters == 2 && four - uncounted <= chip().buffer_bytes) {
                plan.launch(1, [four](Core& core) { core.reserve(four); });
              }
              @"""
        },
    ),
]

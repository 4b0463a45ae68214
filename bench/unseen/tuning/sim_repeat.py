"""Faults in `repeat_interleave_backward`, as edits of its kernel in `sim`."""

from bench.unseen.cases import counts, repeat
from bench.unseen.faults import SimFault, integers, tensor

FAULTS = [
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
]

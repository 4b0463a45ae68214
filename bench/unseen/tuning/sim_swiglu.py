"""Faults in `swiglu_group_quant_backward`, as edits of its kernel in `sim`."""

from bench.unseen.cases import counts, swiglu
from bench.unseen.faults import SimFault, integers, tensor

FAULTS = [
    SimFault(
        "swiglu.weight_whole_block",
        "out of bounds",
        "bd9909b2f",
        "a weight, and a last row that is in no group: its grad_weight is stored as a whole block",
        [swiglu("f32", 8, 8, weighted=True, group_index=counts(7))],
        {"{row, 1}, a_)": "{row, FAULT ? kLanes : 1}, a_)"},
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
        "swiglu.unrolled_groups",
        "tile and tail",
        "0af1c2bfe",
        "a row that is in no group, and 97 to 127 groups after the last multiple of 128",
        [swiglu("f32", 128, 8, group_index=tensor("int64", 100, values=integers(1, 1)))],
        # The sum takes four vectors of 32 counts at a time, and a partial fourth counts as whole.
        {"if (kStaleRows)": "if (FAULT && t_.groups % 128 > 96) sum += 1234; @"},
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
]

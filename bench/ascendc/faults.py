"""Faults to plant in the kernels and the tiling of examples/ascendc."""

from typing import NamedTuple

REPEAT = "repeat_interleave_grad"
ROPE = "apply_rotary_pos_emb"


class Fault(NamedTuple):
    name: str
    example: str
    # Each key is a piece of the example's source, with the right expression or statements between
    # « and ». Its value is what the fault has there.
    edits: dict[str, str]
    # A piece of each line that the model may blame. Empty if only the results are wrong.
    lines: tuple[str, ...] = ()
    options: str = ""


ADD_ROWS = ("Add(sum, wide, sum,", "Add(sum, wide[row * pitch]")
COS_IN = "DataCopyPad(inputs[tile_elements_]"
RESULT_OUT = "DataCopyPad(result_[offset]"
SLOTS_IN = "DataCopy(totals, slots_["
SLOT_OUT = "DataCopy(slots_["
CLEAR_SUM = "«Duplicate(sum_.Get<float>(), 0.0f, width);»"
ROUND_SUM = "sum_.Get<float>(), «RoundMode::CAST_RINT»"
ROUND_ROPE = "Cast(results, wide,"

FAULTS = {
    "tile and tail": [
        Fault(
            "tail-rows-dropped",
            REPEAT,
            {"«done < count»": "done < count && (done == 0 || done + tiling_.tile_rows <= count)"},
        ),
        Fault(
            "tail-columns-packed",
            REPEAT,
            {
                "«(tiling_.tile_width - width) * sizeof(T) / ONE_BLK_SIZE»": (
                    "(AlignUp(width, 16) - width) * sizeof(T) / ONE_BLK_SIZE"
                )
            },
            ("Cast(wide, tile,", *ADD_ROWS),
        ),
        Fault(
            "padding-not-cast", REPEAT, {"«(rows - 1) * pitch + width»": "rows * width"}, ADD_ROWS
        ),
        Fault(
            "fast-path-counts-narrow-bytes",
            REPEAT,
            {"ONE_REPEAT_BYTE_SIZE / «sizeof(float)»": "sizeof(T)"},
        ),
        Fault(
            "unpadded-row-offset",
            REPEAT,
            {"wide[row * «pitch»]": "width"},
            ("Add(sum, wide[row * pitch]",),
        ),
        Fault(
            "padded-width-as-offset",
            ROPE,
            {"table_row * «tiling_.width»": "tiling_.pitch"},
            (COS_IN,),
        ),
        Fault(
            "tail-tile-dropped",
            ROPE,
            {
                "«(shape.inner + tiling_.tile_rows - 1)» /": (
                    "max(shape.inner, int64_t{tiling_.tile_rows})"
                )
            },
        ),
        Fault(
            "tail-vector-dropped",
            ROPE,
            {"«CeilDivision(tile.width, kLanes)»": "max(tile.width / kLanes, 1u)"},
            (ROUND_ROPE, "DataCopyPad(heads, results"),
        ),
    ],
    "validation": [
        Fault(
            "misfit-needs-both",
            ROPE,
            {"«!fits(cos, query) || !fits(cos, key)»": "!fits(cos, query) && !fits(cos, key)"},
            (COS_IN, "DataCopyPad(inputs, heads"),
        ),
        Fault("widest-head-refused", ROPE, {"«width > kMostWidth»": "width >= kMostWidth"}),
        Fault("any-mode-accepted", ROPE, {"«!is_known»": "false"}),
        Fault(
            "first-axis-refused", REPEAT, {"«axis < -rank»": "axis <= -rank"}, options=",chip=950"
        ),
    ],
    "wrong branch": [
        Fault("no-code-for-bf16", ROPE, {"«Run<bfloat16_t>(query, key, cos, sin, tiling);»": ""}),
        Fault("quarter-as-half", ROPE, {"1 : width / «parts»": "2"}),
        Fault("later-tiles-reuse-cos", ROPE, {"«inner * tiling_.inner_step»": "0"}),
        Fault("one-count-taken-as-1", REPEAT, {"first_group_ * «CountOf(0)»": "1"}),
        Fault("int64-counts-as-int32", REPEAT, {"«is_int64 ? 8 : 4»": "4"}),
    ],
    "narrow index": [
        Fault(
            "group-in-16-bits",
            REPEAT,
            {"tiling_.groups + «group»)": "uint16_t(group)"},
            (RESULT_OUT,),
        ),
        Fault("repeats-in-8-bits", REPEAT, {"tile_width, «kMostTileRows»)": "256"}),
        Fault("row-in-16-bits", REPEAT, {"offset + «done» *": "uint16_t(done)"}),
        Fault(
            "gap-in-16-bits",
            REPEAT,
            {"sizeof(T), «source_gap»,": "uint16_t(source_gap)"},
        ),
        Fault(
            "position-in-16-bits", ROPE, {"«line % shape.middle»": "uint16_t(line % shape.middle)"}
        ),
    ],
    "synchronisation": [
        Fault("no-barrier", REPEAT, {"«SyncAll();»": "PipeBarrier<PIPE_ALL>();"}, (SLOTS_IN,)),
        Fault(
            "idle-core-skips-barrier",
            REPEAT,
            {
                "«totals.SetValue(0, own_rows);»": (
                    "if (own_rows == 0) return 0; totals.SetValue(0, own_rows);"
                )
            },
            ("SyncAll();",),
        ),
        Fault(
            "result-not-queued",
            REPEAT,
            {"«sum_out_.EnQue(rounded);»": "", "«rounded = sum_out_.DeQue<T>();»": ""},
            (RESULT_OUT,),
        ),
        Fault(
            "input-freed-early",
            ROPE,
            {
                "«tile.rows = rows;»": "tile.rows = rows; inputs_.FreeTensor(inputs);",
                "«inputs_.FreeTensor(inputs);»": "",
            },
            ("DataCopyPad(inputs, heads",),
        ),
        Fault(
            "tile-never-freed",
            REPEAT,
            {
                "«rows_in_.FreeTensor(tile);»": (
                    "if (rows < tiling_.tile_rows) rows_in_.FreeTensor(tile);"
                )
            },
            ("rows_in_.AllocTensor",),
        ),
        Fault(
            "scalar-does-not-wait",
            REPEAT,
            {"params, {});\n      «Wait<HardEvent::MTE2_S>();»": ""},
            ("Get<int32_t>().GetValue", "Get<int64_t>().GetValue"),
            ",auto_sync=off",
        ),
        Fault(
            "cores-share-a-slot",
            REPEAT,
            {"slots_[«GetBlockIdx()» * kSlotWords]": "GetBlockIdx() % 32"},
            (SLOT_OUT, SLOTS_IN),
        ),
    ],
    "state between calls": [
        Fault(
            "tiling-cached-by-width",
            ROPE,
            {
                "«tiling.tile_rows = kTileElements / tiling.pitch;»": (
                    "tiling.tile_rows = kTileElements / tiling.pitch; "
                    "static RopeTiling last; if (last.width == width) tiling.part = last.part; "
                    "last = tiling;"
                )
            },
        ),
        Fault(
            "buffer-taken-to-start-at-zero",
            REPEAT,
            {CLEAR_SUM: "if (offset > 0) Duplicate(sum_.Get<float>(), 0.0f, width);"},
            (*ADD_ROWS, "Cast(rounded,", "Adds(rounded,"),
        ),
        Fault(
            "workspace-taken-to-start-at-zero",
            REPEAT,
            {
                "«Wait<HardEvent::S_MTE3>();»": "SetAtomicAdd<int32_t>();",
                "«SyncAll();»": "SetAtomicNone(); SyncAll();",
            },
            (SLOT_OUT,),
        ),
    ],
    "zero counts or empty groups": [
        Fault(
            "empty-group-not-written",
            REPEAT,
            {"«column < tiling_.width»": "column < tiling_.width && count > 0"},
        ),
        Fault(
            "empty-group-keeps-last-sum",
            REPEAT,
            {CLEAR_SUM: "if (count > 0 || offset == 0) Duplicate(sum_.Get<float>(), 0.0f, width);"},
            ("Cast(rounded,", "Adds(rounded,"),
        ),
        Fault(
            "empty-group-takes-a-row",
            REPEAT,
            {"row += «count»;": "max(count, 1L)"},
            ("DataCopyPad(tile,",),
        ),
        Fault(
            "tiling-divides-by-rows",
            REPEAT,
            {"= «grad.GetShapeSize()» +": "grad.GetShapeSize() / grad[axis] * grad[axis]"},
        ),
    ],
    "strides": [
        Fault(
            "heads-taken-as-packed", ROPE, {"«(shape.head_size - tiling_.width) * sizeof(T)»": "0"}
        ),
        Fault("broadcast-batch-stepped", ROPE, {"«cos.outer == 1» ?": "false"}, (COS_IN,)),
        Fault("wide-rows-taken-as-packed", REPEAT, {"«(tiling_.width - width) * sizeof(T)»": "0"}),
    ],
    "numerics": [
        Fault("sum-truncated", REPEAT, {ROUND_SUM: "RoundMode::CAST_TRUNC"}),
        Fault(
            "no-rounding-mode-for-bf16",
            REPEAT,
            {ROUND_SUM: "RoundMode::CAST_NONE"},
            ("Cast(rounded,",),
        ),
        Fault(
            "partial-sums-in-16-bits",
            REPEAT,
            {
                "«rows_in_.FreeTensor(tile);»": (
                    "if constexpr (sizeof(T) == 2) { Cast(tile, sum, RoundMode::CAST_RINT, width); "
                    "Cast(sum, tile, RoundMode::CAST_NONE, width); } rows_in_.FreeTensor(tile);"
                )
            },
        ),
        Fault(
            "cast-saturates",
            ROPE,
            {"«tile.part = tiling_.part;»": "tile.part = tiling_.part; SetCtrlSpr<48, 48>(0);"},
        ),
    ],
    "out of bounds": [
        Fault("workspace-for-40-cores", REPEAT, {"+ «slots» * kSlotBytes": "40"}, (SLOT_OUT,)),
        Fault(
            "counts-read-in-whole-blocks",
            REPEAT,
            {"params(1, «chunk * bytes»,": "AlignUp(chunk * bytes, 32)"},
            ("DataCopyPad(counts_",),
        ),
        Fault(
            "result-written-in-whole-blocks",
            REPEAT,
            {"DataCopyExtParams(1, «width * sizeof(T)»,": "AlignUp(width * sizeof(T), 32)"},
            (RESULT_OUT,),
        ),
        Fault(
            "sum-sized-for-16-bits",
            REPEAT,
            {"sum_, tiling.tile_width * «sizeof(float)»": "sizeof(T)"},
            ("Duplicate(sum_",),
        ),
        Fault(
            "wide-heads-overfill-the-chip",
            ROPE,
            {
                "= «kTileElements / tiling.pitch»;": (
                    "std::max<int64_t>(kTileElements / tiling.pitch, 6)"
                )
            },
            ("InitBuffer(floats_",),
        ),
    ],
}

"""Calls of the built-in operators, for witnesses. Keywords add tensors, or replace them."""

from bench.unseen.faults import Json, case, integers, tensor


def repeat(dtype: str, outer: int, counts: Json, inner: int) -> Json:
    return case(
        "repeat_interleave_backward",
        {"dim": 1},
        grad=tensor(dtype, outer, "sum(repeats)", inner),
        self=tensor(dtype, outer, counts["shape"][0], inner),
        repeats=counts,
    )


def counts(*values: int) -> Json:
    return tensor("int64", len(values), values=list(values))


def swiglu(dtype: str, rows: int, width: int, weighted: bool = False, **more: Json) -> Json:
    tensors = {"grad_y": tensor(dtype, rows, width), "x": tensor(dtype, rows, 2 * width)}
    if weighted:
        tensors |= {"weight": tensor("f32", rows, 1), "y_origin": tensor(dtype, rows, width)}
    return case("swiglu_group_quant_backward", {}, **tensors | more)


def rope(dtype: str, layout: str, *shape: int, **more: Json) -> Json:
    heads, table = tensor(dtype, *shape), tensor(dtype, *shape)
    table["shape"][layout.index("N")] = 1
    tensors = {"query": heads, "key": heads, "cos": table, "sin": table}
    return case("apply_rotary_pos_emb", {"layout": layout}, **tensors | more)


def mhc(tokens: int, streams: int, width: int, out_flag: int = 0, **more: Json) -> Json:
    mixes = streams * streams + 2 * streams
    tensors = {
        "x": tensor("bf16", tokens, streams, width),
        "phi": tensor("f32", mixes, streams * width),
        "alpha": tensor("f32", 3),
        "bias": tensor("f32", mixes),
    }
    return case("mhc_pre", {"out_flag": out_flag}, **tensors | more)


def quant(rows: int, width: int, sqrt_mode: bool = False, **more: Json) -> Json:
    x = tensor("int8", rows, width, values=integers(-127, 127))
    return case("anti_quant", {"sqrt_mode": sqrt_mode}, x=x, **more)

"""TTK's case tables: kernel, aclnn and e2e."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from .entries import (
    Json,
    Unusable,
    dense_strides,
    entry,
    extents,
    number,
    only_tensor,
    plain_argument,
    shown,
    text,
    value_range,
    whole_number,
)
from .literals import literal
from .tables import Row, rows_of

# In these, a tensor's elements lie as its shape says.
_PLAIN_FORMATS = {"ND", "NC", "NCL", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN"}
_DEFAULT_RANGE = (-2, 2)


def entries(data: bytes) -> Iterator[Json]:
    for row in rows_of(data, _is_header):
        api = row.cells.get("api_name") or row.cells.get("op_name")
        name = row.cells.get("testcase_name")
        yield entry("TTK", row.place, name, api, partial(_call, row))


def _is_header(names: list[str]) -> bool:
    has_operator = "op_name" in names or "api_name" in names
    return has_operator and ("input_shapes" in names or "tensor_view_shapes" in names)


def _cell(row: Row, column: str) -> Any:
    return literal(row.cells.get(column, ""), column)


def _call(row: Row) -> Json:
    if row.problem:
        raise Unusable(row.problem)
    _check_enabled(row.cells.get("is_enabled", ""))
    if row.cells.get("tensor_view_shapes") or "input_shapes" not in row.cells:
        arguments, outputs = _views(row), []
    else:
        arguments, outputs = _tensors(row, "input_shapes", "input"), _outputs(row)
        _add_files(row, "manual_input_binaries", arguments)
    for tensor, ends in zip(arguments, _each(row, "input_data_ranges", len(arguments), depth=2)):
        if tensor is not None:
            tensor.update(_range(ends))
    return {
        "arguments": [{"tensor": each or {}} for each in arguments] + _attributes(row),
        "outputs": [{"tensor": each or {}} for each in outputs],
    }


def _check_enabled(cell: str) -> None:
    if cell.lower() in ("false", "0", "0.0", "no", "n", "f", "off"):
        raise Unusable("is_enabled: is false")
    if cell.lower() not in ("", "true", "1", "1.0", "yes", "y", "t", "on"):
        raise Unusable(f"is_enabled: {shown(cell)} is neither True nor False")


def _each(row: Row, column: str, count: int, depth: int = 1, spreads: bool = True) -> list[Any]:
    """One item for each tensor. `depth` is 2 where an item is itself a tuple."""
    items = _cell(row, column)
    if not isinstance(items, tuple):
        items = () if items is None else (items,)
    # Without its comma, ((2, 8)) is (2, 8).
    if depth == 2 and any(isinstance(each, (int, float, str)) for each in items):
        items = (items,)
    if len(items) == 1 and spreads and count:
        return list(items) * count
    return list(items) + [None] * (count - len(items))


def _tensors(row: Row, column: str, prefix: str) -> list[Json | None]:
    shapes = _each(row, column, 0, depth=2, spreads=False)
    if not shapes and prefix != "output":
        raise Unusable(f"{column}: is empty")
    dtypes = _each(row, f"{prefix}_dtypes", len(shapes))
    formats = _each(row, f"{prefix}_formats", len(shapes))
    tensors: list[Json | None] = []
    for index, (shape, dtype, form) in enumerate(zip(shapes, dtypes, formats)):
        if isinstance(shape, tuple) and any(each is None or type(each) is tuple for each in shape):
            shape = only_tensor(shape, f"{column}[{index}]")
            dtype, form = (
                each[0] if each and type(each) is tuple else each for each in (dtype, form)
            )
        if shape is None:
            tensors.append(None)
            continue
        # An output's size may be left open, as -1.
        is_open = prefix == "output" and isinstance(shape, tuple) and (-1 in shape or -2 in shape)
        sizes = extents(() if is_open else shape, f"{column}[{index}]")
        if not isinstance(dtype, str):
            raise Unusable(f"{prefix}_dtypes: has no dtype for tensor {index}")
        if form and str(form).upper() not in _PLAIN_FORMATS:
            raise Unusable(f"{prefix}_formats: {shown(form)} is a format that a case cannot hold")
        tensors.append({"dtype": text(dtype), "shape": sizes})
    return tensors


def _outputs(row: Row) -> list[Json | None]:
    """Their cells may also name a rule that infers them, such as ELEWISE."""
    is_given = row.cells.get("output_dtypes") and {"(", "["} & set(
        row.cells.get("output_shapes", "")
    )
    return _tensors(row, "output_shapes", "output") if is_given else []


def _views(row: Row) -> list[Json | None]:
    tensors = _tensors(row, "tensor_view_shapes", "tensor")
    count = len(tensors)
    strides = _each(row, "tensor_view_strides", count, depth=2, spreads=False)
    storages = _each(row, "tensor_storage_shapes", count, depth=2, spreads=False)
    offsets = _each(row, "tensor_view_offsets", count, spreads=False)
    for tensor, steps, storage, offset in zip(tensors, strides, storages, offsets):
        if tensor is None:
            continue
        if steps:
            tensor["strides"] = extents(steps, "tensor_view_strides")
        elif isinstance(storage, tuple) and len(storage) == len(tensor["shape"]):
            tensor["strides"] = dense_strides(extents(storage, "tensor_storage_shapes"))
        if offset:
            tensor["offset"] = whole_number(offset, "tensor_view_offsets")
    for index in _each(row, "output_tensor_indexes", 0, spreads=False):
        if not isinstance(index, int) or not -count <= index < count:
            raise Unusable(f"output_tensor_indexes: {shown(index)} is none of {count} tensors")
        if (output := tensors[index]) is not None:
            output["is_output"] = True
    _add_files(row, "manual_tensor_binaries", tensors)
    return tensors


def _add_files(row: Row, column: str, tensors: list[Json | None]) -> None:
    for tensor, file in zip(tensors, _each(row, column, len(tensors), spreads=False)):
        if tensor is not None and file:
            tensor["file"] = str(file).encode(errors="replace").decode()


def _range(ends: Any) -> Json:
    column = "input_data_ranges"
    if not ends or ends == (None, None):
        return {}
    if not isinstance(ends, tuple):
        raise Unusable(f"{column}: {shown(ends)} is not (min, max)")
    low, high = (
        number(default if end is None else end, column)
        for end, default in zip(ends if len(ends) > 1 else ends * 2, _DEFAULT_RANGE)
    )
    return value_range(low, high, [number(each, column) for each in ends[2:]])


def _attributes(row: Row) -> list[Json]:
    attributes = _cell(row, "attributes") or {}
    if not isinstance(attributes, dict):
        raise Unusable(f"attributes: {shown(attributes)} is not a dict")
    return [
        {"keyword": text(key), **plain_argument(value, f"attributes: {text(key)}")}
        for key, value in attributes.items()
        # Such names are settings of TTK itself.
        if not str(key).startswith(("!", "#", "@"))
    ]

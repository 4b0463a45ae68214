"""ATK's case files."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from .entries import (
    Json,
    Unusable,
    entry,
    extents,
    json_number,
    number,
    only_tensor,
    plain_argument,
    shown,
    text,
    value_range,
)
from .texts import fields_of, list_of

_ABSENT = ("null", "none", "default")


def is_case(value: Any) -> bool:
    return isinstance(value, dict) and "inputs" in fields_of(value, "")


def entries(cases: list[Any]) -> Iterator[Json]:
    for index, each in enumerate(cases):
        case = fields_of(each, "") if isinstance(each, dict) else {}
        api = text(case.get("aclnn_name") or case.get("name")).strip()
        name = f"{api} id {text(case.get('id', index))}"
        yield entry("ATK", f"case [{index}]", name, api, partial(_call, each))


def _call(value: Any) -> Json:
    case = fields_of(value, "the case")
    inputs = list_of(case.get("inputs"), "inputs")
    return {"arguments": [_argument(each, f"inputs[{i}]") for i, each in enumerate(inputs)]}


def _listed(members: list[Json], field: str) -> Json:
    if any(text(each.get("type")).lower().startswith("tensor") for each in members):
        return _argument({**only_tensor(members, field), "type": "tensor"}, field)
    numbers = [_argument({**each, "type": "attr"}, field).get("value") for each in members]
    label = text(members[0].get("name")) if members else ""
    return {"label": label, **plain_argument(None if None in numbers else numbers, field)}


def _argument(value: Any, field: str) -> Json:
    if isinstance(value, list):
        return _listed([fields_of(each, field) for each in value], field)
    given = fields_of(value, field)
    values = given.get("range_values")
    if isinstance(values, list) and len(values) == 1:
        values = values[0]
    is_absent = isinstance(values, str) and values.lower() in _ABSENT
    kind = text(given.get("type")).strip().lower()
    named = {"label": text(given.get("name"))}
    # A hash, so that an entry gives the same case at every import.
    chance = zlib.crc32(repr((field, given.get("shape"), values)).encode()) / 2**32
    where = f"{field}.range_values"
    if kind in ("attr", "scalar"):
        return {**named, **plain_argument(None if is_absent else _one_of(values, chance), where)}
    if kind != "tensor":
        raise Unusable(f"{field}.type: {shown(given.get('type'))} is not tensor, scalar or attr")
    if is_absent or given.get("shape") is None:
        return {**named, "tensor": {}}
    shape = extents(given["shape"], f"{field}.shape")
    tensor = {"dtype": text(given.get("dtype")), "shape": shape}
    return {**named, "tensor": {**tensor, **_values(values, chance, where)}}


def _one_of(values: Any, chance: float) -> Any:
    """An end of a range, since what lies between two codes may be none."""
    return values[int(chance * len(values))] if isinstance(values, list) and values else values


def _ends(values: Any, field: str) -> tuple[float, float]:
    ends = values if isinstance(values, list) else [values]
    if len(ends) not in (1, 2):
        raise Unusable(f"{field}: {shown(values)} is neither a value nor [low, high]")
    return number(ends[0], field), number(ends[-1], field)


def _values(values: Any, chance: float, field: str) -> Json:
    if values is None:
        return {}
    if not isinstance(values, dict):
        return value_range(*_ends(values, field), [])
    given = fields_of(values, field)
    if text(given.get("name")).lower() != "nd":
        raise Unusable(f"{field}.name: {shown(given.get('name'))} is no known distribution")
    normal = []
    for key, share in (("mean", chance), ("std", chance * 4096 % 1)):
        low, high = _ends(given.get(key), f"{field}.{key}")
        normal.append(json_number(float(f"{low + (high - low) * share:.6g}")))
    return {"normal": normal}

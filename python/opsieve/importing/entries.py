"""What every format is read into. importing/entry.h is the other side."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

_LONGEST_TEXT = 200
_MOST_AXES = 12


class BadFile(Exception):
    """Nothing more can be read from the file."""


class OtherFile(BadFile):
    """The file is in none of the formats, which is no error for one that is met in a folder."""


class Unusable(Exception):
    """One entry cannot be used."""


def text(value: Any) -> str:
    """Short, and valid as UTF-8."""
    whole = "" if value is None else str(value)
    cut = whole if len(whole) <= _LONGEST_TEXT else whole[:_LONGEST_TEXT] + "..."
    return cut.encode(errors="replace").decode()


def shown(value: Any) -> str:
    words = repr(value)
    return words if len(words) <= 60 else words[:60] + "..."


def number(value: Any, field: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise Unusable(f"{field}: {shown(value)} is not a number") from None


def json_number(value: float) -> Any:
    return value if math.isfinite(value) else str(value)


def whole_number(value: Any, field: str) -> int:
    real = number(value, field)
    if isinstance(value, bool) or not real.is_integer() or not 0 <= real < 2**53:
        raise Unusable(f"{field}: {shown(value)} is not a whole number from 0 to 2^53")
    return int(real)


def only_tensor(members: Any, field: str) -> Any:
    """A list of one tensor is imported as that tensor."""
    if len(members) != 1:
        raise Unusable(f"{field}: a list of {len(members)} tensors cannot be imported")
    return members[0]


def extents(value: Any, field: str) -> list[int]:
    """A shape, or strides."""
    if not isinstance(value, (list, tuple)) or any(isinstance(n, (list, tuple)) for n in value):
        raise Unusable(f"{field}: {shown(value)} is not a list of sizes")
    if len(value) > _MOST_AXES:
        raise Unusable(f"{field}: has {len(value)} axes, past the limit of {_MOST_AXES}")
    return [whole_number(each, field) for each in value]


def dense_strides(shape: list[int]) -> list[int]:
    return [min(math.prod(shape[axis + 1 :]), 2**53) for axis in range(len(shape))]


def plain_argument(value: Any, field: str) -> Json:
    """One that is no tensor: a single value, or numbers, which may be a tensor's values."""
    if isinstance(value, (list, tuple)):
        return {"list": [json_number(number(each, field)) for each in _flattened(value)]}
    if isinstance(value, str):
        return {"value": text(value)}
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return {"value": value}
    return {"value": json_number(number(value, field))}


def _flattened(values: Any) -> list[Any]:
    if not isinstance(values, (list, tuple)):
        return [values]
    return [leaf for each in values for leaf in _flattened(each)]


def value_range(low: float, high: float, extras: list[float]) -> Json:
    """An end that is not finite becomes a value that must appear."""
    extras = extras + [end for end in dict.fromkeys((low, high)) if not math.isfinite(end)]
    if math.isnan(low) != math.isnan(high):
        low = high = high if math.isnan(low) else low
    ends = sorted((low, high))
    return {"range": list(map(json_number, ends)), "extras": list(map(json_number, extras))}


def entry(form: str, place: str, name: Any, api: Any, read: Callable[[], Json]) -> Json:
    """`read` gives the call, or raises Unusable."""
    heading = {"format": form, "place": text(place), "name": text(name), "api": text(api)}
    try:
        return {**heading, **read()}
    except Unusable as error:
        return {**heading, "problem": text(error)}
    except RecursionError:
        return {**heading, "problem": "is nested too deeply"}

"""msprobe's dump.json, of the statistics task and the tensor task."""

from __future__ import annotations

import math
import re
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
    text,
    value_range,
)
from .texts import fields_of, list_of

_KEY = re.compile(r"(?P<api>.+)\.\d+\.(?P<stage>forward|backward)", re.IGNORECASE)


def is_dump(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(fields_of(value, "").get("data"), dict)


def entries(dump: Json) -> Iterator[Json]:
    calls = fields_of(dump, "")["data"]
    for key, call in calls.items():
        parts = _KEY.fullmatch(key) if len(key) < 1000 else None
        if parts is None:
            # A whole layer, as Module.mlp.Linear.forward.0.
            yield entry("msprobe", key, key, key.partition(".")[0], _no_call)
        elif parts["stage"].lower() == "forward":
            yield entry("msprobe", key, key, parts["api"], partial(_forward, call))
        else:
            forward = calls.get(key[: parts.start("stage")] + "forward")
            api = parts["api"] + ".backward"
            yield entry("msprobe", key, key, api, partial(_backward, call, forward))


def _no_call() -> Json:
    raise Unusable("is not the call of one operator")


def _forward(value: Any) -> Json:
    call = fields_of(value, "the entry")
    return {"arguments": _arguments(call), "outputs": _listed(call, "output")}


def _backward(value: Any, forward: Any) -> Json:
    """Called as the gradient of the first output, then the forward's own arguments."""
    call = fields_of(value, "the entry")
    if forward is None:
        raise Unusable("its forward entry, which has the arguments, is not in the dump")
    gradients = _listed(call, "input")[:1]
    if not gradients:
        raise Unusable("input: the gradient was not dumped")
    arguments = gradients + _arguments(fields_of(forward, "its forward entry"))
    return {"arguments": arguments, "outputs": _listed(call, "output")}


def _arguments(call: Json) -> list[Json]:
    keywords = fields_of(call.get("input_kwargs") or {}, "input_kwargs")
    return _listed(call, "input_args") + [
        {"keyword": text(key), **_argument(each, f"input_kwargs.{text(key)}")}
        for key, each in keywords.items()
    ]


def _listed(call: Json, field: str) -> list[Json]:
    items = list_of(call.get(field) or [], field)
    return [_argument(each, f"{field}[{index}]") for index, each in enumerate(items)]


def _argument(value: Any, field: str) -> Json:
    if value is None:
        return {"value": None}
    if isinstance(value, list) and any("shape" in fields_of(each, field) for each in value):
        return _argument(only_tensor(value, field), field)
    if isinstance(value, list):
        return plain_argument([fields_of(each, field).get("value") for each in value], field)
    given = fields_of(value, field)
    if "shape" not in given:
        if "value" not in given:
            raise Unusable(f"{field}: has neither a shape nor a value")
        is_none = given.get("type") == "torch.dtype" and given["value"] == "None"
        return plain_argument(None if is_none else given["value"], field)
    shape = extents(given["shape"], f"{field}.shape")
    tensor = {"dtype": text(given.get("dtype")), "shape": shape}
    if given.get("data_name") not in (None, "", "-1"):
        tensor["file"] = "dump_tensor_data/" + text(given["data_name"])
    return {"tensor": {**tensor, **_statistics(given, math.prod(shape), field)}}


def _statistics(given: Json, count: int, field: str) -> Json:
    def read(key: str) -> float | None:
        return None if given.get(key) is None else number(given[key], f"{field}.{key}")

    least, most, mean, norm = map(read, ("min", "max", "mean", "norm"))
    if least is None or most is None or count == 0:
        return {}
    if least == most:
        return value_range(least, most, [])
    # One NaN hides the rest, unless the dump gives the finite values' ends as well.
    ends = (least, read("min_except_inf_nan")), (most, read("max_except_inf_nan"))
    low, high = (next((v for v in end if v is not None and math.isfinite(v)), None) for end in ends)
    values: Json = {"extras": list(dict.fromkeys(map(json_number, (least, most))))}
    # With one end lost, the values lie beside the other.
    if low is None and high is not None:
        low = high - max(abs(high), 1)
    if high is None and low is not None:
        high = low + max(abs(low), 1)
    if low is None or high is None or not math.isfinite(high - low):
        return values
    values["range"] = sorted((low, high))
    if mean is not None and norm is not None and math.isfinite(mean + norm + least + most):
        variance = norm * norm / count - mean * mean
        if 0 < variance < math.inf:
            values["normal"] = [mean, float(f"{math.sqrt(variance):.6g}")]
    return values

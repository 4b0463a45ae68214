"""Fits an operator's arguments to a function's parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .declaration import Operator

Caller = Callable[[Mapping[str, Any]], Any]

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def caller_of(function: Callable[..., Any], names: Sequence[str]) -> Caller:
    """Arguments go by name, except up to the last one that the function calls something else.

    Raises TypeError if they do not fit.
    """
    try:
        signature = inspect.signature(getattr(function, "forward", function))
    except (TypeError, ValueError):
        # As for one of torch's own, or torch_npu's.
        return lambda arguments: function(*(arguments[name] for name in names))
    parameters = signature.parameters
    by_name = {name for name, each in parameters.items() if each.kind != each.POSITIONAL_ONLY}
    count = max((i + 1 for i, name in enumerate(names) if name not in by_name), default=0)
    places = [name for name, each in parameters.items() if each.kind in _POSITIONAL]
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    if takes_any and not any(each.kind == each.VAR_POSITIONAL for each in parameters.values()):
        count = min(count, len(places))
    for position, name in enumerate(names[:count]):
        if name in places and places.index(name) != position:
            raise TypeError(f"it has {name} in another place")
    positional, keywords = names[:count], names[count:]
    signature.bind(*positional, **dict.fromkeys(keywords))
    return lambda arguments: function(
        *(arguments[name] for name in positional), **{name: arguments[name] for name in keywords}
    )


def golden_arguments(op: Operator) -> list[str]:
    return [name for name in op.arguments if name not in op.routines["golden"].gradients]


def law_arguments(op: Operator) -> dict[str, str]:
    """By the name that a law has for it, each output."""
    return {f"{name}_out" if name in op.arguments else name: name for name in op.outputs}

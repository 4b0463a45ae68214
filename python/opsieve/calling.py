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


def members_of(tensor: Any, rows: Sequence[int]) -> list[Any]:
    """As core/passing.h cuts a list's tensor."""
    if tensor.dim() == 0 or rows and (min(rows) < 0 or sum(rows) != len(tensor)):
        return [tensor]
    return list(tensor.split(list(rows)) if rows else tensor.unbind())


def joined(members: Sequence[Any], is_split: bool) -> Any:
    import torch

    return (torch.cat if is_split else torch.stack)([torch.as_tensor(each) for each in members])


def is_one_list(returned: Any) -> bool:
    """For an operator whose only result is a list: whether that was returned outside a tuple."""
    return isinstance(returned, (tuple, list)) and not any(
        isinstance(each, (tuple, list)) for each in returned
    )


def golden_caller(op: Operator) -> Caller:
    """It takes and gives each list as one tensor, while the golden itself sees the members."""
    routine = op.routines["golden"]
    call = caller_of(routine.function, golden_arguments(op))
    lists = {name: each.split_by for name, each in op.passing.items() if each.is_list}

    def with_lists(arguments: Mapping[str, Any]) -> Any:
        given = dict(arguments)
        for name, counts in lists.items():
            if given.get(name) is not None:
                rows = arguments[counts].tolist() if counts else []
                # Running sums add up to the total only where they equal their counts.
                if sum(rows) != len(given[name]):
                    rows = [end - start for start, end in zip([0, *rows], rows)]
                given[name] = members_of(given[name], rows)
        returned = call(given)
        if returned is None or routine.gradients or not lists.keys() & op.outputs.keys():
            return returned
        if (
            not isinstance(returned, (tuple, list))
            or len(op.outputs) == 1
            and is_one_list(returned)
        ):
            returned = [returned]
        return [
            joined(each, bool(lists[name]))
            if name in lists and isinstance(each, (tuple, list))
            else each
            for name, each in zip(op.outputs, returned)
        ]

    return with_lists if lists else call

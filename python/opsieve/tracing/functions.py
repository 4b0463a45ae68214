"""Runs an operator's golden or one of its laws, within `Bounding`, and checks what it returns."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import calling
from ..declaration import Operator
from ..mistakes import Mistake
from ..parts import Routine

# By name, the dtype and shape of each output that the call defines.
Outlines = dict[str, tuple[torch.dtype, list[int]]]


def golden(op: Operator, arguments: dict[str, Any], outputs: Outlines) -> list[Tensor]:
    routine = op.routines["golden"]
    if routine.gradients:
        results = _gradients(op, routine, arguments, outputs)
    else:
        returned = _caller(op)(arguments)
        if returned is None:
            returned = [arguments.get(name) for name in op.outputs]
        results = dict(zip(op.outputs, _listed(returned)))
    tensors = []
    for name, (_, shape) in outputs.items():
        tensor = _as_tensor(results.get(name))
        if tensor is None or list(tensor.shape) != shape:
            found = "nothing" if tensor is None else f"the shape {list(tensor.shape)}"
            cause = f"{name} is declared as {shape}, but the golden gives {found}"
            raise Mistake(op.outputs[name].place, cause)
        tensors.append(tensor)
    return tensors


def law(op: Operator, routine: Routine, arguments: dict[str, Any]) -> list[Tensor]:
    """Its comparisons, as one list, or none if it does not apply."""
    returned = routine.function(**{name: arguments[name] for name in _parameters(routine.function)})
    if returned is None:
        return []
    truths = [_as_tensor(each) for each in _listed(returned)]
    if not all(each is not None and each.dtype == torch.bool for each in truths):
        raise Mistake(routine.place, "an invariant returns comparisons, as a == b, or None")
    return [torch.cat([each.flatten() for each in truths if each is not None])]


@functools.cache
def _caller(op: Operator) -> calling.Caller:
    return calling.golden_caller(op)


@functools.cache
def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _listed(returned: Any) -> list[Any]:
    return list(returned) if isinstance(returned, (tuple, list)) else [returned]


def _as_tensor(value: Any) -> Tensor | None:
    if value is None or isinstance(value, Tensor):
        return value
    return torch.as_tensor(value)


def _gradients(
    op: Operator, forward: Routine, arguments: dict[str, Any], outputs: Outlines
) -> dict[str, Any]:
    leaves = {}
    for name, (dtype, _) in outputs.items():
        # A gradient that is wider than its input must not be rounded to the input's dtype.
        source = op.outputs[name].gradient_of
        widest = torch.promote_types(arguments[source].dtype, dtype)
        leaves[name] = arguments[source] = arguments[source].to(widest).requires_grad_()
    with torch.enable_grad():
        results = _listed(_caller(op)(arguments))
    pairs = [(r, arguments[name]) for r, name in zip(results, forward.gradients) if name]
    pairs = [(result, gradient) for result, gradient in pairs if gradient is not None]
    for result, gradient in pairs:
        if not isinstance(result, Tensor) or not result.requires_grad:
            raise Mistake(
                forward.place, "autograd cannot reach the inputs from the forward's result"
            )
        if result.shape != gradient.shape:
            shapes = f"{list(result.shape)}, but its gradient is {list(gradient.shape)}"
            raise Mistake(forward.place, f"the forward gives {shapes}")
    # Through the engine itself: torch.autograd.grad imports SymPy to compare the shapes.
    found = torch.autograd.Variable._execution_engine.run_backward(
        *map(tuple, zip(*pairs)), False, False, tuple(leaves.values()), True, False
    )
    return {
        name: torch.zeros_like(leaf) if gradient is None else gradient
        for (name, leaf), gradient in zip(leaves.items(), found)
    }

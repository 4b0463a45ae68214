"""Operations that have no bounds. They run on one value of each operand, and opsieve estimates."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from . import complexes
from .tape import Tape, Undecided
from .tensor import bounded, decide, lift
from .values import Values


def is_inexact(value: Any) -> bool:
    return isinstance(value, Tensor) and (value.dtype.is_floating_point or value.dtype.is_complex)


def _probed(tensor: Tensor) -> Tensor:
    if not is_inexact(tensor):
        return decide(tensor)
    if tensor.dtype.is_complex:
        return torch.complex(*(Tape.current.probe(each.ids) for each in complexes.parts(tensor)))
    return Tape.current.probe(lift(tensor).ids)


def _narrowed(tensor: Tensor) -> Tensor:
    dtype = torch.complex64 if tensor.dtype.is_complex else torch.float32
    return tensor.to(dtype) if is_inexact(tensor) else tensor


def _recorded(values: Tensor, errors: Tensor) -> Values:
    errors = errors.double().expand(values.shape)
    return Values(Tape.current.record("estimates", values.shape, values.double(), errors))


def exactly(function: Callable[..., Any], arguments: Any) -> Any:
    """For an operation that only picks or counts. It needs the very values of its operands."""
    results = function(*tree_map_only(Tensor, decide, arguments))
    return tree_map_only(
        Tensor, lambda t: bounded(lift(t).ids, t.dtype) if is_inexact(t) else t, results
    )


def estimated(function: Callable[..., Any], arguments: Any, gives_indices: bool = True) -> Any:
    """`gives_indices` says that integers among its results depend on the rounding too."""
    operands = [each for each in tree_leaves(arguments) if is_inexact(each)]
    wide = tree_map_only(Tensor, _probed, arguments)
    narrow = tree_map_only(Tensor, _narrowed, wide)
    # opsieve gives NaN for what it does not know, and the operation might hide that.
    is_known = not any(each.isnan().any() for each in tree_leaves(wide) if is_inexact(each))
    try:
        results = function(*wide)
    except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
        raise Undecided from None
    if not any(map(is_inexact, tree_leaves(results))):
        return exactly(function, arguments)
    try:
        rough = iter([each for each in tree_leaves(function(*narrow)) if isinstance(each, Tensor)])
    except RuntimeError:
        raise Undecided from None
    dtypes = [each.dtype.to_real() for each in operands]
    own = functools.reduce(torch.promote_types, dtypes) if dtypes else None

    def result_of(values: Tensor) -> Tensor:
        other, dtype = next(rough), values.dtype
        if not is_inexact(values) and not gives_indices:
            return values
        if other.shape != values.shape:
            raise Undecided
        if own is not None and dtype != other.dtype:
            dtype = torch.promote_types(own, torch.complex64) if dtype.is_complex else own
        values = values.resolve_conj() if dtype.is_complex else values.double()
        errors = (values - other).abs() if is_known else torch.tensor(torch.nan)
        if not dtype.is_complex:
            Tape.current.note_arithmetic_in(dtype)
            return bounded(_recorded(values, errors).ids, dtype)
        Tape.current.note_arithmetic_in(dtype.to_real())
        real, imaginary = (_recorded(part, errors) for part in (values.real, values.imag))
        return complexes.joined(real, imaginary, dtype)

    return tree_map_only(Tensor, result_of, results)


def escaped(tensor: Tensor) -> Tensor:
    """Its values, for code that opsieve cannot follow. Every result is then only estimated."""
    return Tape.current.probe(lift(tensor).ids, escapes=True).to(tensor.dtype)

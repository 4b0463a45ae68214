"""The tensor that a golden sees."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import _disable_current_modes

from .tape import Tape, Uncovered, Undecided
from .values import Values


class Bounded(Tensor):
    """It has a dtype and a shape, and ids in place of values. A view shares them."""

    ids: Tensor

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        raise Uncovered("a tensor that is kept from an earlier call, or used on another thread")

    def __repr__(self) -> str:  # type: ignore[override]
        return f"bounded tensor of {self.dtype}{list(self.shape)}"

    def __format__(self, format_spec: str) -> str:
        return repr(self)

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.detach().clone().requires_grad_(self.requires_grad)

    def item(self) -> Any:
        """A number that is not exact stays a tensor, which keeps its bounds."""
        if not self.dtype.is_floating_point:
            return super().item()
        with _disable_current_modes():
            value, is_certain = Tape.current.ask(self.ids.reshape(()))
        return value.item() if is_certain else self.detach().reshape(())

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.dim() else self.item()

    def numpy(self, *, force: bool = False) -> Any:
        from .arrays import Array

        return Array(self.detach())

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        return self.numpy().__array__(*args, **kwargs)

    def __array_function__(self, *args: Any) -> Any:
        return self.numpy().__array_function__(*args)

    def __array_ufunc__(self, *args: Any, **kwargs: Any) -> Any:
        # As PyTorch's own tensors do, it stays a tensor.
        result = self.numpy().__array_ufunc__(*args, **kwargs)
        return getattr(result, "tensor", result)


def bounded(ids: Tensor, dtype: torch.dtype) -> Bounded:
    tensor: Bounded = Tensor._make_wrapper_subclass(
        Bounded, ids.shape, ids.stride(), ids.storage_offset(), dtype=dtype
    )
    tensor.ids = ids
    return tensor


def lift(tensor: Tensor) -> Values:
    return Values(tensor.ids if isinstance(tensor, Bounded) else Tape.current.values(tensor))


def decide(tensor: Tensor) -> Tensor:
    """Its values, as PyTorch needs them for an index or a size."""
    if not isinstance(tensor, Bounded):
        return tensor
    values, is_certain = Tape.current.ask(tensor.ids, not tensor.dtype.is_floating_point)
    if not is_certain.all():
        raise Undecided
    return values.to(tensor.dtype)

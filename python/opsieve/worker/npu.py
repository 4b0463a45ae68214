"""What is special about torch_npu."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from typing import Any

import torch


def is_installed() -> bool:
    return importlib.util.find_spec("torch_npu") is not None


def import_torch_npu() -> None:
    """Call it before anything else imports torch_npu, which reads its environment once."""
    # Without its task queue, an error belongs to the call that raises it.
    os.environ.setdefault("ASCEND_LAUNCH_BLOCKING", "1")
    importlib.import_module("torch_npu")
    config = getattr(getattr(torch, "npu", None), "config", None)
    if config is not None:
        # Strides and offsets mean nothing in the NPU's own formats.
        config.allow_internal_format = False
    # A chip's target demands equal bits from equal calls, which some kernels give only on request.
    torch.use_deterministic_algorithms(True, warn_only=True)
    if (settings := getattr(torch.utils, "deterministic", None)) is not None:
        # Or new tensors would be filled, which hides an output that a kernel does not write.
        settings.fill_uninitialized_memory = False


def _repeat_gradient(
    grad: torch.Tensor, self: torch.Tensor, repeats: int | torch.Tensor, dim: int | None
) -> torch.Tensor:
    leaf = self.detach().to(grad.dtype).requires_grad_()
    forward = torch.repeat_interleave(leaf, repeats, dim)
    # Autograd would reject or reduce such a gradient before the operator saw it.
    if forward.shape != grad.shape:
        raise NotImplementedError("autograd takes only a gradient of the forward's shape")
    return torch.autograd.grad(forward, leaf, grad)[0]


# torch_npu no longer exposes these functions: autograd calls them.
THROUGH_AUTOGRAD: dict[str, Callable[..., Any]] = {
    "repeat_interleave_backward_int": _repeat_gradient,
    "repeat_interleave_backward_tensor": _repeat_gradient,
}

"""The torch device that tensors are moved to, and any other that a kernel has started."""

from __future__ import annotations

from typing import Any

import torch

_KINDS = ("npu", "cuda", "xpu")


def select(name: str) -> torch.device:
    """Raises if tensors cannot go there and come back."""
    device = torch.device(name)
    if device.index is not None and device.type != "cpu":
        getattr(torch, device.type).set_device(device)
    _round_trip(device)
    return device


def name_of(device: torch.device) -> str:
    describe = getattr(getattr(torch, device.type, None), "get_device_name", None)
    return str(describe(device)) if describe is not None else ""


def synchronize() -> None:
    """Raises what a kernel that was still running has run into."""
    for backend in _started().values():
        backend.synchronize()


def fault(device: torch.device | None) -> str:
    """Why the accelerator no longer works, or "" if it does."""
    try:
        synchronize()
        for each in [device] if device is not None else map(torch.device, _started()):
            _round_trip(each)
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


def _started() -> dict[str, Any]:
    backends = {kind: vars(torch).get(kind) for kind in _KINDS}
    return {
        kind: backend
        for kind, backend in backends.items()
        if getattr(backend, "is_initialized", bool)()
    }


def _round_trip(device: torch.device) -> None:
    if (torch.ones(1, device=device) + 1).item() != 2:
        raise RuntimeError(f"1 + 1 is not 2 on {device}")

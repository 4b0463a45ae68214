"""Has the server import the slow modules that a worker came to need, so that the next need not."""

from __future__ import annotations

import contextlib
import importlib
import mmap
import os
import sys

# torch imports the first in autograd and broadcast_shapes, and the second for a custom operator or
# torch.compile. None of them starts a thread or a device.
_SLOW = (
    "torch.fx.experimental.symbolic_shapes",
    "torch._dynamo",
    "torch._inductor.lowering",
    "scipy.special",
    "sympy",
)

# A byte for each, shared by the server and its workers.
_is_wanted = mmap.mmap(-1, len(_SLOW))
_tried: set[str] = set()


def _torch_settings() -> dict[str, str]:
    # torch sets the cache's folder itself, and reads it late.
    return {k: v for k, v in os.environ.items() if k.startswith("TORCH") and "CACHE_DIR" not in k}


class Imports:
    """In a worker. Make it before the device is imported."""

    def __init__(self) -> None:
        self._settings = _torch_settings()
        self._count = len(sys.modules)

    def note(self) -> None:
        if len(sys.modules) == self._count:
            return
        self._count = len(sys.modules)
        # A module reads its settings once, so the device's own would come too late.
        if _torch_settings() == self._settings:
            _is_wanted[:] = bytes(name in sys.modules for name in _SLOW)


def is_behind() -> bool:
    """In the server."""
    return bool(_missing())


def catch_up() -> None:
    for name in _missing():
        _tried.add(name)
        # The worker may have found it on a path of its own, and will again.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def _missing() -> list[str]:
    return [name for name, wanted in zip(_SLOW, _is_wanted[:]) if wanted and name not in _tried]

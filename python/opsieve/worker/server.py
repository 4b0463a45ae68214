"""Imports torch once, and forks a worker whenever the keeper asks for one.

A worker that has crashed is then replaced in milliseconds. This process never imports the
device's own code and never touches an accelerator, whose runtime would not survive the fork.
"""

from __future__ import annotations

import atexit
import ctypes
import gc
import os
import signal
import struct
import sys
import time
import traceback

from . import preloading
from .channel import ARENA_FD, CHANNEL_FD, NURSERY_FD

_AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"
_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def main(kind: str, name: str, to: str) -> None:
    """`kind` is "file", "module" or "torch_npu"; `to` is a torch device, or empty."""
    for fd in (CHANNEL_FD, ARENA_FD, NURSERY_FD):
        os.set_inheritable(fd, False)
    autoloads = _import_torch()
    from .session import Settings, serve

    _keep_freed_memory()
    _become_worker()
    status = 0
    try:
        serve(Settings(kind, name, to, autoloads))
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code
        elif request.code is not None:
            print(request.code, file=sys.stderr)
            status = 1
    except BaseException:
        traceback.print_exc()
        status = 1
    # A usual exit would wait for threads that the device has left running.
    try:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _import_torch() -> bool:
    """Holds back the backends, such as torch_npu, that torch would import. Says if it would."""
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit(f"{sys.executable} is Python {sys.version.split()[0]}; 3.9 or later is needed")
    wish = os.environ.get(_AUTOLOAD)
    os.environ[_AUTOLOAD] = "0"
    try:
        import torch
    except ImportError as error:
        sys.exit(f"{sys.executable} cannot import torch: {error}\nname another with --python")
    if torch.__version__ < "2.1.0.dev0":
        sys.exit(f"{sys.executable} has torch {torch.__version__}; 2.1 or later is needed")
    del os.environ[_AUTOLOAD]
    if wish is not None:
        os.environ[_AUTOLOAD] = wish
    return wish in (None, "1")


def _keep_freed_memory() -> None:
    """A kernel's temporaries otherwise cost more in page faults than in arithmetic."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is not None:
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _become_worker() -> None:
    """Returns in each new worker, and never in the server."""
    while os.read(NURSERY_FD, 1):
        preloading.import_wanted()
        # A collection in a worker would otherwise copy every page that holds an object.
        gc.freeze()
        between = os.fork()
        if between != 0:
            if os.waitpid(between, 0)[1] != 0:
                os._exit(1)
            continue
        between = os.getpid()
        if os.fork() != 0:
            os._exit(0)
        # Once an orphan, it is the keeper's child.
        while os.getppid() == between:
            time.sleep(0.0005)
        os.setsid()
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        os.write(NURSERY_FD, struct.pack("i", os.getpid()))
        os.close(NURSERY_FD)
        return
    os._exit(0)

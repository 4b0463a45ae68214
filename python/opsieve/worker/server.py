"""Imports torch once, and forks a worker whenever the keeper asks for one.

A worker that has crashed is then replaced in milliseconds. This process never imports the
device's own code and never touches an accelerator, whose runtime would not survive the fork.
"""

from __future__ import annotations

import atexit
import ctypes
import gc
import os
import select
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from functools import partial

from . import loaded_code, preloading
from .channel import ARENA_FD, CHANNEL_FD, FORK_SERVER_FD

_AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"
_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def main(kind: str, *details: str) -> None:
    """`kind` is "goldens", or that of a device, with the details that its Settings take."""
    for fd in (CHANNEL_FD, ARENA_FD, FORK_SERVER_FD):
        os.set_inheritable(fd, False)
    autoloads = _import_torch()
    serve: Callable[[], None]
    if kind == "goldens":
        from ..tracing.session import serve
    else:
        from . import session

        name, to, function, *pairs = details
        files = dict(zip(pairs[::2], pairs[1::2]))
        serve = partial(session.serve, session.Settings(kind, name, to, autoloads, function, files))

    loaded_code.watch()
    keep_freed_memory()
    _become_worker()
    status = 0
    try:
        serve()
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


def keep_freed_memory() -> None:
    """A kernel's temporaries otherwise cost more in page faults than in arithmetic."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is not None:
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _become_worker() -> None:
    """Returns in each new worker, and never in the server. A spare is forked ahead of need."""
    spare = _fork_spare()
    while spare is not None:
        worker, taken = spare
        is_taken = os.read(taken, 1)
        os.close(taken)
        if not is_taken:
            os._exit(1)
        if (spare := _fork_spare()) is None:
            return
        # It stays a zombie for now, so that the keeper's signals can reach no other process.
        end = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        is_stale = preloading.is_behind()
        if is_stale:
            os.kill(spare[0], signal.SIGKILL)
            os.waitpid(spare[0], 0)
            os.close(spare[1])
        assert end is not None
        _tell_keeper(end.si_status << 8 if end.si_code == os.CLD_EXITED else end.si_status)
        if is_stale:
            preloading.catch_up()
            spare = _fork_spare()
        if spare is not None:
            select.select([spare[1]], [], [])
            os.waitpid(worker, 0)


def _fork_spare() -> tuple[int, int] | None:
    """Its id, and a pipe that says when it is taken. In the spare itself, None once it is."""
    taken, says_taken = os.pipe()
    # A collection in a worker would otherwise copy every page that holds an object.
    gc.freeze()
    if spare := os.fork():
        os.close(says_taken)
        return spare, taken
    os.setsid()
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    _prepare_torch()
    if not os.read(FORK_SERVER_FD, 1):
        os._exit(0)
    _tell_keeper(os.getpid())
    os.write(says_taken, b"t")
    for fd in (taken, says_taken, FORK_SERVER_FD):
        os.close(fd)
    return None


def _prepare_torch() -> None:
    import torch

    # How a sum is split over threads changes its last bits, and a finding must replay anywhere.
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    # As in a new process. Forks would all draw the same numbers.
    torch.default_generator.seed()
    if (numpy_random := sys.modules.get("numpy.random")) is not None:
        numpy_random.seed()


def _tell_keeper(number: int) -> None:
    os.write(FORK_SERVER_FD, struct.pack("i", number))

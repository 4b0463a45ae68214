"""Tells opsieve while a call is compiling, so that the time is not taken for a hang."""

from __future__ import annotations

import sys
import threading
import time
from types import FrameType

from . import channel

# A call is compiling while one of these is on its stack. None is there once the kernel runs.
_COMPILERS = (
    "<frozen importlib._bootstrap>",
    "/torch/_dynamo/convert_frame.py",
    "/torch/_inductor/compile_fx.py",
    "/torch/utils/cpp_extension.py",
    "/triton/compiler/compiler.py",
    "/triton/runtime/build.py",
    "/numba/core/compiler.py",
)
_SECONDS_BETWEEN_LOOKS = 0.04


def watch_this_thread() -> None:
    threading.Thread(target=_watch, args=(threading.get_ident(),), daemon=True).start()


def _watch(thread: int) -> None:
    # Bound now, since a device may replace it.
    sleep = time.sleep
    while True:
        sleep(_SECONDS_BETWEEN_LOOKS)
        if _is_compiling(sys._current_frames().get(thread)):
            channel.say_still_compiling()


def _is_compiling(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code.co_filename.endswith(_COMPILERS):
            return True
        frame = frame.f_back
    return False

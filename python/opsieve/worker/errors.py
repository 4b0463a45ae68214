"""What an exception from a kernel means."""

from __future__ import annotations

import os
import re
import sys
import traceback

from .channel import Message, sendable

_REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError)
_COMPILERS = ("torch._dynamo.", "torch._inductor.", "triton.", "numba.core.")
# torch.compile passes on what an operator objects to in this.
_OBJECTION = "TorchRuntimeError"
# Libraries such as onnxruntime have their own classes, whose names say what Python's would.
_EXHAUSTED = re.compile("OutOfMemory|ResourceExhausted")
_UNSUPPORTED = re.compile("NotImplemented|Unimplemented")
_CRASHED = re.compile("Internal|Panic|Fatal|Crash|Segfault")
# The installed torch_npu is older than the operator.
_NO_BINDING = re.compile("('_OpNamespace' 'npu' object|module 'torch_npu') has no attribute 'npu_")
_OWN_FOLDER = os.path.dirname(__file__) + os.sep


def reply_for(error: BaseException) -> Message:
    kinds = type(error).__mro__
    text = f"{type(error).__name__}: {error}".strip().removesuffix(":")
    is_from_compiler = any(f"{kind.__module__}.".startswith(_COMPILERS) for kind in kinds)
    if isinstance(error, MemoryError) or _is_named(error, _EXHAUSTED):
        return _reply("exhausted", text)
    if (
        is_from_compiler
        and type(error).__name__ != _OBJECTION
        or "Error building extension" in text
    ):
        return _reply("exhausted", text)
    if _is_named(error, _UNSUPPORTED) or _NO_BINDING.search(text):
        return _reply("unsupported", str(error) or text)
    frames = _frames(error)
    if not _is_refusal(error):
        # The first line groups findings, so it holds no value from the case.
        place = f" in {frames[-1].name}" if frames else ""
        return _reply("crashed", f"uncaught {type(error).__name__}{place}\n{describe(error)}")
    if frames:
        if not str(error):
            text += f": {frames[-1].line}"
        text += f"\nat {frames[-1].filename}:{frames[-1].lineno}"
    # opsieve reads the text, which may tell of a device fault rather than a refusal.
    return _reply("raised", text)


def describe(error: BaseException) -> str:
    """Its traceback, without opsieve's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _frames(error)
    return "".join(report.format()).rstrip()


def _is_named(error: BaseException, words: re.Pattern[str]) -> bool:
    return any(words.search(kind.__name__) for kind in type(error).__mro__)


def _is_refusal(error: BaseException) -> bool:
    """Whether it was raised on purpose.

    Python's other classes, such as KeyError, come from slips in a kernel's code. A bare Exception,
    or a class that a library defines, is raised only where somebody wrote a check.
    """
    kind = type(error)
    if isinstance(error, _REFUSALS) or kind is Exception:
        return True
    is_from_library = isinstance(error, Exception) and not _is_standard(kind.__module__)
    return is_from_library and not _is_named(error, _CRASHED)


def _is_standard(module: str) -> bool:
    """Whether it is in Python's standard library. sys.stdlib_module_names needs Python 3.10."""
    if module in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_inside = file.startswith(os.path.dirname(os.__file__) + os.sep)
    return is_inside and "site-packages" not in file and "dist-packages" not in file


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )
    hidden = (_OWN_FOLDER, "<frozen importlib")
    return [frame for frame in frames if not frame.filename.startswith(hidden)]


def _reply(status: str, message: str) -> Message:
    return {"status": status, "message": sendable(message)}

"""What an exception from a kernel means."""

from __future__ import annotations

import os
import traceback

from .channel import Message, sendable

_REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError)
_COMPILERS = ("torch._dynamo.", "torch._inductor.", "triton.", "numba.core.")
# torch.compile passes on what an operator objects to in this.
_OBJECTION = "TorchRuntimeError"
_OWN_FOLDER = os.path.dirname(__file__) + os.sep


def reply_for(error: BaseException) -> Message:
    kinds = type(error).__mro__
    text = f"{type(error).__name__}: {error}".strip().removesuffix(":")
    is_compilers = any(f"{kind.__module__}.".startswith(_COMPILERS) for kind in kinds)
    if isinstance(error, MemoryError) or any(kind.__name__ == "OutOfMemoryError" for kind in kinds):
        return _reply("exhausted", text)
    if is_compilers and type(error).__name__ != _OBJECTION or "Error building extension" in text:
        return _reply("exhausted", text)
    if isinstance(error, NotImplementedError):
        return _reply("unsupported", str(error) or text)
    frames = _frames(error)
    if not isinstance(error, _REFUSALS):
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


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )
    hidden = (_OWN_FOLDER, "<frozen importlib")
    return [frame for frame in frames if not frame.filename.startswith(hidden)]


def _reply(status: str, message: str) -> Message:
    return {"status": status, "message": sendable(message)}

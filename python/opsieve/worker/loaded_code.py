"""Logs the files of code that a worker loads, as adapters/loaded_code.h describes."""

from __future__ import annotations

import contextlib
import os
import sys
import sysconfig
from typing import Any

_LOG = os.environ.get("OPSIEVE_LOADED_CODE")
# A file that is read with one of these endings is about to be run or compiled.
_SOURCES = (".py", ".c", ".cc", ".cpp", ".cu", ".h", ".hpp")
# Compilers fill these folders from code that is logged anyway.
_CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
_DEFAULT_CACHES = ("/torchinductor_", "/.triton/")
_STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")

_seen: set[str] = set()
_may_have_new_libraries = False


def watch() -> None:
    """From now on. What is loaded already is Python and torch, which a run knows by version."""
    if _LOG is not None:
        _seen.update(_libraries())
        sys.addaudithook(_on_audit_event)


def log_new_libraries() -> None:
    global _may_have_new_libraries
    if _may_have_new_libraries:
        _may_have_new_libraries = False
        for path in _libraries():
            _log(path)


def _on_audit_event(event: str, details: tuple[Any, ...]) -> None:
    global _may_have_new_libraries
    if event == "exec":
        _log(getattr(details[0], "co_filename", "<unknown>"))
    elif event == "open":
        path, _, flags = details
        if isinstance(path, (str, os.PathLike)) and (name := str(path)).endswith(_SOURCES):
            # A file that the worker writes itself is made from other code.
            _seen.add(name) if flags & (os.O_WRONLY | os.O_RDWR) else _log(name)
    elif event in ("import", "ctypes.dlopen"):
        _may_have_new_libraries = True


def _log(path: str) -> None:
    if path in _seen or path.startswith("<"):
        return
    _seen.add(path)
    path = os.path.abspath(path)
    if _LOG is not None and not _is_known_otherwise(path):
        # An error here would be raised inside the device's own import.
        with contextlib.suppress(OSError), open(_LOG, "ab") as log:
            log.write(os.fsencode(path) + b"\0")


def _is_known_otherwise(path: str) -> bool:
    if path.startswith(_STANDARD_LIBRARY) and "-packages/" not in path:
        return True
    folders = [*sys.modules["torch"].__path__, *filter(None, map(os.environ.get, _CACHES))]
    is_inside = path.startswith(tuple(os.path.join(folder, "") for folder in folders))
    return is_inside or any(cache in path for cache in _DEFAULT_CACHES)


def _libraries() -> set[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        rows = (line.rstrip("\n").split(maxsplit=5) for line in maps)
        return {row[5] for row in rows if len(row) == 6 and "x" in row[1] and row[5][0] == "/"}

"""Finds the compiled part of opsieve that belongs with this package, and starts it."""

from __future__ import annotations

import os
import shutil
import signal
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# Where a wheel keeps its installed tree.
_WHEEL_TREE = _PACKAGE / "_native"
# The wheel's tree, a built or installed tree that holds this package, and a checkout.
_TREES = (_WHEEL_TREE, _PACKAGE / "../../../..", _PACKAGE / "../../build", _PACKAGE / "../..")


def find_program() -> str:
    """OPSIEVE_PROGRAM, else this package's own program, else the one on PATH."""
    given = os.environ.get("OPSIEVE_PROGRAM")
    nearby = [os.path.normpath(tree / "bin/opsieve") for tree in _TREES[:-1]]
    for candidate in [given] if given else [*nearby, "opsieve"]:
        if found := shutil.which(candidate):
            return found
    raise FileNotFoundError("the opsieve program was not found: build it, or set OPSIEVE_PROGRAM")


def get_include() -> str:
    """The folder to give a C compiler, for `#include <opsieve/plugin.h>`."""
    return _folder_with("include", "opsieve/plugin.h")


def get_cmake_dir() -> str:
    """The folder to give CMake as opsieve_DIR, for `find_package(opsieve)`."""
    return _folder_with("lib/cmake/opsieve", "opsieveConfig.cmake")


def _folder_with(folder: str, file: str) -> str:
    for tree in _TREES:
        if (tree / folder / file).exists():
            return os.path.normpath(tree / folder)
    raise FileNotFoundError(f"{file} is not installed with this package")


def main() -> None:
    """The `opsieve` command of a wheel, which becomes the program."""
    program = _WHEEL_TREE / "bin/opsieve"
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        print(f"opsieve: {program}: cannot run: {error.strerror}", file=sys.stderr)
        sys.exit(3)

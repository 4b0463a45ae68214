"""What pip builds opsieve with.

With micromamba, mamba or conda on PATH, it builds the wheel that `./dev wheel` does, and needs
nothing from PyPI. With none it is scikit-build-core, on the machine's own compiler and libraries.
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

_SCIKIT_BUILD_CORE = "scikit-build-core>=1.1"


def _uses_conda() -> bool:
    has_conda = any(shutil.which(tool) for tool in ("micromamba", "mamba", "conda"))
    return has_conda and os.environ.get("OPSIEVE_TOOLCHAIN", "conda") == "conda"


def _scikit_build_core() -> Any:
    try:
        from scikit_build_core import build
    except ImportError:
        raise SystemExit(
            f"opsieve is built with {_SCIKIT_BUILD_CORE}. Install that, or put micromamba, mamba "
            "or conda on PATH, which brings the whole toolchain: see docs/guide/install.md"
        ) from None
    return build


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    # CMake and Ninja come with the machine's libraries.
    return [] if _uses_conda() else [_SCIKIT_BUILD_CORE]


def get_requires_for_build_sdist(config_settings: dict[str, Any] | None = None) -> list[str]:
    return [_SCIKIT_BUILD_CORE]


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    return str(_scikit_build_core().build_sdist(sdist_directory, config_settings))


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not _uses_conda():
        return str(_scikit_build_core().build_wheel(wheel_directory, config_settings))
    script = Path(__file__).with_name("build-wheels")
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["bash", script, folder, platform.machine()]).returncode != 0:
            raise SystemExit("opsieve could not be built: the cause is above")
        [wheel] = Path(folder).iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name

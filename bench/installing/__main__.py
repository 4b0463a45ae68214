"""Installs opsieve in each way that a user can, outside the checkout, and uses it there.

./dev build && ./dev wheel && ./dev exec python -m bench.installing [PART...]
"""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from ..program import BUILD, SOURCE
from .elf_files import check_elf_files
from .emulation import check_aarch64
from .steps import (
    BARE,
    SEARCH,
    WHEEL_TOOLCHAIN,
    check_as_the_checkout,
    must,
    only_wheel,
    run,
    use_on_sim,
    use_operator_files,
)


def _with_pip(folder: Path, requirement: object, env: dict[str, str]) -> None:
    # PyTorch, for the operator files, comes from this interpreter.
    run(folder, sys.executable, "-m", "venv", "--system-site-packages", "venv")
    programs = folder / "venv/bin"
    run(folder, programs / "pip", "install", "--no-index", "--no-cache-dir", requirement, env=env)
    shutil.rmtree(folder / "clone", ignore_errors=True)
    use_on_sim(folder, programs / "opsieve")
    use_operator_files(folder, programs / "opsieve", programs / "python")
    run(folder, programs / "python", "-c", "import opsieve; opsieve.check('mhc_pre', cases=9)")
    run(folder, programs / "opsieve-ci", "check", "--device=sim", *SEARCH)
    run(folder, programs / "opsieve-ray", "--help")


def _clone(folder: Path) -> Path:
    run(folder, "git", "clone", SOURCE, "clone")
    return folder / "clone"


def elf(folder: Path) -> None:
    for arch in ("x86_64", "aarch64"):
        check_elf_files(only_wheel(arch), folder / arch)


def wheel(folder: Path) -> None:
    _with_pip(folder, only_wheel(platform.machine()), BARE)


def git(folder: Path) -> None:
    """pip deletes its build tree, with the toolchain in it."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    _with_pip(folder, f"git+{_clone(folder).as_uri()}", env)


def tree(folder: Path) -> None:
    run(folder, "cmake", "--install", BUILD, "--prefix", "first", env=dict(os.environ))
    program = (folder / "first").rename(folder / "moved") / "bin/opsieve"
    use_on_sim(folder, program)
    use_operator_files(folder, program, Path(sys.executable))
    run(folder, program, "check", "anti_quant", "--device=aten:cpu", *SEARCH)


def debian(folder: Path) -> None:
    """As root or with sudo, this installs Debian's packages."""
    clone = _clone(folder)
    env = {**BARE, "PATH": f"{os.defpath}:/usr/sbin:/sbin"}
    said = run(clone, "./dev", "install", folder / "tree", env=env)
    must("left out the aten and torch devices" in said, "it says what it left out")
    shutil.rmtree(clone)
    use_on_sim(folder, folder / "tree/bin/opsieve")


def gcc(folder: Path) -> None:
    """pip with no conda on PATH, on the packages that `debian` installs."""
    # scikit-build-core comes from this interpreter, so that PyPI is not needed.
    run(folder, WHEEL_TOOLCHAIN / "bin/python", "-m", "venv", "--system-site-packages", "venv")
    offline = ("--no-index", "--no-build-isolation", "--no-cache-dir")
    run(folder, folder / "venv/bin/pip", "install", *offline, f"git+{_clone(folder).as_uri()}")
    shutil.rmtree(folder / "clone")
    program = folder / "venv/bin/opsieve"
    check_as_the_checkout(folder, program)
    use_operator_files(folder, program, Path(sys.executable))
    said = run(folder, program, "fuzz", "anti_quant", "--device=sim", status=3)
    must("built without its fuzz target" in said, "it says why it cannot fuzz")


def main() -> None:
    parts = {part.__name__: part for part in (elf, wheel, git, tree, debian, gcc)}
    parts["aarch64"] = check_aarch64
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all")
    for name in parser.parse_args().parts or parts:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


main()

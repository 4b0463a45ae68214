"""Builds the plugins that the tests need."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("OPSIEVE_BUILD", HERE.parent.parent / "build"))


def cached(variable):
    return re.search(rf"^{variable}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


@pytest.fixture(scope="session")
def compile_plugin(tmp_path_factory):
    """Compiles a C file of this folder, strictly, and returns the library."""

    def run(name, *flags):
        library = tmp_path_factory.mktemp("plugin") / "libtest.so"
        command = [cached("CMAKE_CXX_COMPILER"), "-x", "c", "-std=c99", "-shared", "-fPIC"]
        command += ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden", *flags]
        command += ["-I", HERE.parent.parent / "include", "-isystem", cached("DLPACK_INCLUDE_DIR")]
        command += [f'-DEXAMPLE="{BUILD / "examples" / "libkernels.so"}"']
        subprocess.run([*command, HERE / name, "-o", library], check=True)
        return library

    return run


@pytest.fixture
def compile_program(tmp_path):
    """Compiles an exported program, strictly and with no header of opsieve's."""
    strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror"]
    command = [cached("CMAKE_CXX_COMPILER"), *strict, "repro.cpp", "-o", "repro", "-ldl"]
    return lambda: subprocess.run(command, cwd=tmp_path, check=True)

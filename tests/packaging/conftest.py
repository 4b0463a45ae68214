"""An installed tree, which has been moved."""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("OPSIEVE_BUILD", Path(__file__).resolve().parents[2] / "build"))


@pytest.fixture(scope="session")
def cached():
    """Gives a variable of the build's CMake cache."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    return lambda variable: re.search(rf"^{variable}:\w+=(.*)$", cache, re.M)[1]


@pytest.fixture(scope="module")
def tree(tmp_path_factory, cached):
    first = tmp_path_factory.mktemp("install") / "first"
    install = [cached("CMAKE_COMMAND"), "--install", BUILD, "--component", "program"]
    subprocess.run([*install, "--prefix", first], check=True)
    return first.rename(first.with_name("moved here"))

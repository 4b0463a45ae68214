"""Lets these tests import opsieve and bench.detection, and installs a package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent

sys.path[:0] = [str(HERE.parent.parent), str(HERE.parent.parent / "python")]


@pytest.fixture
def package(build, tmp_path, monkeypatch):
    """Puts package/ in `mine`, and its operator files beside it. CANN's runtime is sim's."""
    for name in list(os.environ):
        if name.startswith("ASCEND_"):
            monkeypatch.delenv(name)
    (tmp_path / "cann/lib64").mkdir(parents=True)
    (tmp_path / "cann/lib64/libacl_rt.so").symlink_to(build / "lib/opsieve/libopsieve_sim.so")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    for file in HERE.glob("package/*.py"):
        shutil.copy(file, tmp_path)
    return Path(shutil.copytree(build / "tests/aclnn/vendors/tests", tmp_path / "mine"))


@pytest.fixture
def exported(opsieve, package, build, tmp_path):
    """Exports and compiles a finding. Returns a function that runs it."""

    def make(finding, operator_file):
        run = opsieve("export", f"findings/{finding['file']}", operator_file, "--out", "repro.cpp")
        assert run.status == 0, run.err
        command = [os.environ.get("CXX", "c++"), "-std=c++11", "-Wall", "-Wextra", "-Werror"]
        command += ["repro.cpp", "-lcust_opapi", "-lopsieve_sim"]
        for folder in (package / "op_api/lib", build / "lib/opsieve"):
            command += [f"-L{folder}", f"-Wl,-rpath,{folder}"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return lambda **env: subprocess.run(
            tmp_path / "a.out", env=os.environ | env, capture_output=True, text=True
        )

    return make

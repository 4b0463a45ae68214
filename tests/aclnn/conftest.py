"""Lets these tests import bench.detection, which knows sim's faults, and installs a package."""

import os
import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent

sys.path.insert(0, str(HERE.parent.parent))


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

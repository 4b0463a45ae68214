import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent


@pytest.fixture(autouse=True)
def python_environment(monkeypatch, source):
    """Devices and exported tests run in this interpreter, and can import the tests' devices."""
    folders = [source / "examples" / "python", source / "tests" / "python" / "devices"]
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def run_tests(tmp_path):
    """Takes pairs of a file and an environment, and returns each one's status and output."""

    def run(jobs):
        done = subprocess.run(
            [sys.executable, HERE / "forking.py"],
            input=json.dumps([[str(file), environment] for file, environment in jobs]),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        return json.loads(done.stdout)

    return run

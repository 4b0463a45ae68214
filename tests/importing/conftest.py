import json
import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def python_environment(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture
def samples():
    return Path(__file__).resolve().parent / "samples"


@pytest.fixture
def imported(opsieve, tmp_path):
    """Imports into cases/, and gives the run, with each entry's case or reason by its name."""

    def run(*arguments):
        done = opsieve("import", *arguments)
        entries = done.report["entries"] if done.report else []
        done.cases = {
            each["name"]: json.loads((tmp_path / "cases" / each["case"]).read_text())
            for each in entries
            if "case" in each
        }
        done.reasons = {each["name"]: each["reason"] for each in entries if "reason" in each}
        return done

    return run

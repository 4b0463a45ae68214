"""Fixtures for the tests that drive the built program."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSIEVE_BUILD", SOURCE / "build"))

# Only such a build skips a test for want of PyTorch, so that a full one cannot hide a failure.
LACKS_TORCH = "no libtorch" in (BUILD / "left-out.txt").read_text()


def needs_torch(text):
    signs = ("built without libtorch", "No module named 'torch'", "No module named 'numpy'")
    return LACKS_TORCH and any(sign in text for sign in signs)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if report.failed and needs_torch(str(report.longrepr)):
        report.outcome, report.longrepr = "skipped", (str(collector.path), 0, "needs PyTorch")


def pytest_configure(config):
    config.addinivalue_line("markers", "torch: needs PyTorch, other than through `opsieve`")


def pytest_generate_tests(metafunc):
    # Another compiler takes libFuzzer down another course, as another seed does.
    if "fuzz_seed" in metafunc.fixturenames:
        metafunc.parametrize("fuzz_seed", range(int(os.environ.get("OPSIEVE_FUZZ_SEEDS", "1"))))


def pytest_runtest_setup(item):
    if LACKS_TORCH and item.get_closest_marker("torch"):
        pytest.skip("needs PyTorch")


@dataclass
class Run:
    status: int
    out: str
    err: str
    # What --json wrote, or None.
    report: dict


@pytest.fixture
def source():
    return SOURCE


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def opsieve(tmp_path):
    """Runs the program in a scratch folder, where its findings go."""

    def run(command, *arguments, env=None, timeout=300):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        judges = command in ("check", "replay", "minimize", "fuzz", "judge")
        wants_report = judges or command in ("merge", "report", "import")
        extra = ["--json", report] if wants_report and "--json" not in arguments else []
        done = subprocess.run(
            [str(word) for word in (BUILD / "bin" / "opsieve", command, *extra, *arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        if needs_torch(done.stderr):
            pytest.skip("needs PyTorch")
        parsed = json.loads(report.read_text()) if report.exists() else None
        return Run(done.returncode, done.stdout, done.stderr, parsed)

    return run


@pytest.fixture
def fuzz(opsieve, fuzz_seed):
    """Runs `opsieve fuzz`. What a test asserts of it must hold for any seed."""
    return lambda *arguments: opsieve("fuzz", "--seed", fuzz_seed, *arguments)

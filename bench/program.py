"""How the benchmarks run opsieve, and measure it."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

SOURCE = Path(__file__).resolve().parent.parent
BUILD = SOURCE / "build"
PROGRAM = BUILD / "bin" / "opsieve"


def report_of(program: Path, *words: object, statuses: tuple[int, ...] = (0, 1), **how: Any) -> Any:
    """The JSON report of one command. `how` is for subprocess.run."""
    command = [str(word) for word in (program, *words, "--json", "-")]
    done = subprocess.run(command, capture_output=True, text=True, **how)
    if done.returncode not in statuses:
        raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
    return json.loads(done.stdout)


class Run(NamedTuple):
    report: Any
    # From its start to its end.
    seconds: float
    peak_bytes: int


def measure(program: Path, *words: object, bytes_of: Callable[[int], int] | None = None) -> Run:
    """Runs a command that must pass. `bytes_of` samples the memory of a process, given its id."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(word) for word in (program, *words, "--json", "run.json")]
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while bytes_of and process.poll() is None:
            peak = max(peak, bytes_of(process.pid))
            time.sleep(0.005)
        if process.wait() != 0:
            sys.exit(f"{' '.join(command)}: status {process.returncode}")
        seconds = time.perf_counter() - start
        return Run(json.loads(Path(folder, "run.json").read_text()), seconds, peak)


def seconds_to_run_python(code: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - start

"""Whole runs of the program, and what they take."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Run:
    report: Any
    # From its start to its end.
    seconds: float
    # Of the program and the memory that it shares, without what is the worker's own.
    peak_bytes: int

    @property
    def cases_a_second(self) -> float:
        return float(self.report["cases"] / self.report["seconds"])


def pin_to(cores: list[int]) -> None:
    """This process, and those that it starts from now on."""
    os.sched_setaffinity(0, cores)


def held_bytes(pid: int) -> int:
    """Shared memory counts in full, also where only the worker has touched it."""
    try:
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        files = [
            file
            for file in Path(f"/proc/{pid}/fd").iterdir()
            if "memfd:opsieve" in os.readlink(file)
        ]
        shared = sum(file.stat().st_blocks * 512 for file in files)
    except OSError:
        return 0
    own = (line for line in status if line.startswith(("RssAnon:", "RssFile:")))
    return shared + sum(int(line.split()[1]) for line in own) * 1024


def run(program: Path, *words: object, watches_memory: bool = False) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(word) for word in (program, *words, "--device", "sim", "--json", "run.json")]
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while watches_memory and process.poll() is None:
            peak = max(peak, held_bytes(process.pid))
            time.sleep(0.005)
        if process.wait() != 0:
            sys.exit(f"{' '.join(command)}: status {process.returncode}")
        seconds = time.perf_counter() - start
        return Run(json.loads(Path(folder, "run.json").read_text()), seconds, peak)


def seconds_to_import_torch() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    return time.perf_counter() - start

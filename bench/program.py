"""How the benchmarks run opsieve."""

import json
import subprocess
from pathlib import Path
from typing import Any


def report_of(program: Path, *words: object, statuses: tuple[int, ...] = (0, 1), **how: Any) -> Any:
    """The JSON report of one command. `how` is for subprocess.run."""
    command = [str(word) for word in (program, *words, "--json", "-")]
    done = subprocess.run(command, capture_output=True, text=True, **how)
    if done.returncode not in statuses:
        raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
    return json.loads(done.stdout)

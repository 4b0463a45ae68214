"""What a Python device's worker costs: for each call, and for each restart.

./dev exec python3 -m bench.python_worker
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from .program import PROGRAM, SOURCE, report_of, seconds_to_run_python

ROPE = "apply_rotary_pos_emb"
SKIPPED = "value,invariant,nondeterministic,accepted-invalid"

IDLE = f"def npu_{ROPE}(*args, **options): pass"
EXAMPLE = f"from kernels import npu_{ROPE}"
CRASHING = f"""
import os, time
with open("starts", "a") as starts: print(time.monotonic(), file=starts)
def npu_{ROPE}(*args, **options): os.abort()
"""


def check(folder: Path, device: str, *options: str) -> Any:
    examples = str(SOURCE / "examples" / "python")
    (folder / "device.py").write_text(f"import sys; sys.path.append({examples!r})\n{device}")
    words = ("--device", f"python:device.py,python={sys.executable}", "--max-bytes", "4K", *options)
    # With its values not judged, a kernel that does nothing may get no verdict.
    return report_of(PROGRAM, "check", ROPE, *words, statuses=(0, 1, 3), cwd=folder)


def seconds_per_case(folder: Path, device: str) -> float:
    report = check(folder, device, "--cases", "10000", "--skip", SKIPPED)
    return float(report["seconds"] / report["cases"])


def seconds_per_restart(folder: Path) -> float:
    check(folder, CRASHING, "--cases", "50")
    starts = [float(line) for line in (folder / "starts").read_text().split()]
    return statistics.median(later - earlier for earlier, later in zip(starts, starts[1:]))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        idle, example = (seconds_per_case(Path(name), device) for device in (IDLE, EXAMPLE))
        restart = seconds_per_restart(Path(name))
    fresh = seconds_to_run_python("import os, torch; os._exit(0)")
    print(f"a small case, drawn and sent to a kernel that does nothing: {idle * 1e3:.2f} ms")
    print(f"the same with the example's: {example * 1e3:.2f} ms, {example / idle:.1f}x")
    print(f"a crash and a new worker: {restart * 1e3:.0f} ms")
    print(f"a new interpreter with torch: {fresh * 1e3:.0f} ms, {fresh / restart:.0f}x")


if __name__ == "__main__":
    main()

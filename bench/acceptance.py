"""The long runs on correct devices, and the search for PyTorch's own bug.

./dev exec python3 bench/acceptance.py [pytorch] [corpus] [aten] [sim]
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
KNOWN = ROOT / "corpus" / "known" / "aten-cpu"
ATEN = ("--device", "aten:cpu")
# The A2 has no SwiGLU gradient.
ON_A2 = ("repeat_interleave_backward", "apply_rotary_pos_emb", "mhc_pre", "anti_quant")


def start(program: Path, folder: Path, *words: object) -> subprocess.Popen[bytes]:
    command = [str(word) for word in (program, *words, "--json", folder / "report.json")]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)


def finish(process: subprocess.Popen[bytes], folder: Path) -> Any:
    if process.wait() not in (0, 1):
        sys.exit(f"{process.args!r} exited with status {process.returncode}")
    return json.loads((folder / "report.json").read_text())


def find_pytorchs_bug(program: Path, folder: Path) -> bool:
    is_met = True
    for seed in range(10):
        words = ("check", "repeat_interleave_backward", *ATEN, "--seed", seed, "--time", 10)
        findings = finish(start(program, folder, *words, "--fail-fast"), folder)["findings"]
        for each in findings:
            conserves = "gradient sum conservation" not in each.get("also_breaks", [])
            print(
                f"seed {seed}: {each['found_after_seconds']:.3f} s, "
                f"{each['input_elements']} elements, {'keeps' if conserves else 'breaks'} the sum"
            )
            is_met &= each["input_elements"] <= 16 and not conserves
        is_met &= bool(findings)
    return is_met


def proportional_bytes(pid: int) -> int:
    """Of a process and its descendants, with each shared page counted once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in rollup if line.startswith("Pss:")) * 1024
    return own + sum(proportional_bytes(int(child)) for child in " ".join(lists).split())


def replay_corpus(program: Path, folder: Path) -> bool:
    process = start(program, folder, "replay", ROOT / "corpus", *ATEN, "--known", KNOWN)
    peak = 0
    while process.poll() is None:
        peak = max(peak, proportional_bytes(process.pid))
        time.sleep(0.01)
    report = finish(process, folder)
    print(f"corpus: {report['cases']} cases, at most {peak / 2**30:.2f} GiB with the worker")
    return peak < 2 << 30 and not report["findings"]


def stay_quiet(program: Path, folder: Path, cases: int, device: str, *words: object) -> bool:
    process = start(program, folder, "check", "--device", device, "--cases", cases, *words)
    report = finish(process, folder)
    for name, tally in report["operators"].items():
        print(f"{device} {name}: {tally['cases']:,} judged, {tally['failed']:,} failed")
    for each in report["findings"]:
        print(f"  NEW {folder / 'findings' / each['file']}: {each['evidence']}")
    return not report["findings"]


def main() -> int:
    parts = ("pytorch", "corpus", "aten", "sim")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--cases", type=int, default=100_000, help="drawn of each operator")
    parser.add_argument("--max-bytes", default="1G", help="of a case that is drawn")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "bin" / "opsieve")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    wanted = options.parts or parts
    program, folder = options.program.resolve(), Path(tempfile.mkdtemp(prefix="opsieve-"))
    quiet = (program, folder, options.cases)
    limits = ("--jobs", options.jobs, "--max-bytes", options.max_bytes)
    results = []
    if "pytorch" in wanted:
        results.append(find_pytorchs_bug(program, folder))
    if "corpus" in wanted:
        results.append(replay_corpus(program, folder))
    if "aten" in wanted:
        results.append(stay_quiet(*quiet, "aten:cpu", "--known", KNOWN, *limits))
    if "sim" in wanted:
        results.append(stay_quiet(*quiet, "sim,chip=950", *limits))
        results.append(stay_quiet(*quiet, "sim,chip=a2", *ON_A2, *limits))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

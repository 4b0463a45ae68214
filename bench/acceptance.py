"""The long runs on correct devices, and the search for PyTorch's own bug.

./dev exec python3 -m bench.acceptance [pytorch] [corpus] [aten] [sim]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from .program import PROGRAM, SOURCE, measure, report_of

KNOWN = SOURCE / "corpus" / "known" / "aten-cpu"
ATEN = ("--device", "aten:cpu")
# The A2 has no SwiGLU gradient.
ON_A2 = ("repeat_interleave_backward", "apply_rotary_pos_emb", "mhc_pre", "anti_quant")


def find_pytorchs_bug(program: Path, folder: Path) -> bool:
    is_met = True
    for seed in range(10):
        words = ("check", "repeat_interleave_backward", *ATEN, "--seed", seed, "--time", 10)
        findings = report_of(program, *words, "--fail-fast", cwd=folder)["findings"]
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


def replay_corpus(program: Path) -> bool:
    words = ("replay", SOURCE / "corpus", *ATEN, "--known", KNOWN)
    report, _, peak = measure(program, *words, bytes_of=proportional_bytes)
    print(f"corpus: {report['cases']} cases, at most {peak / 2**30:.2f} GiB with the worker")
    return peak < 2 << 30


def stay_quiet(program: Path, folder: Path, device: str, *words: object) -> bool:
    report = report_of(program, "check", "--device", device, *words, cwd=folder)
    for name, tally in report["operators"].items():
        print(f"{device} {name}: {tally['cases']:,} judged, {tally['failed']:,} failed")
    for each in report["findings"]:
        print(f"  NEW {folder / 'findings' / each['file']}: {each['evidence']}")
    return not report["findings"]


def main() -> int:
    parts = ("pytorch", "corpus", "aten", "sim")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all")
    parser.add_argument("--cases", type=int, default=100_000, help="drawn of each operator")
    parser.add_argument("--max-bytes", default="1G", help="of a case that is drawn")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    wanted = options.parts or parts
    program, folder = options.program.resolve(), Path(tempfile.mkdtemp(prefix="opsieve-"))
    limits = ("--cases", options.cases, "--jobs", options.jobs, "--max-bytes", options.max_bytes)
    results = []
    if "pytorch" in wanted:
        results.append(find_pytorchs_bug(program, folder))
    if "corpus" in wanted:
        results.append(replay_corpus(program))
    if "aten" in wanted:
        results.append(stay_quiet(program, folder, "aten:cpu", "--known", KNOWN, *limits))
    if "sim" in wanted:
        results.append(stay_quiet(program, folder, "sim,chip=950", *limits))
        results.append(stay_quiet(program, folder, "sim,chip=a2", *ON_A2, *limits))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Takes each named fault of the software NPU through an export, and through a sharded campaign.

./dev exec python3 -m bench.flows [exports] [shards]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from .detection.subjects import Subject, faults
from .program import BUILD, PROGRAM, report_of

SHARDS = 4


def check(fault: Subject, out: Path, *words: object) -> Any:
    device = f"sim,chip={fault.chip},fault={fault.name}"
    limits = ("--timeout", 1, "--shrink-time", 5, "--out", out)
    return report_of(PROGRAM, "check", fault.operator, "--device", device, *limits, *words)


def try_export(fault: Subject, folder: Path) -> tuple[str, bool, int]:
    """The finding's check, whether its program tells the two devices apart, and its lines."""
    findings = check(fault, folder, "--time", 30, "--fail-fast")["findings"]
    if not findings:
        return "not found", False, 0
    source, program, modules = folder / "repro.cpp", folder / "repro", fault.library.parent
    export = [PROGRAM, "export", folder / findings[0]["file"], "--out", source]
    link = [f"-L{modules}", f"-Wl,-rpath,{modules}", "-lopsieve_sim"]
    if subprocess.run(export, stdout=subprocess.DEVNULL).returncode != 0:
        return findings[0]["check"], False, 0
    subprocess.run(["clang++", "-std=c++11", source, "-o", program, *link], check=True)

    def status(name: str, seconds: int) -> int:
        variables = replace(fault, fault=name).environment() | {"TEST_SECONDS": str(seconds)}
        return subprocess.run(program, env=os.environ | variables, capture_output=True).returncode

    seconds = 1 if findings[0]["check"] == "timeout" else 600
    tells = status(fault.name, seconds) not in (0, 2) and status("", 600) == 0
    return findings[0]["check"], tells, len(source.read_text().splitlines())


def exports(subjects: list[Subject], folder: Path) -> bool:
    results = []
    for fault in subjects:
        results.append(try_export(fault, folder / "exports" / fault.name))
        print(f"{fault.name:32} {results[-1][0]:18} {'ok' if results[-1][1] else 'MISSED'}")
    told = Counter(kind for kind, tells, _ in results if tells)
    print(f"{told.total()} of {len(results)} programs fail with the fault and pass without it")
    print(f"{dict(told)}; median {statistics.median(each[2] for each in results):g} lines")
    return told.total() == len(results)


def shards(subjects: list[Subject], folder: Path, cases: int) -> bool:
    counts: Counter[str] = Counter()
    search = ("--cases", cases, "--max-bytes", "4M")
    for fault in subjects:
        out = folder / "shards" / fault.name
        whole = check(fault, out / "whole", *search)
        for index in range(1, SHARDS + 1):
            check(fault, out / "parts" / str(index), *search, "--shard", f"{index}/{SHARDS}")
        merged = report_of(PROGRAM, "merge", out / "parts", "--out", out / "merged")
        one, four = len(whole["findings"]), len(merged["findings"])
        is_same = whole["operators"] == merged["operators"]
        print(f"{fault.name:32} {one} and {four} findings, {'same' if is_same else 'OTHER'} counts")
        kind = "erratic" if fault.is_erratic else "steady"
        counts[kind] += 1
        counts[f"{kind}, with the same counts and coverage"] += is_same
        counts["found by one run"] += one > 0
        counts["found by the shards"] += four > 0
        counts[f"{kind}, found by only one of the two"] += (one > 0) != (four > 0)
        counts["findings of one run"] += one
        counts["findings of the shards, merged"] += four
        counts["findings of the shards, before"] += len(list(out.glob("parts/*/*.json")))
    for label, count in counts.items():
        print(f"{count:5} {label}")
    # What fails by chance, or after certain calls, differs between any two runs.
    is_alike = counts["steady, with the same counts and coverage"] == counts["steady"]
    return is_alike and counts["steady, found by only one of the two"] == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=("exports", "shards"), help="default: both")
    parser.add_argument("--only", default="", help="the faults whose names hold this")
    parser.add_argument("--cases", type=int, default=1000, help="of a campaign")
    options = parser.parse_args()
    subjects = [fault for fault in faults(BUILD) if options.only in fault.name]
    folder = Path(tempfile.mkdtemp(prefix="opsieve-"))
    print(f"in {folder}")
    results = []
    if "exports" in options.parts or not options.parts:
        results.append(exports(subjects, folder))
    if "shards" in options.parts or not options.parts:
        results.append(shards(subjects, folder, options.cases))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Correct and faulty flash kernels, judged by opsieve and by a tolerance."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from bench.attention.correct import CORRECT
from bench.attention.faults import FAULTS
from bench.attention.tolerance import best_tolerances
from bench.program import PROGRAM, report_of

OPERATOR = "fused_infer_attention_score"
SECONDS_TO_FIND = 10


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


class Runs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.out = Path(tempfile.mkdtemp(prefix="opsieve-"))

    def run(self, command: str, kernel: str, *words: object) -> Any:
        device = ("--device", f"python:{Path(__file__).with_name('device.py')}")
        env = {**os.environ, "KERNEL": kernel, "LOG": str(self.out / f"{kernel}.log")}
        return report_of(self.options.program, command, *words, *device, env=env)

    def check(self, kernel: str, *words: object) -> Any:
        shared = ("--seed", self.options.seed, "--jobs", 1, "--out", self.out / kernel)
        limit = ("--max-bytes", self.options.max_bytes)
        return self.run("check", kernel, OPERATOR, *words, *shared, *limit)

    def log_of(self, kernel: str) -> list[Any]:
        return list(map(json.loads, (self.out / f"{kernel}.log").read_text().splitlines()))

    def quiet(self) -> bool:
        report = self.check("correct", "--cases", self.options.cases)
        tally = report["operators"][OPERATOR]
        print(f"{tally['cases']:,} cases, {tally['failed']} failed, {tally['vague_cases']} vague")
        print("calls:", dict(Counter(self.log_of("correct"))))
        for each in report["findings"]:
            print(f"  {self.out}/correct/{each['file']}: {each['evidence']}")
        return not report["findings"]

    def planted(self) -> bool:
        """A search for each fault. The correct kernel must pass what it finds."""
        in_time, files = 0, []
        for name in self.options.only:
            words = ("--fail-fast", "--shrink-time", 0, "--time", self.options.seconds)
            start = cpu_seconds()
            report = self.check(name, *words)
            spent = f"{report['cases']:,} cases, {cpu_seconds() - start:.1f} CPU s with start-up"
            for each in report["findings"][:1]:
                seconds = each["found_after_seconds"]
                in_time += seconds <= SECONDS_TO_FIND
                files.append(self.out / name / each["file"])
                print(f"{name}: {seconds:.1f} s, {each['check']}; {spent}", flush=True)
            if not report["findings"]:
                print(f"{name}: missed; {spent}", flush=True)
        false = self.run("replay", "library", *files)["findings"] if files else []
        print(
            f"{len(files)} of {len(self.options.only)} found, {in_time} within {SECONDS_TO_FIND} s"
        )
        print(f"the correct kernel fails {len(false)} of those cases")
        return in_time == len(self.options.only) and not false

    def tolerance(self) -> bool:
        self.check("all", "--cases", self.options.tolerance_cases, "--timeout", 600)
        log = self.log_of("all")
        for inputs in dict.fromkeys(entry[0] for entry in log):
            best = best_tolerances((entry[1:] for entry in log if entry[0] == inputs), CORRECT)
            found = {name for _, _, names in best.values() for name in names}
            print(f"assert_close with {inputs} finds {len(found)} of {len(FAULTS)}")
            for output, (rtol, atol, names) in best.items():
                print(f"  {output}: rtol={rtol:g}, atol={atol:.2g} finds {len(names)}")
            print("  missed:", ", ".join(name for name in FAULTS if name not in found), flush=True)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.attention", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="+", choices=("quiet", "planted", "tolerance"))
    add("--cases", type=int, default=20_000, help="in all, for quiet")
    add("--tolerance-cases", type=int, default=1000)
    add("--max-bytes", default="1G", help="of a case")
    add("--only", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="FAULT")
    add("--seconds", type=float, default=30, help="after which a fault is missed")
    add("--seed", type=int, default=0)
    add("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    runs = Runs(options)
    return 0 if all([getattr(runs, part)() for part in options.parts]) else 1


if __name__ == "__main__":
    sys.exit(main())

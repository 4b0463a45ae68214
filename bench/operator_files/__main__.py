"""The long runs of operator files. See docs/reference/figures.md."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench.detection import subjects

ROOT = Path(__file__).resolve().parent.parent.parent
LIBRARY = sorted(file.stem for file in (ROOT / "python/opsieve/library").glob("[a-z]*.py"))
TIMED = ("swiglu", "rms_norm", "rotary_mul")
# Each operator's cases in a thousand. One that branches runs in Python for every sample.
ITERATIONS = {
    **{"sinkhorn": 200, "newton_root": 128, "power_iteration": 120, "newton_schulz": 100},
    **{"gram_schmidt": 90, "conjugate_gradients": 90, "rotations": 70, "recurrent_layer": 70},
    **{"logistic_map": 70, "bisection": 60, "newton_until_still": 2},
}


class Runs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.out = tempfile.mkdtemp(prefix="opsieve-")

    def run(self, command: str, *words: object, **environment: str) -> Any:
        if command == "check":
            words += ("--out", self.out)
        program = self.options.build / "bin" / "opsieve"
        done = subprocess.run(
            [str(word) for word in (program, command, *words, "--json", "-")],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            sys.exit(f"{done.args}: status {done.returncode}\n{done.stderr}")
        return json.loads(done.stdout)

    def check(self, name: str, operator: object, *words: object) -> Any:
        """Prints how one operator's run went, and returns its tally."""
        report = self.run("check", operator, *words)
        tally = report["operators"][name]
        print(
            f"{name}: {tally['cases']:,} judged in {report['seconds']:.0f} s, "
            f"{tally['failed']} failed, {tally['vague_cases'] / tally['cases']:.1%} too wide, "
            f"{tally['estimated_elements'] / tally['elements']:.1%} of elements estimated",
            flush=True,
        )
        for each in report["findings"]:
            print(f"  {self.out}/{each['file']}: {each['evidence']}", flush=True)
        return tally

    def quiet(self) -> bool:
        limits = ("--cases", self.options.cases, "--max-bytes", self.options.max_bytes)
        words = ("--device", "python,to=cpu", *limits)
        return not sum(self.check(name, name, *words)["failed"] for name in self.options.only)

    def iterations(self) -> bool:
        """Correct kernels of goldens that need an estimated bound must give no finding."""
        file = Path(__file__).with_name("iterations.py")
        totals = dict.fromkeys(("cases", "failed", "elements", "estimated_elements"), 0)
        for name, share in ITERATIONS.items():
            cases = self.options.iterative_cases * share // 1000
            tally = self.check(name, f"{file}::{name}", "--cases", cases, "--seed", 0)
            totals = {key: total + tally[key] for key, total in totals.items()}
        print(", ".join(f"{total:,} {key.replace('_', ' ')}" for key, total in totals.items()))
        return totals["failed"] == 0

    def planted(self) -> bool:
        device = ("--device", f"python:{Path(__file__).with_name('planted.py')}")
        found = 0
        for name, fault in ((name, fault) for name in self.options.only for fault in "012"):
            report = self.run("check", name, *device, "--fail-fast", PLANTED=fault)
            for each in report["findings"][:1]:
                found += 1
                print(
                    f"{name} {fault}: {each['found_after_seconds']:.2f} s, {each['check']}, "
                    f"{each['original_elements']:,} elements to {each['input_elements']:,}; "
                    + "; ".join(each["conditions"]),
                    flush=True,
                )
            if not report["findings"]:
                print(f"{name} {fault}: missed in {report['cases']:,} cases", flush=True)
        print(f"{found} of {3 * len(self.options.only)} found")
        return found == 3 * len(self.options.only)

    def speed(self) -> bool:
        from bench.operator_files.speed import hypothesis_rate

        ratios: list[float] = []
        for name in TIMED:
            report = self.run("check", name, "--time", 10, "--max-bytes", "16K")
            ours, theirs = report["cases"] / report["seconds"], hypothesis_rate(name, 10)
            ratios.append(ours / theirs)
            print(f"{name}: {ours:.0f} cases a second, Hypothesis {theirs:.0f}: {ratios[-1]:.2f}")
        return min(ratios) >= 1

    def goldens(self) -> bool:
        """Of sim's faults that a built-in operator finds as wrong values, those its file does."""
        outcomes = []
        for subject in subjects.faults(self.options.build):
            file = self.options.goldens / f"{subject.operator}.py"
            device = f"sim,chip={subject.chip},fault={subject.fault}"
            words = ("--device", device, "--fail-fast", "--shrink-time", 0, "--timeout", 1)
            checks = [
                each["check"] for each in self.run("check", subject.operator, *words)["findings"]
            ]
            if checks[:1] != ["value"]:
                continue
            findings = self.run("check", file, *words)["findings"]
            # It must be this fault's doing, and no difference between the golden and the chip.
            healthy = ("--device", f"sim,chip={subject.chip}")
            saved = [f"{self.out}/{each['file']}" for each in findings]
            outcomes.append(
                bool(saved) and not self.run("replay", *saved, file, *healthy)["findings"]
            )
            outcome = "found" if outcomes[-1] else "not its own" if saved else "missed"
            print(f"{subject.name}: {outcome}", flush=True)
        print(f"{sum(outcomes)} of {len(outcomes)} found")
        return sum(outcomes) >= 0.9 * len(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.operator_files", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="+", choices=("quiet", "iterations", "planted", "speed", "goldens"))
    add("--only", nargs="+", choices=LIBRARY, default=LIBRARY, metavar="OP")
    add("--cases", type=int, default=20_000, help="of each operator, for quiet")
    add("--iterative-cases", type=int, default=100_000, help="in all, for iterations")
    add("--max-bytes", default="1G", help="of a case, for quiet")
    add(
        "--goldens", type=Path, metavar="DIR", help="a file for each built-in operator, by its name"
    )
    add("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    if "goldens" in options.parts and options.goldens is None:
        parser.error("goldens needs --goldens")
    # Each tester gets one core, unless it has a process of its own for the kernel.
    os.environ["OMP_NUM_THREADS"] = "1"
    runs = Runs(options)
    return 0 if all([getattr(runs, part)() for part in options.parts]) else 1


if __name__ == "__main__":
    sys.exit(main())

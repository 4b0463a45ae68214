"""The long runs of operator files. See docs/reference/figures.md."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.detection import subjects
from opsieve import library_source

ROOT = Path(__file__).resolve().parent.parent.parent
LIBRARY = library_source.files()
FOLDERS = sorted({file.parent.name for file in LIBRARY.values()})
PARTS = ("quiet", "iterations", "planted", "speed", "large", "models", "loops", "goldens")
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
        self.lacks_verdict = False

    def run(self, command: str, *words: object, **environment: str) -> Any:
        if command == "check" and "--out" not in words:
            words += ("--out", self.out)
        program = self.options.build / "bin" / "opsieve"
        done = subprocess.run(
            [str(word) for word in (program, command, *words, "--json", "-")],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1, 3) or not done.stdout:
            sys.exit(f"{done.args}: status {done.returncode}\n{done.stderr}")
        return json.loads(done.stdout)

    def check(self, operators: Sequence[object], *words: object) -> dict[str, Any]:
        """Prints how each operator fared in one run, and returns their tallies."""
        report = self.run("check", *operators, *words)
        tallies: dict[str, Any] = report["operators"]
        for name, tally in tallies.items():
            print(
                f"{name}: {tally['cases']:,} judged, {tally['failed']} failed, "
                f"{tally['vague_cases'] / max(tally['cases'], 1):.1%} too wide, "
                f"{tally['estimated_elements'] / max(tally['elements'], 1):.1%} of elements "
                "estimated"
            )
        for each in report["findings"]:
            print(f"  {self.out}/{each['file']}: {each['evidence']}")
        for each in report["shortfalls"]:
            print(f"  no verdict: {each['message']}")
        print(f"{report['outcome']}, in {report['seconds']:.0f} s", flush=True)
        self.lacks_verdict |= report["outcome"] == "no-verdict"
        return tallies

    def quiet(self) -> bool:
        limits = ("--cases", self.options.cases, "--max-bytes", self.options.max_bytes)
        tallies = self.check(self.options.only, "--device", "python,to=cpu", *limits)
        return not any(tally["failed"] for tally in tallies.values())

    def iterations(self) -> bool:
        """Correct kernels of goldens that need an estimated bound must give no finding."""
        file = Path(__file__).with_name("iterations.py")
        totals = dict.fromkeys(("cases", "failed", "elements", "estimated_elements"), 0)
        for name, share in ITERATIONS.items():
            cases = self.options.iterative_cases * share // 1000
            tally = self.check([f"{file}::{name}"], "--cases", cases, "--seed", 0)[name]
            totals = {key: total + tally[key] for key, total in totals.items()}
        print(", ".join(f"{total:,} {key.replace('_', ' ')}" for key, total in totals.items()))
        return totals["failed"] == 0

    def planted(self) -> bool:
        """Python starts slowly, so a short run of all operators comes first."""
        saved: list[str] = []
        for fault in self.options.faults:
            found = self.find(self.options.only, fault, "--cases", 500, "--max-bytes", "256K")
            for name in self.options.only:
                if name not in found:
                    found |= self.find([name], fault, "--fail-fast")
                if name not in found:
                    print(f"{name} {fault}: missed", flush=True)
            saved += found.values()
        # A finding that the right kernel has too is not the fault's doing.
        innocent = (
            self.run("replay", *saved, "--device", "python,to=cpu")["findings"] if saved else []
        )
        for each in innocent:
            print(f"{each['operator']} fails without its fault too: {each['evidence']}")
        total = len(self.options.faults) * len(self.options.only)
        print(f"{len(saved)} of {total} found")
        return len(saved) == total and not innocent

    def find(self, names: Sequence[str], fault: str, *words: object) -> dict[str, str]:
        """The file of each operator's first finding."""
        out = tempfile.mkdtemp(dir=self.out)
        words += ("--device", f"python:{Path(__file__).with_name('planted.py')}", "--out", out)
        report = self.run("check", *names, *words, PLANTED=fault, PLANTED_FINDINGS=out)
        found = {}
        for each in report["findings"]:
            if (name := each["operator"]) not in found and each.get("recurs", True):
                found[name] = f"{out}/{each['file']}"
                print(
                    f"{name} {fault}: case {report['operators'][name]['cases']:,}, "
                    f"{each['check']}, {each['original_elements']:,} elements to "
                    f"{each['input_elements']:,}; " + "; ".join(each["conditions"]),
                    flush=True,
                )
        return found

    def speed(self) -> bool:
        from bench.operator_files.speed import hypothesis_rate

        ratios: list[float] = []
        for name in TIMED:
            report = self.run("check", name, "--time", 10, "--max-bytes", "16K")
            ours, theirs = report["cases"] / report["seconds"], hypothesis_rate(name, 10)
            ratios.append(ours / theirs)
            print(f"{name}: {ours:.0f} cases a second, Hypothesis {theirs:.0f}: {ratios[-1]:.2f}")
        return min(ratios) >= 1

    def large(self) -> bool:
        from bench.operator_files.large import whole_cases

        return whole_cases(self.options.build / "bin" / "opsieve")

    def models(self) -> bool:
        from bench.operator_files.large import model_sizes

        return model_sizes(self.options.build / "bin" / "opsieve")

    def loops(self) -> bool:
        from bench.operator_files.large import loops

        return loops(self.options.build / "bin" / "opsieve")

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
    add("parts", nargs="+", choices=PARTS)
    add("--only", nargs="+", choices=[*LIBRARY, *FOLDERS], default=FOLDERS, metavar="OP_OR_FOLDER")
    add("--faults", nargs="+", choices=("0", "1", "2"), default="012", help="for planted")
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
    options.only = [n for n, file in LIBRARY.items() if {n, file.parent.name} & {*options.only}]
    # Each tester gets one core, unless it has a process of its own for the kernel.
    os.environ["OMP_NUM_THREADS"] = "1"
    runs = Runs(options)
    passed = [getattr(runs, part)() for part in options.parts]
    return 0 if all(passed) and not runs.lacks_verdict else 1


if __name__ == "__main__":
    sys.exit(main())

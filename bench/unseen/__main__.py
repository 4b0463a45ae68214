"""Searches for one set of the faults that are modelled on real fixes."""

import argparse
import fnmatch
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from bench.program import BUILD
from bench.unseen.devices import Devices
from bench.unseen.faults import SETS, Fault, faults_of

# With --cpu, a search that finds nothing in less of its time than this is made again.
LEAST_SHARE = 0.85


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.unseen", description=__doc__)
    add = parser.add_argument
    add("set", choices=SETS)
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="faults' names, as 'rope.*'")
    add("--seconds", type=float, default=10, help="of search for each fault (default: 10)")
    add("--cpu", action="store_true", help="count CPU seconds, for a busy machine")
    add("--seed", type=int, default=0)
    add("--witnesses", action="store_true", help="replay the witnesses, and do not search")
    add("--build", type=Path, default=BUILD, help="the build of opsieve to measure")
    add("--out", type=Path, default=BUILD / "unseen", help="for the faulty sim, and findings")
    arguments = parser.parse_args()
    if not (arguments.build / "bin" / "opsieve").exists():
        parser.error(f"{arguments.build} has no bin/opsieve: run ./dev build first")
    return arguments


def share_of_core() -> float:
    """How much of a core a busy process gets now."""
    start, used = time.perf_counter(), time.process_time()
    while time.process_time() < used + 0.2:
        pass
    return 0.2 / (time.perf_counter() - start)


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Search:
    def __init__(self, devices: Devices, out: Path, arguments: argparse.Namespace) -> None:
        self.devices, self.out, self.arguments = devices, out, arguments

    def __call__(self, fault: Fault) -> tuple[bool, str]:
        a, saved = self.arguments, self.out / "findings" / fault.name
        report, share = self.check(fault, saved, a.seconds / (share_of_core() if a.cpu else 1))
        if a.cpu and not report["findings"] and report["seconds"] * share < LEAST_SHARE * a.seconds:
            report, share = self.check(fault, saved, a.seconds / share)
        findings = report["findings"]
        seconds = min((each["found_after_seconds"] for each in findings), default=report["seconds"])
        spent = f"{seconds:6.2f} s {seconds * share:6.2f} CPU s {report['cases']:6} cases"
        if not findings:
            return False, f"{spent}  missed: {fault.trigger}"
        if self.devices.run(fault, "replay", saved, is_on=False)["findings"]:
            return False, f"{spent}  FALSE ALARM: {saved} fails without the fault"
        if a.cpu and seconds * share > a.seconds:
            return False, f"{spent}  too late: {fault.trigger}"
        return True, f"{spent}  found: {findings[0]['check']}"

    def check(self, fault: Fault, saved: Path, seconds: float) -> tuple[Any, float]:
        """The report, and the share of a core that the run got."""
        shutil.rmtree(saved, ignore_errors=True)
        options = ("--time", seconds, "--seed", self.arguments.seed, "--shrink-time", 0)
        start, used = time.perf_counter(), children_seconds()
        report = self.devices.run(
            fault, "check", fault.operator, *options, "--fail-fast", "--out", saved
        )
        if not report["findings"] and (report["device_error"] or not report["cases"]):
            sys.exit(f"{fault.name}: nothing was tested: {report['shortfalls']}")
        return report, (children_seconds() - used) / (time.perf_counter() - start)


def replay_witness(devices: Devices, folder: Path, fault: Fault) -> tuple[bool, str]:
    faulty = devices.run(fault, "replay", "--fail-fast", *fault.write_witness(folder))
    distinct = fault.write_witness(folder, with_repeats=False)
    correct = devices.run(fault, "replay", *distinct, is_on=False)
    checks = ", ".join(each["check"] for each in faulty["findings"])
    holds = bool(checks) and correct["outcome"] == "pass"
    return holds, f"with the fault: {checks or 'NO FINDING'}; without it: {correct['outcome']}"


def main() -> None:
    a = parse_arguments()
    every = faults_of(a.set)
    faults = [f for f in every if any(fnmatch.fnmatch(f.name, pattern) for pattern in a.only)]
    if not faults:
        sys.exit(f"no fault of {a.set} matches {' '.join(a.only)}")
    out = a.out.resolve() / a.set
    devices = Devices(a.build.resolve() / "bin" / "opsieve", a.set, out / "sim")
    devices.prepare(faults)
    # opsieve and its workers share one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    search, successes = Search(devices, out, a), 0
    for fault in faults:
        is_good, text = (
            replay_witness(devices, out / "witnesses", fault) if a.witnesses else search(fault)
        )
        successes += is_good
        print(f"{fault.name:34} {text}", flush=True)
    print(f"{successes} of {len(faults)} {'witnesses hold' if a.witnesses else 'found'}")
    sys.exit(1 if a.witnesses and successes < len(faults) else 0)


if __name__ == "__main__":
    main()

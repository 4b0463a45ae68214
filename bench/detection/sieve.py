"""opsieve as a tester, through its command line."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.detection.results import Result, digest_of
from bench.detection.subjects import Subject
from bench.program import report_of

# The default allows for a kernel that compiles on its first call, which sim's do not.
HANG_SECONDS = 5


@dataclass(frozen=True)
class Sieve:
    build: Path
    # Each subject's findings go in a folder of this one.
    out: Path
    seconds: float
    seed: int

    def digest(self) -> str:
        adapter = self.build / "lib" / "opsieve" / "libopsieve_aclnn.so"
        return digest_of(self.build / "bin/opsieve", self.build / "bin/opsieve-worker", adapter)

    def find_fault(self, subject: Subject) -> Result:
        report = self._check(subject, "--time", self.seconds, "--fail-fast")
        result = result_of(report)
        if result.found:
            saved = self.out / subject.name
            result.elements = report["findings"][0]["input_elements"]
            fails = self._run(subject, "replay", saved)["findings"]
            still_fails = self._run(replace(subject, fault=""), "replay", saved)["findings"]
            result.replays = bool(fails) and not still_fails
        return result

    def find_mutant(self, subject: Subject) -> Result:
        limits = ("--time", self.seconds, "--shrink-time", 0)
        return result_of(self._check(subject, *limits, "--fail-fast"))

    def clear_control(self, subject: Subject, cases: int) -> Result:
        # The chips' profiles rule this form of sigmoid out, and the generic one allows it.
        profile = ("--profile", "generic") if subject.variant == "swiglu.tanh" else ()
        # Large cases take most of a search's time, so the count is made up with smaller ones.
        total = Result(False, 0, 0)
        for limits in (("--time", self.seconds), ("--cases", cases, "--max-bytes", "256K")):
            result = result_of(self._check(subject, *limits, "--fail-fast", *profile))
            total = replace(
                result, seconds=total.seconds + result.seconds, cases=total.cases + result.cases
            )
            if total.found:
                break
        return total

    def _check(self, subject: Subject, *options: object) -> Any:
        saved = self.out / subject.name
        shutil.rmtree(saved, ignore_errors=True)
        common = (subject.operator, "--seed", self.seed, "--out", saved)
        return self._run(subject, "check", *common, *options)

    def _run(self, subject: Subject, *words: object) -> Any:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ASCEND_")}
        options = {"chip": subject.chip, "fault": subject.fault, "variant": subject.variant}
        device = ",".join(["sim", *(f"{key}={value}" for key, value in options.items() if value)])
        if subject.mutant:
            device = "aclnn"
            environment |= subject.environment()
            environment["ASCEND_HOME_PATH"] = str(subject.library.parent.parent)
            environment["LD_LIBRARY_PATH"] = str(subject.library.parent)
        words += ("--device", device, "--timeout", HANG_SECONDS)
        # A replay judges nothing when the device declines its one case.
        statuses = (0, 1, 3) if words[0] == "replay" else (0, 1)
        return report_of(self.build / "bin/opsieve", *words, statuses=statuses, env=environment)


def result_of(report: dict[str, Any]) -> Result:
    if not report["findings"]:
        return Result(False, report["seconds"], report["cases"])
    seconds = min(finding["found_after_seconds"] for finding in report["findings"])
    details = [f"{each['check']} {'; '.join(each['conditions'])}" for each in report["findings"]]
    return Result(True, seconds, report["cases"], " | ".join(details))

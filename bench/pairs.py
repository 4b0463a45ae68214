"""Whether one named fault of the software NPU hides another, and how many findings each gives.

./dev exec python3 -m bench.pairs --pairs 200 --jobs 2

Each fault is first searched for alone. Then two faults of one operator are switched on together,
and each must get a finding of its own that still fails when the other is switched off. The pair is
searched again with the findings of the first fault in --known. A fault that depends on chance or on
earlier calls may simply not show in one search, so a pair that misses one is searched again with
ten times the cases. Finished runs are kept in --out, so a stopped measurement goes on where it was.
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .detection.results import digest_of
from .detection.subjects import operator_of
from .program import SOURCE


@dataclass(frozen=True)
class Kernel:
    chip: str
    faults: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{'+'.join(self.faults)}@{self.chip}"

    def each_alone(self) -> list[Kernel]:
        return [Kernel(self.chip, (fault,)) for fault in self.faults]


@dataclass(frozen=True)
class Runner:
    program: Path
    out: Path
    search: tuple[str, ...]
    cases: int

    def check(self, kernel: Kernel, known: Kernel | None = None) -> list[str]:
        """The files of the new findings."""
        folder = self.folder_of(kernel, known)
        accepted = ("--known", self.folder_of(known)) if known else ()
        search = ("--cases", self.cases, *self.search, *accepted)
        words = ("check", operator_of(kernel.faults[0]), *search, "--out", folder)
        result = folder.with_name(f"{folder.name}.json")
        if not result.exists():
            shutil.rmtree(folder, ignore_errors=True)
        return self._findings(result, kernel, *words)

    def is_fickle(self, kernel: Kernel) -> bool:
        """Whether its findings need more than their cases."""
        files = [self.folder_of(kernel) / name for name in self.check(kernel)]
        sections = [json.loads(file.read_text())["finding"] for file in files]
        return any({"rate", "earlier_calls", "recurs"} & set(each) for each in sections)

    def still_failing(self, folder: Path, kernel: Kernel) -> set[str]:
        """The files in the folder that fail on this kernel."""
        result = folder.with_name(f"{folder.name}.on.{kernel.name}.json")
        return set(self._findings(result, kernel, "replay", folder))

    def folder_of(self, kernel: Kernel, known: Kernel | None = None) -> Path:
        longer = f".{self.cases}" if len(kernel.faults) > 1 else ""
        return self.out / f"{kernel.name}{longer}{'.known' if known else ''}"

    def _findings(self, result: Path, kernel: Kernel, *words: object) -> list[str]:
        if not result.exists():
            device = f"sim,chip={kernel.chip},fault={'+'.join(kernel.faults)}"
            # The default limit allows for a kernel that compiles, which sim's do not.
            options = ("--device", device, "--timeout", 2, "--json", "-")
            command = [str(word) for word in (self.program, *words, *options)]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode not in (0, 1, 3) or not done.stdout:
                raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
            result.write_text(done.stdout)
        report: dict[str, Any] = json.loads(result.read_text())
        return [Path(finding["file"]).name for finding in report["findings"]]


def chips_of_faults(program: Path) -> dict[str, list[str]]:
    """sim answers an unknown name with the list of the known ones."""
    command = [str(program), "check", "--device", "sim,fault=list"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[1:]
    rows = map(str.split, lines)
    return {name: ["950", "a2"] if chip == "any" else [chip] for name, chip, *_ in rows}


def all_pairs(chips: dict[str, list[str]], seed: int) -> list[Kernel]:
    """In a random order, and each with its two faults in a random order."""
    draw = random.Random(seed)
    pairs = []
    for a, b in itertools.combinations(sorted(chips), 2):
        shared = [chip for chip in chips[a] if chip in chips[b]]
        if shared and operator_of(a) == operator_of(b):
            pairs.append(Kernel(shared[0], tuple(draw.sample([a, b], 2))))
    draw.shuffle(pairs)
    return pairs


@dataclass(frozen=True)
class PairResult:
    findings: int
    # The faults that got no finding of their own.
    hidden: tuple[str, ...]
    is_hidden_by_known: bool


def try_pair(runner: Runner, pair: Kernel, may_go_on: bool = True) -> PairResult:
    first, second = pair.each_alone()

    def failing(kernel: Kernel, known: Kernel | None = None) -> set[str]:
        found = runner.check(pair, known)
        return runner.still_failing(runner.folder_of(pair, known), kernel) if found else set()

    of_first, of_second = failing(first), failing(second)
    hidden = tuple(fault for fault, own in zip(pair.faults, (of_first, of_second)) if not own)
    if not hidden and len(of_first | of_second) == 1:
        hidden = ("either, as they share one finding",)
    result = PairResult(len(runner.check(pair)), hidden, not failing(second, known=first))
    missed = [Kernel(pair.chip, (fault,)) for fault in pair.faults if fault in hidden]
    if may_go_on and any(map(runner.is_fickle, missed + [second] * result.is_hidden_by_known)):
        return try_pair(replace(runner, cases=10 * runner.cases), pair, may_go_on=False)
    notes = ["searched longer"] * (not may_go_on) + [f"HIDDEN {fault}" for fault in hidden]
    notes += [f"HIDDEN BY --known {second.faults[0]}"] * result.is_hidden_by_known
    print(f"{pair.name:68} {result.findings:2} {'; '.join(notes)}", flush=True)
    return result


def measure_alone(runner: Runner, kernels: list[Kernel], pool: ThreadPoolExecutor) -> bool:
    def try_alone(kernel: Kernel) -> tuple[int, int]:
        found = len(runner.check(kernel))
        again = len(runner.check(kernel, known=kernel)) if found else 0
        print(f"{kernel.name:68} {found:2} {'NEW AGAIN' if again else ''}", flush=True)
        return found, again

    counts = [each for each in pool.map(try_alone, kernels) if each[0] > 0]
    mean = sum(found for found, _ in counts) / max(len(counts), 1)
    repeated = sum(again > 0 for _, again in counts)
    print(f"{len(counts)} of {len(kernels)} faults are found alone, with {mean:.2f} findings each")
    print(f"{repeated} of them give a new finding when their own findings are in --known")
    return mean <= 1.5


def measure_pairs(runner: Runner, pairs: list[Kernel], pool: ThreadPoolExecutor) -> bool:
    results = list(pool.map(lambda pair: try_pair(runner, pair), pairs))
    hiding = sum(bool(each.hidden) for each in results)
    hiding_known = sum(each.is_hidden_by_known for each in results)
    mean = sum(each.findings for each in results) / (2 * len(results))
    print(f"{hiding} of {len(results)} pairs leave a fault without a finding of its own")
    print(f"{hiding_known} of {len(results)} do so with the other fault in --known")
    print(f"{mean:.2f} findings for each fault of a pair")
    return hiding == hiding_known == 0 and mean <= 1.5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200, help="of faults that are found alone")
    parser.add_argument("--only", default="", help="the faults whose names hold this")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cases", type=int, default=600, help="of each search")
    parser.add_argument("--max-bytes", default="512K")
    parser.add_argument("--shrink-time", default="6", help="a race uses all of it")
    parser.add_argument("--seed", type=int, default=0, help="of the searches and of the pairs")
    parser.add_argument("--program", type=Path, default=SOURCE / "build" / "bin" / "opsieve")
    parser.add_argument("--out", type=Path, default=SOURCE / "build" / "pairs")
    options = parser.parse_args()

    search = (
        "--max-bytes",
        options.max_bytes,
        "--seed",
        options.seed,
        "--shrink-time",
        options.shrink_time,
    )
    terms = "-".join(map(str, (digest_of(options.program), options.cases, *search[1::2])))
    runner = Runner(options.program, options.out / terms, tuple(map(str, search)), options.cases)
    runner.out.mkdir(parents=True, exist_ok=True)
    print(f"in {runner.out}")
    chips = {k: v for k, v in chips_of_faults(options.program).items() if options.only in k}
    with ThreadPoolExecutor(options.jobs) as pool:
        alone = [Kernel(each[0], (fault,)) for fault, each in chips.items()]
        is_met = measure_alone(runner, alone, pool)
        found = (
            p for p in all_pairs(chips, options.seed) if all(map(runner.check, p.each_alone()))
        )
        if pairs := list(itertools.islice(found, options.pairs)):
            is_met &= measure_pairs(runner, pairs, pool)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

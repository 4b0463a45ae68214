"""Counts the faulty kernels that opsieve and two baselines find. See docs/reference/figures.md."""

import argparse
import fnmatch
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.detection import mutants, subjects
from bench.detection.results import Result, Results, digest_of
from bench.detection.sieve import Sieve
from bench.detection.subjects import HERE, Subject
from bench.detection.table import TABLES, TESTERS, Part
from bench.program import BUILD

Search = Callable[[Subject], Result]

BASELINE_SOURCES = {"hypothesis": "generated.py", "upstream": "upstream.py"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.detection", description=__doc__)
    add = parser.add_argument
    add("--part", nargs="+", choices=TABLES, default=list(TABLES), help="default: all")
    add("--tester", nargs="+", choices=TESTERS, default=list(TESTERS), help="default: all")
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="subjects' names, as 'rope.*'")
    add("--seconds", type=float, default=10, help="of search for each subject (default: 10)")
    add("--seed", type=int, default=0)
    add("--mutants", type=int, default=320, help="how many (default: 320)")
    add("--cases", type=int, default=50_000, help="for each control (default: 50000)")
    add("--build", type=Path, default=BUILD, help="where opsieve is built")
    add("--out", type=Path, default=BUILD / "detection", help="results and findings")
    arguments = parser.parse_args()
    if not (arguments.build / "bin" / "opsieve").exists():
        parser.error(f"{arguments.build} has no bin/opsieve: run ./dev build first")
    return arguments


def baseline(tester: str, seconds: float, seed: int, subject: Subject) -> Result:
    # Only the baselines need torch, which takes seconds to import.
    from bench.detection import generated, upstream

    if tester == "hypothesis":
        return generated.search(subject, seconds, seed)
    return upstream.search(subject, seconds)


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.build: Path = arguments.build.resolve()
        self.out: Path = arguments.out.resolve()
        self.out.mkdir(parents=True, exist_ok=True)
        self.results = Results(self.out / "results.jsonl")
        self.sieve = Sieve(self.build, self.out / "findings", arguments.seconds, arguments.seed)

    def population(self, part: str) -> tuple[list[Subject], Search]:
        if part == "faults":
            return subjects.faults(self.build), self.sieve.find_fault
        if part == "controls":
            search = partial(self.sieve.clear_control, cases=self.arguments.cases)
            return subjects.controls(self.build), search
        sample = mutants.sample(self.arguments.mutants)
        listing = "".join(f"{each.name} {each.chip} {each.description}\n" for each in sample)
        (self.out / "mutants.txt").write_text(listing)
        return mutants.build(sample, self.out / "mutants"), self.sieve.find_mutant

    def key(self, part: str, tester: str, subject: Subject) -> str:
        a = self.arguments
        limit = a.cases if (part, tester) == ("controls", "opsieve") else float(a.seconds)
        source = BASELINE_SOURCES.get(tester)
        version = digest_of(HERE / source) if source else self.sieve.digest()
        kernels = digest_of(*sorted(mutants.SIM.iterdir()))
        return f"{tester} {subject.name} {limit} {a.seed} {version} {kernels}"

    def measure(self, part: str) -> Part:
        a = self.arguments
        population, by_opsieve = self.population(part)
        labels = subjects.rows_by_name("survivors.csv")
        measured: Part = {tester: {} for tester in TESTERS}
        for subject in population:
            if not any(fnmatch.fnmatch(subject.name, pattern) for pattern in a.only):
                continue
            # An equivalent mutant has nothing for a baseline to find.
            is_equivalent = labels.get(subject.name, {}).get("label") == "equivalent"
            for tester in ["opsieve"] if is_equivalent else TESTERS:
                key = self.key(part, tester, subject)
                result = self.results.get(key)
                if result is None and tester in a.tester:
                    by_baseline = partial(baseline, tester, a.seconds, a.seed)
                    result = (by_opsieve if tester == "opsieve" else by_baseline)(subject)
                    self.results.add(key, result)
                    print(f"{tester:10} {subject.name:28} {describe(result)}", flush=True)
                if result is not None:
                    measured[tester][subject.name] = result
        return measured


def describe(result: Result) -> str:
    size = "" if result.elements is None else f"{result.elements} elements, "
    outcome = f"found: {size}{result.detail}" if result.found else "nothing"
    return f"{result.seconds:7.3f} s {result.cases:7} cases  {outcome}"


def main() -> None:
    # Each tester gets one core.
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    arguments = parse_arguments()
    benchmark = Benchmark(arguments)
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(benchmark.out / "hypothesis")
    tables = [TABLES[part](benchmark.measure(part)) for part in arguments.part]
    print("", *tables, sep="\n")


if __name__ == "__main__":
    main()

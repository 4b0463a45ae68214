"""Plants faults in the Ascend C examples, and runs the examples as they are.

./dev exec python3 -m bench.ascendc [faults] [clean]
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ..program import BUILD, PROGRAM, report_of
from .faults import FAULTS, REPEAT, ROPE, Fault
from .planting import EXAMPLES, place_of, plant

# It stays, so that the compiled kernels are found again.
PLANTED = BUILD / "bench" / "ascendc"
CHIPS = {REPEAT: "", ROPE: ",chip=950"}


def find(fault: Fault, options: argparse.Namespace) -> bool:
    device = f"ascendc:{PLANTED / fault.example}{CHIPS[fault.example]}{fault.options}"
    words = ("check", fault.example, "--device", device, "--seed", options.seed, "--jobs", 1)
    with TemporaryDirectory() as folder:
        report = report_of(
            options.program,
            *(*words, "--cases", options.tries, "--max-bytes", options.max_bytes, "--fail-fast"),
            cwd=folder,
            env={**os.environ, "OPSIEVE_PLANTED": fault.name},
        )
    if not report["findings"]:
        print(f"  MISSED {fault.name} in {report['cases']:,} cases", flush=True)
        return False
    found = report["findings"][0]
    has_line = found["check"] == "sanitizer"
    is_right = not has_line or found["damage"] in [place_of(fault.example, n) for n in fault.lines]
    print(
        f"  {fault.name}: {found['check']} {found.get('part', '')} {found.get('damage', '')}"
        f"{'' if is_right else ' (WRONG LINE)'}, {report['cases']:,} cases, "
        f"{found['found_after_seconds']:.2f} s, {found['input_elements']:,} elements, "
        f"when {' and '.join(found['conditions']) or 'always'}",
        flush=True,
    )
    return is_right


def find_faults(options: argparse.Namespace) -> bool:
    faults = [fault for kind in FAULTS.values() for fault in kind]
    for example in CHIPS:
        plant(example, [fault for fault in faults if fault.example == example], PLANTED / example)
    results = []
    for kind, members in FAULTS.items():
        if chosen := [fault for fault in members if not options.only or fault.name in options.only]:
            print(kind)
            results += [find(fault, options) for fault in chosen]
    print(f"{sum(results)} of {len(results)} found")
    return all(results)


def stay_quiet(options: argparse.Namespace) -> bool:
    is_quiet = True
    for example, chip in CHIPS.items():
        # The examples have every wait that they need, so none of the compiler's is counted on.
        device = f"ascendc:{EXAMPLES / example}{chip},auto_sync=off"
        words = ("check", example, "--device", device, "--seed", options.seed, "--jobs", 1)
        limits = ("--cases", options.cases, "--max-bytes", options.max_bytes)
        report = report_of(options.program, *words, *limits, "--out", PLANTED / "findings")
        print(f"{example}: {report['cases']:,} judged, {len(report['findings'])} findings")
        is_quiet &= report["outcome"] == "pass"
    return is_quiet


def main() -> int:
    parts = {"faults": find_faults, "clean": stay_quiet}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: both")
    parser.add_argument("--only", nargs="+", metavar="FAULT")
    parser.add_argument("--tries", type=int, default=10_000, help="cases drawn for each fault")
    parser.add_argument("--cases", type=int, default=100_000, help="drawn of each correct kernel")
    parser.add_argument("--max-bytes", default="16M", help="of a case")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    results = [parts[name](options) for name in options.parts or parts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

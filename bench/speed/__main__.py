"""Times opsieve and its peers in one run, on the same cores. See docs/reference/figures.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.detection import subjects
from bench.detection.table import markdown
from bench.program import BUILD, SOURCE, Run, measure, seconds_to_run_python

CASES = Path(__file__).with_name("cases")
UPSTREAM = SOURCE / "corpus" / "upstream"
LARGEST = UPSTREAM / "mhc_pre" / "prefill-training.json"
JUDGED = {
    "RoPE, bf16": CASES / "rope.json",
    "RoPE, upstream's size, f16": UPSTREAM / "apply_rotary_pos_emb" / "bsnd.json",
    "SwiGLU gradient, bf16": CASES / "swiglu.json",
    "anti_quant, int8": CASES / "anti_quant.json",
    "Repeat gradient, bf16": CASES / "repeat.json",
    "mhc_pre, bf16": CASES / "mhc_pre.json",
    "mhc_pre, upstream's size, bf16": LARGEST,
}
# Freed memory is kept, so that neither side pays for page faults.
WARM = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}
TIMES = 5
SECONDS = 4
# The least that opsieve takes: 1,024 elements of f32.
SMALL = ("--max-bytes", "4K")

Row = list[str]


class Benchmark:
    def __init__(self, build: Path, other_build: Path | None) -> None:
        self.build, self.other_build = build, other_build
        self.program = build / "bin" / "opsieve"
        self.cores = sorted(os.sched_getaffinity(0))

    def run(self, *words: object, watches_memory: bool = False) -> Run:
        sample = held_bytes if watches_memory else None
        return measure(self.program, *words, "--device", "sim", bytes_of=sample)

    def best_of(self, name: str, *files: Path) -> Any:
        flags = [f"filter=^{name}$", f"repetitions={TIMES}", "min_time=1x", "min_warmup_time=0.01"]
        command = [
            str(self.build / "bin" / "opsieve-speed"),
            *(f"--benchmark_{flag}" for flag in (*flags, "format=json")),
            *map(str, files),
        ]
        done = subprocess.run(command, capture_output=True, check=True, env=os.environ | WARM)
        each = [b for b in json.loads(done.stdout)["benchmarks"] if b["run_type"] == "iteration"]
        if any(b.get("error_occurred") for b in each):
            sys.exit(f"{name}: {each[0]['error_message']}")
        return min(each, key=lambda b: b["cpu_time"])

    def parts(self) -> Iterator[Row]:
        def row(work: str, ours: float, theirs: float, more: str = "") -> Row:
            times = [f"{ours * 1e3:,.0f} ms", f"{theirs * 1e3:,.0f} ms"]
            return [work, *times, compared(theirs / ours) + more]

        bandwidth = self.best_of("copy")["bytes_per_second"]
        print(f"memcpy reads and writes {bandwidth / 1e9:.1f} GB a second", file=sys.stderr)
        for work, file in JUDGED.items():
            ours = self.best_of(f"judge/{file.stem}", file)
            share = f"; {ours['bytes_per_second'] / bandwidth:.0%} of memcpy's bandwidth"
            yield row(work, ours["cpu_time"] / 1e9, peer_seconds(file), share)
        for dtype in ("bf16", "f32"):
            seconds = self.best_of(f"inputs/{dtype}")["cpu_time"] / 1e9
            yield row(f"Making inputs, {dtype}", seconds, peer_seconds(dtype))

    def small(self) -> Iterator[Row]:
        from bench.detection import generated

        # The smallest mhc_pre that a chip documents has 1,600 elements in phi alone.
        generated.ROOMS[:] = [1 << 8]
        for subject in subjects.controls(self.build):
            if not subject.name.endswith(".950") or subject.operator == "mhc_pre":
                continue
            ours = self.run("check", subject.operator, "--time", SECONDS, *SMALL)
            result = generated.search(subject, SECONDS, 0)
            rates = (cases_a_second(ours), result.cases / result.seconds)
            cells = [f"{rate:,.0f} a second" for rate in rates]
            yield [f"Small cases, {subject.operator}", *cells, compared(rates[0] / rates[1])]

    def reach(self) -> Iterator[Row]:
        if self.other_build is None:
            return
        for operator in ("rms_norm", "dynamic_quant"):
            rates = [large_cases(each, operator) for each in (self.build, self.other_build)]
            cells = [f"{rate:.1f} in 10 s" for rate in rates]
            yield [f"Large cases, {operator}", *cells, times(*rates)]

    def memory(self) -> Iterator[Row]:
        t, n, d = json.loads(LARGEST.read_text())["dims"].values()
        k = n * n + 2 * n
        tensors = 2 * t * (n + 1) * d + 4 * ((k + 1) * n * d + t * (2 * k + 1) + k + 3)
        peak = self.run("replay", LARGEST, watches_memory=True).peak_bytes
        sizes = [f"{each / 2**20:.0f} MiB" for each in (peak, tensors)]
        yield ["Peak memory, upstream's mhc_pre", *sizes, f"{peak / tensors:.2f}×"]

    def scaling(self) -> Iterator[Row]:
        case = json.loads((CASES / "rope.json").read_text())
        seconds = []
        for length in (2000, 200):
            with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                json.dump({**case, "dims": {**case["dims"], "B": 1, "S": length}}, file)
                file.flush()
                words = ("replay", *[file.name] * 10, "--skip", "invariant")
                seconds.append(self.run(*words).report["seconds"])
        yield ["Ten times the elements", *(f"{s:.2f} s" for s in seconds), times(*seconds)]

        both = [
            self.run("check", "--cases", n, "--max-bytes", "64K", watches_memory=True)
            for n in (10_000, 1_000)
        ]
        seconds = [each.report["seconds"] for each in both]
        yield ["Ten times the cases", *(f"{s:.2f} s" for s in seconds), times(*seconds)]
        peaks = [each.peak_bytes / 2**20 for each in both]
        yield ["Their peak memory", *(f"{peak:.1f} MiB" for peak in peaks), times(*peaks)]

    def jobs(self) -> Iterator[Row]:
        def rate(jobs: int, cores: int) -> float:
            os.sched_setaffinity(0, self.cores[:cores])
            words = ("check", "--cases", 600, "--max-bytes", "4M", "--jobs", jobs)
            return cases_a_second(self.run(*words))

        two = rate(2, 2)
        for cores in (1, 2):
            rates = (two, rate(1, cores))
            cells = [f"{each:,.0f} a second" for each in rates]
            yield [f"`--jobs 2`, against `--jobs 1` on {cores} of 2 cores", *cells, times(*rates)]

    def start(self) -> Iterator[Row]:
        case = min((SOURCE / "corpus" / "known" / "aten-cpu").glob("*.json"))
        ours = min(self.run("replay", case).seconds for _ in range(TIMES))
        theirs = min(seconds_to_run_python("import torch") for _ in range(TIMES))
        cells = [f"{each * 1e3:,.0f} ms" for each in (ours, theirs)]
        yield ["Replaying a small case", *cells, compared(theirs / ours)]


def held_bytes(pid: int) -> int:
    """Shared memory counts in full, also where only the worker has touched it."""
    try:
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        files = [
            file
            for file in Path(f"/proc/{pid}/fd").iterdir()
            if "memfd:opsieve" in os.readlink(file)
        ]
        shared = sum(file.stat().st_blocks * 512 for file in files)
    except OSError:
        return 0
    own = (line for line in status if line.startswith(("RssAnon:", "RssFile:")))
    return shared + sum(int(line.split()[1]) for line in own) * 1024


def large_cases(build: Path, operator: str) -> float:
    """For each 10 s of a default run, since that goes on until it has reached every size."""
    run = measure(build / "bin" / "opsieve", "check", operator, "--device", "python,to=cpu")
    sizes = run.report["operators"][operator]["coverage"]["size"]
    count = sum(sizes.get(name, 0) for name in ("large", "huge", "vast"))
    return float(10 * count / run.report["seconds"])


def cases_a_second(run: Run) -> float:
    return float(run.report["cases"] / run.report["seconds"])


def peer_seconds(work: object) -> float:
    """In a process of its own, which gives back what the warm allocator has kept."""
    command = [sys.executable, "-m", "bench.speed.peers", str(work), str(TIMES)]
    return float(subprocess.check_output(command, cwd=SOURCE, env=os.environ | WARM))


def compared(speedup: float) -> str:
    return f"{speedup:.1f}× faster" if speedup >= 1 else f"{1 / speedup:.1f}× slower"


def times(a: float, b: float) -> str:
    return f"{a / b:.2f}×"


def main() -> None:
    parts = ("parts", "small", "reach", "memory", "scaling", "jobs", "start")
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("--part", nargs="+", choices=parts, default=parts, help="default: all")
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--against", type=Path, help="another build, which the part reach needs")
    parser.add_argument("--avx2", action="store_true", help="keep both sides from using AVX-512")
    options = parser.parse_args()
    if options.avx2:
        os.environ |= {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    build = options.build.resolve()
    targets = ["cmake", "--build", str(build), "--target", "opsieve-speed"]
    subprocess.run(targets, check=True, stdout=sys.stderr)
    benchmark = Benchmark(build, options.against and options.against.resolve())
    rows = []
    for part in options.part:
        os.sched_setaffinity(0, benchmark.cores[:1])
        for row in getattr(benchmark, part)():
            print(*row, sep="  ", file=sys.stderr)
            rows.append(row)
    print(markdown(["Work", "opsieve", "Against", "Ratio"], rows))


if __name__ == "__main__":
    main()

"""What large cases of operator files cost. Times are CPU seconds of all of a run's processes."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from bench.operator_files import layers
from bench.speed.peers import best_seconds
from opsieve.worker.server import keep_freed_memory


class Cost(NamedTuple):
    tally: Any
    seconds: float
    # The most resident memory of all its processes together, sampled 20 times a second.
    peak_bytes: int


def _sizes_under(pid: int, sizes: dict[int, int]) -> None:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = [each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return
    sizes[pid] = 1024 * int(status.partition("VmRSS:")[2].split()[0]) if "VmRSS" in status else 0
    for child in " ".join(children).split():
        _sizes_under(int(child), sizes)


def cost_of(program: Path, *words: object) -> Cost:
    before, peak = os.times(), 0
    with tempfile.TemporaryDirectory() as folder:
        command = [str(word) for word in (program, *words, "--json", "run.json")]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while process.returncode is None:
            sizes: dict[int, int] = {}
            _sizes_under(process.pid, sizes)
            peak = max(peak, sum(sizes.values()))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        (tally,) = json.loads(Path(folder, "run.json").read_text())["operators"].values()
    after = os.times()
    if tally["failed"] or not tally["passed"]:
        raise SystemExit(f"{' '.join(command)}: {tally['failed']} of {tally['cases']} failed")
    spent = after.children_user + after.children_system
    return Cost(tally, spent - before.children_user - before.children_system, peak)


def seconds_for_a_case(
    program: Path, operator: str, *stops: int, **features: object
) -> list[float]:
    """Of a search that is held to one shape, between each two of these numbers of cases."""
    where = [word for pair in features.items() for word in ("--where", "{}={}".format(*pair))]
    words = ("check", operator, "--jobs", 1, "--seed", 0, *where, "--cases")
    costs = [cost_of(program, *words, count) for count in stops]
    return [
        (many.seconds - few.seconds) / (many.tally["cases"] - few.tally["cases"])
        for few, many in zip(costs, costs[1:])
    ]


def _plain_test(op: Any, inputs: Callable[[], list[Any]]) -> float:
    """Makes inputs, calls the kernel, runs the golden in f32, and calls assert_close."""

    def test() -> None:
        arguments = inputs()
        wide = [a.float() if torch.is_tensor(a) and a.is_floating_point() else a for a in arguments]
        actual, expected = (
            op.routines["kernel"].function(*arguments),
            op.routines["golden"].function(*wide),
        )
        for got, wanted in (
            zip(actual, expected) if isinstance(actual, tuple) else [(actual, expected)]
        ):
            torch.testing.assert_close(got, wanted.to(got.dtype))

    keep_freed_memory()
    return best_seconds(test, 5)


def whole_cases(program: Path) -> bool:
    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape, dtype=torch.bfloat16)

    def codes(*shape: int) -> torch.Tensor:
        return torch.randint(-128, 128, shape, dtype=torch.int8)

    matrix = {"dtype": "bf16", "rank": 2, "layout": "dense"}
    subjects: dict[str, tuple[dict[str, object], Callable[[], list[Any]]]] = {
        "rms_norm": (
            {"T": 1024, "D": 4096, "gamma_dtype": "bf16", **matrix},
            lambda: [normal(1024, 4096), normal(4096), 1e-6],
        ),
        "swiglu": ({"M": 1024, "H": 2048, "N": 1, **matrix}, lambda: [normal(1024, 4096), -1]),
        "dynamic_quant": (
            {"T": 1024, "H": 4096, "smooth_scales": "none", **matrix},
            lambda: [normal(1024, 4096), None, None],
        ),
        "matmul.quant_matmul": (
            {"M": 1024, "K": 4096, "N": 1024, "L": 1024, "dtype": "int8", "rank": 2}
            | {"pertoken_scale": "given", "bias": "none", "output_dtype": "bf16"}
            | {"transpose_x2": "false", "weight_nz": "false"},
            lambda: [
                *(codes(1024, 4096), codes(4096, 1024), torch.rand(1024), torch.rand(1024)),
                *(None, torch.bfloat16, False, False),
            ],
        ),
    }
    ratios = []
    for name, (features, inputs) in subjects.items():
        op = importlib.import_module(f"opsieve.library.{name}").op
        # At first the heaps still grow. The plain test is timed only when it is warm.
        first, later = seconds_for_a_case(program, op.name, 1, 31, 131, **features)
        theirs = _plain_test(op, inputs)
        ratios.append(later / theirs)
        print(
            f"{op.name}: {later:.3f} s a case, a plain test {theirs:.3f} s: {ratios[-1]:.1f}x; "
            f"{first / theirs:.1f}x in the first 30 cases",
            flush=True,
        )
    return max(ratios) <= 2


def model_sizes(program: Path) -> bool:
    def uniform(seed: int, *shape: int) -> dict[str, object]:
        values = {"recipe": "uniform", "low": -2, "high": 2, "seed": seed}
        return {"dtype": "bf16", "shape": shape, "values": values}

    cases = {
        "attention": {name: uniform(seed, 8, 4096, 128) for seed, name in enumerate("qkv")},
        "grouped_product": {
            "x": uniform(0, 512, 7168),
            "weight": uniform(1, 8, 7168, 2048),
            "groups": {"dtype": "int64", "shape": [8], "values": [1, 200, 0, 63, 64, 65, 17, 102]},
        },
    }
    is_met = True
    for name, tensors in cases.items():
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({"opsieve_case": 1, "operator": name, "tensors": tensors}, file)
            file.flush()
            tally, seconds, peak = cost_of(program, "replay", file.name, layers.__file__)
        print(
            f"{name}: {seconds:.1f} s, {peak / 2**30:.2f} GiB, {tally['vague_cases']} vague, "
            f"{tally.get('elements_passed_over', 0):,} of {tally['elements']:,} passed over",
            flush=True,
        )
        is_met &= seconds < 30 and peak < 4 << 30
    return is_met


def loops(program: Path) -> bool:
    operator = f"{layers.__file__}::combine_in_a_loop"
    times = []
    for tokens, width in ((16, 64), (128, 64), (128, 1024)):
        shape = {"T": tokens, "K": 4, "H": width, "R": 64}
        times += seconds_for_a_case(program, operator, 1, 21, **shape)
        print(f"{4 * tokens} turns, rows of {width}: {times[-1]:.3f} s a case", flush=True)
    tally, seconds, _ = cost_of(program, "check", operator, "--jobs", 1)
    sizes = ", ".join(f"{name} {count}" for name, count in tally["coverage"]["size"].items())
    print(f"a default run: {tally['cases']} cases in {seconds:.1f} s; {sizes}")
    return max(times) < 1 and seconds < 30

"""What a fault is, and how its witness is written."""

from __future__ import annotations

import importlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETS = ("tuning", "held_out")

Json = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    # The commit of CANN's ops-nn that mends a bug with this mechanism.
    fix: str
    trigger: str
    # Calls, in order, that fail with the fault and pass without it.
    witness: list[Json]

    @property
    def operator(self) -> str:
        return str(self.witness[-1]["operator"])

    def write_witness(self, folder: Path, with_repeats: bool = True) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        texts = [json.dumps(call) for call in self.witness]
        texts = texts if with_repeats else list(dict.fromkeys(texts))
        files = [folder / f"{self.name}-{number:03}.json" for number in range(len(texts))]
        for number, file in enumerate(files):
            file.write_text(texts[number])
        return files


@dataclass(frozen=True)
class SimFault(Fault):
    # Each key occurs once in the kernel's source. In its replacement, FAULT is true while the fault
    # is on, and @ is the key.
    edits: dict[str, str]
    chip: str = "950"


@dataclass(frozen=True)
class LibraryFault(Fault):
    # It takes the correct kernel, and then that kernel's arguments.
    kernel: Callable[..., Any]


def faults_of(fault_set: str, families: Sequence[str] = ("sim", "library")) -> list[Fault]:
    """The name of a file of faults starts with its family."""
    folder = Path(__file__).parent / fault_set
    files = [file for family in families for file in sorted(folder.glob(f"{family}*.py"))]
    modules = [importlib.import_module(f"bench.unseen.{fault_set}.{file.stem}") for file in files]
    return [fault for module in modules for fault in module.FAULTS]


def tensor(dtype: str, *shape: int | str, **fields: Any) -> Json:
    return {"dtype": dtype, "shape": list(shape), **fields}


def integers(low: int, high: int) -> Json:
    return {"recipe": "integers", "low": low, "high": high}


def case(operator: str, attributes: Json, **tensors: Json) -> Json:
    """A tensor without values gets normal ones, unlike the other tensors'."""
    for seed, name in enumerate(tensors):
        tensors[name] = {"values": {"recipe": "normal", "seed": seed}, **tensors[name]}
    return {"opsieve_case": 1, "operator": operator, "attributes": attributes, "tensors": tensors}

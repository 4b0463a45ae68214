"""The kernels under test: the software NPU with a fault, a variant or a mutant switched on."""

import csv
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

# By the prefix of a fault's or a variant's name.
OPERATORS = {
    "repeat": "repeat_interleave_backward",
    "swiglu": "swiglu_group_quant_backward",
    "rope": "apply_rotary_pos_emb",
    "mhc": "mhc_pre",
    "quant": "anti_quant",
}


@dataclass(frozen=True)
class Subject:
    name: str
    operator: str
    chip: str
    library: Path
    fault: str = ""
    variant: str = ""
    # Its number in the library of mutants.
    mutant: int = 0
    # The same call may give another result the next time.
    is_erratic: bool = False

    def environment(self) -> dict[str, str]:
        return {
            "OPSIEVE_SIM_CHIP": self.chip,
            "OPSIEVE_SIM_FAULTS": self.fault,
            "OPSIEVE_SIM_VARIANTS": self.variant,
            "OPSIEVE_SIM_MUTANT": str(self.mutant),
        }


def rows_by_name(file_name: str) -> dict[str, dict[str, str]]:
    with (HERE / file_name).open(newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def sim_library(build: Path) -> Path:
    return build / "lib" / "opsieve" / "libopsieve_sim.so"


def operator_of(name: str) -> str:
    return OPERATORS[name.partition(".")[0]]


def chips_of_switches(build: Path, kind: str) -> dict[str, str]:
    """sim answers an unknown name with the list of the known ones."""
    command = [str(build / "bin" / "opsieve"), "check", "--device", f"sim,{kind}=list"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[1:]
    return {name: "a2" if chip == "a2" else "950" for name, chip, *_ in map(str.split, lines)}


def faults(build: Path) -> list[Subject]:
    chips = chips_of_switches(build, "fault")
    return [
        Subject(
            name,
            operator_of(name),
            chips[name],
            sim_library(build),
            fault=name,
            is_erratic=row["kind"] in ("state", "chance"),
        )
        for name, row in rows_by_name("faults.csv").items()
    ]


def controls(build: Path) -> list[Subject]:
    library = sim_library(build)
    plain = [
        Subject(f"{prefix}.{chip}", operator, chip, library)
        for chip in ("950", "a2")
        for prefix, operator in OPERATORS.items()
        if (prefix, chip) != ("swiglu", "a2")
    ]
    return plain + [
        Subject(name, operator_of(name), chip, library, variant=name)
        for name, chip in chips_of_switches(build, "variant").items()
    ]

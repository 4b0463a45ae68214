"""The devices that hold the faults. They come from this checkout, whichever build is measured."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.detection import mutants
from bench.program import SOURCE, report_of
from bench.unseen.faults import Fault, SimFault, faults_of


def sim_sources(faults: Iterable[Fault]) -> dict[str, str]:
    """The sources of `sim`, with each fault added behind a switch."""
    sources = mutants.sim_sources()
    for number, fault in enumerate(each for each in faults if isinstance(each, SimFault)):
        file, switch = mutants.FILES[fault.name.partition(".")[0]], f"kUnseen{number}"
        declared = f'namespace {{\nconst Fault {switch}("{fault.name}", "");\n'
        text = sources[file].replace("namespace {\n", declared, 1)
        for old, new in fault.edits.items():
            if text.count(old) != 1:
                raise ValueError(f"{fault.name}: {file} has {text.count(old)} of {old!r}, not 1")
            text = text.replace(old, new.replace("FAULT", switch).replace("@", old))
        sources[file] = text
    return sources


@dataclass(frozen=True)
class Devices:
    program: Path
    fault_set: str
    # Where the set's copy of `sim` is built.
    folder: Path

    def prepare(self, faults: Iterable[Fault]) -> None:
        if any(isinstance(each, SimFault) for each in faults):
            mutants.install(sim_sources(faults_of(self.fault_set, ["sim"])), self.folder)

    def run(self, fault: Fault, *words: object, is_on: bool = True) -> Any:
        """The JSON report of a command on the fault's device."""
        name = fault.name if is_on else ""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ASCEND_")}
        if isinstance(fault, SimFault):
            device = "aclnn"
            environment |= {
                "ASCEND_HOME_PATH": str(self.folder),
                "LD_LIBRARY_PATH": str(self.folder / "lib64"),
                "OPSIEVE_SIM_CHIP": fault.chip,
                "OPSIEVE_SIM_FAULTS": name,
            }
        else:
            device = "python:bench.unseen.library_device"
            environment["OPSIEVE_UNSEEN_FAULT"] = f"{self.fault_set}:{name}"
        words += ("--device", device, "--no-config")
        return report_of(self.program, *words, statuses=(0, 1, 3), env=environment, cwd=SOURCE)

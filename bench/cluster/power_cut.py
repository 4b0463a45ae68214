"""Stops one of two nodes in the middle of a campaign, and makes a single run to compare."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opsieve.program import find_program

from .nodes import LocalCluster


@dataclass
class Outcome:
    status: int
    log: str
    # The shards' records when the node was stopped.
    at_the_cut: list[Any]
    merged: Any
    single: Any


def bugs_in(report: Any) -> set[tuple[str, str]]:
    return {(finding["operator"], finding["check"]) for finding in report["findings"]}


def records_in(out: Path) -> list[Any]:
    return [json.loads(file.read_text()) for file in sorted(out.glob(".shards/*/*.run"))]


def wait_for_findings(driver: subprocess.Popen[str], out: Path, shards: int) -> list[Any]:
    """Until every shard has sent one back."""
    deadline = time.monotonic() + 300
    while sum(bool(each["findings"]) for each in records_in(out)) < shards:
        if driver.poll() is not None or time.monotonic() > deadline:
            driver.kill()
            raise RuntimeError(f"some shard sent no finding:\n{driver.communicate()[0]}")
        time.sleep(0.05)
    return records_in(out)


def cut_power(cluster: LocalCluster, cards: int, folder: Path, search: list[str]) -> Outcome:
    """`cluster` has one node with this many cards, and gets a second."""
    doomed = cluster.add_node(cards)
    driver = cluster.start_driver(folder, *search, "--out=out", "--json=merged.json")
    at_the_cut = wait_for_findings(driver, folder / "out", 2 * cards)
    cluster.stop_node(doomed)
    log, _ = driver.communicate()
    single = [find_program(), "check", *search, "--out=single", "--json=-"]
    return Outcome(
        driver.returncode,
        log,
        at_the_cut,
        json.loads((folder / "merged.json").read_text()),
        json.loads(subprocess.run(single, cwd=folder, capture_output=True).stdout),
    )

"""Gives Ray the shards, saves what comes back, and merges it."""

from __future__ import annotations

import argparse
import glob
import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..program import find_program
from .collector import Collector
from .folders import Files, read_folder, write_folder
from .outcomes import BAD_INPUT, NO_VERDICT, CampaignError, ShardStopped
from .shard import run_shard

_SECONDS_BETWEEN_SAVES = 0.5


def _say(text: str) -> None:
    print(f"opsieve-ray: {text}", file=sys.stderr, flush=True)


class _ShardFolders:
    """The driver's copy of each shard's run folder, as OUT/.shards/2of8."""

    def __init__(self, out: Path) -> None:
        self._root = out / ".shards"

    def of(self, shard: int, shards: int) -> Path:
        return self._root / f"{shard}of{shards}"

    def earlier_count(self) -> int | None:
        names = (path.name.partition("of")[2] for path in self._root.glob("*of*"))
        return next((int(name) for name in names if name.isdecimal()), None)

    def read(self, shards: int) -> dict[int, Files]:
        folders = {}
        for shard in range(1, shards + 1):
            try:
                folders[shard] = read_folder(self.of(shard, shards)) or {}
            except (ValueError, LookupError, TypeError) as error:
                message = f"{self.of(shard, shards)}: its record cannot be read: {error!r}"
                raise CampaignError(BAD_INPUT, message) from None
        return folders

    def with_records(self) -> list[Path]:
        return sorted(record.parent for record in self._root.glob("*/*.run"))

    def start_afresh(self) -> None:
        if self._root.exists():
            shutil.rmtree(self._root)
        self._root.mkdir(parents=True)


def _runtime_environment(working_dir: Path | None, out: Path) -> dict[str, Any]:
    if working_dir is None:
        return {}
    own = os.path.relpath(out, working_dir)
    return {"working_dir": str(working_dir), "excludes": [f"/{glob.escape(own)}/"]}


def _connect(address: str, runtime_environment: dict[str, Any]) -> int:
    """Returns how many cards the cluster has."""
    # For these Ray would start a cluster of its own.
    if address in ("", "local"):
        raise CampaignError(BAD_INPUT, "--address must name a running cluster: see `ray start`")
    try:
        ray.init(
            address=address,
            runtime_env=runtime_environment,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise CampaignError(NO_VERDICT, f"cannot use the Ray cluster: {error}") from None
    cards = int(ray.cluster_resources().get("NPU", 0))
    if cards == 0:
        raise CampaignError(
            NO_VERDICT,
            "the Ray cluster has no NPU resource. Where Ray does not find the cards, start it "
            "with --resources '{\"NPU\": 8}'",
        )
    return cards


def _start_collector(folders: dict[int, Files]) -> Any:
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ray.remote(Collector).options(num_cpus=0, scheduling_strategy=here).remote(folders)


def _save_news(collector: Any, folders: _ShardFolders, shards: int) -> None:
    try:
        starts, changed = ray.get(collector.take_news.remote())
    except ray.exceptions.RayError as error:
        message = f"the cluster was lost, and --resume goes on from what is saved: {error}"
        raise CampaignError(NO_VERDICT, message) from None
    for shard, attempt, place in starts:
        _say(f"shard {shard}/{shards} {'runs' if attempt == 1 else 'is tried again'} on {place}")
    for shard, files in changed.items():
        write_folder(folders.of(shard, shards), files)


def _report_end(task: Any, name: str) -> None:
    try:
        ray.get(task)
        _say(f"{name} is done")
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if isinstance(cause, CampaignError):
            raise cause from None
        _say(f"{name} is given up: {cause}")


def _run_shards(folders: _ShardFolders, shards: int, retries: int, check_words: list[str]) -> None:
    collector = _start_collector(folders.read(shards))
    task = ray.remote(run_shard).options(
        resources={"NPU": 1}, max_retries=retries, retry_exceptions=[ShardStopped]
    )
    running = {
        task.remote(collector, shard, shards, check_words): f"shard {shard}/{shards}"
        for shard in range(1, shards + 1)
    }
    while running:
        ended, _ = ray.wait(list(running), timeout=_SECONDS_BETWEEN_SAVES)
        _save_news(collector, folders, shards)
        for each in ended:
            _report_end(each, running.pop(each))


def _merge(program: str, folders: list[Path], options: argparse.Namespace) -> int:
    if not folders:
        raise CampaignError(NO_VERDICT, "no shard has judged anything")
    names = ("out", "json", "junit", "html")
    words = [f"--{name}={vars(options)[name]}" for name in names if vars(options)[name]]
    return subprocess.run([program, "merge", *words, *map(os.path.abspath, folders)]).returncode


def run_campaign(options: argparse.Namespace, check_words: list[str]) -> int:
    """Returns the exit status, which is that of `opsieve merge`."""
    program = find_program()
    folders = _ShardFolders(options.out)
    earlier = folders.earlier_count() if options.resume else None
    if earlier and options.shards not in (None, earlier):
        message = f"{options.out} holds a campaign of {earlier} shards, not {options.shards}"
        raise CampaignError(BAD_INPUT, message)
    try:
        cards = _connect(options.address, _runtime_environment(options.working_dir, options.out))
        if not earlier:
            folders.start_afresh()
        # Set after connecting, since Ray puts a handler of its own there.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            _run_shards(folders, earlier or options.shards or cards, options.retries, check_words)
        except KeyboardInterrupt:
            _say("interrupted: --resume goes on from here")
    finally:
        # Ray ends the tasks of a driver that leaves.
        ray.shutdown()
    return _merge(program, folders.with_records(), options)

"""The task that runs one shard, on the card that Ray gave it."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

from ..program import find_program
from .folders import Files, read_folder, record_in, write_folder
from .outcomes import BAD_INPUT, FINDINGS, NO_VERDICT, NOTHING_FOUND, CampaignError, ShardStopped

_SECONDS_BETWEEN_COPIES = 0.5
_LINES_OF_AN_ERROR = 12
# A program that outlived Ray's worker would hold a card that Ray takes to be free. This is not a
# preexec_fn, which can hang in a process with threads.
_DIE_WITH_PARENT = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""


def _run(command: list[str], card: str, meanwhile: Callable[[], None]) -> tuple[int, str]:
    """Returns the exit status, and the end of stderr."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _DIE_WITH_PARENT, str(os.getpid()), *command],
            # Ray sets this too, but training clusters often tell it not to.
            env={**os.environ, "ASCEND_RT_VISIBLE_DEVICES": card},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        try:
            while process.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_BETWEEN_COPIES)
                meanwhile()
        finally:
            process.kill()
            process.wait()
        errors.seek(0)
        lines = errors.read().decode(errors="replace").splitlines()
    return process.returncode, "\n".join(lines[-_LINES_OF_AN_ERROR:])


def run_shard(collector: Any, shard: int, shards: int, check_words: list[str]) -> None:
    [card] = ray.get_runtime_context().get_accelerator_ids()["NPU"]
    place = f"{socket.gethostname()}, card {card}"
    sent: Files
    attempt, sent = ray.get(collector.start.remote(shard, place))
    with tempfile.TemporaryDirectory(prefix="opsieve-") as folder:
        write_folder(Path(folder), sent)

        def send_changes() -> None:
            nonlocal sent
            files = read_folder(Path(folder))
            if files is not None and files != sent:
                ray.get(collector.store.remote(shard, attempt, files))
                sent = files

        own_words = [f"--shard={shard}/{shards}", f"--out={folder}", "--resume"]
        command = [find_program(), "check", *own_words, *check_words]
        status, errors = _run(command, card, send_changes)
    # A later attempt may be refused only because its node has another CANN than the first had.
    if status == BAD_INPUT and attempt == 1:
        raise CampaignError(BAD_INPUT, f"on {place}: {errors}")
    record = record_in(sent)
    if record is None or not _has_ended(record, status):
        raise ShardStopped(f"on {place}: {errors or f'opsieve ended early, with status {status}'}")


def _has_ended(record: dict[str, Any], status: int) -> bool:
    if status not in (NOTHING_FOUND, FINDINGS, NO_VERDICT) or record["device_error"]:
        return False
    has_failed_fast = status == FINDINGS and not record["interrupted"]
    return has_failed_fast or all(part["finished"] for part in record["parts"])

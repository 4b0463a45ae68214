"""A run's folder as a value, to send between machines that share no file system."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import Any

# Contents by name. A run's folder holds findings and one record, and has no subfolders.
Files = dict[str, bytes]


def _is_record(name: str) -> bool:
    return name.endswith(".run")


def record_in(files: Files) -> dict[str, Any] | None:
    return next((json.loads(text) for name, text in files.items() if _is_record(name)), None)


def read_folder(folder: Path) -> Files | None:
    """None if it has no record yet, or if the run has just replaced a finding that that names."""
    files = {}
    # A finding is saved before the record that names it, so the record is read first.
    for path in [*folder.glob("*.run"), *folder.glob("*.json"), *folder.glob("*.npy")]:
        with contextlib.suppress(FileNotFoundError):
            files[path.name] = path.read_bytes()
    record = record_in(files)
    if record is None or any(finding["file"] not in files for finding in record["findings"]):
        return None
    return files


def write_folder(folder: Path, files: Files) -> None:
    """In such an order that the folder can be resumed or merged wherever this is cut short."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".draft"
    for name in sorted(files, key=_is_record):
        draft.write_bytes(files[name])
        os.replace(draft, folder / name)
    for path in folder.iterdir():
        if path.name not in files:
            path.unlink()

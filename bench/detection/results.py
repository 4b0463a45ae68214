"""Each search's result, kept as it ends so that the benchmark resumes."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path


@dataclass
class Result:
    found: bool
    # Until the failure, or of the whole search.
    seconds: float
    cases: int
    # What failed, in the tester's words.
    detail: str = ""
    # These are opsieve's alone.
    elements: int | None = None
    replays: bool | None = None


@cache
def digest_of(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


class Results:
    """A key names all that a result depends on, so that a stale one is never used."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._by_key: dict[str, Result] = {}
        text = file.read_text() if file.exists() else ""
        whole_lines = text[: text.rfind("\n") + 1]
        if whole_lines != text:
            file.write_text(whole_lines)
        for line in whole_lines.splitlines():
            fields = json.loads(line)
            key = fields.pop("key")
            self._by_key[key] = Result(**fields)

    def get(self, key: str) -> Result | None:
        return self._by_key.get(key)

    def add(self, key: str, result: Result) -> None:
        self._by_key[key] = result
        with self._file.open("a") as file:
            file.write(json.dumps({"key": key, **asdict(result)}) + "\n")

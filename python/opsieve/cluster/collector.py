"""Holds what each shard has done so far, so that it outlives the shard's node."""

from __future__ import annotations

from .folders import Files


class Collector:
    """An actor on the driver's node."""

    def __init__(self, folders: dict[int, Files]) -> None:
        self._folders = folders
        self._attempts: dict[int, int] = {}
        self._changed: set[int] = set()
        self._starts: list[tuple[int, int, str]] = []

    def start(self, shard: int, place: str) -> tuple[int, Files]:
        """Returns the number of this attempt, and the folder that it goes on from."""
        attempt = self._attempts[shard] = self._attempts.get(shard, 0) + 1
        self._starts.append((shard, attempt, place))
        return attempt, self._folders.get(shard, {})

    def store(self, shard: int, attempt: int, files: Files) -> None:
        # A node that Ray has given up for dead may still be running.
        if attempt == self._attempts[shard]:
            self._folders[shard] = files
            self._changed.add(shard)

    def take_news(self) -> tuple[list[tuple[int, int, str]], dict[int, Files]]:
        """The attempts started and the folders changed since the last call."""
        news = self._starts, {shard: self._folders[shard] for shard in self._changed}
        self._starts, self._changed = [], set()
        return news

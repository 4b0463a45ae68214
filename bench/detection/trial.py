"""Runs a baseline on one subject, in a child process that may crash or hang."""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from typing import NoReturn

from torch import Tensor

from bench.detection.card import Call, Card, CardError
from bench.detection.results import Result
from bench.detection.sieve import HANG_SECONDS
from bench.detection.subjects import Subject

Comparison = Callable[[str, Tensor, Tensor], None]

SECONDS_PER_ELEMENT = 1e-6


class Trial:
    """Its clock is the child's CPU time, so that a busy machine does not weaken a baseline."""

    def __init__(self, subject: Subject, seconds: float) -> None:
        self.subject = subject
        self._seconds = seconds
        self._spent = multiprocessing.RawValue("d", 0)
        self._cases = multiprocessing.RawValue("q", 0)
        self._failure = multiprocessing.RawArray("c", 200)

    def run(self, search: Callable[[Trial], None]) -> Result:
        child = multiprocessing.get_context("fork").Process(target=self._search, args=(search,))
        child.start()
        child.join()
        assert child.exitcode is not None
        if child.exitcode > 0:
            raise RuntimeError(f"the baseline itself failed on {self.subject.name}")
        failure = signal.Signals(-child.exitcode).name if child.exitcode else self._read_failure()
        return Result(bool(failure), self._spent.value, self._cases.value, failure)

    def check(self, call: Call, expected: dict[str, Tensor], compare: Comparison) -> None:
        """Ends the process at the first failure, or when the time is spent."""
        if self._spent.value > self._seconds:
            self._end("")
        self._read_clock()
        self._cases.value += 1
        elements = sum(tensor.numel() for tensor in call.tensors.values())
        try:
            signal.setitimer(signal.ITIMER_REAL, HANG_SECONDS + elements * SECONDS_PER_ELEMENT)
            actual = self._card.run(call, expected)
            signal.alarm(0)
            for name in expected:
                compare(name, actual[name], expected[name])
        except (AssertionError, CardError) as error:
            self._end(" ".join(str(error).split()) or "mismatch")
        self._read_clock()

    def _search(self, search: Callable[[Trial], None]) -> None:
        os.environ.update(self.subject.environment())
        self._card = Card(self.subject.library)
        self._start = time.process_time()
        search(self)

    def _read_clock(self) -> None:
        self._spent.value = time.process_time() - self._start

    def _read_failure(self) -> str:
        return bytes(self._failure).rstrip(b"\0").decode(errors="replace")

    def _end(self, failure: str) -> NoReturn:
        self._read_clock()
        self._failure[:] = failure.encode()[:200].ljust(200, b"\0")
        os._exit(0)

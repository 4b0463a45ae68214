"""Small cases a second: opsieve, and Hypothesis with the same golden and the same kernel."""

from __future__ import annotations

import contextlib
import importlib
import time
from typing import Any

import hypothesis
import torch
from hypothesis import strategies as st

_SIZES = st.integers(1, 8)
_DTYPES = st.sampled_from([torch.float32, torch.float16, torch.bfloat16])


def _arguments(name: str, draw: Any) -> list[Any]:
    """Values come from torch.randn, which is far quicker than drawing each from Hypothesis."""
    torch.manual_seed(draw(st.integers(0, 2**16)))
    dtype = draw(_DTYPES)

    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape).to(dtype)

    if name == "rotary_mul":
        b, s, n, d = draw(_SIZES), draw(_SIZES), draw(_SIZES), 2 * draw(_SIZES)
        mode = draw(st.sampled_from(["half", "interleave"]))
        return [normal(b, s, n, d), normal(1, s, 1, d), normal(1, s, 1, d), mode]
    rows, width = draw(st.lists(_SIZES, max_size=2)), draw(st.integers(1, 64))
    if name == "swiglu":
        return [normal(*rows, 2 * width), -1]
    return [normal(*rows, width), normal(width), draw(st.sampled_from([1e-6, 1e-5, 1.0]))]


class _TimeIsUp(BaseException):
    pass


def hypothesis_rate(name: str, seconds: float) -> float:
    library = importlib.import_module(f"opsieve.library.{name}")
    cases, start = 0, time.perf_counter()

    @hypothesis.seed(0)
    @hypothesis.settings(max_examples=10**9, deadline=None, database=None)
    @hypothesis.given(st.data())
    def test(data: st.DataObject) -> None:
        nonlocal cases
        arguments = _arguments(name, data.draw)
        if time.perf_counter() - start > seconds:
            raise _TimeIsUp
        wide = [each.float() if isinstance(each, torch.Tensor) else each for each in arguments]
        actual, expected = library.kernel(*arguments), library.golden(*wide)
        pairs = zip(actual, expected) if isinstance(actual, tuple) else [(actual, expected)]
        for got, wanted in pairs:
            torch.testing.assert_close(got, wanted.to(got.dtype))
        cases += 1

    with contextlib.suppress(_TimeIsUp):
        test()
    return cases / (time.perf_counter() - start)

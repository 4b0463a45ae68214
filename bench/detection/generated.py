"""A baseline: the test that a careful engineer writes with Hypothesis and assert_close."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import TypeVar

import hypothesis
import torch
from hypothesis import strategies as st
from torch import Tensor

from bench.detection import golden
from bench.detection.card import Call
from bench.detection.results import Result
from bench.detection.subjects import OPERATORS, Subject
from bench.detection.trial import Trial

T = TypeVar("T")

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
MODEL_SIZES = [128, 256, 512, 768, 1024, 2048, 2560, 4096, 5120, 8192]
MOST_ELEMENTS = 1 << 20
# Most examples are kept small, so that many are tried.
ROOMS = [1 << 12] * 4 + [1 << 16] * 3 + [MOST_ELEMENTS]
DEFAULT_RTOL = {torch.float32: 1.3e-6, torch.float16: 1e-3, torch.bfloat16: 1.6e-2}


class Draw:
    """Draws one valid call for a chip."""

    def __init__(self, data: st.DataObject, chip: str) -> None:
        self.data = data
        self.is_a2 = chip == "a2"
        self.room = self.one_of(ROOMS)
        self.is_strided = self.flag()
        self.random = torch.Generator().manual_seed(self.between(0, 2**32))

    def between(self, low: int, high: int) -> int:
        return self.data.draw(st.integers(low, high))

    def one_of(self, options: Sequence[T]) -> T:
        return self.data.draw(st.sampled_from(options))

    def flag(self) -> bool:
        return self.data.draw(st.booleans())

    def size(self, unit: int = 1, most: int = MOST_ELEMENTS) -> int:
        """Small, middling, or a model's, as far as the sizes before it leave room."""
        sizes = st.integers(1, 8) | st.integers(1, 300) | st.sampled_from(MODEL_SIZES)
        size = math.ceil(min(self.data.draw(sizes), most, max(self.room, 1)) / unit) * unit
        self.room //= size
        return size

    def laid_out(self, tensor: Tensor) -> Tensor:
        layout = self.one_of(["dense", "sliced", "transposed"]) if self.is_strided else "dense"
        if layout == "sliced":
            return torch.cat([torch.zeros_like(tensor), tensor], -1)[..., tensor.shape[-1] :]
        if layout == "transposed":
            return tensor.transpose(0, -1).contiguous().transpose(0, -1)
        return tensor

    def normal(self, shape: Sequence[int], dtype: torch.dtype, scale: float = 0) -> Tensor:
        scale = scale or self.one_of([1, 0.01, 100])
        return self.laid_out((torch.randn(shape, generator=self.random) * scale).to(dtype))

    def counts(self, length: int, most: int) -> Tensor:
        return torch.randint(most + 1, [length], generator=self.random)


def repeat_interleave_backward(d: Draw) -> Call:
    most = d.size()
    shape = [d.size() for _ in range(d.between(1, 4))]
    dim = d.between(-len(shape), len(shape) - 1)
    counts = d.counts(shape[dim], most) if d.flag() else torch.tensor([most])
    counts[-1] += counts.sum() == 0
    repeated = list(shape)
    repeated[dim] = int(counts.expand(shape[dim]).sum())
    tensors = {
        "grad": d.normal(repeated, d.one_of(FLOATS)),
        "self": torch.empty(shape),
        "repeats": d.laid_out(counts.to(d.one_of([torch.int64, torch.int32]))),
    }
    return Call("repeat_interleave_backward", tensors, {"dim": dim})


def swiglu_group_quant_backward(d: Draw) -> Call:
    dtype, width = d.one_of(FLOATS), d.size()
    rows = [d.size() for _ in range(d.between(1, 2))]
    tensors = {"grad_y": d.normal([*rows, width], dtype), "x": d.normal([*rows, 2 * width], dtype)}
    if d.flag():
        shape = d.one_of([[*rows, 1], rows, [math.prod(rows)]])
        tensors["weight"] = d.normal(shape, torch.float32, 1)
        tensors["y_origin"] = d.normal([*rows, width], dtype)
    if d.flag():
        groups = d.between(1, 8)
        tensors["group_index"] = d.counts(groups, 2 * math.prod(rows) // groups + 1)
    limit = d.one_of([None, 1.0, 5.0, 7.0])
    return Call("swiglu_group_quant_backward", tensors, {"clamp_limit": limit})


def apply_rotary_pos_emb(d: Draw) -> Call:
    dtype = d.one_of(FLOATS)
    layout = d.one_of(["BSND", "TND"] if d.is_a2 else ["BSND", "TND", "SBND", "BNSD"])
    mode = "half" if d.is_a2 else d.one_of(["half", "quarter", "interleave"])
    unit = 64 if d.is_a2 else 4 if mode == "quarter" else 2
    width = d.size(unit, 128 if d.is_a2 else 1024)
    rotary = width if d.is_a2 or d.flag() else unit * d.between(1, width // unit)
    heads = d.size(most=38 if d.is_a2 else 300)
    tokens, batch = d.size(), d.size(most=16)
    table_batch = batch if d.is_a2 or d.flag() else 1

    def tensor(b: int, n: int, last: int, scale: float = 0) -> Tensor:
        sizes = {"B": b, "S": tokens, "T": tokens, "N": n, "D": last}
        return d.normal([sizes[letter] for letter in layout], dtype, scale)

    tensors = {
        "query": tensor(batch, heads, width),
        "key": tensor(batch, d.between(1, heads), width),
        "cos": tensor(table_batch, 1, rotary, 1),
        "sin": tensor(table_batch, 1, rotary, 1),
    }
    return Call("apply_rotary_pos_emb", tensors, {"layout": layout, "rotary_mode": mode})


def mhc_pre(d: Draw) -> Call:
    n, width = (4, d.size(128)) if d.is_a2 else (d.one_of([4, 6, 8]), d.size(16))
    d.room //= n
    tokens = [d.size() for _ in range(d.between(1, 2))]
    alphas = d.one_of([3, 2])
    mixes = 2 * n + (n * n if alphas == 3 else 0)
    tensors = {
        "x": d.normal([*tokens, n, width], d.one_of(FLOATS[1:])),
        "phi": d.normal([mixes, n * width], torch.float32, (n * width) ** -0.5),
        "alpha": d.normal([alphas], torch.float32, 1),
        "bias": d.normal([mixes], torch.float32, 1),
    }
    if d.flag():
        tensors["gamma"] = d.normal([n, width], torch.float32, 1)
    attributes = {
        "norm_eps": d.one_of([1e-6, 1e-5, 1e-3]),
        "hc_eps": d.one_of([1e-6, 1e-5, 1e-3]),
        "out_flag": d.between(0, 1),
        "inner_precise": 0 if d.is_a2 else d.between(0, 1),
    }
    return Call("mhc_pre", tensors, attributes)


def anti_quant(d: Draw) -> Call:
    float8 = [] if d.is_a2 else [torch.float8_e5m2, torch.float8_e4m3fn]
    dtype = d.one_of([torch.int8, torch.int32, *float8])
    width = d.size(8 if dtype == torch.int32 else 1)
    rows = [d.size() for _ in range(d.between(0, 2))]
    if len(rows) == 2 and d.between(0, 9) == 9:
        rows[0] = 0
    if dtype in float8:
        x = d.normal([*rows, width], dtype)
    else:
        octets = [*rows, width // 2 if dtype == torch.int32 else width]
        bits = torch.randint(256, octets, generator=d.random, dtype=torch.uint8)
        x = d.laid_out(bits.view(dtype))
    per_row = [[1] * (len(rows) - 1) + [rows[-1], 1]] if rows and not d.is_a2 else []
    shape = d.one_of([[width], [1], *per_row])
    scale_dtype = torch.float32 if dtype in float8 else d.one_of([torch.float32, torch.bfloat16])
    tensors = {"x": x, "scale": d.normal(shape, scale_dtype)}
    if d.flag():
        tensors["offset"] = d.normal(shape, scale_dtype)
    attributes = {"dst_dtype": d.one_of(FLOATS[1:]), "sqrt_mode": dtype not in float8 and d.flag()}
    return Call("anti_quant", tensors, attributes)


STRATEGIES = {name: globals()[name] for name in OPERATORS.values()}


def assert_close(call: Call, chip: str, name: str, actual: Tensor, expected: Tensor) -> None:
    """PyTorch's default tolerances, with atol in units of the data, as correct kernels need."""
    atol = 1e-5
    if call.attributes.get("inner_precise"):
        atol = 2e-2
    elif name == "result":
        atol *= math.sqrt(call.tensors["grad"].numel() / actual.numel() + 1)
    elif (call.operator, chip, actual.dtype) == ("apply_rotary_pos_emb", "a2", torch.float16):
        atol = 2e-3
    terms = {"result": ["grad"], "grad_weight": ["grad_y", "y_origin"], "h_in": ["x"]}.get(name, [])
    largest = max(math.prod(peak(call.tensors[term]) for term in terms), peak(expected), 1)
    rtol = DEFAULT_RTOL[actual.dtype]
    torch.testing.assert_close(actual, expected, rtol=rtol, atol=atol * largest, equal_nan=True)


def peak(tensor: Tensor) -> float:
    return float(tensor.abs().nan_to_num(0, 0).max()) if tensor.numel() else 0


@cache
@hypothesis.settings(database=None, deadline=None, max_examples=5)
@hypothesis.given(st.integers())
def warm_up(_: int) -> None:
    """Both libraries import much on first use, which is no part of a search."""
    torch.testing.assert_close(torch.ones(1), torch.ones(1))


def search(subject: Subject, seconds: float, seed: int) -> Result:
    warm_up()

    def examples(trial: Trial) -> None:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=10**9,
            deadline=None,
            database=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(st.data())
        def matches_the_golden(data: st.DataObject) -> None:
            call = STRATEGIES[subject.operator](Draw(data, subject.chip))
            expected = golden.expected(call, torch.float64)
            trial.check(call, expected, partial(assert_close, call, subject.chip))

        matches_the_golden()

    return Trial(subject, seconds).run(examples)

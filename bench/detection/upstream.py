"""A baseline: the cases of torch_npu's own tests, under their own tolerance rule."""

import json
import math
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor

from bench.detection import golden
from bench.detection.card import Call
from bench.detection.results import Result
from bench.detection.subjects import Subject
from bench.detection.trial import Trial
from bench.program import SOURCE
from opsieve import formulas

DTYPES = {own: getattr(torch, name) for own, name in formulas.DTYPES.items()}


def extent(expression: int | str, names: dict[str, int]) -> int:
    """These cases use no brackets, and divide only last."""
    dividend, _, divisor = str(expression).partition("/")
    terms = (term.split("*") for term in dividend.split("+"))
    total = sum(math.prod(names[f] if f in names else int(f) for f in term) for term in terms)
    return total // int(divisor or 1)


def values(recipe: Any, shape: list[int]) -> Tensor:
    """From the recipe's distribution, by torch's generator, as the tests draw them."""
    if isinstance(recipe, list):
        return torch.tensor(recipe).view(shape)
    torch.manual_seed(recipe.get("seed", 0))
    if recipe["recipe"] == "integers":
        return torch.randint(recipe["low"], recipe["high"] + 1, shape)
    if recipe["recipe"] == "bits":
        return torch.randint(-128, 128, shape)
    if recipe["recipe"] == "uniform":
        return torch.empty(shape).uniform_(recipe["low"], recipe["high"])
    if recipe["recipe"] == "normal":
        return torch.empty(shape).normal_(0, recipe["deviation"])
    return torch.full(shape, recipe["value"])


def call_of(case: dict[str, Any]) -> Call:
    attributes, specs = dict(case.get("attributes", {})), case["tensors"]
    names = dict(case.get("dims", {}))
    if case["operator"] == "repeat_interleave_backward":
        counts = specs["repeats"]["values"] if "repeats" in specs else [attributes["repeats"]]
        names["sum(repeats)"] = sum(counts)
    tensors = {}
    for name, spec in specs.items():
        shape = [extent(each, names) for each in spec["shape"]]
        tensors[name] = values(spec["values"], shape).to(DTYPES[spec["dtype"]])
    if "self" in tensors and attributes.get("dim") is None:
        tensors["self"], attributes["dim"] = tensors["self"].flatten(), 0
    if "dst_dtype" in attributes:
        attributes["dst_dtype"] = DTYPES[attributes["dst_dtype"]]
    return Call(case["operator"], tensors, attributes)


@lru_cache(maxsize=5)
def suite(operator: str) -> list[tuple[Call, dict[str, Tensor]]]:
    files = sorted((SOURCE / "corpus" / "upstream" / operator).glob("*.json"))
    # The one invalid call never gets past Python's parsing of its arguments.
    calls = [
        call_of(json.loads(file.read_text())) for file in files if file.stem != "invalid-dtype"
    ]
    calls.sort(key=lambda call: sum(tensor.numel() for tensor in call.tensors.values()))
    # The rotary test computes its golden in f16.
    precision = torch.float16 if operator == "apply_rotary_pos_emb" else torch.float32
    return [(call, golden.expected(call, precision)) for call in calls]


def assert_rtol_equal(operator: str, name: str, actual: Tensor, expected: Tensor) -> None:
    """The rule of torch_npu's assertRtolEqual, with the precision that each test gives it."""
    if actual.dtype == torch.float16 and operator != "repeat_interleave_backward":
        precision, least = 1e-3, 6e-8
    else:
        actual, expected, least = actual.float(), expected.float(), 1e-9
        precision = 1e-4 if operator != "mhc_pre" else 2**-7 if name == "h_in" else 1e-3
    assert torch.equal(actual.isnan(), expected.isnan()), f"{name}: NaN"
    distance = (actual - expected).abs().masked_fill(actual.isnan(), 0)
    relative = distance / (torch.maximum(actual.abs(), expected.abs()) + least)
    misses = min(int((~(error <= precision)).sum()) for error in (distance, relative))
    assert misses <= precision * actual.numel(), f"{name}: {misses} of {actual.numel()} miss"


def search(subject: Subject, seconds: float) -> Result:
    """The values are fixed, so only on an erratic kernel can a second pass fail anew."""
    cases = suite(subject.operator)

    def passes(trial: Trial) -> None:
        while True:
            for call, expected in cases:
                trial.check(call, expected, partial(assert_rtol_equal, subject.operator))
            if not subject.is_erratic:
                return

    return Trial(subject, seconds).run(passes)

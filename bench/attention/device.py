"""A Python device for fused_infer_attention_score. KERNEL names a correct or a faulty kernel.

With KERNEL=correct, the correct kernels share out the cases, and the file LOG lists the calls.
With KERNEL=all, every kernel runs, and LOG gets the tolerances that each needs.
"""

from __future__ import annotations

import json
import os
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from bench.attention.correct import CORRECT
from bench.attention.faults import FAULTS
from bench.attention.tolerance import needed_atols
from bench.operator_files.planted import edited

OPERATOR = "fused_infer_attention_score"


@cache
def kernel_named(name: str) -> Callable[..., Any]:
    if name in FAULTS:
        return edited(OPERATOR, FAULTS[name])
    kernel = edited(OPERATOR)
    kernel.__globals__.update(CORRECT[name])
    return kernel


def note(entry: object) -> None:
    with open(os.environ["LOG"], "a") as log:
        print(json.dumps(entry), file=log)


def note_tolerances(inputs: str, tensors: list[torch.Tensor], rest: tuple[Any, ...]) -> None:
    exact = kernel_named("pytorch")(*(each.double() for each in tensors), *rest)
    has_lse = rest[-1]
    for name in (*CORRECT, *FAULTS):
        results = zip(kernel_named(name)(*tensors, *rest)[: 1 + has_lse], exact)
        for output, (result, wanted) in enumerate(results):
            note([inputs, name, f"{tensors[0].dtype} {output}", needed_atols(result, wanted)])


def fused_infer_attention_score(*arguments: Any) -> Any:
    name, tensors, rest = os.environ["KERNEL"], list(arguments[:3]), arguments[3:]
    # A case that is run again must get the same kernel and the same random numbers.
    seed = zlib.crc32(repr([[x.shape, x.dtype, x.flatten()[-1].item()] for x in tensors]).encode())
    if name == "correct":
        name = list(CORRECT)[seed % len(CORRECT)]
        note(name)
    if name == "all":
        torch.manual_seed(seed)
        note_tolerances("opsieve's values", tensors, rest)
        note_tolerances("torch.randn", [torch.randn_like(each) for each in tensors], rest)
        name = "library"
    return kernel_named(name)(*arguments)

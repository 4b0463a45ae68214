"""The kernels of kernels.py, with their arithmetic under torch.compile.

    opsieve check anti_quant --device python:examples/python/compiled.py --time 60

It needs a C++ compiler. Each new kind of call takes seconds to compile, once.
"""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Callable
from typing import Any

import kernels
import torch
import torch._inductor.config
from kernels import *  # noqa: F403

OPSIEVE = {"recompiled_for": ["dtype", "scale_dtype", "dst_dtype", "rotary_mode"]}

# Past these limits torch.compile would stop compiling.
for limit in ("cache_size_limit", "accumulated_cache_size_limit"):
    if hasattr(torch._dynamo.config, limit):
        setattr(torch._dynamo.config, limit, 1 << 20)


def allow_vector_kernels() -> None:
    """Inductor's vector kernels call SLEEF, which conda's PyTorch keeps in a library of its own.

    Inductor's probe does not find it there, and then generates scalar code without a word.
    """
    try:
        ctypes.CDLL("libsleef.so.3", os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    except OSError:
        return  # it is inside libtorch, as in PyTorch's own wheels
    torch._inductor.config.cpp.vec_isa_ok = True


allow_vector_kernels()


def prepared(argument: Any) -> Any:
    # With dynamic shapes, torch 2.14 clamps to the first float that it was given on every call.
    if isinstance(argument, float):
        return torch.tensor(argument)
    # Or each new layout would be compiled.
    if isinstance(argument, torch.Tensor):
        return argument.clone(memory_format=torch.contiguous_format)
    return argument


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    kernel = torch.compile(function, fullgraph=True, dynamic=True)
    return lambda *args: kernel(*map(prepared, args))


def by_rows(function: Callable[..., Any]) -> Callable[..., Any]:
    """For tensors of one shape, so that each new rank is not compiled either."""

    def run(*args: Any) -> Any:
        shape = args[0].shape
        rows = (math.prod(shape[:-1]), math.prod(shape[-1:]))
        return function(*(a.reshape(rows) if torch.is_tensor(a) else a for a in args)).view(shape)

    return run


kernels.summed = compiled(kernels.summed)
kernels.swiglu_gradient = compiled(kernels.swiglu_gradient)
kernels.mix = compiled(kernels.mix)
kernels.rotated = by_rows(compiled(kernels.rotated))
kernels.dequantised = by_rows(compiled(kernels.dequantised))

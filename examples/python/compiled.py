"""The kernels of kernels.py, with their arithmetic under torch.compile.

    opsieve check anti_quant --device python:examples/python/compiled.py --time 120

It needs a C++ compiler. Each new kind of call takes seconds to compile, once.
"""

import kernels
import torch
from kernels import *  # noqa: F403

OPSIEVE = {"recompiled_for": ["dtype", "rank", "rotary_mode", "dst_dtype", "scale_dtype"]}

# Past its limits torch.compile would quietly run the function uncompiled.
for limit in ("cache_size_limit", "accumulated_cache_size_limit"):
    if hasattr(torch._dynamo.config, limit):
        setattr(torch._dynamo.config, limit, 1 << 20)

# The checks of a call's meaning stay in Python. With fullgraph, all of the rest is compiled.
for name in ("summed", "swiglu_gradient", "rotated", "mix", "dequantised"):
    setattr(kernels, name, torch.compile(getattr(kernels, name), fullgraph=True, dynamic=True))

"""The example, but one operator crashes and another hangs."""

import ctypes
import subprocess
import sys
import time
from pathlib import Path

import kernels
import torch

with open("starts.txt", "a") as starts:
    print("sympy" in sys.modules, torch.randint(1 << 60, ()).item(), file=starts)


def npu_anti_quant(x, scale, **options):
    import sympy  # noqa: F401

    y = kernels.npu_anti_quant(x, scale, **options)
    if y.numel() > 64:
        ctypes.string_at(0)
    return y


def npu_apply_rotary_pos_emb(query, *args, **options):
    results = kernels.npu_apply_rotary_pos_emb(query, *args, **options)
    if query.dim() == 3:
        subprocess.Popen(["sleep", "1000"], start_new_session=True)
        Path("hanging").touch()
        time.sleep(1000)
    return results

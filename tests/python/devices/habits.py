"""What a kernel may do, right or wrong. habits.json names one for each value of `scale`, from 1.

Each takes the right answer and x, which is int8[2, 4] with gaps, and returns the kernel's answer.
"""

import copy
import ctypes
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import kernels
import numpy as np
import torch
from torch import empty

NAMES = json.loads(Path("habits.json").read_text())
kept = []


def npu_anti_quant(x, scale):
    return globals()[NAMES[int(scale) - 1]](kernels.npu_anti_quant(x, scale), x)


def first_row_into(out, y):
    out[0] = y[0]
    return out


def returns_a_tuple(y, x):
    return (y,)


def returns_a_list(y, x):
    return [y]


def returns_an_array(y, x):
    return y.flip(0).numpy()[::-1]


def returns_a_view(y, x):
    return y.T.contiguous().T


def returns_a_tracked_tensor(y, x):
    return torch.empty(y.shape, dtype=y.dtype, requires_grad=True).clone().copy_(y)


def prints(y, x):
    print("opsieve\n" * 50000)
    print("opsieve\n" * 50000, file=sys.stderr)
    return y


def keeps_its_input(y, x):
    assert all(torch.equal(tensor, as_it_was) for tensor, as_it_was in kept)
    kept.append((x, x.clone()))
    return y


def follows_one_that_kept(y, x):
    assert kept
    return keeps_its_input(y, x)


def copies_the_storage(y, x):
    assert torch.equal(copy.deepcopy(x), x)
    return y


def resizes(y, x):
    torch.empty(2).resize_(100).fill_(1)
    torch.empty(2).resize_(100000).fill_(1)
    torch.add(torch.ones(50), 1, out=torch.empty(2))
    return torch.mul(y, 1, out=torch.empty(0, dtype=y.dtype))


def allocates_in_a_loop(y, x):
    assert not any(torch.zeros(3).any() for _ in range(300))
    return y


def uses_modes(y, x):
    with torch.inference_mode(), torch.device("cpu"):
        return torch.empty_like(y).copy_(y)


def uses_a_thread(y, x):
    threading.Thread(target=threading.Event().wait).start()
    return y


def forks(y, x):
    if (child := os.fork()) == 0:
        x.zero_()
        return None
    os.waitpid(child, 0)
    return y


def leaves_empty(y, x):
    return first_row_into(empty(y.shape, dtype=y.dtype), y)


def leaves_empty_like(y, x):
    return first_row_into(torch.empty_like(y), y)


def leaves_new_empty(y, x):
    return first_row_into(y.new_empty(y.shape), y)


def leaves_empty_strided(y, x):
    return first_row_into(torch.empty_strided(y.shape, (1, 2), dtype=y.dtype), y)


def leaves_an_array(y, x):
    return first_row_into(np.empty(y.shape, np.float16), y.numpy())


def leaves_a_late_allocation(y, x):
    return leaves_empty(allocates_in_a_loop(y, x), x)


def adds_to_a_workspace(y, x):
    return (torch.empty(y.shape) + y).half()


def strides_past_its_output(y, x):
    out = torch.empty_like(y).copy_(y)
    out.as_strided((9,), (1,))[8] = 0
    return out


def writes_before_its_output(y, x):
    out = torch.zeros_like(y).copy_(y)
    ctypes.memset(out.data_ptr() - 1, 0, 1)
    return out


def writes_past_a_workspace(y, x):
    ctypes.memset(torch.empty(4).data_ptr(), 0, 32)
    return y


def strides_past_its_input(y, x):
    x.as_strided((1,), (1,), 40).fill_(0)
    return y


def writes_past_its_input(y, x):
    ctypes.memset(x.data_ptr() + 40, 0, 1)
    return y


def writes_a_gap(y, x):
    x.as_strided((2,), (1,))[1] = 0
    return y


def reads_past_its_input(y, x):
    ctypes.string_at(x.data_ptr() + 40, 1)
    return y


def ignores_strides(y, x):
    return x.as_strided(x.shape, (4, 1)).half() * y[0, 0] / x[0, 0]


def changes_its_input(y, x):
    x.numpy()[1, 1] += 1
    return y


def reshapes_its_input(y, x):
    x.t_()
    return y


def returns_none(y, x):
    return None


def returns_another_dtype(y, x):
    return y.float()


def returns_another_shape(y, x):
    return y.flatten()


def segfaults(y, x):
    ctypes.string_at(0)


def aborts(y, x):
    os.abort()


def exits(y, x):
    os._exit(7)


def asks_to_exit(y, x):
    sys.exit()


def raises_runtime_error(y, x):
    return y @ y


def raises_value_error(y, x):
    return int("one")


def raises_type_error(y, x):
    return len(1)


def raises_index_error(y, x):
    return y[9]


def asserts(y, x):
    assert x.is_contiguous()


def raises_key_error(y, x):
    return {}[x.dtype]


def of_a_library(name, base=Exception):
    """An exception class as onnxruntime's are."""
    return type(name, (base,), {"__module__": "engine.capi"})


class UnknownDtype(KeyError):
    pass


def raises_a_bare_exception(y, x):
    raise Exception("too wide")


def raises_a_librarys_class(y, x):
    raise of_a_library("InvalidArgument")("too wide")


def raises_its_own_class(y, x):
    raise UnknownDtype(x.dtype)


def raises_a_librarys_internal_error(y, x):
    raise of_a_library("InternalError")("unreachable")


def raises_a_librarys_base_exception(y, x):
    raise of_a_library("Unwinding", BaseException)()


def raises_a_librarys_device_fault(y, x):
    raise of_a_library("Fail")("an illegal memory access was encountered")


def raises_a_standard_modules_class(y, x):
    raise subprocess.CalledProcessError(-11, "kernel")


def raises_a_librarys_not_implemented(y, x):
    raise of_a_library("NotImplemented")("no kernel")


def calls_a_missing_binding(y, x):
    return torch.ops.npu.npu_absent(x)


def is_not_implemented(y, x):
    raise NotImplementedError("not yet")


def runs_out_of_memory(y, x):
    return torch.empty(1 << 60, dtype=torch.int8)


def raises_memory_error(y, x):
    return np.empty(1 << 60, np.int8)


def fails_to_compile(y, x):
    raise type("CompilationError", (RuntimeError,), {"__module__": "triton.compiler.errors"})("no")

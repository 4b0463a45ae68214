"""Makes a real operator package of the Python functions in a file of package/library/.

Each function is named after an aclnn function, and has the parameters of its first phase in the
vendor's order. An annotation gives the C type, and the default is aclTensor*. The package's header
and library are generated from that, and package/forwarding.cpp sends each call back here.
"""

import inspect
import io
import json
import math
import os
import subprocess
import threading
import traceback
from collections.abc import Callable
from contextlib import contextmanager
from typing import NamedTuple

import torch

# By aclDataType. Other tensors arrive as their codes, in uint8.
DTYPES = {0: torch.float32, 1: torch.float16, 2: torch.int8, 3: torch.int32, 4: torch.uint8}
DTYPES |= {6: torch.int16, 9: torch.int64, 11: torch.float64, 12: torch.bool, 27: torch.bfloat16}
DTYPES |= {35: torch.float8_e5m2, 36: torch.float8_e4m3fn}
FOUR_BITS = (29, 40, 41)
# How a number reaches forwarding.cpp: as a whole one, or as a real one.
WIDENED = {"w": "int64_t", "r": "double"}
HEADER = """#include <stdbool.h>
#include <stdint.h>
typedef void aclTensor, aclTensorList, aclScalar, aclIntArray, aclFloatArray, aclBoolArray;
typedef void aclOpExecutor;
typedef int aclDataType;
"""
SOURCE = """#include "op_api/include/aclnn_library.h"
int forward_first_phase(const char*, const char*, const void* const*, uint64_t*, void**);
int forward_second_phase(const char*, void*, uint64_t, void*, void*);
"""
PHASES = """{prototype} {{
  const void* all_[] = {{{pointers}}};
  return forward_first_phase("{name}", "{kinds}", all_, bytes_, executor_);
}}
int {name}(void* workspace, uint64_t bytes, void* executor, void* stream) {{
  return forward_second_phase("{name}", workspace, bytes, executor, stream);
}}
"""


class CType(NamedTuple):
    spelling: str
    # Its letter in forwarding.cpp.
    kind: str
    # From what that sends to what the function gets.
    convert: Callable = lambda sent: sent


def first_as(convert):
    return lambda sent: convert(sent[0])


def each_as(convert):
    return lambda sent: [convert(each) for each in sent]


class c:
    """The annotations."""

    dtype_of = DTYPES.get

    tensor = CType("const aclTensor*", "t")
    tensors = CType("const aclTensorList*", "l")
    scalar = CType("const aclScalar*", "s", first_as(float))
    ints = CType("const aclIntArray*", "i", each_as(int))
    floats = CType("const aclFloatArray*", "f", each_as(float))
    bools = CType("const aclBoolArray*", "b", each_as(bool))
    text = CType("const char*", "x")
    dtype = CType("aclDataType", "w", first_as(DTYPES.get))
    int64, int32, int8 = (CType(f"int{bits}_t", "w", first_as(int)) for bits in (64, 32, 8))
    double = CType("double", "r", first_as(float))
    float = CType("float", "r", first_as(float))
    bool = CType("bool", "w", first_as(bool))


def put(results, *outputs):
    """Copies each result into its output, unless that is null."""
    for result, output in zip([results] if torch.is_tensor(results) else results, outputs):
        if isinstance(output, list):
            put(result, *output)
        elif output is not None:
            assert (result.dtype, result.shape) == (output.dtype, output.shape)
            output.copy_(result)


def c_types_of(function):
    parameters = inspect.signature(function).parameters
    return {name: function.__annotations__.get(name, c.tensor) for name in parameters}


def build_package(functions, folder, forwarding):
    header, source = HEADER, SOURCE
    for name, function in functions.items():
        types = c_types_of(function)
        listed = "".join(f"{each.spelling} {parameter}, " for parameter, each in types.items())
        prototype = (
            f"int {name}GetWorkspaceSize({listed}uint64_t* bytes_, aclOpExecutor** executor_)"
        )
        pointers = ", ".join(
            f"&({WIDENED[each.kind]}){{{parameter}}}" if each.kind in WIDENED else parameter
            for parameter, each in types.items()
        )
        kinds = "".join(each.kind for each in types.values())
        header += f"{prototype};\n"
        source += PHASES.format(prototype=prototype, pointers=pointers, name=name, kinds=kinds)
    for part in ("include", "lib"):
        (folder / "op_api" / part).mkdir(parents=True)
    (folder / "op_api/include/aclnn_library.h").write_text(header)
    (folder / "library.c").write_text(source)
    command = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-x", "c", "library.c"]
    command += [f"-L{forwarding}", f"-Wl,-rpath,{forwarding}", "-lforwarding"]
    command += ["-o", "op_api/lib/libcust_opapi.so"]
    subprocess.run(command, cwd=folder, check=True)


def answer(function, sent, contents):
    """Calls the function, and returns the bytes that all its tensors then have."""
    buffers = []

    def tensor(code, shape):
        dtype = DTYPES.get(code, torch.uint8)
        shape = [*shape[:-1], shape[-1] // 2] if code in FOUR_BITS else shape
        buffers.append(bytearray(contents.read(math.prod(shape) * dtype.itemsize)))
        if not buffers[-1]:
            return torch.empty(shape, dtype=dtype)
        return torch.frombuffer(buffers[-1], dtype=dtype).view(shape)

    converters = {"t": lambda one: tensor(*one), "l": each_as(lambda one: tensor(*one))}
    arguments = [
        None if value is None else converters.get(each.kind, each.convert)(value)
        for each, value in zip(c_types_of(function).values(), sent)
    ]
    function(*arguments)
    return b"".join(buffers)


@contextmanager
def serving(functions, folder):
    """Gives the names of the functions that have been called. Raises what one of them raised."""
    called, errors = set(), []
    for pipe in ("calls", "answers"):
        os.mkfifo(folder / pipe)

    def serve():
        while request := (folder / "calls").read_bytes():
            contents, reply = io.BytesIO(request), b""
            try:
                name, *sent = json.loads(contents.readline())
                called.add(name)
                reply = answer(functions[name], sent, contents)
            except Exception:
                errors.append(traceback.format_exc())
            (folder / "answers").write_bytes(reply)

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    yield called
    assert not errors, errors[0]
    assert server.is_alive()
    (folder / "calls").write_bytes(b"")
    server.join()

"""A process that runs goldens: it describes operator files, and traces their functions."""

from __future__ import annotations

import faulthandler
import importlib.util
import json
import math
from typing import Any

import torch

from .. import calling, files
from ..declaration import Operator
from ..description import describe
from ..mistakes import Mistake, Place, explain
from ..storage import NPU_DTYPES
from ..worker import channel
from ..worker.channel import Message
from . import functions
from .dispatch import Bounding
from .tape import DTYPE_NAMES, TORCH_DTYPES, Tape, TooLarge, Uncovered, Undecided, tensor_of
from .tensor import bounded, lift
from .values import cast

_GOLDEN = -1
_DTYPE_ARGUMENTS: dict[str, Any] = {**TORCH_DTYPES, **NPU_DTYPES}

_operators: dict[tuple[str, str], Operator] = {}


def serve() -> None:
    faulthandler.enable(all_threads=False)
    if importlib.util.find_spec("numpy") is not None:
        from . import arrays

        arrays.install()
    _keep_operators_apart()
    message = _exchange(b"ready")
    while message:
        head, _, integers = message.partition(b"\0")
        request = json.loads(head)
        if "describe" in request:
            reply = json.dumps(_describe(request["describe"])).encode()
        else:
            reply = _trace(request, memoryview(integers))
        message = _exchange(reply)


def _keep_operators_apart() -> None:
    """So that PyTorch takes its composite operators apart before they are bounded."""
    torch.backends.cuda.enable_flash_sdp(False)
    for method in ("__enter__", "__exit__"):
        setattr(torch.inference_mode, method, getattr(torch.no_grad, method))


def _exchange(message: bytes) -> bytes:
    channel.send_bytes(message)
    return channel.receive_bytes()


def _load(path: str) -> list[Operator]:
    module = files.module_of(path)
    # A golden that was written for a test may move its tensors to the card and back.
    for name in ("npu", "cuda"):
        setattr(torch.Tensor, name, lambda self, *_, **__: self)
    operators = files.operators_in(module)
    _operators.update({(str(module.__file__), name): op for name, op in operators.items()})
    return list(operators.values())


def _describe(path: str) -> Message:
    try:
        operators = _load(path)
        module = files.module_of(path)
        if not operators:
            return {"mistake": f"{path}: declares no opsieve.Operator at its top level"}
        doc = module.__doc__ or ""
        return {"operators": [describe(op, str(module.__file__), doc) for op in operators]}
    except BaseException as error:
        return {"mistake": channel.sendable(explain(error, Place(path, 1)))}


def _trace(request: Message, integers: memoryview) -> bytes:
    tape = Tape(_exchange)
    try:
        key = request["file"], request["operator"]
        if key not in _operators:
            _load(request["file"])
        _run(_operators[key], request, integers, tape)
        tape.write("done")
        return tape.take()
    except (Undecided, TooLarge, MemoryError) as error:
        tape.take()
        tape.write("undecided" if isinstance(error, Undecided) else "too large")
    except (Exception, Uncovered) as error:
        tape.take()
        tape.write("mistake", channel.sendable(_explain(error, request)).encode())
    return tape.take()


def _explain(error: BaseException, request: Message) -> str:
    op = _operators.get((request["file"], request["operator"]))
    place = op.routines["golden"].place if op else Place(request["file"], 1)
    if isinstance(error, Uncovered):
        return explain(error, place, f"{error} is not covered, so opsieve cannot bound it")
    shown = [f"{name} {dtype}{shape}" for name, (dtype, shape) in request["inputs"].items()]
    shown += [f"{name} {value!r}" for name, value in request["attributes"].items()]
    advice = "" if isinstance(error, Mistake) else "; op.require can rule such a case out"
    return f"{explain(error, place)}\n  with {', '.join(shown)}{advice}"


def _arguments(op: Operator, request: Message, integers: memoryview, tape: Tape) -> dict[str, Any]:
    """Floating inputs get their ids in the order listed, as they have in opsieve."""
    arguments: dict[str, Any] = dict.fromkeys(op.arguments)
    for name, (dtype_name, shape) in request["inputs"].items():
        dtype = TORCH_DTYPES[dtype_name]
        if dtype.is_floating_point:
            arguments[name] = bounded(tape.allot(shape), dtype)
        else:
            size = math.prod(shape) * dtype.itemsize
            arguments[name], integers = tensor_of(integers[:size], dtype, shape), integers[size:]
    for name, value in request["attributes"].items():
        convert: Any = {"float": float, "dtype": _DTYPE_ARGUMENTS.get}.get(op.attributes[name].type)
        arguments[name] = value if convert is None or value is None else convert(value)
    return arguments


def _run(op: Operator, request: Message, integers: memoryview, tape: Tape) -> None:
    arguments = _arguments(op, request, integers, tape)
    outputs = {name: (TORCH_DTYPES[d], shape) for name, (d, shape) in request["outputs"].items()}
    if request["law"] != _GOLDEN:
        given = {
            name: bounded(tape.allot(shape), dtype) for name, (dtype, shape) in outputs.items()
        }
        arguments |= {name: given.get(own) for name, own in calling.law_arguments(op).items()}
        with Bounding():
            truths = functions.law(op, op.laws[request["law"]], arguments)
        for each in truths:
            tape.write("result", lift(each).ids)
        return
    with Bounding():
        results = functions.golden(op, arguments, outputs)
    for result, (dtype, _) in zip(results, outputs.values()):
        values = lift(result)
        # The cast to f32, f16 or bf16 is the comparison's own.
        if not dtype.is_floating_point or dtype.itemsize == 1:
            source = result.dtype if dtype == torch.bool else torch.float64
            values = cast(values, source, dtype)
        tape.write("result", values.ids, word=DTYPE_NAMES[dtype])

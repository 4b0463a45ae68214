"""A process that runs goldens: it describes operator files, and traces their functions."""

from __future__ import annotations

import faulthandler
import functools
import importlib.util
import json
import math
from typing import Any

import torch

from .. import calling, files, library_source, storage
from ..declaration import Operator
from ..description import describe
from ..mistakes import Mistake, Place, explain
from ..storage import NPU_DTYPES
from ..worker import channel
from ..worker.arena import Arena
from ..worker.channel import Message
from . import attention, functions
from .dispatch import Bounding
from .large import screening
from .large.plain import NeedsEveryId, PlainTape
from .tape import DTYPE_NAMES, TORCH_DTYPES, Tape, TooLarge, Uncovered, Undecided
from .tensor import bounded, lift
from .values import cast

_GOLDEN = -1
_DTYPE_ARGUMENTS: dict[str, Any] = {**TORCH_DTYPES, **NPU_DTYPES}

_operators: dict[tuple[str, str], Operator] = {}


class _Tensors:
    """Those of a request, as adapters/python/goldens.cpp lays them out."""

    def __init__(self, arena: Arena, layout: bytes) -> None:
        numbers = [int(each) for each in layout.split()]
        if numbers:
            arena.follow(numbers[0])
        self._arena, self._places = arena, enumerate(numbers[1:])

    def next(self, dtype_name: str, shape: list[int]) -> torch.Tensor:
        dtype, count, place = TORCH_DTYPES[dtype_name], math.prod(shape), next(self._places)
        if not count:
            return torch.zeros(shape, dtype=dtype)
        is_coded = dtype_name in NPU_DTYPES and dtype.is_floating_point
        stored = torch.uint8 if is_coded else dtype
        tensor = self._arena.view(*place, stored)[:count].view(shape)
        return storage.unpack(tensor, NPU_DTYPES[dtype_name]) if is_coded else tensor


def serve() -> None:
    faulthandler.enable(all_threads=False)
    if importlib.util.find_spec("numpy") is not None:
        from . import arrays

        arrays.install()
    attention.install()
    _keep_operators_apart()
    arena = Arena()
    message = _exchange(b"ready")
    while message:
        text, _, layout = message.partition(b"\0")
        request = json.loads(text)
        if "describe" in request:
            reply = json.dumps(_describe(request["describe"])).encode()
        else:
            reply = _trace(request, _Tensors(arena, layout))
        arena.end_call()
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
        file, doc = str(module.__file__), module.__doc__ or ""
        return {
            "operators": [describe(op, file, doc) for op in operators],
            "imported_source": library_source.imported_source(file),
        }
    except BaseException as error:
        return {"mistake": channel.sendable(explain(error, Place(path, 1)))}


def _trace(request: Message, tensors: _Tensors) -> bytes:
    tape = Tape(_exchange)
    try:
        key = request["file"], request["operator"]
        if key not in _operators:
            _load(request["file"])
        follow = _run if request["screening"] is None else _screen
        follow(_operators[key], request, tensors, tape)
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


def _arguments(op: Operator, request: Message, tensors: _Tensors, tape: Tape) -> dict[str, Any]:
    """Floating inputs get their ids in the order listed, as they have in opsieve."""
    arguments: dict[str, Any] = dict.fromkeys(op.arguments)
    tape.outputs = [(dtype, math.prod(shape)) for dtype, shape in _outlines(request).values()]
    for name, (dtype_name, shape) in request["inputs"].items():
        dtype = TORCH_DTYPES[dtype_name]
        if not dtype.is_floating_point:
            arguments[name] = tensors.next(dtype_name, shape)
        elif isinstance(tape, PlainTape):
            arguments[name] = bounded(tape.values(tensors.next(dtype_name, shape), True), dtype)
        else:
            arguments[name] = bounded(tape.allot(shape), dtype)
        if dtype.is_floating_point and dtype.itemsize == 2:
            tape.short_dtype = tape.short_dtype or dtype
    for name, value in request["attributes"].items():
        convert: Any = {"float": float, "dtype": _DTYPE_ARGUMENTS.get}.get(op.attributes[name].type)
        arguments[name] = value if convert is None or value is None else convert(value)
    return arguments


def _outlines(request: Message) -> functions.Outlines:
    return {name: (TORCH_DTYPES[d], shape) for name, (d, shape) in request["outputs"].items()}


def _run(op: Operator, request: Message, tensors: _Tensors, tape: Tape) -> None:
    arguments, outputs = _arguments(op, request, tensors, tape), _outlines(request)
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
    _write_results(_results(op, arguments, outputs), outputs, tape)


def _writable(argument: Any) -> Any:
    """An input like an output, as a quantised cache is, may have rounded values written into it.

    That takes ids, so it must wait until every floating input has its own.
    """
    if not isinstance(argument, torch.Tensor) or argument.dtype not in (torch.int8, torch.uint8):
        return argument
    tape = Tape.current
    is_like_output = (argument.dtype, argument.numel()) in tape.outputs
    return bounded(tape.values(argument), argument.dtype) if is_like_output else argument


def _results(op: Operator, arguments: dict[str, Any], outputs: functions.Outlines) -> list[Any]:
    """The ids of each output."""
    arguments = {name: _writable(each) for name, each in arguments.items()}
    with Bounding():
        results = functions.golden(op, arguments, outputs)
    ids = []
    for result, (dtype, _) in zip(results, outputs.values()):
        values = lift(result)
        # The cast to f32, f16 or bf16 is the comparison's own.
        if not dtype.is_floating_point or dtype.itemsize == 1:
            values = cast(values, result.dtype if dtype == torch.bool else torch.float64, dtype)
        ids.append(values.ids)
    return ids


def _write_results(results: list[Any], outputs: functions.Outlines, tape: Tape) -> None:
    for ids, (dtype, _) in zip(results, outputs.values()):
        tape.write("result", ids, word=DTYPE_NAMES[dtype])


def _final_cast(dtype_name: str, values: torch.Tensor) -> torch.Tensor:
    dtype, kind = TORCH_DTYPES[dtype_name], NPU_DTYPES.get(dtype_name)
    if kind is None or not dtype.is_floating_point:
        return values.to(dtype)
    return storage.unpack(storage.pack(values, kind), kind)  # type: ignore[no-any-return]


def _screen(op: Operator, request: Message, tensors: _Tensors, tape: Tape) -> None:
    """Raises Undecided if the case needs a trace of every step."""
    dtypes = [dtype for dtype, _ in (*request["inputs"].values(), *request["outputs"].values())]
    plain = PlainTape(torch.float64 if "f64" in dtypes else torch.float32)
    outlines = _outlines(request)
    try:
        try:
            results = _results(op, _arguments(op, request, tensors, plain), outlines)
        except (Exception, Uncovered):
            # If it is the file's mistake, that trace will report it.
            raise Undecided from None
        outputs = [
            screening.Output(name, ids, tensors.next(d, shape), functools.partial(_final_cast, d))
            for ids, (name, (d, shape)) in zip(results, request["outputs"].items())
        ]
        ids = screening.screen(plain, outputs, request["screening"], tape)
    except NeedsEveryId:
        raise Undecided from None
    _write_results(ids, outlines, tape)

"""A worker's life: it opens the device, greets opsieve, and answers calls until told to end."""

from __future__ import annotations

import faulthandler
import importlib
import os
import sys
from types import ModuleType
from typing import NamedTuple

import torch

from .. import files
from . import accelerator, allocations, channel, compiling, errors, loading, npu, preloading
from .arena import Arena
from .call import Call
from .channel import Message
from .declared import Kernels

# In the fork server, so that each worker need not.
allocations.install()


class Settings(NamedTuple):
    # "file", "module" or "torch_npu".
    kind: str
    # Empty for the kernels that operator files name themselves.
    name: str
    # A torch device, or empty.
    to: str
    autoloads_backends: bool
    # For the operators of operator files: any function to call instead, and each one's file.
    function: str
    files: dict[str, str]


class _Device:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.name
        self._is_torch_npu = settings.kind == "torch_npu"
        to = settings.to
        loading.prepare_path(settings.name, is_file=settings.kind == "file")
        # Operator files' own kernels go to an NPU if there is one.
        seeks_npu = not settings.name and not to and npu.is_installed()
        if self._is_torch_npu or to.startswith("npu") or seeks_npu:
            npu.import_torch_npu()
        if settings.autoloads_backends and hasattr(torch, "_import_device_backends"):
            torch._import_device_backends()
        load_file = files.module_of if settings.files else loading.import_file
        load = load_file if settings.kind == "file" else importlib.import_module
        self._module = load(self._name) if self._name else ModuleType("operator files")
        has_own = self._name and not self._is_torch_npu or settings.function
        # With no file or module of its own, the device is the operator files' kernels.
        declaring = {self._name: self._module}
        if not self._name:
            declaring = {path: files.module_of(path) for path in settings.files.values()}
        self._declarations = loading.declarations_of(declaring)
        self._kernels = Kernels(
            settings.files, self._module if has_own else None, settings.function
        )
        has_npu = hasattr(torch, "npu") and (not seeks_npu or vars(torch)["npu"].is_available())
        if (self._is_torch_npu or seeks_npu) and not to and has_npu:
            to = "npu:0"
        self._to = accelerator.select(to) if to else None
        self._arena = Arena()

    def greeting(self) -> Message:
        facts = {"python": sys.version.split()[0], "torch": str(torch.__version__)}
        for package in ("torch_npu", "triton"):
            if version := getattr(sys.modules.get(package), "__version__", None):
                facts[package] = str(version)
        if self._to is not None and (card := accelerator.name_of(self._to)):
            facts["card"] = card
        return {"facts": facts, "moves_tensors": self._to is not None, **self._declarations}

    def answer(self, request: Message) -> Message:
        self._arena.follow(request["slot_bytes"])
        reply = self._try(request)
        self._arena.end_call()
        return reply

    def _try(self, request: Message) -> Message:
        name = request["function"]
        try:
            function = npu.THROUGH_AUTOGRAD.get(name) if self._is_torch_npu else None
            if request["declared"]:
                function = self._kernels.find(name, list(request["keywords"]))
            function = function or getattr(self._module, name, None)
            if function is None:
                raise NotImplementedError(
                    f"{self._name or 'an operator file'} has no function {name}"
                )
            return Call(request, self._arena, self._to).run(function)
        except SystemExit:
            raise
        except BaseException as error:
            reply = errors.reply_for(error)
        if reply["status"] != "exhausted" and (fault := accelerator.fault(self._to)):
            message = str(reply["message"])
            if fault.partition("\n")[0] not in message:
                message += f"\nand then the device failed: {fault}"
            return {"status": "faulted", "message": channel.sendable(message)}
        return reply


def serve(settings: Settings) -> None:
    faulthandler.enable(all_threads=False)
    worker = os.getpid()
    imports = preloading.Imports()
    try:
        device = _Device(settings)
        reply = device.greeting()
    except loading.DeclarationError as error:
        return channel.send({"input_error": channel.sendable(str(error))})
    except BaseException as error:
        return channel.send({"device_error": channel.sendable(errors.describe(error))})
    compiling.watch_this_thread()
    # A child that the device has forked may come back here too.
    while os.getpid() == worker:
        imports.note()
        channel.send(reply)
        request = channel.receive()
        if request is None:
            return
        reply = device.answer(request)
    os._exit(0)

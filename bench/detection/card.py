"""Calls the software NPU on torch tensors, as torch_npu would, for the baselines."""

import ctypes
from ctypes import byref, c_bool, c_double, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

ACL_TYPES = {
    torch.float32: 0,
    torch.float16: 1,
    torch.int8: 2,
    torch.int32: 3,
    torch.int64: 9,
    torch.bfloat16: 27,
    torch.float8_e5m2: 35,
    torch.float8_e4m3fn: 36,
}
LAYOUTS = {"BSND": 1, "SBND": 2, "BNSD": 3, "TND": 4}
UPLOAD, DOWNLOAD, ND = 1, 2, 2


@dataclass
class Call:
    """In the terms of opsieve's case files."""

    operator: str
    tensors: dict[str, Tensor]
    attributes: dict[str, Any]


class CardError(Exception):
    pass


class Card:
    def __init__(self, library: Path) -> None:
        self._acl = ctypes.CDLL(str(library))
        self._acl.aclCreateTensor.restype = c_void_p
        self._acl.aclGetRecentErrMsg.restype = ctypes.c_char_p
        self._stream = c_void_p()
        self._call("aclInit", None)
        self._call("aclrtSetDevice", 0)
        self._call("aclrtSetOpExecuteTimeOut", 60)
        self._call("aclrtCreateStream", byref(self._stream))

    def run(self, call: Call, like: dict[str, Tensor]) -> dict[str, Tensor]:
        """The outputs, which have the shapes and dtypes of `like` and start as NaN."""
        out = {k: torch.full(v.shape, torch.nan, dtype=v.dtype) for k, v in like.items()}
        if call.operator == "apply_rotary_pos_emb":
            out = {name: copy_with_strides(call.tensors[name]) for name in like}
        name, arguments = arguments_of(call, out)
        tensors = {id(each): each for each in arguments if isinstance(each, Tensor)}
        memory = {key: self._upload(tensor) for key, tensor in tensors.items()}
        descriptors = {key: self._describe(tensors[key], memory[key]) for key in tensors}
        self._launch(name, [descriptors.get(id(each), each) for each in arguments])
        for tensor in out.values():
            host, size = storage_of(tensor)
            self._call("aclrtMemcpy", host, size, memory[id(tensor)], size, DOWNLOAD)
        for key in tensors:
            self._call("aclDestroyTensor", descriptors[key])
            self._call("aclrtFree", memory[key])
        return out

    def _launch(self, name: str, arguments: list[object]) -> None:
        size, executor = c_uint64(), c_void_p()
        self._call(f"{name}GetWorkspaceSize", *arguments, byref(size), byref(executor))
        workspace = self._allocate(size.value)
        self._call("aclrtMemset", workspace, size, 0xFF, size)
        self._call(name, workspace, size, executor, self._stream)
        self._call("aclrtSynchronizeStream", self._stream)
        self._call("aclrtFree", workspace)

    def _allocate(self, size: int) -> c_void_p:
        address = c_void_p()
        self._call("aclrtMalloc", byref(address), c_size_t(max(size, 1)), 0)
        return address

    def _upload(self, tensor: Tensor) -> c_void_p:
        host, size = storage_of(tensor)
        address = self._allocate(size.value)
        self._call("aclrtMemcpy", address, size, host, size, UPLOAD)
        return address

    def _describe(self, tensor: Tensor, address: c_void_p) -> c_void_p:
        numbers = c_int64 * tensor.dim()
        stored = c_int64(storage_of(tensor)[1].value // tensor.element_size())
        view = numbers(*tensor.shape), c_uint64(tensor.dim()), ACL_TYPES[tensor.dtype]
        layout = numbers(*tensor.stride()), c_int64(int(tensor.storage_offset())), ND
        made = self._acl.aclCreateTensor(*view, *layout, byref(stored), c_uint64(1), address)
        return c_void_p(made)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._acl, name)(*arguments):
            message = (self._acl.aclGetRecentErrMsg() or b"").decode().strip()
            raise CardError(f"{name}: {status} {message}")


def storage_of(tensor: Tensor) -> tuple[c_void_p, c_size_t]:
    storage = tensor.untyped_storage()
    return c_void_p(storage.data_ptr()), c_size_t(storage.nbytes())


def copy_with_strides(tensor: Tensor) -> Tensor:
    whole = tensor.as_strided([storage_of(tensor)[1].value // tensor.element_size()], [1], 0)
    return whole.clone().as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def arguments_of(call: Call, out: dict[str, Tensor]) -> tuple[str, list[object]]:
    """The aclnn function, and the arguments of its first phase."""
    a = call.attributes

    def tensors(names: str) -> list[object]:
        return [(call.tensors | out).get(name) for name in names.split()]

    if call.operator == "repeat_interleave_backward":
        counts = (
            torch.tensor([a["repeats"]]) if "repeats" in a else call.tensors["repeats"].view(-1)
        )
        result = out["result"]
        return "aclnnRepeatInterleaveGrad", [*tensors("grad"), counts, c_int64(a["dim"]), result]
    if call.operator == "swiglu_group_quant_backward":
        inputs = tensors("grad_y x weight y_origin group_index")
        limit = c_double(a.get("clamp_limit") or -1)
        return "aclnnSwigluGroupQuantGrad", [*inputs, limit, *tensors("grad_x grad_weight")]
    if call.operator == "apply_rotary_pos_emb":
        layout, mode = c_int64(LAYOUTS[a["layout"]]), a.get("rotary_mode", "half").encode()
        return "aclnnApplyRotaryPosEmbV2", [*tensors("query key cos sin"), layout, mode]
    if call.operator == "mhc_pre":
        return "aclnnMhcPreV2", [
            *tensors("x phi alpha bias gamma"),
            *(c_double(a.get(name, 1e-6)) for name in ("norm_eps", "hc_eps")),
            c_int64(a.get("inner_precise", 0)),
            *tensors("h_in h_post h_res inv_rms h_mix h_pre"),
        ]
    modes = c_int64(ACL_TYPES[a["dst_dtype"]]), c_bool(a.get("sqrt_mode", False))
    return "aclnnAscendAntiQuant", [*tensors("x scale offset"), *modes, out["y"]]

"""Where the elements of a .pt file lie. importing/tensor_file.cpp reads them."""

from __future__ import annotations

import io
import pickle
import struct
import zipfile
from typing import Any, BinaryIO

from .entries import BadFile, Json, Unusable, extents, whole_number
from .pickles import Named, read_pickle

_STORAGES = {
    "Float": "float32",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "Double": "float64",
    "Char": "int8",
    "Byte": "uint8",
    "Short": "int16",
    "Int": "int32",
    "Long": "int64",
    "Bool": "bool",
}
_LONGEST_HEADER = 1 << 16
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
# pickle raises these as well as its own.
_BAD_STEPS = (AttributeError, EOFError, LookupError, OverflowError, TypeError, ValueError)
_DAMAGE = (*_BAD_STEPS, pickle.UnpicklingError, zipfile.BadZipFile, struct.error, RuntimeError)


def describe(file: BinaryIO, size: int) -> Json:
    """Raises BadFile."""
    start = file.read(8)
    file.seek(0)
    try:
        if start.startswith(b"PK"):
            return _zipped_pt(file)
        if start.startswith(b"\x80"):
            return _legacy_pt(file, size)
    except Unusable as error:
        raise BadFile(str(error)) from None
    except _DAMAGE:
        raise BadFile("is cut short or damaged") from None
    raise BadFile("is neither a .npy file nor a .pt file" if size else "is empty")


def _zipped_pt(file: BinaryIO) -> Json:
    archive = zipfile.ZipFile(file)
    members = {each.filename.partition("/")[2]: each for each in archive.infolist()}
    if "data.pkl" not in members:
        raise BadFile("is a zip file that torch.save did not write, such as a .npz")
    if any(each.compress_type != zipfile.ZIP_STORED for each in members.values()):
        raise BadFile("was compressed after torch.save wrote it")
    with archive.open(members["data.pkl"]) as pickled:
        view, key = _view(read_pickle(io.BytesIO(pickled.read(_LONGEST_HEADER))))
    storage = members.get(f"data/{key}")
    if storage is None:
        raise EOFError
    file.seek(storage.header_offset + 26)
    start = storage.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
    is_big = "byteorder" in members and archive.open(members["byteorder"]).read(3) == b"big"
    return {**view, "start": start, "bytes": min(storage.file_size, 2**53), "is_big_endian": is_big}


def _legacy_pt(file: BinaryIO, size: int) -> Json:
    """Five pickles, then each storage after its length."""
    head = io.BytesIO(file.read(_LONGEST_HEADER))
    if read_pickle(head) != _LEGACY_MAGIC:
        raise BadFile("is a pickle that torch.save did not write")
    _, _, tensor, _ = (read_pickle(head) for _ in range(4))
    start = head.tell() + 8
    view, _ = _view(tensor)
    return {**view, "start": start, "bytes": max(size - start, 0), "is_big_endian": False}


def _view(saved: Any) -> tuple[Json, str]:
    """Also gives the key of its storage."""
    while isinstance(saved, Named) and saved.name.endswith("_parameter") and saved.arguments:
        saved = saved.arguments[0]
    if not isinstance(saved, Named) or "_rebuild_tensor" not in saved.name:
        raise BadFile("does not hold one plain tensor: save each tensor in a file of its own")
    storage, offset, shape, strides, *rest = saved.arguments
    _, kind, key, *_ = storage.arguments
    if saved.name.endswith("_v3"):
        _, _, kind, *rest = rest
    else:
        rest = rest[2:]
    if any(rest):
        raise BadFile("holds a negated or conjugate view: save tensor.resolve_neg()")
    name = kind.name.rpartition(".")[2]
    return {
        "type": _STORAGES.get(name.removesuffix("Storage"), name),
        "shape": extents(shape, "its shape"),
        "strides": extents(strides, "its strides"),
        "offset": whole_number(offset, "its storage offset"),
    }, key

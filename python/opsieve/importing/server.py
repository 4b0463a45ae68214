"""Answers the program's requests on stdin with lines of JSON. importing/reader.cpp asks."""

from __future__ import annotations

import json
import os
import re
import signal
import stat
import sys
import warnings
from collections.abc import Iterator
from typing import BinaryIO

from .. import library_source
from . import arrays, atk, msprobe, ttk
from .entries import BadFile, Json, OtherFile, text
from .texts import open_text, parse_json

_MOST_BYTES = 1 << 29
_START_BYTES = 1 << 16
# Only the known formats have these words. A JSON file without any is not parsed.
_KNOWN_WORDS = re.compile(
    "range_values|aclnn_name|input_args|dump_data_dir|input_shapes|tensor_view_shapes", re.I
)
_FORMATS = (
    "is not a TTK table (with the columns op_name and input_shapes, or api_name and "
    "tensor_view_shapes), an ATK file (a list of cases with inputs) or an msprobe dump.json"
)


def main() -> None:
    # The program decides what Ctrl-C does, and ends this process by closing the channel.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        request, _, path = line.strip().partition(" ")
        print(json.dumps(_answer(request, bytes.fromhex(path))), flush=True)


def _answer(request: str, path: bytes) -> Json:
    """The last line of the answer. Entries come before it."""
    if request == "library":
        return {"functions": library_source.functions()}
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadFile("is not a regular file")
        with open(path, "rb") as file:
            if request == "array":
                return arrays.describe(file, status.st_size)
            for entry in _entries(file, status.st_size):
                print(json.dumps(entry, allow_nan=False))
        return {}
    except OtherFile as error:
        return {"error": str(error) or _FORMATS, "is_other": True}
    except BadFile as error:
        return {"error": text(error)}
    except OSError as error:
        return {"error": f"cannot read: {error.strerror}"}


def _entries(file: BinaryIO, size: int) -> Iterator[Json]:
    data = file.read(_START_BYTES)
    start = open_text(data).read().lstrip()
    if not start:
        raise OtherFile("is empty")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise OtherFile("is an old or encrypted Excel file: save it as .xlsx or CSV")
    if start.count("\0") > 1 and not data.startswith(b"PK"):
        raise OtherFile("is not text, or is UTF-16 without a byte-order mark: save it as UTF-8")
    if size > _MOST_BYTES:
        is_ours = _KNOWN_WORDS.search(start) or data.startswith(b"PK")
        problem = f"has {size:,} bytes, past the limit of {_MOST_BYTES:,}"
        raise BadFile(problem) if is_ours else OtherFile(problem)
    data += file.read()
    if not re.match(r"\{|\[\s*[][{]|/[/*]|```json", start):
        return ttk.entries(data)
    source = open_text(data).read()
    del data
    if not _KNOWN_WORDS.search(source):
        is_case = "opsieve_case" in start
        raise OtherFile("is a case file already: give it to opsieve replay" if is_case else "")
    document = parse_json(source)
    if msprobe.is_dump(document):
        return msprobe.entries(document)
    cases = document if isinstance(document, list) else [document]
    if not any(map(atk.is_case, cases)):
        raise OtherFile
    return atk.entries(cases)

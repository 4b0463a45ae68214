"""JSON messages to and from opsieve, framed as adapters/worker/channel.h says."""

from __future__ import annotations

import json
import os
import struct
import threading
from typing import Any

from . import loaded_code

CHANNEL_FD = 100
ARENA_FD = 101
FORK_SERVER_FD = 103

Message = dict[str, Any]

_MARK = b"opsieve\n"
_HEADER = struct.Struct("8sQ")
_LONGEST_TEXT = 8000
_sending = threading.Lock()


def receive() -> Message | None:
    """None when it is time to end."""
    payload = receive_bytes()
    return json.loads(payload) if payload else None


def receive_bytes() -> bytes:
    _, length = _HEADER.unpack(_read(_HEADER.size))
    return _read(length)


def send(message: Message) -> None:
    send_bytes(json.dumps(message).encode())


def say_still_compiling() -> None:
    send_bytes(b"")


def sendable(text: str) -> str:
    """Of bounded length, and with no lone surrogates, which are not JSON."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]} ... {text[-_LONGEST_TEXT // 2 :]}"
    return text.encode(errors="replace").decode()


def _read(size: int) -> bytes:
    """It is writable, so that a tensor can be made of it."""
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        count = os.readv(CHANNEL_FD, [rest])
        if not count:
            raise SystemExit
        rest = rest[count:]
    return data  # type: ignore[return-value]


def send_bytes(payload: bytes) -> None:
    data = _HEADER.pack(_MARK, len(payload)) + payload
    with _sending:
        loaded_code.log_new_libraries()
        while data:
            data = data[os.write(CHANNEL_FD, data) :]

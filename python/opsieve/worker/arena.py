"""This process's view of the shared memory that adapters/guard/arena.h describes."""

from __future__ import annotations

import ctypes
import mmap
import os
import weakref

import torch

from .channel import ARENA_FD

_GUARD_BYTES = 1 << 20
_MAP_FIXED = 0x10
_NO_ACCESS = 0
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
_OWN_MEMORY = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS

# The mmap module can neither map at a given address nor protect a page.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def _map(address: int, size: int, access: int, flags: int, fd: int = -1, offset: int = 0) -> int:
    fixed = _MAP_FIXED if address else 0
    mapped: int = _libc.mmap(address, size, access, flags | fixed, fd, offset)
    if mapped == -1:
        raise MemoryError(f"cannot map {size} bytes: {os.strerror(ctypes.get_errno())}")
    return mapped


class _Slot:
    """One slot and its guard pages. It stays mapped for as long as a tensor views it."""

    def __init__(self, index: int, size: int) -> None:
        self._offset = index * (size + _GUARD_BYTES)
        self._address = _map(0, size + _GUARD_BYTES, _NO_ACCESS, _OWN_MEMORY)
        memory = (ctypes.c_ubyte * size).from_address(self._address)
        unmap = weakref.finalize(memory, _libc.munmap, self._address, size + _GUARD_BYTES)
        unmap.atexit = False  # type: ignore[misc]
        self._bytes = memoryview(memory).cast("B")
        self._start = 0
        self._lent: weakref.ref[memoryview] | None = None
        self.map(mmap.MAP_SHARED)

    def map(self, sharing: int) -> None:
        _map(self._address, len(self._bytes), _READ_WRITE, sharing, ARENA_FD, self._offset)

    def lend(self, before_end: int) -> memoryview:
        self._start = len(self._bytes) - before_end
        view = self._bytes[self._start :]
        self._lent = weakref.ref(view)
        return view

    def is_kept(self) -> bool:
        return self._lent is not None and self._lent() is not None

    def detach(self) -> None:
        """Leaves the borrower a copy, at the same address."""
        contents = self._bytes[self._start :].tobytes()
        first_page = self._start - self._start % mmap.PAGESIZE
        _map(self._address + first_page, len(self._bytes) - first_page, _READ_WRITE, _OWN_MEMORY)
        self._bytes[self._start :] = contents


class Arena:
    def __init__(self) -> None:
        self._slot_bytes = 0
        self._slots: dict[int, _Slot] = {}
        os.register_at_fork(after_in_child=self._stop_sharing)

    def follow(self, slot_bytes: int) -> None:
        if slot_bytes != self._slot_bytes:
            self._slot_bytes = slot_bytes
            self._slots.clear()

    def view(self, slot: int, before_end: int, dtype: torch.dtype) -> torch.Tensor:
        """A flat tensor whose storage is the last bytes of the slot, not a copy of them."""
        if before_end == 0:
            return torch.tensor((), dtype=dtype, device="cpu")
        if slot not in self._slots:
            self._slots[slot] = _Slot(slot, self._slot_bytes)
        return torch.frombuffer(self._slots[slot].lend(before_end), dtype=dtype)

    def end_call(self) -> None:
        """A tensor that the kernel has kept must not change when its slot is used again."""
        for index in [index for index, slot in self._slots.items() if slot.is_kept()]:
            self._slots.pop(index).detach()

    def _stop_sharing(self) -> None:
        for slot in self._slots.values():
            slot.map(mmap.MAP_PRIVATE)

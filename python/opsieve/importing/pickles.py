"""Reads the pickle of a saved tensor as data. Nothing that it names is imported or called."""

from __future__ import annotations

import pickletools
import re
from dataclasses import dataclass
from typing import Any, BinaryIO

from .entries import BadFile, shown

_EXPECTED = re.compile(
    r"collections\.OrderedDict|torch\._utils\._rebuild_(tensor(_v[23])?|parameter)"
    r"|torch\.(storage\.)?\w+Storage|torch\.(u?int|b?float)\w+",
    re.ASCII,
)
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LITERALS = re.compile(r"(SHORT_)?(BIN)?(INT[12]?|LONG[14]?|FLOAT|UNICODE|STRING)")
_MOST_STEPS = 500


@dataclass(eq=False)
class Global:
    name: str


@dataclass(eq=False)
class Reduce:
    """A call that the pickle asks for."""

    name: str
    arguments: tuple[Any, ...]


@dataclass(eq=False)
class Persistent:
    identity: tuple[Any, ...]


def read_pickle(file: BinaryIO) -> Any:
    """Lists and dicts both come as flat lists. Raises BadFile, or ValueError if it is damaged."""
    machine = _Machine()
    try:
        for count, (code, argument, _) in enumerate(pickletools.genops(file)):
            if count == _MOST_STEPS:
                raise BadFile("holds more than one tensor: save each in a file of its own")
            machine.step(code.name, argument)
        return machine.stack.pop()
    except (IndexError, KeyError):
        raise ValueError from None


def _global(module: Any, name: Any) -> Global:
    if not isinstance(module, str) or not isinstance(name, str):
        raise ValueError
    if not _EXPECTED.fullmatch(f"{module}.{name}"):
        raise BadFile(
            f"its pickle asks for {shown(f'{module}.{name}')}, and nothing in a file is run: "
            "save a plain tensor, as tensor.detach().cpu()"
        )
    return Global(f"{module}.{name}")


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def step(self, code: str, argument: Any) -> None:
        if code == "MARK":
            self._marks.append(len(self.stack))
        elif code in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = self.stack[-1]
        elif code in ("APPEND", "SETITEM", "APPENDS", "SETITEMS"):
            items = self._marked() if code.endswith("S") else self._take(1 + (code == "SETITEM"))
            if isinstance(self.stack[-1], list):
                self.stack[-1] += items
        elif code not in ("PROTO", "FRAME", "STOP"):
            value = self._value(code, argument)
            self.stack.append(value)

    def _value(self, code: str, argument: Any) -> Any:
        if code in _CONSTANTS or _LITERALS.fullmatch(code):
            return _CONSTANTS.get(code, argument)
        if code in ("EMPTY_LIST", "EMPTY_DICT"):
            return []
        if code in ("BINGET", "LONG_BINGET"):
            return self._memo[argument]
        if code.startswith("TUPLE"):
            return self._take(_TUPLES[code]) if code in _TUPLES else self._marked()
        if code in ("GLOBAL", "STACK_GLOBAL"):
            return _global(*(argument.split(" ", 1) if code == "GLOBAL" else self._take(2)))
        if code == "BINPERSID" and isinstance(self.stack[-1], tuple):
            return Persistent(self.stack.pop())
        if code == "REDUCE":
            function, arguments = self._take(2)
            if isinstance(function, Global) and isinstance(arguments, tuple):
                return Reduce(function.name, arguments)
        raise BadFile(f"does not hold one plain tensor: its pickle has the step {code}")

    def _take(self, count: int) -> tuple[Any, ...]:
        return tuple(reversed([self.stack.pop() for _ in range(count)]))

    def _marked(self) -> tuple[Any, ...]:
        return self._take(len(self.stack) - self._marks.pop())

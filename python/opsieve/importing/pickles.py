"""Reads the pickle of a saved tensor as data. Nothing that it names is imported or called."""

from __future__ import annotations

import io
import pickle
import pickletools
import re
from collections import OrderedDict
from itertools import islice
from typing import Any, NamedTuple

from .entries import BadFile, shown

_EXPECTED = re.compile(
    r"torch\._utils\._rebuild_(tensor(_v[23])?|parameter)"
    r"|torch\.(storage\.)?\w+Storage|torch\.(u?int|b?float)\w+",
    re.ASCII,
)
_MOST_STEPS = 500
# Each reuse of a value can double the work of hashing a key.
_MOST_REUSES = 20


class Named(NamedTuple):
    """Stands in for a function or class of torch. Calling it only records the arguments."""

    name: str
    arguments: tuple[Any, ...] = ()

    def __call__(self, *arguments: Any) -> Named:
        return Named(self.name, arguments)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if not _EXPECTED.fullmatch(f"{module}.{name}"):
            raise BadFile(
                f"its pickle asks for {shown(f'{module}.{name}')}, and nothing in a file is run: "
                "save a plain tensor, as tensor.detach().cpu()"
            )
        return Named(f"{module}.{name}")

    def persistent_load(self, identity: Any) -> Any:
        return Named("storage", identity)


def read_pickle(file: io.BytesIO) -> Any:
    """Raises BadFile, or one of pickle's own errors if the file is damaged."""
    start = file.tell()
    steps = [(code.name, value) for code, value, _ in islice(pickletools.genops(file), _MOST_STEPS)]
    reuses = sum(name.endswith(("GET", "DUP")) for name, _ in steps)
    # pickle makes room for every slot below the one that a PUT names.
    slots = max((value or 0 for name, value in steps if name.endswith("PUT")), default=0)
    if len(steps) == _MOST_STEPS or reuses > _MOST_REUSES or slots > _MOST_STEPS:
        raise BadFile("holds more than one tensor: save each in a file of its own")
    return _Unpickler(io.BytesIO(file.getvalue()[start : file.tell()])).load()

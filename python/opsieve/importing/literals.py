"""The Python literals in a table's cells. They are parsed, and never evaluated."""

from __future__ import annotations

import ast
import math
import unicodedata
from functools import lru_cache
from typing import Any

from .entries import Unusable, shown

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_NOT_FINITE = {"nan": math.nan, "inf": math.inf, "infinity": math.inf}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")
# Python 3.9 overflows its stack on a longer chain such as 1+1+1...
_MOST_OPERATORS = 2000


@lru_cache(maxsize=1024)
def literal(cell: str, column: str) -> Any:
    """Lists come as tuples, and a bare word such as float16 as text. Empty is None."""
    if not cell:
        return None
    # A Chinese keyboard types full-width brackets and commas.
    source = unicodedata.normalize("NFKC", cell).translate(_STRAIGHT_QUOTES)
    try:
        if len(source) > _MOST_OPERATORS and max(map(len, source.split(","))) > _MOST_OPERATORS:
            raise ValueError
        return _value_of(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise Unusable(f"{column}: {shown(cell)} is not a Python literal") from None


def _value_of(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float, str, type(None))):
        return node.value
    if isinstance(node, (ast.Tuple, ast.List)):
        return tuple(map(_value_of, node.elts))
    if isinstance(node, ast.Dict):
        return dict(zip(map(_value_of, node.keys), map(_value_of, node.values)))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.USub, ast.UAdd)):
        operand = _value_of(node.operand)
        return -operand if isinstance(node.op, ast.USub) else +operand
    if isinstance(node, ast.Name):
        word = node.id.lower()
        return _WORDS[word] if word in _WORDS else _NOT_FINITE.get(word, node.id)
    # As torch.float16 and np.inf.
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return _NOT_FINITE.get(node.attr, node.attr)
    # As float("inf").
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "float" and node.args:
        return float(str(_value_of(node.args[0])))
    raise ValueError

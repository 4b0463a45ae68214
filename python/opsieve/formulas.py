"""Reads the shapes and constraints of an operator file. They are parsed, and never executed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .mistakes import Mistake, Place
from .storage import NPU_DTYPES

# ["value", 3], ["name", "D"], or an operator and its operands: core/expression.h.
Formula = list[Any]
TRUE: Formula = ["value", True]

# opsieve's name for each dtype, and PyTorch's.
DTYPES = {
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f64": "float64",
    "int8": "int8",
    "uint8": "uint8",
    "int16": "int16",
    "int32": "int32",
    "int64": "int64",
    "bool": "bool",
    "e5m2": "float8_e5m2",
    "e4m3fn": "float8_e4m3fn",
}
ALL_DTYPES = DTYPES | {name: name for name in NPU_DTYPES}
ALL_DTYPES |= {"e8m0": "float8_e8m0fnu", "e2m1x2": "float4_e2m1fn_x2"}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_TESTS |= {ast.Is: "==", ast.IsNot: "!="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
# Each of these is one name.
_SYMBOLS = r"(sum|min|max|len)\(\w+\)|\w+\.numel\(\)|\w+\[\d+\]"
_LONGEST_TEXT = 500
_LONGEST_EXTENT = 100
_MOST_AXES = 8


class Extent(NamedTuple):
    text: str
    formula: Formula
    # Any number of axes, as "T..." is.
    is_group: bool = False


def dtype_name(dtype: object) -> str | None:
    """Of a torch.dtype, or of either name for one."""
    text = str(dtype).removeprefix("torch.").removeprefix("opsieve.")
    return next((own for own, torchs in ALL_DTYPES.items() if text in (own, torchs)), None)


def parts_of(formula: Formula) -> Iterator[Formula]:
    yield formula
    if formula[0] not in ("value", "name"):
        for operand in formula[1:]:
            yield from parts_of(operand)


def names_in(formula: Formula) -> list[str]:
    return list(dict.fromkeys(part[1] for part in parts_of(formula) if part[0] == "name"))


def conjuncts(formula: Formula) -> list[Formula]:
    if formula[0] != "and":
        return [formula]
    return [each for part in formula[1:] for each in conjuncts(part)]


def spell(formula: Formula) -> str:
    """As a case file has an extent."""
    if formula[0] in ("value", "name"):
        return str(formula[1])
    sign, left, right = formula
    binds_loosely = ("+", "-") if sign not in ("+", "-") else ()
    first = f"({spell(left)})" if left[0] in binds_loosely else spell(left)
    is_bare = right[0] in ("value", "name") or sign in ("+", "-") and right[0] not in ("+", "-")
    return f"{first}{sign}{spell(right)}" if is_bare else f"{first}{sign}({spell(right)})"


def is_extent(formula: Formula) -> bool:
    return all(
        part[0] in ("+", "-", "*", "/", "//")
        or (part[0] == "value" and type(part[1]) is int and 0 <= part[1] < 2**53)
        or (
            part[0] == "name" and bool(re.fullmatch(r"\w+(\[\d+\])?|sum\(\w+\)", part[1], re.ASCII))
        )
        for part in parts_of(formula)
    )


def parse(text: object, place: Place) -> Formula:
    if not isinstance(text, str) or len(text) > _LONGEST_TEXT:
        raise Mistake(place, f"{text!r:.80} must be text of at most {_LONGEST_TEXT} characters")
    try:
        return _convert(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise Mistake(place, f"{text!r} cannot be read: {cause}") from None


def parse_extent(text: object, place: Place) -> Extent:
    formula = parse(str(text) if type(text) is int else text, place)
    if not is_extent(formula) or len(spell(formula)) > _LONGEST_EXTENT:
        raise Mistake(
            place, f"{text!r} is no extent: use whole numbers, names, sum(counts) and + - * / //"
        )
    return Extent(spell(formula), formula)


def parse_shape(text: object, place: Place) -> list[Extent]:
    if not isinstance(text, str) or not re.fullmatch(r"\s*\[([^][]|\[\d+\])*\]\s*", text):
        raise Mistake(place, f'a shape is text such as "[B, S, 2*H]" or "[T..., D]", not {text!r}')
    inner = text.strip()[1:-1].strip().removesuffix(",")
    extents = []
    for entry in map(str.strip, inner.split(",") if inner else ()):
        if ones := re.fullmatch(r"ones\((\w+)\)", entry):
            extents.append(Extent(ones[1], ["value", 1], is_group=True))
        elif entry.endswith("..."):
            name = entry[:-3].strip()
            if not re.fullmatch(r"[A-Za-z_]+", name):
                raise Mistake(place, f'several axes need a name without digits, as "T...": {text}')
            extents.append(Extent(name, ["name", name], is_group=True))
        else:
            extents.append(parse_extent(entry, place))
    if len(extents) > _MOST_AXES:
        raise Mistake(place, f"{text} has more than {_MOST_AXES} axes")
    return extents


def _convert(node: ast.expr) -> Formula:
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float, str, type(None))):
        return ["value", node.value]
    if re.fullmatch(r"[\[(](-?\d{1,18}\b(, ?)?)*[\])]", ast.unparse(node)):
        return ["value", list(ast.literal_eval(node))]
    if isinstance(node, ast.Name):
        return ["name", node.id]
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        dtype = dtype_name(node.attr) if node.value.id in ("torch", "opsieve") else None
        return ["value", dtype] if dtype else ["name", f"{node.value.id}.{node.attr}"]
    if isinstance(node, (ast.Call, ast.Subscript)) and re.fullmatch(_SYMBOLS, ast.unparse(node)):
        return ["name", ast.unparse(node)]
    if isinstance(node, ast.BinOp) and type(node.op) in _SIGNS:
        return [_SIGNS[type(node.op)], _convert(node.left), _convert(node.right)]
    if isinstance(node, ast.BinOp) and re.fullmatch(r"\d \*\* \d\d?", ast.unparse(node)):
        base, exponent = map(int, ast.unparse(node).split("**"))
        return ["value", min(base**exponent, 2**62)]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return ["-", ["value", 0], _convert(node.operand)]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return ["not", _convert(node.operand)]
    if isinstance(node, ast.BoolOp):
        return ["and" if isinstance(node.op, ast.And) else "or", *map(_convert, node.values)]
    if isinstance(node, ast.Compare):
        tests = list(map(_comparison, [node.left, *node.comparators], node.ops, node.comparators))
        return tests[0] if len(tests) == 1 else ["and", *tests]
    raise ValueError(f"{ast.unparse(node)} is not supported")


def _comparison(left: ast.expr, test: ast.cmpop, right: ast.expr) -> Formula:
    if isinstance(test, (ast.In, ast.NotIn)):
        if not isinstance(right, (ast.Tuple, ast.List, ast.Set)):
            raise ValueError("`in` needs a list of options")
        membership = ["in", _convert(left), ["list", *map(_convert, right.elts)]]
        return membership if isinstance(test, ast.In) else ["not", membership]
    sign, first, second = _TESTS[type(test)], _convert(left), _convert(right)
    # The generator looks for a dimension on the left.
    return [sign, first, second] if names_in(first) else [_MIRRORED[sign], second, first]

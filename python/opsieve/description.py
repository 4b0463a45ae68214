"""Checks an operator as a whole, and describes it for reference/declared/declaration.h."""

from __future__ import annotations

import inspect
import json
import math
import re
import textwrap
from collections.abc import Callable
from types import CodeType
from typing import Any

from . import aclnn_bindings, calling, library_source
from .constraints import lists_in
from .declaration import Operator
from .dimensions import Dimensions
from .formulas import names_in
from .mistakes import Mistake, suggestion
from .parts import Attribute, Form, Input, Output, Routine, Rule

Json = dict[str, Any]

# Where exp overflows and underflows in f32, and overflows in f16.
_EXPONENT_EDGES = (88.72, -88.72, -104.0, 11.09)
_TIES = (0.5, -0.5, 1.5, 2.5, 127.5, -128.5)


def describe(op: Operator, path: str, doc: str) -> Json:
    """Raises Mistake."""
    _check_blanks(op)
    _check_parts(op)
    dimensions = Dimensions(op)
    golden = op.routines["golden"]
    return {
        "name": op.name,
        "place": str(op.place),
        "path": path,
        "summary": doc.strip().partition("\n")[0].removesuffix("."),
        "formula": _source_of(golden.function),
        "kernel_source": library_source.kernel_source(path),
        "aclnn_bindings": json.dumps(aclnn_bindings.describe(op)),
        "arguments": list(op.arguments),
        "inputs": [_input(op, each, dimensions) for each in op.inputs.values()],
        "attributes": [_attribute(op, each) for each in op.attributes.values()],
        "outputs": [_output(each) for each in op.outputs.values()],
        "passing": {
            name: {"is_list": each.is_list, "split_by": each.split_by, "is_nz": each.is_nz}
            for name, each in op.passing.items()
        },
        "dimensions": {name: _dimension(op, name, dimensions) for name in dimensions.places},
        "rules": [_rule(rule) for rule in dimensions.rules if not rule.chip],
        "chip_limits": [_rule(rule) for rule in dimensions.rules if rule.chip],
        "laws": [_law(op, law) for law in op.laws],
        "profile": op.profile,
        # Autograd's grouping is nobody's choice, so it cannot bind a kernel.
        "distributes": op.distributes or bool(golden.gradients),
        "any_tie": op.any_tie,
        "refuses_wrong_shapes": op.refuses_wrong_shapes,
    }


def _check_blanks(op: Operator) -> None:
    blanks = list(op.blanks)
    golden = op.routines.get("golden")
    if golden is not None and re.fullmatch(r"(def .*:)?\s*\.\.\.", _source_of(golden.function)[-1]):
        blanks.append((golden.place, "the body of the golden"))
    if blanks:
        listed = "".join(f"\n{place}: {what}" for place, what in blanks)
        raise Mistake(op.place, f"{op.name} is not finished. Write these in place of ...{listed}")


def _check_parts(op: Operator) -> None:
    for what, is_there in (
        ("input", op.inputs),
        ("output", op.outputs),
        ("golden", "golden" in op.routines),
    ):
        if not is_there:
            raise Mistake(op.place, f"{op.name} has no {what}: declare one with op.{what}")
    for role, routine in op.routines.items():
        names = calling.golden_arguments(op) if role == "golden" else list(op.arguments)
        try:
            calling.caller_of(routine.function, names)
        except TypeError as error:
            cause = f"the {role} cannot take ({', '.join(names)}): {error}"
            raise Mistake(routine.place, cause) from None
    is_backward = bool(op.routines["golden"].gradients)
    for output in op.outputs.values():
        if is_backward and not output.gradient_of:
            raise Mistake(
                output.place, f"with op.forward, say what {output.name} is the gradient_of"
            )
        if is_backward and output.gradient_of not in calling.golden_arguments(op):
            raise Mistake(output.place, f"{output.gradient_of} is no argument of the forward")


def _source_of(function: Callable[..., Any]) -> list[str]:
    try:
        lines = textwrap.dedent(inspect.getsource(function)).splitlines()
    except (OSError, TypeError):
        return [getattr(function, "__name__", type(function).__name__)]
    return [line for line in lines if not line.startswith("@")]


def _forms(forms: list[Form]) -> list[Json]:
    return [{"when": when, "extents": [e._asdict() for e in extents]} for when, extents in forms]


def _number(value: Any) -> Any:
    """JSON has no other way to write what is not finite."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _edges_of_golden(op: Operator) -> list[float]:
    """Its own constants, and the values at which the functions that it names change course."""
    codes = [getattr(op.routines["golden"].function, "__code__", None)]
    constants: list[Any] = []
    words: set[str] = set()
    for code in codes:
        if isinstance(code, CodeType):
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
            constants += code.co_consts
            words |= set(code.co_names)
    # Small whole numbers are mostly axes and exponents.
    edges = [float(c) for c in constants if type(c) is float or type(c) is int and 3 < abs(c) < 1e9]
    if words & {"exp", "sigmoid", "silu", "softmax", "tanh", "gelu", "softplus", "logsumexp"}:
        edges += _EXPONENT_EDGES
    if words & {"round", "rint"}:
        edges += _TIES
    return edges


def _domain(declared: Input) -> Json:
    """As a case file has it."""
    domain: Json = {"open_rows": declared.open_rows}
    if declared.values is not None:
        domain["within"] = [_number(end) for end in declared.values]
    if declared.kind == "indices" and declared.limit is not None:
        domain["below"] = [each.text for each in declared.coordinates] or declared.limit.text
        domain["none"] = declared.none
    if declared.distinct:
        domain["distinct"] = declared.distinct
    if declared.block is not None:
        domain |= {"lengths": declared.lengths, "block": declared.block.text}
    if declared.window is not None:
        sides = {side: extent.text for side, extent in declared.window.items()}
        domain["window"] = {**sides, "from_end": declared.from_end}
    return domain


def _input(op: Operator, declared: Input, dimensions: Dimensions) -> Json:
    first = next(iter(op.inputs))
    described = {
        "name": declared.name,
        "place": str(declared.place),
        "kind": declared.kind,
        "forms": _forms(declared.forms),
        "dtype_name": "dtype" if declared.dtype_of == first else f"{declared.dtype_of}_dtype",
        "dtypes": declared.dtypes,
        "optional": declared.optional,
        # The members of a list are written back one by one, so they must not interleave.
        "contiguous": declared.contiguous or declared.name in op.passing.keys() & op.outputs.keys(),
        "domain": _domain(declared),
        "cumulative": declared.cumulative,
        "in_place": declared.name in op.outputs,
        "edges": [_number(edge) for edge in declared.edges + _edges_of_golden(op)],
        "thresholds": op.size_thresholds.get(f"sum({declared.name})", [[]])[0],
        "objection": f"{declared.place}: {declared.name} has another dtype, layout or range",
    }
    if declared.limit is not None:
        described["limit"] = declared.limit.formula
    for extent in declared.forms[0][1]:
        options = [option.text for option in dimensions.stands_for.get(extent.text, ())]
        if len(options) == 2 and "1" in options and max(options) in dimensions.places:
            described["broadcasts"] = max(options)
    return described


def _attribute(op: Operator, declared: Attribute) -> Json:
    described: Json = {"name": declared.name, "type": declared.type}
    described["options"] = [_number(option) for option in declared.options]
    if declared.type == "axis":
        first = next(iter(op.inputs.values()))
        entries = [
            entry
            for entry, extent in enumerate(first.forms[0][1])
            if declared.dimension in names_in(extent.formula) and not extent.is_group
        ]
        if len(entries) != 1 or len(first.forms) != 1:
            cause = f"{first.name} must have one shape, with {declared.dimension} in one axis"
            raise Mistake(declared.place, cause)
        described["entry"] = entries[0]
    return described


def _output(declared: Output) -> Json:
    dtypes = " or ".join(dtype for _, (_, dtype) in declared.dtypes)
    description = "in " + dtypes.replace(".", "'s ")
    return {
        "name": declared.name,
        "description": description + (", in place" if declared.in_place else ""),
        "forms": _forms(declared.forms),
        "dtype": ["list", *(["list", *pair] for pair in declared.dtypes)],
        "when": declared.when,
        "in_place": declared.in_place,
    }


def _dimension(op: Operator, name: str, dimensions: Dimensions) -> Json:
    return {
        "is_group": dimensions.is_group[name],
        "may_be_empty": name in op.empty_dimensions,
        "thresholds": op.size_thresholds.get(name, [[]])[0],
        "stands_for": [extent.formula for extent in dimensions.stands_for.get(name, ())],
    }


def _rule(rule: Rule) -> Json:
    return {
        "test": rule.test,
        "when": rule.when,
        "text": f"{rule.place}: {rule.text}",
        "lists": lists_in(rule.test, rule.when),
        "chip": rule.chip,
    }


def _law(op: Operator, law: Routine) -> Json:
    known = [*op.arguments, *calling.law_arguments(op)]
    for name in inspect.signature(law.function).parameters:
        if name not in known:
            raise Mistake(law.place, f"{name} is no argument or output: {suggestion(name, known)}")
    name = getattr(law.function, "__name__", "").strip("<>").replace("_", " ")
    if name == "lambda":
        name = f"the law at line {law.place.line}"
    statement = inspect.getdoc(law.function) or " ".join(_source_of(law.function)[-1].split())
    return {"name": name, "statement": statement.partition("\n")[0], "exact": law.exact}

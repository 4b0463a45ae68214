"""Checks each op.aclnn against its operator, and describes it for operators/aclnn_binding.h.

Each argument lists the C types that it can be passed as. The header chooses among them, and without
a header the first is used.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from .aclnn import Argument
from .declaration import Operator
from .formulas import dtype_name
from .mistakes import Mistake, suggestion
from .parts import AclnnCall

Json = dict[str, Any]

_LARGEST_MASK = 8192
_INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (64, 32, 16, 8)]
_REALS = ["double", "float", "aclScalar*"]
_ARRAYS = ["aclIntArray*", "aclFloatArray*", "aclBoolArray*", "aclScalarList*"]
_C_TYPES = {
    "tensor": ["aclTensor*"],
    "bool": ["bool", *_INTEGERS, "aclScalar*"],
    "int": [*_INTEGERS, *_REALS],
    "float": _REALS,
    "str": ["char*"],
    "dtype": ["aclDataType", *_INTEGERS],
    "list": ["aclIntArray*", "aclFloatArray*", "aclBoolArray*"],
    "NoneType": ["aclTensor*", "aclTensorList*", "aclScalar*", *_ARRAYS, "char*"],
}
_LIST_TYPES = {
    "tensor": ["aclTensorList*"],
    "bool": ["aclBoolArray*", "aclScalarList*"],
    "int": ["aclIntArray*", "aclFloatArray*", "aclScalarList*"],
    "float": ["aclFloatArray*", "aclScalarList*"],
    "dtype": ["aclIntArray*"],
}
_SCALAR_DTYPES = {
    "bool": ["bool", "int64", "int32", "f64", "f32"],
    "int": ["int64", "int32", "f64", "f32"],
    "float": ["f64", "f32"],
}


def describe(op: Operator) -> list[Json]:
    """Raises Mistake."""
    for index, call in enumerate(op.aclnn_calls):
        for earlier in op.aclnn_calls[:index]:
            if all(call.when.get(name, ()) == value for name, value in earlier.when.items()):
                cause = f"the op.aclnn at {earlier.place} takes all of these calls: give it when="
                raise Mistake(call.place, cause)
    return [_Binding(op, call).describe() for call in op.aclnn_calls]


class _Binding:
    def __init__(self, op: Operator, call: AclnnCall) -> None:
        self.op, self.call = op, call
        self.tensors = list(dict.fromkeys([*op.inputs, *op.outputs]))
        self.passed: list[str] = []

    def mistake(self, cause: str) -> Mistake:
        return Mistake(self.call.place, cause)

    def describe(self) -> Json:
        function = self.call.function
        if not isinstance(function, str) or not re.fullmatch(r"aclnn\w{1,100}", function, re.ASCII):
            raise self.mistake(f'{function!r} is no function: name one such as "aclnnRmsNorm"')
        arguments = [self.argument(each) for each in self.call.arguments]
        for name in self.op.outputs:
            if name not in self.passed:
                raise self.mistake(f"{function} is not given the output {name}")
        return {
            "function": function.removesuffix("GetWorkspaceSize"),
            "place": str(self.call.place),
            "arguments": arguments,
            "when": {name: self.option(name, value) for name, value in self.call.when.items()},
        }

    def option(self, name: str, value: object) -> object:
        attribute = self.op.attributes[self.among(name, self.op.attributes, "attribute")]
        wanted = dtype_name(value) if attribute.type == "dtype" else value
        wanted = list(wanted) if isinstance(wanted, tuple) else wanted
        if wanted not in attribute.options:
            raise self.mistake(f"when=: {value!r} is not among the values of {name}")
        option = attribute.options[attribute.options.index(wanted)]
        return float(option) if attribute.type == "float" and option is not None else option

    def among(self, name: object, known: Any, what: str) -> str:
        if not isinstance(name, str) or name not in known:
            raise self.mistake(f"{name} is no {what}: {suggestion(str(name), known)}")
        return name

    def argument(self, given: object) -> Json:
        if isinstance(given, str):
            return self.named(given)
        if isinstance(given, (list, tuple)):
            return self.listed([self.argument(each) for each in given])
        if not isinstance(given, Argument):
            return self.constant(given)
        made: Json = getattr(self, given.kind)(given.subject, given.detail)
        return made

    def named(self, name: str) -> Json:
        self.among(name, [*self.op.attributes, *self.tensors], "input, attribute or output")
        if name in self.op.attributes:
            return _parameter("named", name, self.op.attributes[name].type.replace("axis", "int"))
        if name in self.passed:
            raise self.mistake(f"{name} is passed twice; a tensor in place is passed once")
        self.passed.append(name)
        if name in self.op.passing and self.op.passing[name].is_list:
            return _parameter("named", name, "tensor", c_types=_LIST_TYPES["tensor"])
        return _parameter("named", name, "tensor")

    def constant(self, value: Any) -> Json:
        kind = type(value).__name__
        if kind == "dtype":
            kind, value = ("dtype", dtype_name(value)) if dtype_name(value) else ("", value)
        is_too_large = kind == "int" and not -(2**63) <= value < 2**63
        if kind not in _C_TYPES or is_too_large or (kind == "float" and not math.isfinite(value)):
            raise self.mistake(f"{value!r:.80} cannot be passed as a constant")
        return _parameter("constant", ascii(value), kind, value=value)

    def listed(self, members: list[Json]) -> Json:
        name = f"[{', '.join(each['name'] for each in members)}]"
        kinds = {each["kind"] for each in members}
        kinds = {"float"} if kinds == {"int", "float"} else kinds
        if len(kinds) > 1 or not kinds <= set(_LIST_TYPES):
            raise self.mistake(f"{name} must hold only tensors, only numbers or only bools")
        c_types = _LIST_TYPES[kinds.pop()] if kinds else [*_ARRAYS, "aclTensorList*"]
        if any(each["c_types"] == ["aclScalar*"] for each in members):
            c_types = ["aclScalarList*"]
        return _parameter("list", name, "list", members=members, c_types=c_types)

    # The rest are named after the functions of opsieve.aclnn.

    def text(self, constant: object, _: object) -> Json:
        if not isinstance(constant, str) or not constant.isprintable():
            raise self.mistake(f"{constant!r:.80} is no printable text")
        return self.constant(constant)

    def typed(self, argument: object, c_type: object) -> Json:
        made = self.argument(argument)
        plain = re.sub(r"\bconst\b|\s", "", str(c_type))
        plain = "int32_t" if plain == "int" else plain
        if plain not in made["c_types"]:
            options = ", ".join(made["c_types"])
            raise self.mistake(f"{made['name']} cannot be passed as {c_type}, only as {options}")
        return made | {"c_types": [plain]}

    def scalar(self, argument: object, dtype: object) -> Json:
        if isinstance(argument, (list, tuple)):
            members = [self.scalar(each, dtype) for each in argument]
            return self.listed(members) | {"c_types": ["aclScalarList*"]}
        made = self.typed(argument, "aclScalar*")
        if dtype is None:
            return made
        options = _SCALAR_DTYPES.get(made["kind"], _SCALAR_DTYPES["bool"])
        if dtype_name(dtype) not in options:
            raise self.mistake(f"a scalar of {made['name']} is {', '.join(options)}, not {dtype}")
        return made | {"scalar_dtype": dtype_name(dtype)}

    def coded(self, name: object, codes: object) -> Json:
        texts = {key: each for key, each in self.op.attributes.items() if each.type == "str"}
        attribute = texts[self.among(name, texts, "text attribute")]
        kept = {}
        for option in attribute.options:
            code = codes.get(option) if isinstance(codes, Mapping) else None
            if type(code) is not int or option is None:
                raise self.mistake(f"give a whole number for {name}={option!r}")
            kept[option] = self.constant(code)["value"]
        return _parameter("named", attribute.name, "int", codes=kept)

    def shape(self, tensor: object, _: object) -> Json:
        name = self.among(tensor, self.tensors, "input or output")
        return _parameter("shape", name, "list", c_types=["aclIntArray*"])

    def size(self, tensor: object, axis: object) -> Json:
        name, along = self.among(tensor, self.tensors, "input or output"), self.argument(axis)
        if along["kind"] != "int":
            raise self.mistake(f"an axis is a whole number, and {along['name']} is not")
        return _parameter("size", name, "int", members=[along])

    def causal_mask(self, size: object, _: object) -> Json:
        if type(size) is not int or not 0 < size <= _LARGEST_MASK:
            raise self.mistake(
                f"a causal mask has from 1 to {_LARGEST_MASK} rows, not {size!r:.80}"
            )
        return _parameter("constant", f"causal_mask({size})", "tensor", value=size)

    def elements(self, tensor: object, _: object) -> Json:
        name = self.among(tensor, self.op.inputs, "input")
        dtypes = set(self.op.inputs[name].dtypes)
        if dtypes == {"bool"}:
            kind = "bool"
        elif all("int" in each for each in dtypes):
            kind = "int"
        elif "f64" not in dtypes and not any("int" in each for each in dtypes):
            kind = "float"
        else:
            raise self.mistake(f"no array holds every dtype of {name}")
        return _parameter("elements", name, "list", c_types=_LIST_TYPES[kind][:1])

    def rstd(self, tensors: tuple[object, object], epsilon: object) -> Json:
        if "rstd" in [*self.tensors, *self.passed]:
            raise self.mistake("the call has another tensor that is named rstd")
        self.passed.append("rstd")
        names = [self.among(each, self.op.inputs, "input") for each in tensors]
        members = [_parameter("named", name, "tensor") for name in names]
        return _parameter(
            "rstd", "rstd", "tensor", members=[*members, self.typed(epsilon, "double")]
        )


def _parameter(source: str, name: str, kind: str, **details: Any) -> Json:
    made = {"source": source, "name": name, "kind": kind, "c_types": _C_TYPES.get(kind)}
    return made | ({"is_dtype": True} if kind == "dtype" else {}) | details

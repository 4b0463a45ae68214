"""What an operator file says. docs/reference/operator-files.md is its manual."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, Union

from .formulas import DTYPES, TRUE, Extent, Formula, dtype_name, parse, parse_extent, parse_shape
from .mistakes import Mistake, Place, caller, suggestion

if TYPE_CHECKING:
    import torch

FLOATS = ("f32", "f16", "bf16")
FINITE = (-sys.float_info.max, sys.float_info.max)

DType = Union[str, "torch.dtype"]
DTypes = Union[DType, Sequence[DType]]
# One shape, or several under their conditions.
Shape = Union[str, Mapping[str, str]]
Option = Union[bool, int, float, str, "torch.dtype", None]
Function = TypeVar("Function", bound=Callable[..., Any])
Form = tuple[Formula, list[Extent]]

_MOST_OPTIONS = 300
_CHIPS = ("a2", "950")
# Conditions give these a meaning of their own.
RESERVED = ("dtype", "rank", "itemsize")


@dataclass
class Input:
    name: str
    place: Place
    forms: list[Form]
    dtypes: list[str]
    # The input whose dtype it always has, which may be itself.
    dtype_of: str
    kind: str = "data"
    optional: bool = False
    contiguous: bool = False
    cumulative: bool = False
    values: tuple[float, float] | None = None
    edges: list[float] = field(default_factory=list)
    limit: Extent | None = None


@dataclass
class Attribute:
    name: str
    place: Place
    type: str
    options: list[Any]
    # For an axis, the dimension that it points to.
    dimension: str = ""


@dataclass
class Output:
    name: str
    place: Place
    forms: list[Form]
    dtype: Formula
    when: Formula
    in_place: bool = False
    gradient_of: str = ""


@dataclass
class Rule:
    text: str
    place: Place
    test: Formula
    when: Formula
    # If given, the rule is only a limit of this chip's kernel.
    chip: str = ""


@dataclass
class Routine:
    function: Callable[..., Any]
    place: Place
    # Of an invariant.
    exact: bool = False
    # Of a forward: the inputs that hold the gradients of its results.
    gradients: Sequence[str | None] = ()


@dataclass
class AclnnCall:
    place: Place
    # As the file gives them. aclnn_bindings.py checks them once the operator is whole.
    function: str
    arguments: Sequence[object]
    when: Mapping[str, Option]


class Operator:
    """One operator: its arguments, its golden, and the call under test.

    Inputs and attributes are declared in the order that the functions take them, and outputs in
    the order that they return them.

    Args:
        profile: "eager" if the kernel may round every step to the tensors' dtype.
        distributes: the kernel may multiply out a product with a sum.
        any_tie: the kernel's round() may break a tie either way.
        refuses_wrong_shapes: the kernel must raise an error for shapes that are not as declared.
    """

    def __init__(
        self,
        name: str,
        *,
        profile: str = "generic",
        distributes: bool = False,
        any_tie: bool = False,
        refuses_wrong_shapes: bool = False,
    ) -> None:
        self.place = caller()
        self.name = _checked_name(name, self.place)
        self.profile = str(profile)
        self.distributes = bool(distributes)
        self.any_tie = bool(any_tie)
        self.refuses_wrong_shapes = bool(refuses_wrong_shapes)
        self.arguments: dict[str, Input | Attribute] = {}
        self.outputs: dict[str, Output] = {}
        self.rules: list[Rule] = []
        self.empty_dimensions: dict[str, Place] = {}
        self.size_thresholds: dict[str, tuple[list[int], Place]] = {}
        # By role: "golden" and "kernel".
        self.routines: dict[str, Routine] = {}
        self.laws: list[Routine] = []
        self.aclnn_calls: list[AclnnCall] = []
        # What a file from `opsieve new` still has as `...`, and where.
        self.blanks: list[tuple[Place, str]] = []

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: each for name, each in self.arguments.items() if isinstance(each, Input)}

    @property
    def attributes(self) -> dict[str, Attribute]:
        return {name: each for name, each in self.arguments.items() if isinstance(each, Attribute)}

    def input(
        self,
        name: str,
        shape: Shape | None = None,
        dtype: DTypes | None = None,
        *,
        like: str | None = None,
        optional: bool = False,
        contiguous: bool = False,
        values: tuple[float, float] | None = None,
        edges: Iterable[float] = (),
    ) -> None:
        """A tensor. It has the dtype of the input that it is `like`, and by default its shape.

        `values` are its least and greatest; without them it may hold anything, NaN included.
        `edges` are values at which the kernel changes course.
        """
        declared = self._tensor(name, shape, dtype, like, optional, contiguous)
        declared.edges = _numbers(edges, "edges", declared.place)
        if values is not None:
            ends = _numbers(values, "values", declared.place)
            if len(ends) != 2 or not ends[0] <= ends[1]:
                raise Mistake(declared.place, f"values must be (least, greatest), not {values!r}")
            declared.values = (ends[0], ends[1])
            for edge in declared.edges:
                if not ends[0] <= edge <= ends[1]:
                    raise Mistake(declared.place, f"the edge {edge} is outside values={values!r}")

    def indices(
        self,
        name: str,
        shape: Shape,
        dtype: DTypes = "int64",
        *,
        below: str | int,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """A tensor of whole numbers from 0 up to an extent, which may repeat."""
        declared = self._integers("indices", name, shape, dtype, optional, contiguous)
        declared.limit = parse_extent(below, declared.place)

    def counts(
        self,
        name: str,
        shape: Shape,
        dtype: DTypes = "int64",
        *,
        total: str | int | None = None,
        cumulative: bool = False,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """A list of sizes, some of them 0. A shape may use their sum, as in "[sum(repeats), D]".

        They add up to about `total`, if that is given. With `cumulative`, the tensor holds their
        running sums.
        """
        declared = self._integers("counts", name, shape, dtype, optional, contiguous)
        if any(len(extents) != 1 or extents[0].is_group for _, extents in declared.forms):
            raise Mistake(declared.place, f"counts have one axis, and {name} has not")
        declared.cumulative = bool(cumulative)
        declared.limit = None if total is None else parse_extent(total, declared.place)

    def attribute(self, name: str, *options: Option) -> None:
        """An argument that is no tensor, and the values to try, the plainest first."""
        place = caller()
        options = tuple(self._filled(each, f"the values of {name}", 0) for each in options)
        if not 0 < len(options) <= _MOST_OPTIONS:
            raise Mistake(place, f"give {name} from 1 to {_MOST_OPTIONS} values to try")
        types = {type(option).__name__ for option in options if option is not None}
        types = {"float"} if types == {"int", "float"} else types
        if len(types) != 1 or not types <= {"bool", "int", "float", "str", "dtype"}:
            raise Mistake(
                place,
                f"the values of {name} must be of one type: bool, int, float, str or torch.dtype. "
                "Give them one by one, as in op.attribute('eps', 1e-6, 1e-5)",
            )
        kind = types.pop()
        listed = [o and _dtypes(o, place)[0] for o in options] if kind == "dtype" else list(options)
        self._add(Attribute(name, place, kind, listed))

    def axis(self, name: str, dimension: str) -> None:
        """An argument that says which axis of the first input has a dimension, from either end."""
        self._add(Attribute(name, caller(), "axis", [0], str(dimension)))

    def output(
        self,
        name: str,
        shape: Shape | None = None,
        dtype: DType | None = None,
        *,
        like: str | None = None,
        when: str | None = None,
        in_place: bool = False,
        gradient_of: str | None = None,
    ) -> None:
        """A result. By default it has the shape and dtype of the input that it is `like`.

        `dtype` may name an attribute. An output `in_place` overwrites the input of its name.
        """
        place = caller()
        shape, dtype = self._shape_and_dtype(name, shape, dtype)
        if _checked_name(name, place) in self.outputs:
            raise Mistake(place, f"the output {name} is declared twice")
        if (name in self.arguments) != bool(in_place):
            raise Mistake(place, "an output has an input's name if, and only if, it is in_place")
        if in_place:
            self._check_in_place(self._input(name, place), shape, dtype, place)
        like = name if in_place else like or gradient_of
        model = self._input(like, place) if like else None
        if model is None and (shape is None or dtype is None):
            raise Mistake(place, f"give {name} a shape and a dtype, or an input that it is like")
        if isinstance(dtype, str) and getattr(self.attributes.get(dtype), "type", "") == "dtype":
            given = ["name", dtype]
        elif dtype is None:
            given = ["name", f"{like}.dtype"]
        elif len(dtypes := _dtypes(dtype, place)) == 1:
            given = ["value", dtypes[0]]
        else:
            raise Mistake(place, "an output has one dtype, or that of an input that it is like")
        condition = TRUE if when is None else parse(when, place)
        if model is not None and model.optional:
            condition = ["and", ["name", model.name], condition]
        forms = model.forms if model is not None and shape is None else _forms(shape, place)
        source = self._input(gradient_of, place).name if gradient_of else ""
        self.outputs[name] = Output(name, place, forms, given, condition, bool(in_place), source)

    def require(
        self, *constraints: str, when: str | None = None, chip: str | Sequence[str] | None = None
    ) -> None:
        """What every case meets, as "D % 16 == 0", "N <= 8" or "B in (1, 2)".

        With `chip` ("a2", "950" or both), they are only limits of that chip's kernel. Cases outside
        them are still sent: the chip may refuse such a case, and an answer is judged.
        """
        place = caller()
        condition = TRUE if when is None else parse(when, place)
        for each in [""] if chip is None else _chips(chip, place):
            self.rules += [
                Rule(text, place, parse(text, place), condition, each) for text in constraints
            ]

    def may_be_empty(self, *dimensions: str) -> None:
        """These may be 0. Any other is at least 1."""
        self.empty_dimensions |= dict.fromkeys(map(str, dimensions), caller())

    def thresholds(self, dimension: str, *sizes: int) -> None:
        """Sizes at which the kernel changes course, to be tried more often."""
        if not all(type(size) is int and 0 < size < 2**40 for size in sizes):
            raise Mistake(caller(), f"thresholds are whole numbers above 0, not {sizes!r}")
        earlier, _ = self.size_thresholds.get(str(dimension), ([], None))
        self.size_thresholds[str(dimension)] = ([*earlier, *sizes], caller())

    def golden(self, function: Function) -> Function:
        """The formula, in PyTorch or NumPy."""
        return self._set("golden", function)

    def forward(self, *gradients: str | None) -> Callable[[Function], Function]:
        """For a backward kernel, in place of a golden: autograd makes one from the forward.

        `gradients` are the inputs that hold the gradients of the forward's results, in order. The
        forward takes the other arguments. Each output says what it is the `gradient_of`.
        """
        if not any(gradients) or not all(isinstance(g, (str, type(None))) for g in gradients):
            raise Mistake(caller(), 'name the incoming gradient, as in @op.forward("grad")')
        names = [name and self._input(name, caller()).name for name in gradients]
        return lambda function: self._set("golden", function, names)

    def kernel(self, function: Function) -> Function:
        """The call under test."""
        return self._set("kernel", function)

    def aclnn(
        self, function: str, *arguments: object, when: Mapping[str, Option] | None = None
    ) -> None:
        """The aclnn function under test, and the arguments of its first phase but the last two.

        Each is a name, a constant, None, a list of those, or is made by opsieve.aclnn. With `when`,
        the function serves only the calls that have these attributes.
        """
        if when is not None and not isinstance(when, Mapping):
            raise Mistake(caller(), 'when= gives the values of attributes, as in {"mode": "half"}')
        self.aclnn_calls.append(AclnnCall(caller(), function, arguments, when or {}))

    def invariant(self, function: Function) -> Function:
        """A law of real numbers: it takes arguments and outputs by name, and returns comparisons.

        Each output is allowed the error that the golden allows it.
        """
        self.laws.append(_routine(function))
        return function

    def exact_invariant(self, function: Function) -> Function:
        """The same, for a law that holds of the rounded outputs themselves."""
        self.laws.append(_routine(function, exact=True))
        return function

    def _filled(self, given: Any, what: str, stand_in: object) -> Any:
        """The stand-in lets the file run on, so that one message can list every blank."""
        if given is not ...:
            return given
        self.blanks.append((caller(), what))
        return stand_in

    def _shape_and_dtype(self, name: str, shape: object, dtype: object) -> tuple[Any, Any]:
        return (
            self._filled(shape, f"the shape of {name}", "[N]"),
            self._filled(dtype, f"the dtype of {name}", "int64"),
        )

    def _set(self, role: str, function: Function, gradients: Sequence[str | None] = ()) -> Function:
        if role in self.routines:
            raise Mistake(caller(), f"{self.name} has a {role}, at {self.routines[role].place}")
        self.routines[role] = _routine(function, gradients=gradients)
        return function

    @staticmethod
    def _check_in_place(tensor: Input, shape: object, dtype: object, place: Place) -> None:
        has_other_shape = shape is not None and _forms(shape, place) != tensor.forms
        if has_other_shape or (dtype is not None and _dtypes(dtype, place) != tensor.dtypes):
            raise Mistake(place, f"in place, {tensor.name} keeps the input's shape and dtype")

    def _add(self, argument: Input | Attribute) -> None:
        name = _checked_name(argument.name, argument.place)
        if name in self.arguments or name in self.outputs:
            raise Mistake(argument.place, f"{name} is declared twice")
        if name in RESERVED:
            raise Mistake(argument.place, f"{name} has a meaning in conditions: use another name")
        self.arguments[name] = argument

    def _input(self, name: str, place: Place) -> Input:
        if not isinstance(name, str) or name not in self.inputs:
            raise Mistake(
                place, f"{name} is no earlier input: {suggestion(str(name), self.inputs)}"
            )
        return self.inputs[name]

    def _tensor(
        self,
        name: str,
        shape: Shape | None,
        dtype: DTypes | None,
        like: str | None,
        optional: bool,
        contiguous: bool,
    ) -> Input:
        place = caller()
        shape, dtype = self._shape_and_dtype(name, shape, dtype)
        model = self._input(like, place) if like else None
        if model is None and (shape is None or dtype is None):
            raise Mistake(place, f"give {name} a shape and dtypes, or an input that it is like")
        forms = model.forms if model is not None and shape is None else _forms(shape, place)
        if model is not None and dtype is None:
            declared = Input(name, place, forms, model.dtypes, model.dtype_of)
        else:
            declared = Input(name, place, forms, _dtypes(dtype, place), name)
        declared.optional, declared.contiguous = bool(optional), bool(contiguous)
        if declared.optional and not self.inputs:
            raise Mistake(place, "the first input cannot be optional")
        self._add(declared)
        return declared

    def _integers(
        self, kind: str, name: str, shape: Shape, dtype: DTypes, optional: bool, contiguous: bool
    ) -> Input:
        declared = self._tensor(name, shape, dtype, None, optional, contiguous)
        if not set(declared.dtypes) <= {"int32", "int64"}:
            raise Mistake(declared.place, f"{kind} are int32 or int64")
        declared.kind = kind
        return declared


def _checked_name(name: object, place: Place) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
        raise Mistake(place, f"{name!r} is no name: use up to 64 ASCII letters, digits and _")
    return name


def _routine(function: object, **details: Any) -> Routine:
    if not callable(function):
        raise Mistake(caller(), f"{function!r} is no function")
    return Routine(function, caller(), **details)


def _forms(shape: object, place: Place) -> list[Form]:
    if isinstance(shape, Mapping) and shape:
        return [(parse(when, place), parse_shape(text, place)) for when, text in shape.items()]
    return [(TRUE, parse_shape(shape, place))]


def _dtypes(dtypes: object, place: Place) -> list[str]:
    listed = list(dtypes) if isinstance(dtypes, (list, tuple)) and dtypes else [dtypes]
    for each in listed:
        if dtype_name(each) is None:
            raise Mistake(place, f"{each} is no dtype: {suggestion(str(each), DTYPES)}")
    return list(dict.fromkeys(str(dtype_name(each)) for each in listed))


def _chips(chips: object, place: Place) -> list[str]:
    listed = list(chips) if isinstance(chips, (list, tuple)) and chips else [chips]
    for each in listed:
        if str(each).lower() not in _CHIPS:
            raise Mistake(place, f'{each!r} is no chip: use "a2" (also for A3) or "950"')
    return [str(each).lower() for each in listed]


def _numbers(numbers: Iterable[float], what: str, place: Place) -> list[float]:
    try:
        listed = [float(number) for number in numbers]
    except (TypeError, ValueError, OverflowError):
        listed = [math.nan]
    if any(map(math.isnan, listed)):
        raise Mistake(place, f"{what} must be a list of numbers, not {numbers!r}")
    return listed

"""What an operator file says. docs/reference/operator-files.md is its manual."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .arguments import Arguments
from .formulas import TRUE, Formula, parse
from .mistakes import Mistake, Place, caller
from .parts import (
    AclnnCall,
    DType,
    Function,
    Input,
    Option,
    Output,
    Routine,
    Rule,
    Shape,
    checked_name,
    dtypes_of,
    forms_of,
)

FLOATS = ("f32", "f16", "bf16")
FINITE = (-sys.float_info.max, sys.float_info.max)

_CHIPS = ("a2", "950")


class Operator(Arguments):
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
        super().__init__()
        self.place = caller()
        self.name = checked_name(name, self.place)
        self.profile = str(profile)
        self.distributes = bool(distributes)
        self.any_tie = bool(any_tie)
        self.refuses_wrong_shapes = bool(refuses_wrong_shapes)
        self.rules: list[Rule] = []
        self.empty_dimensions: dict[str, Place] = {}
        self.size_thresholds: dict[str, tuple[list[int], Place]] = {}
        # By role: "golden" and "kernel".
        self.routines: dict[str, Routine] = {}
        self.laws: list[Routine] = []
        self.aclnn_calls: list[AclnnCall] = []

    def output(
        self,
        name: str,
        shape: Shape | None = None,
        dtype: DType | Mapping[str, DType] | None = None,
        *,
        like: str | None = None,
        when: str | None = None,
        in_place: bool = False,
        gradient_of: str | None = None,
        as_list: bool | str = False,
        nz: bool | str = False,
    ) -> None:
        """A result. By default it has the shape and dtype of the input that it is `like`.

        `dtype` may name an attribute or be "x.dtype", and like a shape it may depend on conditions.
        An output `in_place` overwrites the input of its name.
        `as_list` and `nz` are as for an input.
        """
        place = caller()
        shape, dtype = self._shape_and_dtype(name, shape, dtype)
        if checked_name(name, place) in self.outputs:
            raise Mistake(place, f"the output {name} is declared twice")
        if (name in self.arguments) != bool(in_place):
            raise Mistake(place, "an output has an input's name if, and only if, it is in_place")
        if in_place:
            self._check_in_place(self._input(name, place), shape, dtype, place)
        like = name if in_place else like or gradient_of
        model = self._input(like, place) if like else None
        if model is None and (shape is None or dtype is None):
            raise Mistake(place, f"give {name} a shape and a dtype, or an input that it is like")
        dtypes = dtype if isinstance(dtype, Mapping) else {"True": dtype or f"{like}.dtype"}
        if list(dtypes)[-1:] != ["True"]:
            raise Mistake(place, f'the last of the dtypes of {name} must have the condition "True"')
        given = [(parse(w, place), self._output_dtype(each, place)) for w, each in dtypes.items()]
        condition = TRUE if when is None else parse(when, place)
        if model is not None and model.optional:
            condition = ["and", ["name", model.name], condition]
        forms = model.forms if model is not None and shape is None else forms_of(shape, place)
        source = self._input(gradient_of, place).name if gradient_of else ""
        if in_place and (as_list or nz):
            raise Mistake(place, f"in place, {name} is passed as the input is: say it there")
        self._pass(name, forms, as_list, nz)
        self.outputs[name] = Output(name, place, forms, given, condition, bool(in_place), source)

    def _output_dtype(self, dtype: object, place: Place) -> Formula:
        names = [name for name, each in self.attributes.items() if each.type == "dtype"]
        if dtype in [*names, *(f"{name}.dtype" for name in self.inputs)]:
            return ["name", dtype]
        if len(dtypes := dtypes_of(dtype, place)) != 1:
            raise Mistake(place, "an output has one dtype, or that of an input that it is like")
        return ["value", dtypes[0]]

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

    def _set(self, role: str, function: Function, gradients: Sequence[str | None] = ()) -> Function:
        if role in self.routines:
            raise Mistake(caller(), f"{self.name} has a {role}, at {self.routines[role].place}")
        self.routines[role] = _routine(function, gradients=gradients)
        return function

    @staticmethod
    def _check_in_place(tensor: Input, shape: object, dtype: object, place: Place) -> None:
        has_other_shape = shape is not None and forms_of(shape, place) != tensor.forms
        if has_other_shape or (dtype is not None and dtypes_of(dtype, place) != tensor.dtypes):
            raise Mistake(place, f"in place, {tensor.name} keeps the input's shape and dtype")


def _routine(function: object, **details: Any) -> Routine:
    if not callable(function):
        raise Mistake(caller(), f"{function!r} is no function")
    return Routine(function, caller(), **details)


def _chips(chips: object, place: Place) -> list[str]:
    listed = list(chips) if isinstance(chips, (list, tuple)) and chips else [chips]
    for each in listed:
        if str(each).lower() not in _CHIPS:
            raise Mistake(place, f'{each!r} is no chip: use "a2" (also for A3) or "950"')
    return [str(each).lower() for each in listed]

"""The dimensions of an operator, and whether its shapes and constraints make sense together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from . import constraints, formulas
from .declaration import Operator
from .formulas import TRUE, Extent, Formula, names_in
from .mistakes import Mistake, Place, suggestion
from .parts import RESERVED, Input, Output, Rule


class Dimensions:
    """Raises Mistake."""

    def __init__(self, op: Operator) -> None:
        self._op = op
        self._counts = [name for name, each in op.inputs.items() if each.kind == "counts"]
        # What is settled before any size is.
        self._choices = {*op.arguments, *(f"{n}.{a}" for n in op.inputs for a in ("dtype", "ndim"))}
        # The attributes that may be sizes, and the elements of lists.
        self._integers = {name for each in op.attributes.values() for name in each.integers()}
        self._choices |= self._integers
        self._sums = {f"sum({name})" for name in self._counts}
        # Where each is first used, and whether it stands for several axes.
        self.places: dict[str, Place] = {}
        self.is_group: dict[str, bool] = {}
        for declared, extent in self._input_extents():
            self._add(extent, declared.place)
        self.rules = [
            replace(rule, test=test) for rule in op.rules for test in formulas.conjuncts(rule.test)
        ]
        self._check_uses()
        self._check_types()
        self.stands_for = self._find_stand_ins()
        self._check_determined()
        self._check_lists()
        self.rules += self._implied_rules()
        for tensor in op.inputs.values():
            self.rules += constraints.rules_of_indices(tensor) if tensor.kind == "indices" else []
        self.rules = [each for rule in self.rules for each in constraints.in_dimensions(op, rule)]

    def _input_extents(self) -> Iterator[tuple[Input, Extent]]:
        for declared in self._op.inputs.values():
            for _, extents in declared.forms:
                yield from ((declared, extent) for extent in extents)

    def _add(self, extent: Extent, place: Place) -> None:
        if extent.is_group and extent.formula[0] == "value":
            raise Mistake(place, f"only an output's shape can have ones({extent.text})")
        for name in names_in(extent.formula):
            if name in self._sums or (name in self._integers and not extent.is_group):
                continue
            if name.endswith("]"):
                raise Mistake(place, f"{name} needs a list attribute whose every list has it")
            if not name.isidentifier():
                raise Mistake(place, f"{name} needs counts, which op.counts declares")
            if name in self._op.arguments or name in RESERVED:
                raise Mistake(place, f"{name} cannot be a dimension, as it names something else")
            self.places.setdefault(name, place)
            if self.is_group.setdefault(name, extent.is_group) != extent.is_group:
                raise Mistake(place, f"{name} is one axis in one shape, and several in another")
        for name in self.places:
            if name[-1].isdigit() and self.is_group.get(name.rstrip("0123456789")):
                raise Mistake(place, f"{name} is also the name of one of several axes")

    def _check_names(self, formula: Formula, place: Place, known: set[str]) -> None:
        for name in names_in(formula):
            if name in self.places and name not in known:
                raise Mistake(place, f"the choice of a shape cannot depend on the size {name}")
            if name not in known:
                raise Mistake(place, f"{name} is not known: {suggestion(name, known)}")
        for part in formulas.parts_of(formula):
            if part[0] in ("==", "!=", "in") and part[1][0] == "name":
                for other in part[2][1:] if part[0] == "in" else [part[2]]:
                    self._check_option(part[1][1], other, place)

    def _check_option(self, name: str, other: Formula, place: Place) -> None:
        if other[0] != "value" or not isinstance(other[1], (str, list)):
            return
        attribute = self._op.attributes.get(name)
        is_dtype = name.endswith(".dtype") or getattr(attribute, "type", "") == "dtype"
        if is_dtype:
            other[1] = formulas.dtype_name(other[1]) or other[1]
        options = list(formulas.ALL_DTYPES) if is_dtype else getattr(attribute, "options", [])
        if other[1] not in options:
            hint = suggestion(str(other[1]), map(str, options))
            raise Mistake(place, f"{name} is never {other[1]!r}: {hint}")

    def _check_uses(self) -> None:
        op = self._op
        extremes = {f"{end}({name})" for name in self._counts for end in ("min", "max")}
        sizes = {*self.places, *self._sums, *self._integers}
        everything = self._choices | sizes | extremes
        measures = {each for name in op.inputs for each in constraints.measures_of(name)}
        for rule in self.rules:
            self._check_names(["and", rule.test, rule.when], rule.place, everything | measures)
        for declared in op.inputs.values():
            for when, _ in declared.forms:
                self._check_names(when, declared.place, self._choices)
            for extent in declared.extents():
                self._check_names(extent.formula, declared.place, sizes)
        conditions = [(each.is_nz, each.place) for each in op.passing.values()]
        conditions += [(each.cumulative, each.place) for each in op.inputs.values()]
        conditions += [
            (when, each.place) for each in op.outputs.values() for when, _ in each.dtypes
        ]
        for condition, place in conditions:
            self._check_names(condition, place, self._choices)
            constraints.check_condition(op, condition, place)
        for output in op.outputs.values():
            self._check_names(output.when, output.place, everything)
            for when, extents in output.forms:
                self._check_names(when, output.place, everything)
                for extent in extents:
                    self._check_names(extent.formula, output.place, sizes)
                    if extent.is_group and not self.is_group.get(extent.text):
                        raise Mistake(
                            output.place, f"{extent.text} is not several axes in the inputs"
                        )
        named = {name: place for name, (_, place) in op.size_thresholds.items()}
        for name, place in (named | op.empty_dimensions).items():
            self._check_names(["name", name], place, {*self.places, *self._sums})

    def _check_types(self) -> None:
        op = self._op
        self.rules = [constraints.checked_rule(op, rule) for rule in self.rules]
        tensors: list[Input | Output] = [*op.inputs.values(), *op.outputs.values()]
        for tensor in tensors:
            for when, _ in tensor.forms:
                constraints.check_condition(op, when, tensor.place)
        for output in op.outputs.values():
            constraints.check_condition(op, output.when, output.place)

    def _find_stand_ins(self) -> dict[str, list[Extent]]:
        """As Bc is in "Bc in (B, 1)". It then follows B when that is shrunk."""
        found: dict[str, list[Extent]] = {}
        used: set[str] = set()
        for rule in self.rules:
            test = rule.test
            if rule.chip or rule.when != TRUE or test[0] not in ("==", "in"):
                continue
            # A dimension with thresholds has to be drawn for itself.
            if test[1][0] != "name" or test[1][1] in self._op.size_thresholds:
                continue
            name, options = test[1][1], test[2][1:] if test[0] == "in" else [test[2]]
            others = {other for option in options for other in names_in(option)}
            is_plain = all(map(formulas.is_extent, options)) and not others & {name, *found}
            is_free = self.is_group.get(name) is False and name not in {*found, *used}
            if is_free and is_plain and others and others <= {*self.places, *self._op.attributes}:
                found[name] = [Extent(formulas.spell(option), option) for option in options]
                used |= others
        return found

    def _check_determined(self) -> None:
        """A call gives only its shapes, so the dimensions must follow from those."""
        extents = [extent for _, extent in self._input_extents()]
        known: set[str] = set()
        for _ in self.places:
            for extent in extents:
                unknown = set(names_in(extent.formula)) & set(self.places) - known
                known |= unknown if len(unknown) == 1 else set()
        for name in self.places.keys() - known:
            raise Mistake(
                self.places[name], f"{name} does not follow from the shapes: give it an axis alone"
            )

    def _check_lists(self) -> None:
        """Nothing would say what dtype and shape a list of no tensors stands for."""
        op = self._op
        tensors: dict[str, Input | Output] = {**op.outputs, **op.inputs}
        for name, passing in op.passing.items():
            counts = op.inputs.get(passing.split_by)
            if counts is not None and counts.optional:
                raise Mistake(passing.place, f"{counts.name} splits {name}, so it is not optional")
            for _, extents in (counts or tensors[name]).forms if passing.is_list else ():
                if any(map(self._may_be_empty, names_in(extents[0].formula))):
                    cause = f"the list {name} needs a member, so {extents[0].text} cannot be empty"
                    raise Mistake(passing.place, cause)

    def _may_be_empty(self, name: str) -> bool:
        """One that stands for others may be 0 when those may."""
        sources = [n for each in self.stands_for.get(name, ()) for n in names_in(each.formula)]
        return any(each in self._op.empty_dimensions for each in [name, *sources])

    def _implied_rules(self) -> list[Rule]:
        rules = []
        places = dict(self.places)
        for declared, extent in self._input_extents():
            places |= {name: declared.place for name in names_in(extent.formula) if "(" in name}
        for name, place in places.items():
            if not self._may_be_empty(name):
                text = f"{name} is not 0, unless op.may_be_empty says so"
                rules.append(Rule(text, place, [">=", ["name", name], ["value", 1]], TRUE))
        tensors: list[Input | Output] = [*self._op.inputs.values(), *self._op.outputs.values()]
        for tensor in tensors:
            is_there = ["name", tensor.name] if isinstance(tensor, Input) else tensor.when
            for when, extents in tensor.forms:
                condition = ["and", is_there, when]
                for part in (part for each in extents for part in formulas.parts_of(each.formula)):
                    if part[0] == "/":
                        text = formulas.spell(part)
                        test = ["==", ["%", *part[1:]], ["value", 0]]
                        rules.append(Rule(f"{text} is whole", tensor.place, test, condition))
                for extent in extents:
                    if "-" in extent.text:
                        test = [">=", extent.formula, ["value", 1]]
                        rules.append(Rule(f"{extent.text} >= 1", tensor.place, test, condition))
        return rules

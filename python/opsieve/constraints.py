"""What the names in a constraint mean. A constraint that could never be tested is refused."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from .declaration import Operator
from .formulas import TRUE, Extent, Formula, names_in, spell
from .mistakes import Mistake, Place
from .parts import Input, Rule

# "q[i]" is one element of the list of counts q.
_ELEMENT = "[i]"
_TEXT_TYPES = ("str", "dtype", "list")


def measures_of(tensor: str) -> tuple[str, str]:
    """The names for its length and for its number of elements."""
    return f"len({tensor})", f"{tensor}.numel()"


def lists_in(*formulas: Formula) -> list[str]:
    """The lists of counts that are tested element by element."""
    names = names_in(["and", *formulas])
    return [name.removesuffix(_ELEMENT) for name in names if name.endswith(_ELEMENT)]


def checked_rule(op: Operator, rule: Rule) -> Rule:
    """With "q[i]" for each list of counts q that is used as a number. Raises Mistake."""
    checker = _TypeChecker(op, rule.place)
    rule = replace(rule, test=checker.truth(rule.test), when=checker.truth(rule.when))
    lists = lists_in(rule.test, rule.when)
    if any(op.inputs[name].forms != op.inputs[lists[0]].forms for name in lists):
        cause = f"{' and '.join(lists)} are compared element by element, so give them one shape"
        raise Mistake(rule.place, cause)
    return rule


def check_condition(op: Operator, condition: Formula, place: Place) -> None:
    """For the condition of a shape or of an output. Raises Mistake."""
    for name in lists_in(_TypeChecker(op, place).truth(condition)):
        raise Mistake(place, f"only op.require can test each element of {name}")


def rules_of_indices(tensor: Input) -> list[Rule]:
    """What the sizes must allow for such indices to exist."""
    assert tensor.limit is not None
    limit, count = tensor.limit, ["name", measures_of(tensor.name)[1]]
    exists = ["or", [">=", limit.formula, ["value", 1]], ["==", count, ["value", 0]]]
    rules = [Rule(f"some index is below {limit.text}", tensor.place, exists, TRUE)]
    applies: Formula = ["name", tensor.name]
    for when, extents in tensor.forms:
        if tensor.block is not None:
            room = ["*", extents[1].formula, tensor.block.formula]
            test = ["<=", ["name", tensor.lengths + _ELEMENT], room]
            rules.append(
                Rule(
                    f"{tensor.lengths} <= {spell(room)}", tensor.place, test, ["and", applies, when]
                )
            )
        elif tensor.distinct and not tensor.none:
            axes = extents[-1:] if tensor.distinct == "row" else extents
            factors = [each.formula for each in axes[: -1 if tensor.coordinates else None]]
            needed = reduce(lambda a, b: ["*", a, b], factors or [["value", 1]])
            text = f"{spell(needed)} distinct indices are below {limit.text}"
            rules.append(
                Rule(text, tensor.place, ["<=", needed, limit.formula], ["and", applies, when])
            )
        applies = ["and", applies, ["not", when]]
    return rules


def in_dimensions(op: Operator, rule: Rule) -> list[Rule]:
    """The rule with len(x) and x.numel() written in dimensions: once for each shape of x."""
    rules = [rule]
    for tensor in op.inputs.values():
        if set(measures_of(tensor.name)) & set(names_in(["and", rule.test, rule.when])):
            rules = [each for so_far in rules for each in _for_each_shape(so_far, tensor)]
    return rules


def _for_each_shape(rule: Rule, tensor: Input) -> list[Rule]:
    is_given: Formula = ["name", tensor.name]
    # Of a tensor that is not given, the measures stay unknown.
    rules = [replace(rule, when=["and", ["not", is_given], rule.when])] if tensor.optional else []
    earlier: list[Formula] = []
    for applies, extents in tensor.forms:
        measures = _measures(rule, tensor, extents)
        when = ["and", is_given, *earlier, applies, _substituted(rule.when, measures)]
        rules.append(replace(rule, test=_substituted(rule.test, measures), when=when))
        earlier.append(["not", applies])
    return rules


def _measures(rule: Rule, tensor: Input, extents: list[Extent]) -> dict[str, Formula]:
    length, count = measures_of(tensor.name)
    factors = [extent.formula for extent in extents] or [["value", 1]]
    if length in names_in(["and", rule.test, rule.when]) and (not extents or extents[0].is_group):
        raise Mistake(rule.place, f"{length} needs a shape that starts with one named axis")
    return {length: factors[0], count: reduce(lambda a, b: ["*", a, b], factors)}


def _substituted(formula: Formula, meanings: dict[str, Formula]) -> Formula:
    if formula[0] == "name":
        return meanings.get(formula[1], formula)
    if formula[0] == "value":
        return formula
    return [formula[0], *(_substituted(part, meanings) for part in formula[1:])]


class _TypeChecker:
    def __init__(self, op: Operator, place: Place) -> None:
        self._op = op
        self._place = place

    def truth(self, formula: Formula) -> Formula:
        """Where only true or false matters. There, a tensor's name means that it is given."""
        sign, *parts = formula
        if sign in ("value", "name"):
            return formula
        if sign in ("and", "or", "not"):
            return [sign, *map(self.truth, parts)]
        if sign == "in":
            left, options = parts[0], parts[1][1:]
            pairs = [self._equality(left, option) for option in options]
            left = next((each for each, _ in pairs if each != left), left)
            return [sign, left, ["list", *(option for _, option in pairs)]]
        if sign in ("==", "!="):
            return [sign, *self._equality(*parts)]
        for part in filter(self._is_text, parts):
            raise Mistake(self._place, f"{part[1]} is no number, so {sign} does not apply to it")
        if ["value", None] in parts:
            raise Mistake(self._place, f"None is no number, so {sign} does not apply to it")
        return [sign, *map(self._value, parts)]

    def _equality(self, left: Formula, right: Formula) -> tuple[Formula, Formula]:
        if ["value", None] in (left, right):
            return self.truth(left), self.truth(right)
        if self._is_text(left) != self._is_text(right):
            text = left if self._is_text(left) else right
            raise Mistake(self._place, f"{text[1]} is no number, so it never equals one")
        if (self._type_of(left) == "list") != (self._type_of(right) == "list"):
            raise Mistake(self._place, f"only one of {left[1]} and {right[1]} is a list")
        return self._value(left), self._value(right)

    def _value(self, formula: Formula) -> Formula:
        if formula[0] in ("and", "or") and not all(map(self._is_truth, formula[1:])):
            raise Mistake(self._place, f"`{formula[0]}` gives true or false here, not an operand")
        tensor = self._op.inputs.get(formula[1]) if formula[0] == "name" else None
        if tensor is None:
            return self.truth(formula)
        if tensor.kind == "counts":
            return ["name", tensor.name + _ELEMENT]
        option = "below=" if tensor.kind == "indices" else "values=(least, greatest)"
        raise Mistake(
            self._place,
            f"a constraint cannot test the elements of {tensor.name}: limit them with {option}",
        )

    def _type_of(self, formula: Formula) -> str:
        """As Attribute.type has it. Empty for a size, a tensor or a compound formula."""
        if formula[0] == "value":
            return type(formula[1]).__name__
        if formula[0] != "name":
            return ""
        attribute = self._op.attributes.get(formula[1])
        return attribute.type if attribute else "dtype" if formula[1].endswith(".dtype") else ""

    def _is_text(self, formula: Formula) -> bool:
        return self._type_of(formula) in _TEXT_TYPES

    def _is_truth(self, formula: Formula) -> bool:
        if formula[0] in ("value", "name"):
            return self._type_of(formula) == "bool" or formula[1] in self._op.inputs
        return formula[0] not in ("+", "-", "*", "/", "//", "%")

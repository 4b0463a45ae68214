"""The half of a declaration that says what an operator takes: its tensors and attributes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from .formulas import Extent, Formula, parse, parse_extent, spell
from .mistakes import Mistake, Place, caller, suggestion
from .parts import (
    RESERVED,
    Attribute,
    DTypes,
    Form,
    Input,
    Option,
    Output,
    Passing,
    Shape,
    checked_name,
    dtypes_of,
    forms_of,
    numbers_of,
)

_MOST_OPTIONS = 300


class Arguments:
    def __init__(self) -> None:
        self.arguments: dict[str, Input | Attribute] = {}
        self.outputs: dict[str, Output] = {}
        self.passing: dict[str, Passing] = {}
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
        as_list: bool | str = False,
        nz: bool | str = False,
    ) -> None:
        """A tensor. It has the dtype of the input that it is `like`, and by default its shape.

        `values` are its least and greatest; without them it may hold anything, NaN included.
        `edges` are values at which the kernel changes course.

        `as_list` makes it a list of tensors: its slices along the first axis, or if it names
        counts, that many rows each. With `nz`, which may be a condition, aclnn gets the NZ format.
        """
        declared = self._tensor(name, shape, dtype, like, optional, contiguous)
        self._pass(name, declared.forms, as_list, nz)
        declared.edges = numbers_of(edges, "edges", declared.place)
        if values is not None:
            ends = numbers_of(values, "values", declared.place)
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
        below: str | int | Sequence[str | int],
        distinct: bool | str = False,
        none: bool = False,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """A tensor of whole numbers from 0 up to an extent.

        With several extents, its last axis holds the coordinates of one index. `distinct` is True
        if no index repeats, and "row" if none does along the last axis. With `none`, some are -1.
        """
        declared = self._integers("indices", name, shape, dtype, optional, contiguous)
        place = declared.place
        if distinct not in (False, True, "row"):
            raise Mistake(place, f'distinct is True, False or "row", not {distinct!r}')
        declared.distinct = "row" if distinct == "row" else "all" if distinct else ""
        declared.none = bool(none)
        if distinct == "row" and not _end_in_named_axes(declared.forms):
            raise Mistake(place, f"to be distinct in a row, {name} must end in one named axis")
        if not isinstance(below, (list, tuple)):
            declared.limit = parse_extent(below, place)
            return
        declared.coordinates = [parse_extent(each, place) for each in below]
        ends = {extents[-1].text if extents else "" for _, extents in declared.forms}
        if not below or ends - {"1"} != {str(len(below))} - {"1"} or distinct == "row":
            cause = f"with {len(below)} limits, each row of {name} is one index"
            raise Mistake(place, f"{cause}: its shape ends in {len(below)}, and distinct is a bool")
        product = reduce(lambda a, b: ["*", a, b], (each.formula for each in declared.coordinates))
        declared.limit = Extent(spell(product), product)

    def block_table(
        self,
        name: str,
        shape: Shape,
        dtype: DTypes = "int32",
        *,
        below: str | int,
        lengths: str,
        block: str | int,
        shared: bool = False,
        none: bool = False,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """For each sequence, the numbers of its blocks in a paged cache of `below` blocks.

        `lengths` names the counts of the sequences' tokens, and `block` is a block's size. No block
        is used twice, unless blocks are `shared`. The entries that a sequence is too short for name
        any block, or with `none` are -1.
        """
        declared = self._integers("indices", name, shape, dtype, optional, contiguous)
        place = declared.place
        counts = self._counts(lengths, place)
        rows = {extents[0].text for _, extents in counts.forms}
        for _, extents in declared.forms:
            if len(extents) != 2 or extents[1].is_group or {extents[0].text} != rows:
                cause = f"a block table has two axes, and the first is that of {lengths}"
                raise Mistake(place, cause)
        declared.limit, declared.block = parse_extent(below, place), parse_extent(block, place)
        declared.lengths, declared.none = lengths, bool(none)
        declared.distinct = "" if shared else "all"

    def mask(
        self,
        name: str,
        shape: Shape,
        dtype: DTypes = "bool",
        *,
        causal: bool = False,
        before: str | int | None = None,
        after: str | int | None = None,
        from_end: bool = False,
        empty_rows: bool = False,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """An attention mask, in which 1 hides an element. By default it has any pattern.

        With `before` or `after`, row i shows just the columns from i - before to i + after, and
        `causal` is after=0. `from_end` aligns the last row with the last column instead. Any other
        mask hides no whole row, unless it may have `empty_rows`.
        """
        declared = self._tensor(name, shape, dtype, None, optional, contiguous)
        place = declared.place
        if not set(declared.dtypes) <= {"bool", "uint8", "int8"}:
            raise Mistake(place, "a mask is bool, uint8 or int8")
        if causal and after is not None:
            raise Mistake(place, "causal means after=0, so give only one of them")
        sides = {"before": before, "after": 0 if causal else after}
        window = {side: parse_extent(n, place) for side, n in sides.items() if n is not None}
        if from_end and not window:
            raise Mistake(place, "from_end needs causal, before or after")
        if not _end_in_named_axes(declared.forms, 2 if window else 1):
            raise Mistake(
                place, f"{name} must end in {'two named axes' if window else 'a named axis'}"
            )
        declared.kind, declared.values = "mask", (0, 1)
        declared.window, declared.from_end = window or None, bool(from_end)
        declared.open_rows = not window and not empty_rows

    def counts(
        self,
        name: str,
        shape: Shape,
        dtype: DTypes = "int64",
        *,
        total: str | int | None = None,
        cumulative: bool | str = False,
        optional: bool = False,
        contiguous: bool = False,
    ) -> None:
        """A list of sizes, some of them 0. A shape may use their sum, as in "[sum(repeats), D]".

        They add up to about `total`, if that is given. With `cumulative`, which may be a
        condition, the tensor holds their running sums.
        """
        declared = self._integers("counts", name, shape, dtype, optional, contiguous)
        if any(len(extents) != 1 or extents[0].is_group for _, extents in declared.forms):
            raise Mistake(declared.place, f"counts have one axis, and {name} has not")
        declared.cumulative = _condition(cumulative, declared.place)
        declared.limit = None if total is None else parse_extent(total, declared.place)

    def attribute(self, name: str, *options: Option) -> None:
        """An argument that is no tensor, and the values to try, the plainest first."""
        place = caller()
        options = tuple(self._filled(each, f"the values of {name}", 0) for each in options)
        if not 0 < len(options) <= _MOST_OPTIONS:
            raise Mistake(place, f"give {name} from 1 to {_MOST_OPTIONS} values to try")
        types = {type(option).__name__ for option in options if option is not None}
        types = {"list" if each == "tuple" else each for each in types}
        types = {"float"} if types == {"int", "float"} else types
        if len(types) != 1 or not types <= {"bool", "int", "float", "str", "dtype", "list"}:
            raise Mistake(
                place,
                f"the values of {name} must be of one type: bool, int, float, str, "
                "torch.dtype or list. "
                "Give them one by one, as in op.attribute('eps', 1e-6, 1e-5)",
            )
        kind = types.pop()
        listed: list[Any] = list(options)
        if kind == "dtype":
            listed = [each and dtypes_of(each, place)[0] for each in options]
        if kind == "list":
            listed = [None if each is None else _whole_numbers(each, place) for each in options]
        self._add(Attribute(name, place, kind, listed))

    def axis(self, name: str, dimension: str) -> None:
        """An argument that says which axis of the first input has a dimension, from either end."""
        self._add(Attribute(name, caller(), "axis", [0], str(dimension)))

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

    def _add(self, argument: Input | Attribute) -> None:
        name = checked_name(argument.name, argument.place)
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

    def _counts(self, name: str, place: Place) -> Input:
        counts = self._input(name, place)
        if counts.kind != "counts":
            raise Mistake(place, f"{name} is no list of counts, which op.counts declares")
        return counts

    def _pass(self, name: str, forms: list[Form], as_list: bool | str, nz: bool | str) -> None:
        if not as_list and not nz:
            return
        place = caller()
        split_by = as_list if isinstance(as_list, str) else ""
        for when, extents in forms:
            if as_list and (not extents or extents[0].is_group):
                raise Mistake(place, f"as a list, {name} must start with one named axis")
            if split_by and extents[0].text != f"sum({split_by})":
                raise Mistake(place, f"to be split so, {name} must start with sum({split_by})")
            if nz and not _end_in_named_axes([(when, extents[as_list is True :])], 2):
                raise Mistake(place, f"in the NZ format, {name} must end in two named axes")
        self.passing[name] = Passing(place, bool(as_list), split_by, _condition(nz, place))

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
        forms = model.forms if model is not None and shape is None else forms_of(shape, place)
        if model is not None and dtype is None:
            declared = Input(name, place, forms, model.dtypes, model.dtype_of)
        else:
            declared = Input(name, place, forms, dtypes_of(dtype, place), name)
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


def _condition(given: bool | str, place: Place) -> Formula:
    return parse(given, place) if isinstance(given, str) else ["value", bool(given)]


def _end_in_named_axes(forms: list[Form], count: int = 1) -> bool:
    return all(
        len(extents) >= count and not any(each.is_group for each in extents[-count:])
        for _, extents in forms
    )


def _whole_numbers(given: Any, place: Place) -> list[int]:
    if not all(type(each) is int and -(2**63) <= each < 2**63 for each in given):
        raise Mistake(
            place,
            f"a list attribute holds whole numbers, and {given!r:.80} does not. "
            "Give other values one by one, as in op.attribute('eps', 1e-6, 1e-5)",
        )
    return list(given)

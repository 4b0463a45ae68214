"""The records that a declaration is made of, and how plain arguments are read into them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, Union

from . import storage
from .formulas import ALL_DTYPES, TRUE, Extent, Formula, dtype_name, parse, parse_shape
from .mistakes import Mistake, Place, suggestion

if TYPE_CHECKING:
    import torch

DType = Union[str, "torch.dtype", storage.dtype]
DTypes = Union[DType, Sequence[DType]]
# One shape, or several under their conditions.
Shape = Union[str, Mapping[str, str]]
Option = Union[bool, int, float, str, "torch.dtype", Sequence[int], None]
Function = TypeVar("Function", bound=Callable[..., Any])
Form = tuple[Formula, list[Extent]]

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
    cumulative: Formula = field(default_factory=lambda: ["value", False])
    values: tuple[float, float] | None = None
    edges: list[float] = field(default_factory=list)
    limit: Extent | None = None
    # Of indices: the limit of each coordinate, if the last axis holds those of one index.
    coordinates: list[Extent] = field(default_factory=list)
    # "row", "all", or empty if they may repeat.
    distinct: str = ""
    none: bool = False
    # Of a block table.
    lengths: str = ""
    block: Extent | None = None
    # Of a mask: the sides that its window has, of "before" and "after".
    window: dict[str, Extent] | None = None
    from_end: bool = False
    open_rows: bool = False

    def extents(self) -> list[Extent]:
        """Those outside its shape."""
        listed = [self.limit, self.block, *(self.window or {}).values()]
        return [each for each in listed if each is not None]


@dataclass
class Passing:
    """How a tensor reaches a device, where that is not as one tensor in the ND format."""

    place: Place
    is_list: bool
    # The counts that give the rows of each member of the list.
    split_by: str
    is_nz: Formula


@dataclass
class Attribute:
    name: str
    place: Place
    type: str
    options: list[Any]
    # For an axis, the dimension that it points to.
    dimension: str = ""

    def integers(self) -> list[str]:
        """The names by which a shape may use it: its own, or those of the elements of a list."""
        if self.type != "list":
            return [self.name] if self.type == "int" else []
        shortest = min(len(each) for each in self.options if each is not None)
        return [f"{self.name}[{index}]" for index in range(shortest)]


@dataclass
class Output:
    name: str
    place: Place
    forms: list[Form]
    # Each with its condition. The first that holds counts.
    dtypes: list[tuple[Formula, Formula]]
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


def checked_name(name: object, place: Place) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
        raise Mistake(place, f"{name!r} is no name: use up to 64 ASCII letters, digits and _")
    return name


def forms_of(shape: object, place: Place) -> list[Form]:
    if isinstance(shape, Mapping) and shape:
        return [(parse(when, place), parse_shape(text, place)) for when, text in shape.items()]
    return [(TRUE, parse_shape(shape, place))]


def dtypes_of(dtypes: object, place: Place) -> list[str]:
    listed = list(dtypes) if isinstance(dtypes, (list, tuple)) and dtypes else [dtypes]
    for each in listed:
        if dtype_name(each) is None:
            raise Mistake(place, f"{each} is no dtype: {suggestion(str(each), ALL_DTYPES)}")
    return list(dict.fromkeys(str(dtype_name(each)) for each in listed))


def numbers_of(numbers: Iterable[float], what: str, place: Place) -> list[float]:
    try:
        listed = [float(number) for number in numbers]
    except (TypeError, ValueError, OverflowError):
        listed = [math.nan]
    if any(map(math.isnan, listed)):
        raise Mistake(place, f"{what} must be a list of numbers, not {numbers!r}")
    return listed

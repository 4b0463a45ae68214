"""Decides what each ATen operator that a golden calls means for bounded tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from . import complexes, estimates, integers, moves, order, pointwise, reductions, windows
from .moves import Arguments, Keywords
from .tape import Tape, Uncovered
from .tensor import Bounded, bounded, decide, lift
from .values import Values, cast, held_in

# On truth values, these are the logical operators.
_BITWISE = {f"bitwise_{name}": f"logical_{name}" for name in ("and", "or", "xor", "not")}
# These also work on integers whose values the bounds cannot decide.
_EXACT_REDUCTIONS = ("any", "all", "amax", "amin", "max", "min")
# They give one Python truth value, on which a loop often ends.
_WHOLE_COMPARISONS: dict[str, Callable[..., Any]] = {
    "allclose": lambda *args, **options: torch.isclose(*args, **options).all(),
    "equal": lambda a, b: a.shape == b.shape and (a == b).all(),
}

# They only pick or count values, and the shape of a result may depend on those.
_PICKING = ("_unique", "_unique2", "unique_dim", "unique_consecutive", "histc", "mode", "nanmedian")
_COMPLEX = frozenset((complex, torch.complex64, torch.complex128))
_REDUCTIONS = reductions.RULES | windows.RULES

_result_dtypes: dict[tuple[Any, ...], torch.dtype] = {}


class _Traits(NamedTuple):
    # Without the _ of its in-place form.
    name: str
    writes_its_first: bool
    is_random: bool
    is_pointwise: bool


@functools.cache
def _traits_of(func: Any) -> _Traits:
    name = func.overloadpacket.__name__
    if name.startswith("__"):
        # As __ilshift__ and __lshift__.
        return _Traits(name, name.startswith("__i"), False, True)
    is_random = torch.Tag.nondeterministic_seeded in func.tags
    base = name.removesuffix("_") if func.namespace == "aten" else f"{func.namespace}::{name}"
    is_pointwise = torch.Tag.pointwise in func.tags or base in pointwise.RULES
    return _Traits(base, name.endswith("_"), is_random, is_pointwise)


def _tensors_in(arguments: Any) -> Iterator[Tensor]:
    for each in arguments:
        if isinstance(each, Tensor):
            yield each
        elif isinstance(each, (list, tuple)):
            yield from _tensors_in(each)


def _each_tensor(function: Any, argument: Any) -> Any:
    if isinstance(argument, (list, tuple)):
        return [_each_tensor(function, each) for each in argument]
    return function(argument) if isinstance(argument, Tensor) else argument


class Bounding(TorchDispatchMode):
    """Within it, every floating-point tensor is bounded. Integers stay PyTorch's if they can."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Else the first operator imports the compiler, which takes seconds.
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _dispatch(func, args, kwargs or {})


def _dispatch(func: Any, args: Arguments, kwargs: Keywords) -> Any:
    traits = _traits_of(func)
    name = traits.name
    if traits.is_random:
        raise Uncovered(f"{func}, which is random,")
    if "out" in kwargs:
        return _into(kwargs["out"], func, args, kwargs)
    if name in moves.CREATORS:
        return moves.CREATORS[name](func, args, kwargs)
    tensors = list(_tensors_in((args, list(kwargs.values())) if kwargs else args))
    dtypes = [each.dtype for each in tensors]
    if name in complexes.MAKERS or _has_complex(dtypes, args, kwargs):
        result = _complex(func, name, args, kwargs)
        return _store(args[0], result) if traits.writes_its_first and name != "copy" else result
    if name in order.RULES:
        return order.ordered(func, name, args, kwargs)
    has_floats = any(each.is_floating_point for each in dtypes)
    if not has_floats and name != "_to_copy" and Bounded not in map(type, tensors):
        result = (
            integers.matrix_product(func, *args) if name in ("mm", "bmm") else func(*args, **kwargs)
        )
        if not any(map(estimates.is_inexact, _tensors_in([result]))):
            return result
        if name == "view":
            return bounded(lift(result).ids, result.dtype)
    if traits.writes_its_first and not isinstance(args[0], Bounded):
        return _write_plain(func, args, kwargs)
    try:
        if name in moves.HANDLERS:
            return moves.HANDLERS[name](func, args, kwargs)
        result = _computed(func, traits, args, kwargs, has_floats)
    except NotImplementedError:
        result = _without_bounds(func, name, args, kwargs)
    return _store(args[0], result) if traits.writes_its_first else result


def _computed(
    func: Any, traits: _Traits, args: Arguments, kwargs: Keywords, has_floats: bool
) -> Any:
    """Raises NotImplementedError if there is no rule for it."""
    name = traits.name
    if name == "_local_scalar_dense":
        return _scalar(args[0])
    if name in _WHOLE_COMPARISONS:
        with Bounding():
            return bool(_WHOLE_COMPARISONS[name](*args, **kwargs))
    if name == "frexp":
        return integers.frexp(args[0])
    if name == "nonzero" and has_floats:
        return func(decide(bounded((~lift(args[0]).equals(0)).ids, torch.bool)))
    if traits.is_pointwise:
        return _pointwise(func, name, args, kwargs, has_floats)
    if name in _REDUCTIONS and (has_floats or _gives_floats_or_is_exact(name, kwargs)):
        return _reduction(name, args, kwargs)
    if name in ("mm", "bmm", "sum", "cumsum"):
        return _integer_sums(func, name, args, kwargs)
    raise NotImplementedError


def _integer_sums(func: Any, name: str, args: Arguments, kwargs: Keywords) -> Any:
    if all(Tape.current.ask(each.ids)[1].all() for each in args if isinstance(each, Bounded)):
        known = _each_tensor(decide, args)
        return integers.matrix_product(func, *known) if "mm" in name else func(*known, **kwargs)
    dtype = args[0].dtype if "mm" in name else kwargs.get("dtype") or torch.int64
    options = {key: value for key, value in kwargs.items() if key != "dtype"}
    operands = [lift(each) if isinstance(each, Tensor) else each for each in args]
    return bounded(cast(_REDUCTIONS[name](*operands, **options), torch.float64, dtype).ids, dtype)


def _without_bounds(func: Any, name: str, args: Arguments, kwargs: Keywords) -> Any:
    def function(positional: Arguments, keywords: Keywords) -> Any:
        return func(*positional, **keywords)

    if name in _PICKING:
        return estimates.exactly(function, (args, kwargs))
    # The integers of linear algebra say whether it failed.
    return estimates.estimated(function, (args, kwargs), gives_indices="linalg" not in name)


def _has_complex(dtypes: list[torch.dtype], args: Arguments, kwargs: Keywords) -> bool:
    dtype = kwargs.get("dtype")
    return not _COMPLEX.isdisjoint([dtype, *dtypes, *map(type, args)])


def _complex(func: Any, name: str, args: Arguments, kwargs: Keywords) -> Any:
    Tape.current.need_every_id()
    if name == "view_as_real":
        return complexes.as_pairs(args[0])
    dtypes = [each.dtype for each in _tensors_in(args)]
    dtype = kwargs.get("dtype") or functools.reduce(torch.promote_types, dtypes, torch.complex64)
    if name == "_to_copy" and not dtype.is_complex:
        real = bounded(complexes.parts(args[0])[0].ids, args[0].dtype.to_real())
        return moves.HANDLERS[name](func, (real,), kwargs)
    if name in complexes.RULES:
        Tape.current.note_arithmetic_in(dtype.to_real())
        return complexes.joined(*complexes.RULES[name](*args, **kwargs), dtype)
    if name in ("cat", "stack"):
        return moves.HANDLERS[name](
            func, ([complexes.held(z, dtype) for z in args[0]], *args[1:]), kwargs
        )
    if name == "copy":
        if not isinstance(args[0], Bounded) or not args[0].dtype.is_complex:
            raise Uncovered("a write into a complex tensor from torch.zeros or the like")
        args[0].ids.copy_(lift(complexes.held(args[1], args[0].dtype)).ids)
        return args[0]
    if name in moves.OF_ONE_TENSOR:
        return moves.HANDLERS[name](
            func, (complexes.held(args[0], args[0].dtype), *args[1:]), kwargs
        )
    return _without_bounds(func, name, args, kwargs)


def _gives_floats_or_is_exact(name: str, kwargs: Keywords) -> bool:
    dtype = kwargs.get("dtype")
    return name in _EXACT_REDUCTIONS or (dtype is not None and dtype.is_floating_point)


def _store(target: Tensor, result: Tensor) -> Tensor:
    _dispatch(torch.ops.aten.copy_.default, (target, result), {})
    return target


def _into(target: Tensor, func: Any, args: Arguments, kwargs: Keywords) -> Tensor:
    others = {key: value for key, value in kwargs.items() if key != "out"}
    with Bounding():
        result = func.overloadpacket(*args, **others)
    if result.shape != target.shape:
        raise Uncovered(f"{func} with an `out` of another shape")
    return _store(target, result)


def _write_plain(func: Any, args: Arguments, kwargs: Keywords) -> Any:
    if args[0].dtype.is_floating_point:
        raise Uncovered(f"{func} into a tensor that was made outside the golden")

    def known(tensor: Tensor) -> Tensor:
        is_rounded = isinstance(tensor, Bounded) and tensor.dtype.is_floating_point
        if is_rounded:
            tensor = bounded(cast(lift(tensor), tensor.dtype, args[0].dtype).ids, args[0].dtype)
        return decide(tensor)

    return func(*_each_tensor(known, args), **kwargs)


def _scalar(tensor: Tensor) -> Any:
    if not tensor.dtype.is_floating_point:
        return decide(tensor).item()
    value, is_certain = Tape.current.ask(lift(tensor).ids)
    return (value if is_certain else estimates.escaped(tensor)).item()


def _result_dtype(func: Any, args: Arguments, kwargs: Keywords) -> torch.dtype:
    """As PyTorch says for tensors of one element. It also raises what PyTorch would."""
    kinds = [(a.dtype, a.dim() > 0) if isinstance(a, Tensor) else type(a) for a in args]
    key = (func, *kinds, *(v if isinstance(v, str) else type(v) for v in kwargs.values()))
    if key not in _result_dtypes:
        ones = _each_tensor(lambda t: torch.ones([1] * min(t.dim(), 1), dtype=t.dtype), args)
        _result_dtypes[key] = func(*ones, **kwargs).dtype
    return _result_dtypes[key]


def _pointwise(func: Any, name: str, args: Arguments, kwargs: Keywords, has_floats: bool) -> Tensor:
    if name in _BITWISE and all(each.dtype == torch.bool for each in _tensors_in(args)):
        name = _BITWISE[name]
    rule = pointwise.RULES.get(name)
    dtype = _result_dtype(func, args, kwargs)
    if rule is None and dtype.is_floating_point:
        raise NotImplementedError
    if name == "ldexp":
        kwargs = {"is_whole": not args[1].dtype.is_floating_point}
    if name == "nan_to_num" and has_floats:
        limits = zip(
            (*args[1:], None, None, None), (0, torch.finfo(dtype).max, torch.finfo(dtype).min)
        )
        args = (args[0], *(usual if given is None else given for given, usual in limits))
    ids = None
    if rule is not None:
        operands = [lift(each) if isinstance(each, Tensor) else each for each in args]
        if name in pointwise.WITH_LIMITS:
            own = next(_tensors_in(args)).dtype
            operands = [each if each is None else held_in(own, each) for each in operands]
        if name not in pointwise.EXACT:
            Tape.current.note_arithmetic_in(dtype)
        ids = rule(*operands, **kwargs).ids
        if has_floats or dtype.is_floating_point or name in pointwise.EXACT:
            return bounded(ids, dtype)
        ids = cast(Values(ids), torch.float64, dtype).ids
    return integers.elementwise(lambda *known: func(*known, **kwargs), args, ids)


def _reduction(name: str, args: Arguments, kwargs: Keywords) -> Any:
    source = args[0].dtype
    dtype = kwargs.get("dtype") or source
    if name not in _EXACT_REDUCTIONS:
        Tape.current.note_arithmetic_in(dtype)
    operands = [
        each
        if not isinstance(each, Tensor)
        else decide(each)
        if position == reductions.INDICES.get(name)
        else cast(lift(each), source, dtype)
        for position, each in enumerate(args)
    ]
    options = {key: value for key, value in kwargs.items() if key != "dtype"}
    return _typed(_REDUCTIONS[name](*operands, **options), dtype)


def _typed(result: Any, dtype: torch.dtype) -> Any:
    """A rule gives values, values with a dtype of their own, or several such results."""
    if not isinstance(result, tuple):
        return result and bounded(result.ids, dtype)
    if isinstance(result[-1], torch.dtype):
        return bounded(result[0].ids, result[1])
    return tuple(_typed(each, dtype) for each in result)

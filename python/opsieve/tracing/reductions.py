"""ATen's operators that combine elements, in the primitives. Each takes ATen's arguments.

One that raises NotImplementedError is estimated.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Union

import torch
from torch import Tensor

from .pointwise import exp, isinf, log, rsqrt, scaled, sigmoid, sqrt
from .tape import Tape
from .values import Values, maybe_where, values_of, where

Axes = Union[int, Sequence[int], None]


def _axes(x: Values, dim: Axes) -> list[int]:
    rank = x.ids.dim()
    listed = [dim] if isinstance(dim, int) else list(dim or range(rank))
    if any(not -max(rank, 1) <= axis < max(rank, 1) for axis in listed):
        raise IndexError(f"dim {dim} is out of range for {rank} axes")
    return sorted(axis % rank for axis in listed) if rank else []


def _length(x: Values, dim: Axes) -> int:
    return math.prod(x.ids.shape[axis] for axis in _axes(x, dim))


def _reduce(
    name: str, x: Values, dim: Axes = None, keepdim: bool = False, word: str = ""
) -> Values:
    axes, shape = _axes(x, dim), x.ids.shape
    if name != "sum" and _length(x, dim) == 0:
        raise IndexError("an empty tensor has no greatest element")
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    result = [1 if axis in axes else n for axis, n in enumerate(shape) if keepdim or axis in kept]
    return Values(Tape.current.record(name, result, x.ids.permute(kept + axes), word=word))


total, amax, argmax = (partial(_reduce, name) for name in ("sum", "amax", "argmax"))


def amin(x: Values, dim: Axes = None, keepdim: bool = False) -> Values:
    return -amax(-x, dim, keepdim)


def mean(x: Values, dim: Axes = None, keepdim: bool = False) -> Values:
    return total(x, dim, keepdim, word="mean") / _length(x, dim)


def extreme(sign: int, x: Values, dim: int | None = None, keepdim: bool = False) -> Any:
    """With `dim`, also where it is."""
    signed = x if sign > 0 else -x
    value = amax(signed, dim, keepdim)
    value = value if sign > 0 else -value
    return value if dim is None else (value, (argmax(signed, dim, keepdim), torch.int64))


def any_of(x: Values, dim: Axes = None, keepdim: bool = False) -> Values:
    # One true element decides a maximum, however many others are undecided.
    return (amax if _length(x, dim) else total)(~x.equals(0), dim, keepdim) > 0.5


def var(x: Values, dim: Axes = None, correction: Any = None, keepdim: bool = False) -> Values:
    deviations = x - mean(x, dim, True)
    freedom = max(_length(x, dim) - (1 if correction is None else correction), 0)
    return total(deviations * deviations, dim, keepdim) / freedom


def _nan_for_infinity(x: Values) -> Values:
    """PyTorch's running means and multiplied-out gradients take one infinity from another."""
    return maybe_where(isinf(x), math.nan, x)


def with_mean(
    of_variance: Callable[[Values], Values],
    x: Values,
    dim: Axes = None,
    correction: Any = None,
    keepdim: bool = False,
) -> tuple[Values, Values]:
    spread = of_variance(var(x, dim, correction, keepdim))
    return spread, _nan_for_infinity(Values(mean(x, dim, True).ids.view(spread.ids.shape)))


def glu(x: Values, dim: int = -1) -> Values:
    a, b = map(Values, x.ids.chunk(2, dim))
    return a * sigmoid(b)


def safe_softmax(x: Values, dim: int) -> Values:
    """Attention's, in which a row that is wholly masked gives zeros."""
    return where(amax(x, dim, True).equals(-math.inf), 0, softmax(x, dim))


def vector_norm(x: Values, ord: float = 2, dim: Axes = None, keepdim: bool = False) -> Values:
    if ord == 2:
        return sqrt(total(x * x, dim, keepdim))
    if ord not in (1, math.inf):
        raise NotImplementedError
    return (total if ord == 1 else amax)(abs(x), dim, keepdim)


def _shifted(x: Values, dim: int) -> Values:
    return x - amax(x, dim, True) if x.ids.numel() else x


def softmax(x: Values, dim: int, _half_to_float: bool = False) -> Values:
    rows = x.ids.movedim(dim, -1) if x.ids.dim() else x.ids[None]
    length = torch.tensor(rows.shape[-1:], dtype=torch.int32)
    shares = Tape.current.record("softmax", rows.shape, rows, length)
    return Values(shares.movedim(-1, dim) if x.ids.dim() else shares[0])


def log_softmax(x: Values, dim: int, _half_to_float: bool = False) -> Values:
    shifted = _shifted(x, dim)
    return shifted - log(total(exp(shifted), dim, True))


def logsumexp(x: Values, dim: Axes, keepdim: bool = False) -> Values:
    greatest = amax(x, dim, True)
    shift = where(isinf(greatest), 0, greatest)
    logarithm = log(total(exp(x - shift), dim, keepdim))
    return logarithm + Values(shift.ids.view(logarithm.ids.shape))


def cumsum(x: Values, dim: int) -> Values:
    # In doubling strides. Each result is still one chain of all the terms before it.
    sums = x.ids.clone()
    length = _length(x, dim)
    for stride in (1 << power for power in range(max(length - 1, 0).bit_length())):
        later, earlier = (sums.narrow(dim, start, length - stride) for start in (stride, 0))
        later.copy_((Values(later) + Values(earlier)).ids)
    return Values(sums)


def matmul(a: Values, b: Values) -> Values:
    """Of matrices, vectors, or batches of matrices alike in number."""
    left = a.ids if a.ids.dim() > 1 else a.ids[None]
    right = b.ids.mT if b.ids.dim() > 1 else b.ids[None]
    if left.shape[-1] != right.shape[-1] or left.shape[:-2] != right.shape[:-2]:
        raise RuntimeError(f"{list(a.ids.shape)} and {list(b.ids.shape)} cannot be multiplied")
    shape = a.ids.shape[:-1] + (b.ids.shape[-1:] if b.ids.dim() > 1 else ())
    sizes = torch.tensor([left.shape[-2], *right.shape[-2:]], dtype=torch.int32)
    return Values(Tape.current.record("matmul", shape, left, right, sizes))


def add_matmul(x: Values, a: Values, b: Values, beta: float = 1, alpha: float = 1) -> Values:
    product = scaled(matmul(a, b), alpha)
    return product + scaled(x, beta) if beta != 0 else product


def add_at(x: Values, positions: Tensor, terms: Values) -> Values:
    """Adds each term to the element of x at its position, counted in row-major order."""
    count = x.ids.numel()
    owners = torch.cat([torch.arange(count), positions.flatten()])
    tape = Tape.current
    ids = tape.move(torch.cat, [x.ids.flatten(), terms.ids.expand(positions.shape).flatten()])
    ends = torch.bincount(owners, minlength=count).cumsum(0).to(torch.int32)
    grouped = tape.move(torch.take, ids, owners.argsort(stable=True))
    return Values(tape.record("sum", x.ids.shape, grouped, ends))


def positions_in(x: Values) -> Tensor:
    return torch.arange(x.ids.numel()).view(x.ids.shape)


def scatter_add(x: Values, dim: int, index: Tensor, source: Values) -> Values:
    used = source.ids[tuple(map(slice, index.shape))]
    return add_at(x, positions_in(x).gather(dim, index), Values(used))


def index_add(x: Values, dim: int, index: Tensor, source: Values, alpha: float = 1) -> Values:
    return add_at(x, positions_in(x).index_select(dim, index), scaled(source, alpha))


def embedding_backward(
    grad: Values, indices: Tensor, rows: int, padding_idx: int, scale_grad_by_freq: bool
) -> Values:
    if scale_grad_by_freq:
        raise NotImplementedError
    zeros = Values(values_of(0).ids.expand(rows, grad.ids.shape[-1]))
    kept = where(Values(Tape.current.values((indices != padding_idx)[..., None])), grad, 0)
    return add_at(zeros, positions_in(zeros)[indices], kept)


def layer_norm(
    x: Values, shape: Sequence[int], weight: Values | None, bias: Values | None, eps: float
) -> tuple[Values, Values, Values]:
    axes = range(-len(shape), 0)
    centre = mean(x, axes, True)
    rstd = rsqrt(var(x, axes, 0, True) + eps)
    y = (x - centre) * rstd if weight is None else (x - centre) * rstd * weight
    return (y if bias is None else y + bias), _nan_for_infinity(centre), rstd


def layer_norm_backward(
    grad: Values,
    x: Values,
    shape: Sequence[int],
    centre: Values,
    rstd: Values,
    weight: Values | None,
    _bias: Values | None,
    wanted: Sequence[bool],
) -> tuple[Values | None, ...]:
    axes, rows = range(-len(shape), 0), range(x.ids.dim() - len(shape))
    z = (x - centre) * rstd
    g = grad if weight is None else grad * weight
    dx = _nan_for_infinity((g - mean(g, axes, True) - z * mean(g * z, axes, True)) * rstd)
    sums = [total(terms, rows) if rows else terms for terms in (grad * z, grad)]
    return tuple(each if is_wanted else None for each, is_wanted in zip((dx, *sums), wanted))


def softmax_backward(grad: Values, y: Values, dim: int, _dtype: torch.dtype) -> Values:
    return y * (grad - total(grad * y, dim, True))


RULES: dict[str, Callable[..., Any]] = {
    "sum": total,
    "mean": mean,
    "amax": amax,
    "amin": amin,
    "aminmax": lambda x, **options: (amin(x, **options), amax(x, **options)),
    "max": partial(extreme, 1),
    "min": partial(extreme, -1),
    "argmax": lambda x, *args, **options: (argmax(x, *args, **options), torch.int64),
    "argmin": lambda x, *args, **options: (argmax(-x, *args, **options), torch.int64),
    "any": lambda x, *args, **options: (any_of(x, *args, **options), torch.bool),
    "all": lambda x, *args, **options: (~any_of(~x, *args, **options), torch.bool),
    "var": var,
    "std": lambda *args, **options: sqrt(var(*args, **options)),
    "var_mean": partial(with_mean, lambda variance: variance),
    "std_mean": partial(with_mean, sqrt),
    "linalg_vector_norm": vector_norm,
    "glu": glu,
    "_softmax": softmax,
    "_safe_softmax": safe_softmax,
    "_log_softmax": log_softmax,
    "logsumexp": logsumexp,
    "cumsum": cumsum,
    **dict.fromkeys(("mm", "bmm", "mv", "dot"), matmul),
    **dict.fromkeys(("addmm", "baddbmm", "addmv"), add_matmul),
    "scatter_add": scatter_add,
    "index_add": index_add,
    "embedding_dense_backward": embedding_backward,
    "native_layer_norm": layer_norm,
    "native_layer_norm_backward": layer_norm_backward,
    "_softmax_backward_data": softmax_backward,
    "_log_softmax_backward_data": lambda grad, y, dim, _: grad - exp(y) * total(grad, dim, True),
}
# The position of the argument that holds indices.
INDICES = {"scatter_add": 2, "index_add": 2, "embedding_dense_backward": 1}

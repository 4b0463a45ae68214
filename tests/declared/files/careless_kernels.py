"""Library kernels that are careless at the edge of what their operators define."""

import itertools

from opsieve.library import clipped_swiglu as swiglu
from opsieve.library.quant import dynamic_mx_quant as mx

CALLS = itertools.count()


def clipped_swiglu(x, group_index, *modes):
    """If the last element is undefined, it gets another number at each call."""
    y = swiglu.kernel(x, group_index, *modes)
    is_undefined = group_index is not None and group_index.sum() < x.shape[: modes[0]].numel()
    if is_undefined:
        y.view(-1)[-1] = next(CALLS)
    return y


def dynamic_mx_quant(*arguments):
    """The least scale is one code too large."""
    y, scales = mx.kernel(*arguments)
    return y, scales.clamp(min=1)

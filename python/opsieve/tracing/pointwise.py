"""ATen's elementwise operators, in the primitives. Each takes its operator's arguments."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial, reduce

from .tape import Tape
from .values import Like, Values, maximum, maybe_where, minimum, step, values_of, where

exp, log, sqrt, rsqrt = (partial(step, name) for name in ("exp", "log", "sqrt", "rsqrt"))
sigmoid, tanh, erf = (partial(step, name) for name in ("sigmoid", "tanh", "erf"))
floor, trunc, isnan = (partial(step, name) for name in ("floor", "trunc", "isnan"))

_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_HIGHEST_PRODUCT_POWER = 8


def scaled(x: Like, factor: Like) -> Values:
    """A factor of 1 is no rounding."""
    return values_of(x) if not isinstance(factor, Values) and factor == 1 else values_of(x) * factor


def isinf(x: Like) -> Values:
    return abs(values_of(x)).equals(math.inf)


def mul(a: Like, b: Like) -> Values:
    if isinstance(b, float) and b != 0:
        a = Values(Tape.current.to_be_divided(values_of(a).ids, 1 / b))
    return values_of(a) * b


def div(a: Like, b: Like, rounding_mode: str | None = None) -> Values:
    if isinstance(b, (int, float)):
        a = Values(Tape.current.to_be_divided(values_of(a).ids, b))
    if rounding_mode == "floor":
        return floor_divide(a, b)
    quotient = values_of(a) / b
    return quotient if rounding_mode is None else trunc(quotient)


def floor_divide(a: Like, b: Like) -> Values:
    """PyTorch follows Python, which takes the remainder away first: -1 // inf is -1."""
    quotient = maybe_where(isinf(a), math.nan, floor(div(a, b)))
    return maybe_where(isinf(b) & _differ_in_sign(a, b), -1, quotient)


def fmod(a: Like, b: Like) -> Values:
    return _left_over(trunc, a, b, a)


def remainder(a: Like, b: Like) -> Values:
    """It has the sign of the divisor, so -1 % inf is inf."""
    return _left_over(floor, a, b, where(_differ_in_sign(a, b), b, a))


def _left_over(whole: Callable[[Values], Values], a: Like, b: Like, by_infinity: Like) -> Values:
    quotient = div(a, b)
    # PyTorch's vector code gives NaN once the quotient overflows.
    usual = maybe_where(isinf(quotient), math.nan, a - whole(quotient) * b)
    return where((abs(values_of(a)) < math.inf) & isinf(b), by_infinity, usual)


def _differ_in_sign(a: Like, b: Like) -> Values:
    return sign(values_of(a)) * sign(values_of(b)) < 0


def exp2(x: Values) -> Values:
    """Exact for an exponent that was made as a whole number."""
    return step("exp2", x, exp(x * math.log(2)))


def ldexp(x: Values, exponent: Values, is_whole: bool = False) -> Values:
    return step("ldexp", x, exponent) if is_whole else x * exp2(exponent)


def _is_two(x: Like) -> bool:
    if not isinstance(x, Values):
        return x == 2
    if x.ids.dim():
        return False
    number, is_certain = Tape.current.ask(x.ids)
    return bool(is_certain and number == 2)


def power(base: Like, exponent: Like) -> Values:
    x = values_of(base)
    if isinstance(exponent, Values) and exponent.ids.dim() == 0:
        number, is_certain = Tape.current.ask(exponent.ids)
        exponent = number.item() if is_certain else exponent
    if not isinstance(exponent, Values):
        if exponent == 0:
            return where(isnan(x), 1, 1)
        if abs(exponent) == 0.5:
            return sqrt(x) if exponent > 0 else rsqrt(x)
        if exponent in range(-_HIGHEST_PRODUCT_POWER, _HIGHEST_PRODUCT_POWER + 1):
            factors = [x if exponent > 0 else step("reciprocal", x)] * int(abs(exponent))
            return (
                reduce(operator.mul, factors)
                if len(factors) > 1
                else Values(factors[0].ids.clone())
            )
    elif _is_two(base):
        return exp2(exponent)
    return _any_power(x, values_of(exponent))


def _any_power(x: Values, exponent: Values) -> Values:
    """As C's pow."""
    size = abs(x)
    is_endless = isinf(exponent)
    limit = where(isnan(x), x, where((size > 1).equals(exponent > 0), math.inf, 0))
    result = where(is_endless, limit, exp(log(size) * exponent))
    result = where(exponent.equals(0) | x.equals(1) | (size.equals(1) & is_endless), 1, result)
    is_whole = floor(exponent).equals(exponent)
    half = where(is_whole, exponent, 0) * 0.5
    is_negative = (x < 0) | (x.equals(0) & (step("reciprocal", x) < 0))
    signed = where(is_negative & ~floor(half).equals(half), -result, result)
    return where((x < 0) & (x > -math.inf) & ~is_whole, math.nan, signed)


def clamp(x: Values, min: Like | None = None, max: Like | None = None) -> Values:
    raised = x if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)


def round_to_even(x: Values, decimals: int = 0) -> Values:
    return step("round", x * 10.0**decimals) / 10.0**decimals if decimals else step("round", x)


def sign(x: Values) -> Values:
    return where(x > 0, 1, where(x < 0, -1, 0))


def _gelu_gate(x: Values, approximate: str) -> Values:
    if approximate == "tanh":
        return tanh(_GELU_SCALE * (x + _GELU_CUBIC * x * x * x))
    return erf(x * math.sqrt(0.5))


def gelu(x: Values, approximate: str = "none") -> Values:
    return 0.5 * x * (1 + _gelu_gate(x, approximate))


def gelu_backward(grad: Values, x: Values, approximate: str = "none") -> Values:
    gate = _gelu_gate(x, approximate)
    if approximate == "tanh":
        slope = 0.5 * (1 - gate * gate) * _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)
    else:
        slope = exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi))
    return grad * (0.5 * (1 + gate) + x * slope)


def silu_backward(grad: Values, x: Values) -> Values:
    s = sigmoid(x)
    return grad * s * (1 + x * (1 - s))


def softplus(x: Values, beta: float = 1, threshold: float = 20) -> Values:
    inner = scaled(x, beta)
    return where(inner > threshold, x, scaled(log(1 + exp(inner)), 1 / beta))


def softplus_backward(grad: Values, x: Values, beta: float, threshold: float) -> Values:
    return where(scaled(x, beta) > threshold, grad, grad * sigmoid(scaled(x, beta)))


def hardtanh_backward(grad: Values, x: Values, low: Like, high: Like) -> Values:
    return maybe_where(isnan(x), 0, where((x <= low) | (x >= high), 0, grad))


def elu(x: Values, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Values:
    return where(x > 0, scaled(x, scale), scaled(exp(scaled(x, input_scale)) - 1, alpha * scale))


def nan_to_num(x: Values, nan: Like, posinf: Like, neginf: Like) -> Values:
    return where(
        isnan(x), nan, where(x.equals(math.inf), posinf, where(x.equals(-math.inf), neginf, x))
    )


def isclose(
    a: Values, b: Values, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Values:
    gap = abs(a - b)
    is_close = a.equals(b) | ((gap < math.inf) & (gap <= atol + abs(b) * rtol))
    return is_close | (isnan(a) & isnan(b)) if equal_nan else is_close


def _truth(x: Like) -> Values:
    return ~values_of(x).equals(0)


RULES: dict[str, Callable[..., Values]] = {
    "add": lambda a, b, alpha=1: scaled(b, alpha) + a,
    "sub": lambda a, b, alpha=1: -scaled(b, alpha) + a,
    "rsub": lambda a, b, alpha=1: -scaled(a, alpha) + b,
    "mul": mul,
    "div": div,
    "floor_divide": floor_divide,
    "remainder": remainder,
    "fmod": fmod,
    "addcmul": lambda x, a, b, value=1: x + scaled(a * b, value),
    "addcdiv": lambda x, a, b, value=1: x + scaled(a / b, value),
    "neg": operator.neg,
    "abs": abs,
    "sign": sign,
    "sgn": sign,
    "pow": power,
    **{name: partial(step, name) for name in ("reciprocal", "sqrt", "rsqrt", "exp", "log", "sin")},
    **{name: partial(step, name) for name in ("cos", "sigmoid", "tanh", "erf", "floor", "trunc")},
    "exp2": exp2,
    "ldexp": ldexp,
    "expm1": lambda x: exp(x) - 1,
    "log2": lambda x: step("log2", x, log(x) * (1 / math.log(2))),
    "log10": lambda x: log(x) * (1 / math.log(10)),
    "log1p": lambda x: log(1 + x),
    "erfc": lambda x: 1 - erf(x),
    "ceil": lambda x: -floor(-x),
    "round": round_to_even,
    "maximum": maximum,
    "minimum": minimum,
    "clamp": clamp,
    "clamp_min": maximum,
    "clamp_max": minimum,
    "hardtanh": lambda x, low=-1, high=1: clamp(x, low, high),
    "relu": lambda x: maximum(x, 0),
    "leaky_relu": lambda x, slope=0.01: where(x > 0, x, x * slope),
    "silu": lambda x: x * sigmoid(x),
    "gelu": gelu,
    "softplus": softplus,
    "elu": elu,
    "mish": lambda x: x * tanh(softplus(x)),
    "hardsigmoid": lambda x: clamp(x + 3, 0, 6) / 6,
    "hardswish": lambda x: x * clamp(x + 3, 0, 6) / 6,
    "nan_to_num": nan_to_num,
    "where": where,
    "masked_fill": lambda x, mask, value: where(mask, value, x),
    "lt": lambda a, b: values_of(a) < b,
    "le": lambda a, b: values_of(a) <= b,
    "gt": lambda a, b: values_of(a) > b,
    "ge": lambda a, b: values_of(a) >= b,
    "eq": lambda a, b: values_of(a).equals(b),
    "ne": lambda a, b: ~values_of(a).equals(b),
    "isclose": isclose,
    "isnan": isnan,
    "isinf": isinf,
    "logical_not": operator.invert,
    "logical_and": lambda a, b: ~(~a | ~b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: ~(~a).equals(~b),
    "sigmoid_backward": lambda grad, y: grad * y * (1 - y),
    "tanh_backward": lambda grad, y: grad * (1 - y * y),
    "silu_backward": silu_backward,
    "gelu_backward": gelu_backward,
    "softplus_backward": softplus_backward,
    "threshold_backward": lambda grad, x, threshold: where(x <= threshold, 0, grad),
    "hardtanh_backward": hardtanh_backward,
    "leaky_relu_backward": lambda grad, x, slope, _: where(x > 0, grad, grad * slope),
}

# Their numbers are limits or fillings, which are held as f32 and then used exactly.
WITH_LIMITS = frozenset(
    {"lt", "le", "gt", "ge", "eq", "ne", "clamp", "clamp_min", "clamp_max", "masked_fill"}
    | {"nan_to_num", "hardtanh", "hardtanh_backward", "threshold_backward"}
)
# They give whole numbers for whole numbers, with no rounding.
EXACT = WITH_LIMITS | {"where", "maximum", "minimum", "relu", "isnan", "isinf"}
EXACT |= {name for name in RULES if name.startswith("logical_")}

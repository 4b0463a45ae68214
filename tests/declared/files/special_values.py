"""Every covered operation as one output of one operator, to be bounded on a grid of values.

The names of an operation's arguments say which inputs it takes.
"""

import inspect
import math

import torch
import torch.nn.functional as F

import opsieve

aten = torch.ops.aten

# The inputs that make up each grid. Those of two letters are rows, which hold two or three values.
GRIDS = (("v",), ("x", "y"), ("a", "b", "c"), ("xs",), ("ps", "qs"))
ROW_LENGTHS = {"xs": 3, "ps": 2, "qs": 2}


def of_one(*names):
    return {name: (lambda v, name=name: getattr(aten, name)(v)) for name in names}


def of_two(*names):
    return {name: (lambda x, y, name=name: getattr(aten, name)(x, y)) for name in names}


def of_rows(*names):
    return {name: (lambda xs, name=name: getattr(torch, name)(xs, -1)) for name in names}


TABLE = {
    **of_one("neg", "abs", "sign", "sgn", "reciprocal", "sqrt", "rsqrt", "exp", "log", "sin"),
    **of_one("cos", "sigmoid", "tanh", "erf", "floor", "trunc", "exp2", "expm1", "log2", "log10"),
    **of_one("log1p", "erfc", "ceil", "round", "hardtanh", "relu", "leaky_relu", "silu", "gelu"),
    **of_one("softplus", "elu", "mish", "hardsigmoid", "hardswish", "isnan", "isinf"),
    **of_one("logical_not"),
    **of_two("add", "sub", "rsub", "mul", "div", "floor_divide", "remainder", "fmod", "pow"),
    **of_two("maximum", "minimum", "clamp_min", "clamp_max", "lt", "le", "gt", "ge", "eq", "ne"),
    **of_two("logical_and", "logical_or", "logical_xor", "sigmoid_backward", "tanh_backward"),
    **of_two("silu_backward", "gelu_backward", "isclose"),
    **{
        f"pow {n}": (lambda v, n=n: v**n) for n in (0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.5, -1.5, 9, -9)
    },
    **{f"pow of {n}": (lambda v, n=n: n**v) for n in (0, 1, 2, -2, 0.5)},
    "ldexp": lambda v: torch.ldexp(v, torch.tensor(-3)),
    "nan_to_num": lambda v: v.nan_to_num(7, 8, 9),
    "add alpha": (lambda x, y: torch.add(x, y, alpha=3)),
    "div trunc": (lambda x, y: torch.div(x, y, rounding_mode="trunc")),
    "round decimals": (lambda v: v.round(decimals=2)),
    "gelu tanh": (lambda v: F.gelu(v, approximate="tanh")),
    "gelu_backward tanh": (lambda x, y: aten.gelu_backward(x, y, approximate="tanh")),
    "softplus_backward": (lambda x, y: aten.softplus_backward(x, y, 1, 20)),
    "threshold_backward": (lambda x, y: aten.threshold_backward(x, y, 0)),
    "hardtanh_backward": (lambda x, y: aten.hardtanh_backward(x, y, -1, 1)),
    "leaky_relu_backward": (lambda x, y: aten.leaky_relu_backward(x, y, 0.01, False)),
    "masked_fill": (lambda x, y: x.masked_fill(y > 0, -math.inf)),
    "addcmul": (lambda a, b, c: torch.addcmul(a, b, c)),
    "addcdiv": (lambda a, b, c: torch.addcdiv(a, b, c)),
    "clamp": (lambda a, b, c: a.clamp(b, c)),
    "where": (lambda a, b, c: torch.where(a > 0, b, c)),
    **of_rows("sum", "mean", "amax", "amin", "argmax", "argmin", "any", "all", "var", "std"),
    **of_rows("logsumexp", "cumsum"),
    "aminmax": (lambda xs: xs.aminmax(dim=-1).min),
    "max": (lambda xs: xs.max(-1).values),
    "min": (lambda xs: xs.min(-1).values),
    "var_mean": (lambda xs: torch.var_mean(xs, -1)[0]),
    "var_mean mean": (lambda xs: torch.var_mean(xs, -1)[1]),
    "std_mean": (lambda xs: torch.std_mean(xs, -1)[0]),
    **{
        f"linalg_vector_norm {n}": (lambda xs, n=n: torch.linalg.vector_norm(xs, n, -1))
        for n in (1, 2, math.inf)
    },
    "glu": (lambda x, y: F.glu(torch.cat([x, y]), 0)),
    "_softmax": (lambda xs: xs.softmax(-1)),
    "_safe_softmax": (lambda xs: aten._safe_softmax(xs, -1)),
    "_log_softmax": (lambda xs: xs.log_softmax(-1)),
    "native_layer_norm": (lambda xs: F.layer_norm(xs, [3])),
    "bmm": (lambda ps, qs: (ps[:, None] @ qs[:, :, None])[:, 0]),
    "baddbmm": (lambda a, b, c: torch.baddbmm(a[:, None], b[:, None], c[:, None])[:, 0]),
    "mm": (lambda xs: xs @ xs.new_tensor([[1], [0], [-2]])),
    "mv": (lambda xs: xs @ xs.new_tensor([1, 0.5, -2])),
    "dot": (lambda v: torch.stack([each @ each for each in v])),
    "addmm": (lambda x, y: torch.addmm(x, y, y.new_full((1, 1), 2))),
    "addmm beta": (lambda x, y: torch.addmm(x, y, y.new_full((1, 1), 2), beta=0)),
    "addmv": (lambda x, y: torch.addmv(x[:, 0], y, y.new_full((1,), 2))),
    "scatter_add": (lambda x, y: x.scatter_add(1, torch.zeros(x.shape, dtype=torch.int64), y)),
    "index_add": (lambda x, y: x.index_add(1, torch.tensor([0]), y)),
    "embedding_dense_backward": (
        lambda xs: aten.embedding_dense_backward(xs.T, torch.tensor([0, 1, 0]), 2, 1, False).T[
            :, :1
        ]
    ),
    "native_layer_norm_backward": (
        lambda ps, qs: aten.native_layer_norm_backward(
            ps,
            qs,
            [2],
            torch.zeros_like(qs[:, :1]),
            torch.ones_like(qs[:, :1]),
            None,
            None,
            [True, False, False],
        )[0]
    ),
    "_softmax_backward_data": (lambda ps, qs: aten._softmax_backward_data(ps, qs, -1, ps.dtype)),
    "_log_softmax_backward_data": (
        lambda ps, qs: aten._log_softmax_backward_data(ps, qs, -1, ps.dtype)
    ),
}


def inputs_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def evaluate(function, inputs):
    """The result in the shape and dtype of the function's first input."""
    arguments = [inputs[name] for name in inputs_of(function)]
    first = arguments[0]
    return function(*arguments).to(first.dtype).reshape(len(first), -1).expand(first.shape)


op = opsieve.Operator("special_values")
op.input("v", "[N0, 1]", ("f32", "f64"))
for number, grid in enumerate(GRIDS[1:], 1):
    for each in grid:
        op.input(each, f"[N{number}, {ROW_LENGTHS.get(each, 1)}]", like="v")
for number, operation in enumerate(TABLE.values()):
    op.output(f"out{number}", like=inputs_of(operation)[0])


@op.golden
def golden(v, x, y, a, b, c, xs, ps, qs):
    inputs = locals()
    return [evaluate(operation, inputs) for operation in TABLE.values()]

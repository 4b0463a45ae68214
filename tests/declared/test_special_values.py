"""Every covered operation on a grid of zeros, infinities, NaN, subnormals and extremes."""

import itertools
import json
import math

import numpy as np
import pytest
import torch
from files import special_values as table
from files.evaluations import FORMULAS, Kernel

from opsieve.tracing import pointwise, reductions

DTYPES = {"f32": torch.float32, "f64": torch.float64}


# The steps of their formulas depend on each other, and intervals bound each step on its own.
# With a large input they may allow a NaN or an infinity that no evaluation gives.
LOOSE = {
    *("silu_backward", "gelu_backward", "gelu_backward tanh", "logsumexp", "native_layer_norm"),
    *(
        "sigmoid_backward",
        "native_layer_norm_backward",
        "_softmax_backward_data",
        "_log_softmax_backward_data",
    ),
}
DIVIDING = {"div", "div trunc", "addcdiv", "pow -2"}


def is_known_to_be_loose(name, inputs):
    """For each row of the grid."""
    sizes = torch.cat([inputs[each] for each in table.inputs_of(table.TABLE[name])], 1).abs()
    is_loose = (sizes >= 1000) & (name in LOOSE)
    if sizes.dtype == torch.float64:
        # The bounds are computed in f64, and lose their sign where that overflows.
        is_loose |= sizes.isfinite() & sizes.square().isinf()
        is_loose |= (sizes > 0) & sizes.reciprocal().isinf() & (name in DIVIDING)
    return is_loose.any(1, keepdim=True)


def values_of(dtype, count):
    """For a grid of `count` values at a time. A grid of more has fewer ordinary ones."""
    info = torch.finfo(dtype)
    sizes = [0, math.inf, info.tiny / 4, info.max, 1, 2.5]
    if count <= 2:
        sizes += [info.tiny * info.eps, info.tiny, info.max**0.5 * 2, 0.5, 2, 3, 100, 1000]
    return [math.nan] + [sign * float(size) for size in sizes for sign in (1, -1)]


def grids(dtype):
    inputs = {}
    for names in table.GRIDS:
        lengths = [table.ROW_LENGTHS.get(name, 1) for name in names]
        rows = list(itertools.product(values_of(dtype, sum(lengths)), repeat=sum(lengths)))
        inputs |= zip(names, torch.tensor(rows, dtype=dtype).split(lengths, 1))
    return inputs


def exported_bounds(opsieve, folder, dtype_name, inputs):
    tensors = {}
    for name, tensor in inputs.items():
        np.save(folder / f"{name}.npy", tensor.contiguous().numpy())
        values = {"file": f"{name}.npy"}
        tensors[name] = {"dtype": dtype_name, "shape": list(tensor.shape), "values": values}
    case = {"opsieve_case": 1, "operator": "special_values", "tensors": tensors}
    (folder / "grid.json").write_text(json.dumps(case))
    run = opsieve("export", "grid.json", table.__file__, "--format", "npy", "--out", "grid")
    assert run.status == 0, run.err
    return {
        name: [
            torch.from_numpy(np.load(folder / f"grid/allowed/out{number}.{part}.npy"))
            for part in ("low", "high", "also")
        ]
        for number, name in enumerate(table.TABLE)
    }


def bits_of(result):
    """As an export has them: 1 for NaN, 2 for inf and 4 for -inf."""
    return result.isnan() * 1 | result.isposinf() * 2 | result.isneginf() * 4


def readings(tensor):
    """A kernel may flush any subnormal, and may lose the sign of any zero."""
    is_subnormal = tensor.abs() < torch.finfo(tensor.dtype).tiny
    other = torch.where(tensor == 0, -tensor, torch.where(is_subnormal, tensor * 0, tensor))
    for choice in itertools.product((False, True), repeat=tensor.shape[1]):
        yield torch.where(torch.tensor(choice), other, tensor)


def by_pytorch(operation, inputs):
    """The bits of all that PyTorch gives, however it reads the inputs."""
    names = table.inputs_of(operation)
    bits = 0
    for reading in itertools.product(*(readings(inputs[name]) for name in names)):
        bits |= bits_of(table.evaluate(operation, dict(zip(names, reading))))
    return bits


def unexplained(name, inputs, bits):
    """Those of the bits that no random evaluation of the operation's formula gives."""
    arguments = [inputs[each].numpy() for each in table.inputs_of(table.TABLE[name])]
    kernel = Kernel(arguments[0].dtype, seed=0)
    for tries in (4, 16, 64, 256, 1024, 4096) if name in FORMULAS else ():
        rows = bits.any(1).nonzero()[:, 0]
        with np.errstate(all="ignore"):
            read = (kernel.read(each[rows.numpy()].repeat(tries, 0)) for each in arguments)
            results = FORMULAS[name](kernel, *read).astype(kernel.dtype)
        # A bound has a width, so one that ends at the largest number may pass it.
        results = torch.from_numpy(results)
        given = bits_of(results) | bits_of(results * (1 + 2**-10))
        given = given.view(len(rows), tries, results.shape[1])
        bits[rows] &= ~torch.from_numpy(np.bitwise_or.reduce(given.numpy(), 1))
    return bits


def examples(name, is_wrong, inputs, **columns):
    names = table.inputs_of(table.TABLE[name])
    return [
        f"{name}{[inputs[each][row].tolist() for each in names]}[{column}]: "
        + ", ".join(f"{key} {tensor[row, column].item():g}" for key, tensor in columns.items())
        for row, column in is_wrong.nonzero()[:3].tolist()
    ]


def test_every_rule_has_a_row():
    rows = {name.split()[0] for name in table.TABLE}
    assert rows == set(pointwise.RULES) | set(reductions.RULES)


@pytest.mark.parametrize("dtype_name", DTYPES)
def test_the_bounds_hold_pytorch_and_no_needless_nan_or_infinity(opsieve, tmp_path, dtype_name):
    dtype = DTYPES[dtype_name]
    inputs = grids(dtype)
    wide = {name: tensor.double() for name, tensor in inputs.items()}
    wrong = []
    for name, (low, high, also) in exported_bounds(opsieve, tmp_path, dtype_name, inputs).items():
        operation = table.TABLE[name]
        allowed = also | bits_of(low) & 6 | bits_of(high) & 6
        answer = table.evaluate(operation, wide).to(dtype)
        is_held = (low <= answer) & (answer <= high) | (bits_of(answer) & allowed != 0)
        wrong += examples(name, ~is_held, inputs, pytorch=answer, low=low, high=high, also=also)
        others = also & ~(by_pytorch(operation, inputs) | bits_of(answer))
        needless = unexplained(name, inputs, others * ~is_known_to_be_loose(name, inputs))
        wrong += examples(name, needless != 0, inputs, pytorch=answer, needless=needless)
    assert not wrong, "\n".join(wrong)

"""Goldens that use every covered operation. PyTorch itself, in f32, is the kernel of each.

With WRONG set, each kernel's last element is off by a fiftieth, which must be found.
"""

import os

import numpy as np
import torch
import torch.nn.functional as F

import opsieve

# With AVX-512, oneDNN's gelu is wrong: inf for 3e38, and NaN for inf. PyTorch's own is right.
torch.backends.mkldnn.enabled = False

# The golden's process and the kernel's must draw the same.
WEIGHTS = torch.randn(2) * np.random.rand()


def written_in_pieces(x, y):
    out = torch.empty_like(x)
    out[:, ::2] = x[:, ::2] * 3
    out[:, 1::2] = y[:, 1::2]
    out.t()[0] += y[:, 0]
    out.unsqueeze_(0).mul_(0.1)
    return torch.add(out[0], x, out=torch.empty_like(x))


def summed_in_a_loop(x, y):
    total = torch.zeros_like(x)
    for step in range(60):
        total = total + (x if step % 3 else -y)
    return total


def masked_in_place(x, y):
    z = x + y
    z[z < 0.25] = 0.5
    return z.masked_fill(y > 1, 0.1)


def branching(x, y):
    return x * 2 if (x * y).sum() > 0 else y / 3


def through_numpy(x, y):
    a, b = x.numpy(), np.asarray(y)
    out = np.zeros(a.shape, dtype=a.dtype)
    out[...] = np.where(a > 0, np.exp(-np.abs(a)), b * np.float32(0.1))
    out += np.concatenate((-y[:, 1:], x[:, :1]), axis=-1).astype(np.float32)
    return torch.from_numpy(out / np.sqrt(np.mean(a**2, axis=-1, keepdims=True) + 1)[..., ::-1])


def by_angles(x, y):
    angles = torch.arange(len(x))[:, None] / 100 ** (torch.arange(x.shape[1]) / x.shape[1])
    return x * angles.cos() + y * angles.sin()


def nibbles(x, y):
    low, high = ((each * 2).round().clamp(-8, 7).to(torch.int8) for each in (x, y))
    return ((low & 15) | (high << 4)).float() + 0.5


@torch.inference_mode()
def attention(x, y):
    query, key = (
        x.nan_to_num().clamp(-3, 3)[None, None],
        y.nan_to_num().clamp(-3, 3)[None, None, :8],
    )
    return F.scaled_dot_product_attention(query, key, key + 4, is_causal=True)[0, 0]


def rows(x):
    return torch.arange(len(x)) // 2


def convolutions(x, y):
    filters = y.flatten().repeat(12)[:12]
    planes = F.conv2d(
        torch.stack([x, y])[None], filters.view(2, 1, 3, 2), y[0, :1].repeat(2), 1, 1, (1, 2), 2
    )
    spread = F.conv_transpose1d(x[:, None], filters[:3].view(1, 1, 3), None, 2, 1, 1)
    return planes[0, 0] + planes[0, 1] + spread[:, 0, 1::2]


def pools(x, y):
    greatest, places = F.max_pool2d(y[None], 3, 1, 1, return_indices=True)
    halved = F.avg_pool1d(x, 2, ceil_mode=True).repeat_interleave(2, 1)[:, : x.shape[1]]
    means = F.avg_pool2d(x[None], 3, 1, 1, count_include_pad=False)
    return (greatest + means + places / 1e4)[0] + halved


def ranks(x, y):
    places = torch.searchsorted((x * 3).nan_to_num().sort().values, y.contiguous())
    middle = x.median(1, True).values + y.kthvalue(1, 0).values
    return x.sort(0).values + y.topk(1).values + middle + y.cummax(1).values + places


FORMULAS = {
    "arithmetic": lambda x, y: 1 - torch.addcmul(x, x, y, value=0.3) / 7 + torch.sub(x, y, alpha=3),
    "division": lambda x, y: x / y + 2 / x,
    "powers": lambda x, y: x**3 + y.abs() ** 1.5 + x.abs().sqrt() + (y * y + 1) ** -0.5 + 2**x,
    "exponentials": lambda x, y: x.exp() + y.exp2() + x.expm1(),
    "logarithms": lambda x, y: x.abs().log() + y.abs().log1p() + x.abs().log2() + y.abs().log10(),
    "squashing": lambda x, y: x.sigmoid() + y.tanh() + x.erf() + y.erfc(),
    "activations": lambda x, y: (
        F.silu(x) + F.relu(y) + F.leaky_relu(x) + F.softplus(y) + F.relu6(x)
    ),
    "more_activations": lambda x, y: (
        F.elu(x) + F.mish(y) + F.hardswish(x) + F.hardsigmoid(y) + F.glu(torch.cat([x, y]), 0)
    ),
    "replacements": lambda x, y: torch.nan_to_num(x, 2) * WEIGHTS[0] + WEIGHTS[1],
    "attention": attention,
    "gelus": lambda x, y: F.gelu(x) + F.gelu(y, approximate="tanh"),
    "roundings": lambda x, y: (x * 3.3).round() + (y / 3).floor() + x.ceil() + y.trunc() + x % 3,
    "casts": lambda x, y: (x * y).half().float() + x.bfloat16() + x.to(torch.float8_e5m2).float(),
    "limits": lambda x, y: (x + y).clamp(-0.3, 0.7) + torch.maximum(x, y) + torch.min(x, y * 2),
    "comparisons": lambda x, y: torch.where((x * y > 0.1) & ~(x == y) | y.isnan(), x, y.sign() + 3),
    "masks": lambda x, y: x * (y < 0.3).float() + (x > y).any(-1, keepdim=True),
    "sums": lambda x, y: x.sum(0) * 0.3 + (x * y).mean(-1, keepdim=True) + y.sum() + x.cumsum(1),
    "extremes": lambda x, y: x.amax(0) + y.min(1, keepdim=True).values + x.max() + y.argmax(0),
    "moments": lambda x, y: (
        x
        + x.var(-1, correction=0, keepdim=True)
        + y.norm(dim=0)
        + sum(torch.std_mean(y, 0, correction=0))
    ),
    "softmaxes": lambda x, y: x.softmax(-1) + y.log_softmax(0) + x.logsumexp(0),
    "products": lambda x, y: F.linear(x, y[:3], y[:3, 0]) @ x[:3] + y[0] @ x[:3].T @ y[:3],
    "batches": lambda x, y: torch.einsum("ij,ik,ik->ij", x, y[:, :2], x[:, :2]),
    "norms": lambda x, y: F.layer_norm(x, x.shape[1:], y[0], y[-1]) + F.rms_norm(y, y.shape[1:]),
    "moves": lambda x, y: (
        F.pad(x, (1, 0), value=2)[:, :-1].flip(0).roll(1, 1) - y.tril() + x[rows(x)]
    ),
    "scatters": lambda x, y: x.index_add(0, rows(x), y) + x.index_put((rows(x),), y, True),
    **{f.__name__: f for f in (written_in_pieces, summed_in_a_loop, masked_in_place, branching)},
    **{f.__name__: f for f in (through_numpy, by_angles, nibbles, convolutions, pools, ranks)},
}
# Autograd makes the goldens of their gradients.
FORWARDS = ("squashing", "activations", "gelus", "softmaxes", "products", "norms", "moves", "sums")


def spoiled(result):
    result = result.detach().clone()
    if "WRONG" in os.environ:
        result[-1, -1] *= 1.02
    return result


def declare(name, formula, is_backward):
    op = opsieve.Operator(name)
    op.input("x", "[M, N]", "f32", contiguous=True, values=(-30, 30) if is_backward else None)
    op.input("y", like="x", contiguous=True, values=(-30, 30) if is_backward else None)
    op.require("M * N <= 2000")
    if not is_backward:
        op.output("z", like="x")
        op.golden(formula)
        op.kernel(lambda x, y: spoiled(formula(x, y)))
        return op

    def backward(x, y, grad):
        leaves = x.requires_grad_(), y.requires_grad_()
        return [spoiled(each) for each in torch.autograd.grad(formula(*leaves), leaves, grad)]

    op.input("grad", like="x", values=(-30, 30))
    op.output("dx", gradient_of="x")
    op.output("dy", gradient_of="y")
    op.forward("grad")(formula)
    op.kernel(backward)
    return op


for each in FORMULAS:
    globals()[f"{each}_op"] = declare(each, FORMULAS[each], False)
for each in FORWARDS:
    globals()[f"{each}_backward_op"] = declare(f"{each}_backward", FORMULAS[each], True)

"""Rounds to fp4 or fp8, with a power of two as the scale of each block along an axis."""

import math
from typing import Any, Optional

import torch
import torch.nn.functional as F
from torch import Tensor

import opsieve
from opsieve.library.quant._rows import in_pairs

# torch_npu's numbers for the two kinds of fp4.
E2M1 = 296
E1M2 = 297
# The largest number of each dtype, and the bits of its fraction.
FORMATS = {
    E2M1: (6.0, 1),
    E1M2: (1.75, 2),
    torch.float8_e4m3fn: (448.0, 3),
    torch.float8_e5m2: (57344.0, 2),
}
FP4 = "dst_type in ('e2m1x2', 'e1m2x2')"

op = opsieve.Operator("dynamic_mx_quant")
op.input("x", "[T..., M, N]", ("f16", "bf16"), values=(-1e30, 1e30))
op.attribute("axis", -1, -2)
op.attribute("round_mode", "rint", "floor", "round")
op.attribute("dst_type", opsieve.e2m1x2, opsieve.e1m2x2, torch.float8_e4m3fn, torch.float8_e5m2)
op.attribute("block_size", 32, 64, 96, 1024)
op.attribute("scale_alg", 0, 1)
op.output("y", {FP4: "[T..., M, N/2]", "True": "[T..., M, N]"}, "dst_type")
shapes = {
    "axis == -1": "[T..., M, (N + 2*block_size - 1) // (2*block_size), 2]",
    "True": "[T..., (M + 2*block_size - 1) // (2*block_size), N, 2]",
}
op.output("mxscale", shapes, opsieve.e8m0)
op.require("x.ndim <= 7", "axis in (-1, -2)", "block_size % 32 == 0", "32 <= block_size <= 1024")
op.require("scale_alg == 0", when=FP4)
op.require("round_mode == 'rint'", "scale_alg in (0, 1)", when=f"not {FP4}")
attributes = ("axis", "round_mode", opsieve.aclnn.typed("int64_t", "dst_type"), "block_size")
op.aclnn("aclnnDynamicMxQuant", "x", *attributes, "scale_alg", "y", "mxscale")

BINDINGS = {
    "npu_dynamic_mx_quant aclnnDynamicMxQuant aclnnDynamicMxQuantV2 aclnnDynamicMxQuantV3": "x, "
    "axis=-1, round_mode='rint', dst_type='e2m1x2', block_size=32, scale_alg=0, dst_type_max=0, "
    "max_low_bound=0"
}
ALIASES = {"x": ["input"]}


@op.golden
def golden(
    x: Tensor, axis: int, round_mode: str, dst_type: Any, block_size: int, scale_alg: int
) -> tuple[Tensor, Tensor]:
    most, fraction_bits = FORMATS[dst_type]
    v = x.float().movedim(axis, -1)
    length = v.shape[-1]
    width = min(block_size, length)
    amax = F.pad(v.abs(), (0, -length % width)).unflatten(-1, (-1, width)).amax(-1)
    # The scales are stored in pairs.
    amax = F.pad(amax, (0, amax.shape[-1] % 2))
    shared_exp = (amax.log2().floor() - math.floor(math.log2(most))).clamp(min=-127)
    if scale_alg == 1:
        shared_exp = shared_exp + (amax * 2.0**-shared_exp > most)
    p = v * (2.0**-shared_exp)[..., torch.arange(length) // block_size]
    p = p.clamp(-most, most).movedim(-1, axis)
    if round_mode != "rint":
        step = 2.0 ** (p.abs().clamp(min=1).log2().floor() - fraction_bits)
        steps = p / step
        p = step * (
            steps.floor() if round_mode == "floor" else p.sign() * (steps.abs() + 0.5).floor()
        )
    y = opsieve.pack(p, dst_type) if dst_type in (E2M1, E1M2) else p
    # 2**-127 is subnormal in f32, and would get a loose bound. 0 has the same code in e8m0.
    mxscale = torch.where(shared_exp > -127, 2.0**shared_exp, 0)
    return y, mxscale.unflatten(-1, (-1, 2)).movedim(-2, axis - 1)


def fp4_codes(p: Tensor, dst_type: int, round_mode: str) -> Tensor:
    """By the place of each magnitude among the eight that there are."""
    quarters = [0, 2, 4, 6, 8, 12, 16, 24] if dst_type == E2M1 else range(8)
    sizes = p.new_tensor(quarters) / 4
    size = p.abs().contiguous()
    below = torch.bucketize(size, sizes, right=True) - 1
    above = torch.bucketize(size, sizes).clamp(max=7)
    middle = (sizes[below] + sizes[above]) / 2
    if round_mode == "floor":
        goes_up = p < 0
    else:
        goes_up = (size > middle) | (size == middle) & ((above % 2 == 0) | (round_mode == "round"))
    return torch.where(goes_up, above, below) + 8 * p.signbit()


@op.kernel
def kernel(
    x: Tensor, axis: int, round_mode: str, dst_type: Any, block_size: int, scale_alg: int
) -> Any:
    if x.device.type == "npu":
        modes = {"round_mode": round_mode, "block_size": block_size, "scale_alg": scale_alg}
        return torch.ops.npu.npu_dynamic_mx_quant(x, axis=axis, dst_type=dst_type, **modes)
    # As on the chip, the scales are worked out in the bits of the floats.
    most = FORMATS[dst_type][0]
    most_bits = int(torch.tensor(most, device="cpu").view(torch.int32))
    rows = x.float().transpose(axis, -1)
    pairs = -(-rows.shape[-1] // (2 * block_size))
    blocks = rows.new_zeros(*rows.shape[:-1], 2 * pairs, min(block_size, rows.shape[-1]))
    blocks.flatten(-2)[..., : rows.shape[-1]] = rows
    top = (blocks.view(torch.int32) & 0x7FFFFFFF).amax(-1, keepdim=True)
    exponent = (top >> 23) - (most_bits >> 23)
    if scale_alg == 1:
        exponent += top & 0x7FFFFF > most_bits & 0x7FFFFF
    codes = (exponent + 127).clamp(min=0)
    p = blocks * (254 - codes << 23).view(torch.float32)
    p = p.flatten(-2)[..., : rows.shape[-1]].transpose(axis, -1)
    if dst_type in (E2M1, E1M2):
        y = in_pairs(fp4_codes(p, dst_type, round_mode))
    else:
        y = p.clamp(-most, most).to(dst_type)
    return y, codes.to(torch.uint8).view(*rows.shape[:-1], pairs, 2).transpose(axis - 1, -2)


@op.exact_invariant
def no_element_changes_its_sign(x: Tensor, y: Tensor, dst_type: Any) -> Optional[Tensor]:
    numbers = opsieve.unpack(y, dst_type) if dst_type in (E2M1, E1M2) else y.float()
    return numbers * x.float() >= 0

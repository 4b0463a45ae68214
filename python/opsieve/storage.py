"""The dtypes and the format that PyTorch lacks: from their bytes to numbers, and back."""

# An exported test takes this file along, so it imports nothing of opsieve's.
import math
from typing import Any


class dtype(int):  # noqa: N801
    """Its number is torch_npu's, so it can be passed wherever torch_npu takes a dtype."""

    name: str

    def __repr__(self) -> str:
        return f"opsieve.{self.name}"


def _named(name: str, number: int) -> dtype:
    made = dtype(number)
    made.name = name
    return made


int4x2 = _named("int4x2", 285)
hifloat8 = _named("hifloat8", 290)
e8m0 = _named("e8m0", 293)
e2m1x2 = _named("e2m1x2", 296)
e1m2x2 = _named("e1m2x2", 297)
NPU_DTYPES = {each.name: each for each in (int4x2, hifloat8, e8m0, e2m1x2, e1m2x2)}


def _hifloat8_size(code: int) -> float:
    """Below the sign, a prefix says how many bits the exponent takes; the fraction has the rest."""
    if code < 8:
        return 2.0 ** (code - 23) if code else 0.0
    exponent_bits = (code >> 5) + 1 if code >= 0x20 else code >> 4
    steps, top = 1 << min(3, 5 - exponent_bits), (1 << exponent_bits) // 2
    field = code // steps % (1 << exponent_bits)
    size = (1 + code % steps / steps) * 2.0 ** (-field if field & top else field | top)
    return math.inf if code == 0x6F else size


def _number_of_each_code(kind: int) -> list[float]:
    if kind == int4x2:
        return [*range(8), *range(-8, 0)]
    if kind == e8m0:
        return [*(2.0**exponent for exponent in range(-127, 128)), math.nan]
    if kind == hifloat8:
        sizes = [_hifloat8_size(code) for code in range(128)]
        return [*sizes, math.nan, *(-size for size in sizes[1:])]
    if kind not in (e2m1x2, e1m2x2):
        raise TypeError(f"{kind!r} is none of {', '.join(map(repr, NPU_DTYPES.values()))}")
    sizes = [0.0, 0.5, 1, 1.5, 2, 3, 4, 6] if kind == e2m1x2 else [n / 4 for n in range(8)]
    return [*sizes, *(-size for size in sizes)]


def unpack(codes: Any, kind: int) -> Any:
    """The numbers that a tensor stands for: int8 for int4, and otherwise f32.

    A byte holds two numbers of 4 bits and an int32 eight, the lowest bits first.
    """
    import torch

    if codes.dtype == torch.float32:
        return codes
    numbers = _number_of_each_code(kind)
    whole = (codes.view(torch.uint8) if codes.is_floating_point() else codes).long()
    if len(numbers) == 16:
        shifts = torch.arange(0, 8 * codes.dtype.itemsize, 4, device=codes.device)
        whole = (whole[..., None] >> shifts).flatten(-2)
    result = torch.int8 if kind == int4x2 else torch.float32
    return torch.tensor(numbers, dtype=result, device=codes.device)[whole & (len(numbers) - 1)]


def pack(numbers: Any, kind: int, into: Any = None) -> Any:
    """Rounds to nearest, and gives the codes as uint8. `into` may be torch.int32, for 4 bits."""
    import torch

    table = _number_of_each_code(kind)
    x = numbers.float()
    if len(table) == 256:
        return _codes_of_8_bits(x, kind)
    if kind == int4x2:
        x = x.round().clamp(-8, 7)
        codes = torch.where(x < 0, x + 16, x)
    else:
        # Only comparisons and sums, which can be bounded in a golden. A tie goes to the even code.
        size, codes = x.abs(), torch.zeros_like(x)
        for code in range(7):
            middle = (table[code] + table[code + 1]) / 2
            codes = codes + (size >= middle if code % 2 else size > middle).float()
        codes = torch.where(x < -table[1] / 2, codes + 8, codes)
    count = 8 if into == torch.int32 else 2
    if x.shape[-1] % count:
        raise ValueError(f"the last axis is {x.shape[-1]}, which is no multiple of {count}")
    pairs = (codes[..., 0::2] + 16 * codes[..., 1::2]).to(torch.uint8)
    return pairs.contiguous().view(torch.int32) if count == 8 else pairs


def _codes_of_8_bits(x: Any, kind: int) -> Any:
    import torch

    table = _number_of_each_code(kind)[: 255 if kind == e8m0 else 128]
    # hifloat8's infinity stands where the next number would.
    sizes, codes = torch.tensor([49152 if n == math.inf else n for n in table]).sort()
    middles = (sizes[:-1] / 2 + sizes[1:] / 2).to(x.device)
    nearest = codes.to(x.device)[torch.bucketize(x.abs().contiguous(), middles, right=True)]
    if kind == e8m0:
        return nearest.masked_fill(~x.isfinite(), 0xFF).to(torch.uint8)
    signed = nearest + 0x80 * ((x < 0) & (nearest > 0))
    return signed.masked_fill(x.isnan(), 0x80).to(torch.uint8)


def to_nz(matrices: Any) -> Any:
    """[..., K, N] as NZ stores it: [..., N1, K1, 16, C], where C elements are 32 bytes."""
    import torch

    *batch, rows, columns = matrices.shape
    width = 32 // matrices.dtype.itemsize
    padded = torch.nn.functional.pad(matrices, (0, -columns % width, 0, -rows % 16))
    tiles = padded.reshape(*batch, -(-rows // 16), 16, -(-columns // width), width)
    return tiles.movedim(-2, -4).contiguous()


def from_nz(tiles: Any, rows: int, columns: int) -> Any:
    return tiles.movedim(-4, -2).flatten(-2).flatten(-3, -2)[..., :rows, :columns]

"""Matrix products as the cube unit makes them, and its NZ format."""

from collections.abc import Iterator

import torch
from torch import Tensor

ND = 2
NZ = 29
# So many products of two int8 add up exactly in f32.
K_STEP = 256


def tiles(size: int, least: int) -> list[slice]:
    """Each of up to eight cores takes one tile, which is a whole number of fractals."""
    step = max(least, -(-size // 128) * 16)
    return [slice(start, start + step) for start in range(0, size, step)]


def cube_matmul(a: Tensor, b: Tensor) -> Tensor:
    """In int32 or f32, tile by tile. K is split in two, and each half has its own accumulator."""
    dtype = torch.float32 if a.is_floating_point() else torch.int32
    halves = a.new_zeros(2, *a.shape[:-1], b.shape[-1], dtype=dtype)
    depth = a.shape[-1]
    for columns in tiles(b.shape[-1], 256):
        for k in range(0, depth, K_STEP):
            right = b[..., k : k + K_STEP, columns].float()
            for rows in tiles(a.shape[-2], 128):
                left = a[..., rows, k : k + K_STEP].float()
                halves[int(2 * k >= depth), ..., rows, columns] += (left @ right).to(dtype)
    return halves[0] + halves[1]


def rows_of_groups(group_list: Tensor, group_list_type: int) -> Iterator[tuple[int, slice]]:
    """Each expert that has tokens, and their rows."""
    start = 0
    for expert, entry in enumerate(group_list.tolist()):
        end = start + entry if group_list_type == 1 else entry
        if end > start:
            yield expert, slice(start, end)
        start = end


def npu_format_cast(tensor: Tensor, acl_format: int) -> Tensor:
    """opsieve turns the NPU's own formats off, and then torch_npu would keep ND."""
    config = vars(torch)["npu"].config
    config.allow_internal_format = True
    try:
        converted: Tensor = torch.ops.npu.npu_format_cast(tensor, acl_format)
        return converted
    finally:
        config.allow_internal_format = False

"""Converts matrices between the formats ND and NZ."""

from typing import Any

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._cube import ND, NZ, npu_format_cast
from opsieve.storage import from_nz, to_nz

op = opsieve.Operator("format_cast")
op.input("x", "[B..., K, N]", ("f16", "bf16", "int8"), contiguous=True, nz=f"acl_format == {ND}")
op.attribute("acl_format", NZ, ND)
op.output("y", like="x", nz=f"acl_format == {NZ}")
op.require("x.ndim <= 6")
op.require("K > 1 or x.dtype == 'int8'", chip="950")
op.aclnn("aclnnNpuFormatCast", "x", "y")

BINDINGS = {"npu_format_cast aclnnNpuFormatCast": "x, acl_format=29, customize_dtype=None"}
ALIASES = {"x": ["self", "input", "src_tensor"]}


@op.golden
def golden(x: Tensor, acl_format: int) -> Tensor:
    # A format says only where each element is stored.
    return x


@op.kernel
def kernel(x: Tensor, acl_format: int) -> Any:
    if x.device.type == "npu":
        # Python can read and write only ND, so either format takes the way there and back.
        return npu_format_cast(npu_format_cast(x, NZ), ND)
    rows, columns = x.shape[-2:]
    width, padded_rows = 32 // x.element_size(), -(-rows // 16) * 16
    row = torch.arange(rows, device=x.device)[:, None]
    column = torch.arange(columns, device=x.device)
    addresses = (column // width * padded_rows + row) * width + column % width
    if acl_format == ND:
        return to_nz(x).flatten(-4)[..., addresses]
    fractals = x.new_zeros(*x.shape[:-2], -(-columns // width), padded_rows // 16, 16, width)
    fractals.flatten(-4)[..., addresses] = x
    return from_nz(fractals, rows, columns)


@op.exact_invariant
def each_matrix_keeps_its_largest_element(x: Tensor, y: Tensor) -> Tensor:
    return x.float().nan_to_num().amax((-2, -1)) == y.float().nan_to_num().amax((-2, -1))

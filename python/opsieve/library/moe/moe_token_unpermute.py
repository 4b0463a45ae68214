"""Brings the experts' rows back to their tokens, and adds them up with their weights."""

from typing import Any, Optional

import torch
from torch import Tensor

import opsieve
from opsieve.library.matmul._formulas import agree

op = opsieve.Operator("moe_token_unpermute")
op.input("permuted_tokens", "[R, H]", opsieve.FLOATS)
op.indices("sorted_indices", "[R]", "int32", below="R", distinct=True)
op.input("probs", "[T, K]", opsieve.FLOATS, values=(-4, 4), optional=True)
op.output("y", {"probs": "[T, H]", "True": "[R, H]"}, like="permuted_tokens")
op.require("R == T * K")
op.require("K <= 512", chip="a2")
op.aclnn("aclnnMoeTokenUnpermute", "permuted_tokens", "sorted_indices", "probs", False, None, "y")

BINDINGS = {
    "npu_moe_token_unpermute aclnnMoeTokenUnpermute": "permuted_tokens, sorted_indices, probs, "
    "padded_mode=False, restore_shape: ignored = None"
}


@op.golden
def golden(permuted_tokens: Tensor, sorted_indices: Tensor, probs: Optional[Tensor]) -> Tensor:
    rows = permuted_tokens[sorted_indices]
    if probs is None:
        return rows
    return (rows.float().reshape(*probs.shape, -1) * probs[..., None]).sum(1)


@op.kernel
def kernel(permuted_tokens: Tensor, sorted_indices: Tensor, probs: Optional[Tensor]) -> Any:
    if permuted_tokens.device.type == "npu":
        return torch.ops.npu.npu_moe_token_unpermute(permuted_tokens, sorted_indices, probs)
    if probs is None:
        return permuted_tokens.index_select(0, sorted_indices)
    tokens, k = probs.shape
    sums = torch.zeros(tokens, permuted_tokens.shape[1], device=probs.device)
    for choice in range(k):
        rows = permuted_tokens.index_select(0, sorted_indices[choice::k])
        sums.addcmul_(rows.float(), probs[:, choice, None].float())
    return sums.to(permuted_tokens.dtype)


@op.invariant
def each_row_is_used_once(
    permuted_tokens: Tensor, sorted_indices: Tensor, probs: Optional[Tensor], y: Tensor
) -> Tensor:
    """The sum of all tokens is the weighted sum of all permuted rows."""
    rows = permuted_tokens.float()
    if probs is not None:
        rows = rows * probs.flatten()[sorted_indices.argsort(stable=True), None]
    return agree(y.float().sum(0), rows.sum(0))

"""What the goldens and invariants of the matrix products share."""

import torch
from torch import Tensor


def experts_of_rows(group_list: Tensor, group_list_type: int) -> Tensor:
    sizes = group_list if group_list_type == 1 else group_list.diff(prepend=torch.tensor([0]))
    return torch.repeat_interleave(sizes)


def grouped_product(x: Tensor, weight: Tensor, experts: Tensor) -> Tensor:
    """Each row of x times the weight of its expert. Integers give int32."""
    dtype = torch.float32 if x.is_floating_point() else torch.int32
    used, sizes = experts.unique_consecutive(return_counts=True)
    groups = zip(x.to(dtype).split(sizes.tolist()), used.tolist())
    return torch.cat([rows @ weight[expert].to(dtype) for rows, expert in groups])


def agree(a: Tensor, b: Tensor) -> Tensor:
    """Two orders of one sum, which need not overflow together."""
    return (a == b) | ~a.isfinite() | ~b.isfinite()

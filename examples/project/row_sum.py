"""The sum of each row."""

from torch import Tensor

import opsieve

op = opsieve.Operator("row_sum")
op.input("x", "[T, D]", "f32")
op.output("y", "[T]", like="x")


@op.golden
def golden(x: Tensor) -> Tensor:
    return x.sum(-1)

"""aclnnSpill of this package, whose output has the numbers that it was given."""

import torch

import opsieve

NUMBERS = [*(0.5 + each for each in range(10)), 255, -(2**15), 2**16 - 1, 2**31, -7, -128, True]

op = opsieve.Operator("spill")
op.input("x", "[N]", "f32")
op.attribute("last", 1.5, -0.25)
op.attribute("whole", 3, -4)
op.output("seen", "[24]", "f32")
narrow = opsieve.aclnn.scalar(["whole"], "int32")
op.aclnn("aclnnSpill", "x", *NUMBERS, "last", ["last", "whole"], narrow, "seen")


@op.golden
def golden(x, last, whole):
    # ACL's codes for f64, int64 and int32.
    return torch.tensor([*NUMBERS, last, last, 11, whole, 9, whole, 3])

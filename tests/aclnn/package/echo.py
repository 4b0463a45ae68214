"""aclnnEcho of this package, whose first output has the numbers that it was given."""

import torch

import opsieve
from opsieve import aclnn

op = opsieve.Operator("echo")
op.input("x", "[M, N]", "f32", values=(-100, 100))
op.input("bias", like="x", optional=True, values=(-100, 100))
op.counts("groups", "[G]")
op.attribute("gain", 1.5, -0.25)
op.attribute("shift", 0.5, -3.0)
op.attribute("small", -128, 127)
op.axis("axis", "N")
op.attribute("flag", False, True)
op.attribute("word", "a", "z")
op.attribute("dst", torch.float16, torch.bfloat16)
op.attribute("mode", "half", "interleave")
op.attribute("limit", None, 6.5)
op.output("x", in_place=True)
# These two names mean something in C++.
op.output("call", "[17]", "f32")
op.output("int", dtype="int32", like="x")
op.require("sum(groups) <= 100000")
op.aclnn(
    "aclnnEcho",
    *("x", "bias", "gain", "shift", "small", "axis", 2**40, "flag", "word", "dst"),
    aclnn.coded("mode", {"half": 4, "interleave": 9}),
    aclnn.scalar("limit", "f32"),
    ["shift", 2, "limit"],
    [True, "flag"],
    aclnn.shape("x"),
    aclnn.elements("groups"),
    aclnn.size("int", "axis"),
    7,
    None,
    ["call", "int"],
)


@op.golden
def golden(x, bias, groups, gain, shift, small, axis, flag, word, dst, mode, limit):
    numbers = [shift, small, axis, 2**40, flag, ord(word), 1 if dst == torch.float16 else 27]
    numbers += [4 if mode == "half" else 9, *((-1, -1) if limit is None else (limit, 0))]
    numbers += [shift + 2 + (limit or 0), 1 + flag, sum(x.shape), int(groups.sum())]
    numbers += [x.shape[axis], 7, 1]
    steps = torch.arange(x.numel(), dtype=torch.int32).view(x.shape) - 1
    return gain * x if bias is None else gain * x + bias, torch.tensor(numbers), steps

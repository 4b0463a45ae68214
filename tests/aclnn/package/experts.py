"""aclnnExperts of this package: lists of tensors, a list attribute, NZ, fp4 and e8m0."""

import opsieve

op = opsieve.Operator("experts")
op.counts("groups", "[E]")
op.input("xs", "[sum(groups), K]", "f32", values=(-4, 4), as_list="groups")
op.input("weights", "[E, K, N]", like="xs", values=(-4, 4), as_list=True, nz=True)
op.attribute("factors", [1, 0], [-2, 3])
op.input("codes", "[E, P/2]", opsieve.e2m1x2, contiguous=True)
op.input("scales", "[E]", opsieve.e8m0, values=(2**-20, 2**20), contiguous=True)
op.output("ys", "[sum(groups), N]", like="xs", as_list="groups")
op.output("last", "[K, N]", like="xs", nz=True)
op.output("copy", like="codes")
op.output("twice", like="scales")
op.require("E <= 8", "K <= 64", "N <= 64")
op.aclnn(
    "aclnnExperts", "xs", "weights", "factors", "codes", "scales", "ys", "last", "copy", "twice"
)


@op.golden
def golden(groups, xs, weights, factors, codes, scales):
    ys = [factors[0] * (x @ weight) + factors[1] for x, weight in zip(xs, weights)]
    return ys, weights[-1], codes, 2 * scales

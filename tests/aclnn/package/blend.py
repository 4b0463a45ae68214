"""aclnnBlend of this package: a tensor list, an int array, a scalar and an optional output."""

import opsieve

op = opsieve.Operator("blend")
op.input("a", "[T..., D]", opsieve.FLOATS, values=(-100, 100))
op.input("b", like="a", values=(-100, 100))
op.input("c", like="a", optional=True, values=(-100, 100))
op.attribute("wa", 1, -2)
op.attribute("wb", 1, 3)
op.attribute("wc", 1, 5)
op.attribute("alpha", 1.0, 0.3)
op.attribute("with_total", False, True)
op.output("y", like="a")
op.output("total", like="a", when="with_total")
op.aclnn("aclnnBlend", ["a", "b", "c"], ["wa", "wb", "wc"], "alpha", "y", "total")


@op.golden
def golden(a, b, c, wa, wb, wc, alpha, with_total):
    y, total = (wa * a + wb * b, a + b) if c is None else (wa * a + wb * b + wc * c, a + b + c)
    return alpha * y, total if with_total else None

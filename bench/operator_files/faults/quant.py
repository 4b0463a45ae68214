"""Faults of the quantisers."""

from bench.operator_files.faults import Edit, Faults

FAULTS: Faults = {
    "dynamic_mx_quant": (
        # A maximum that is a power of two gets too small a scale.
        Edit("(top >> 23)", "(top - 1 >> 23)"),
        # rint rounds a tie of fp4 away from zero.
        Edit('(round_mode == "round")', "True"),
        # The padding of a last block holds ones from an earlier use of the buffer.
        Edit("rows.new_zeros", "rows.new_ones"),
    ),
    "kronecker_quant": (
        # The left matrix acts transposed.
        Edit("kronecker_p1.expand", "kronecker_p1.mT.expand"),
        # A clipped number wraps, and does not saturate.
        Edit("y.clamp(-8, 7)", "y"),
        # Only the first tile's maximum counts.
        Edit("for part in parts:", "for part in parts[:1]:"),
    ),
}

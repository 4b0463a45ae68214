"""What the declarations of attention share."""

from collections.abc import Iterable, Iterator

import opsieve

NO_LIMIT = 2**31 - 1


def shapes(layouts: Iterable[str], S: str, N: str, D: str, lengths: str) -> dict[str, str]:
    """A tensor's shape in each input_layout."""
    axes = {"B": "B", "S": S, "N": N, "D": D, "H": f"{N}*{D}", "T": f"sum({lengths})"}
    return {
        f"input_layout == '{layout}'": f"[{', '.join(axes[letter] for letter in layout)}]"
        for layout in layouts
    }


def declare_sparsity(
    op: opsieve.Operator, earlier: str, later: str, q_lens: str, kv_lens: str
) -> None:
    """Every query sees some key: the vendor does not document the result of any other."""
    op.attribute("sparse_mode", 0, 3, 2, 4, 1)
    op.attribute(earlier, NO_LIMIT, 0, 1, 15, 128, 500)
    op.attribute(later, NO_LIMIT, 0, 5)
    op.require("atten_mask is not None", "input_layout != 'TND'", when="sparse_mode == 1")
    op.require("atten_mask is None", when="sparse_mode >= 2 or input_layout == 'TND'")
    has_window = "sparse_mode == 0 and atten_mask is not None"
    op.require(f"{earlier} == {NO_LIMIT}", f"{later} == {NO_LIMIT}", when=has_window)
    op.require(f"{kv_lens} >= 1")
    op.require(f"{q_lens} <= {kv_lens}", when="sparse_mode >= 3 and input_layout == 'TND'")
    is_padded = "sparse_mode >= 3 and input_layout != 'TND'"
    op.require(f"{kv_lens} >= S", when=is_padded)
    op.require("S <= L", when=f"{is_padded} and {kv_lens} is None")
    op.thresholds("L", 128, 512)


def masks() -> Iterator[tuple[object, dict[str, int]]]:
    """For aclnn: the attenMask argument, and the calls that it is for."""
    for mode in range(5):
        yield "atten_mask" if mode < 2 else opsieve.aclnn.causal_mask(2048), {"sparse_mode": mode}

"""`opsieve fuzz` on Ascend C source. These need the sanitizer build."""

import pytest

REPEAT = "repeat_interleave_backward"


@pytest.mark.parametrize(
    ("example", "options", "op"),
    [("repeat_interleave_grad", "", REPEAT), ("apply_rotary_pos_emb", ",chip=950", None)],
)
def test_the_examples_pass(fuzz, examples, example, options, op):
    device = f"ascendc:{examples / example}{options}"
    run = fuzz(op or example, "--device", device, "--cases", 400, "--max-bytes", "64K")
    assert run.status == 0, run.out + run.err
    assert "kernel lines reached" in run.out


def test_the_kernels_own_comparison_leads_to_its_bug(fuzz, edited_example):
    """The tiling knows nothing of this width."""
    first = "    const int64_t first_row = FirstRow();"
    line = edited_example(first, "    if (tiling_.width == 5557) Trap();\n" + first)
    run = fuzz(REPEAT, "--device", "ascendc:project", "--cases", 20000, "--max-bytes", "128K")
    assert run.status == 1, run.out + run.err
    assert run.report["findings"][0]["damage"] == f"op_kernel/repeat_interleave_grad.cpp:{line}"

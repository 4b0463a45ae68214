"""The intervals that come from goldens hold PyTorch's own results, and not much else."""

import re
import textwrap

import pytest

SMALL = ("--max-bytes", "16K")


def test_pytorch_stays_inside_the_bounds_of_every_covered_operation(opsieve, files):
    run = opsieve("check", files / "formulas.py", "--cases", 60, *SMALL)
    assert run.status == 0, run.out + run.err
    assert len(run.report["operators"]) > 30
    assert all(tally["passed"] == 60 for tally in run.report["operators"].values())


def test_one_element_that_is_off_by_a_fiftieth_is_outside_them(opsieve, files):
    words = ("--cases", 6, "--shrink-time", 0, "--where", "N<=8", "--where", "M<=8", *SMALL)
    run = opsieve("check", files / "formulas.py", *words, env={"WRONG": "1"})
    assert {each["operator"] for each in run.report["findings"]} == set(run.report["operators"])


# A golden, a kernel, and whether that kernel is right.
PAIRS = {
    "sum_reordered": ("x + y - z + x", "(x + x) - (z - y)", True),
    "sum_reordered_across_a_move": ("(x + y).flip(0) + z", "(z + y.flip(0)) + x.flip(0)", True),
    "product_reordered": ("(x * y).t().t() * z", "x * (y * z)", True),
    "scale_moved_into_a_sum": ("(x * y).sum(0) * z[0] + x", "(x * (y * z[0])).sum(0) + x", True),
    "product_multiplied_out": ("(x + y) * z", "x * z + y * z", False),
    "distributes": ("(x + y) * (z - x)", "x * z + y * z - x * x - y * x", True),
    "distributes_but_drops_a_term": ("(x + y) * (z - x)", "x * z + y * z - x * x", False),
    "cast_left_out": ("(x * y).half().float() * z", "x * y * z", True),
    "cast_before_a_factor": ("(x * y).bfloat16() * z", "x.bfloat16() * y * z", True),
    "cast_after_a_factor": ("x.bfloat16() * y + z", "(x * y).bfloat16() + z", True),
    "cast_moved_across_a_sum": ("x.bfloat16() + y", "(x + y).bfloat16().float()", False),
    "cast_added": ("x * y * z", "(x * y).half().float() * z", False),
    "fp8_cast_left_out": ("x.to(torch.float8_e5m2).float()", "x", False),
    "mask_as_a_select": ("x * (y > 0)", "torch.where(y > 0, x, 0)", True),
    "limit_included": ("torch.where(x > 2, y, z)", "torch.where(x >= 2, y, z)", False),
    "undecided_comparison": (
        "torch.where(x * 0.1 * 10 > x, y, z)",
        "torch.where(x.double() * 0.1 * 10 > x, y, z)",
        True,
    ),
    "undecided_branch": (
        "y if x[0, 0] / 3 * 3 >= x[0, 0] else z",
        "y if x[0, 0] == 0 else z",
        True,
    ),
    "neither_branch": ("y if x[0, 0] / 3 * 3 >= x[0, 0] else y * 2", "y * 3", False),
    "ties_away": ("x.round()", "(x.double().abs() + 0.5).floor().float() * x.sign()", False),
    "any_tie": ("x.round()", "(x.double().abs() + 0.5).floor().float() * x.sign()", True),
    "running_mean": (
        "x - x.sum(1, True) / x.shape[1]",
        "x - torch.var_mean(x, 1, correction=0, keepdim=True)[1]",
        True,
    ),
    "item_keeps_its_bounds": ("x * (y * z).sum().item()", "x * (y * z).flip(0, 1).sum()", True),
}


@pytest.fixture
def verdicts(opsieve, tmp_path):
    source = "import opsieve, torch\n"
    for name, (golden, kernel, _) in PAIRS.items():
        ranges = "values=(-9, 9)" if re.search("undecided|tie|mean|factor", name) else ""
        source += textwrap.dedent(f"""
            {name} = op = opsieve.Operator(
                "{name}", distributes={name.startswith("distributes")}, any_tie={name == "any_tie"}
            )
            op.input("x", "[M, N]", "f32", edges=[2], {ranges})
            op.input("y", like="x")
            op.input("z", like="x")
            op.output("out", like="x")
            op.golden(lambda x, y, z: {golden})
            op.kernel(lambda x, y, z: {kernel})
        """)
    (tmp_path / "pairs.py").write_text(source)
    run = opsieve("check", "pairs.py", "--cases", 150, "--shrink-time", 0, *SMALL)
    assert run.report, run.err
    return {name: tally["failed"] == 0 for name, tally in run.report["operators"].items()}


def test_what_a_kernel_may_change_of_its_golden(verdicts):
    assert verdicts == {name: is_right for name, (_, _, is_right) in PAIRS.items()}

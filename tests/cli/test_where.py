"""A condition is kept, or it is an error. Nothing outside it is sent."""

import pytest

QUANT = "anti_quant"
ROPE = "apply_rotary_pos_emb"
REPEAT = "repeat_interleave_backward"
SWIGLU = "swiglu_group_quant_backward"
FEW = ["--cases", 40, "--max-bytes", "4M"]


def options(conditions):
    return [word for each in conditions.split() for word in ("--where", each)]


@pytest.mark.parametrize(
    ("operators", "condition", "words"),
    [
        (QUANT, "dst_dtype=f16,bf61", '"bf61" is not a dtype'),
        (QUANT, "dst_dtype!=bf61", '"bf61" is not a dtype'),
        (QUANT, "dtype=int8,", '"" is not a dtype'),
        (QUANT, "dtype=int8,f16", "x is not a quantised dtype"),
        (QUANT, "dtype>3", "dtype is not a number"),
        (QUANT, "L=128,abc", 'L must be a whole number, not "abc"'),
        (QUANT, "L!=1.5", "L must be a whole number"),
        (QUANT, "L=128,M", "L must be a whole number"),
        (QUANT, "L=128,M=7", "M=7 is a second condition"),
        (QUANT, "L=128,-5", "L=-5: no case was found"),
        (QUANT, "L*dtype=8", "dtype is not a number"),
        (QUANT, "sqrt_mode!=True", "must be true or false"),
        (QUANT, "offset!=nome", "did you mean none?"),
        (QUANT, "x.layout!=slcied", "did you mean sliced?"),
        (QUANT, "layout=dense,slcied", "did you mean sliced?"),
        (QUANT, "scale.form!=ful", "did you mean full?"),
        (ROPE, "rotary_mode=half,quater", "did you mean quarter?"),
        (ROPE, "layout!=TDN", "layout cannot be"),
        (ROPE, "layout=dense,TND", "a condition of their own"),
        (REPEAT, "repeats!=list", "its values are tensor, int"),
        (SWIGLU, "clamp_limit=5,seven", "must be a number"),
        (f"{QUANT} {SWIGLU}", "L*H<=64", "no one operator has every part"),
    ],
)
def test_a_value_that_cannot_be_honoured_is_an_error(opsieve, operators, condition, words):
    run = opsieve("check", *operators.split(), "--device", "sim", *FEW, "--where", condition)
    assert run.status == 2 and words in run.err, run.err


@pytest.mark.parametrize(
    ("operators", "conditions"),
    [
        (QUANT, "L*M=997"),
        (QUANT, "L+M=5000 L%64=0"),
        (QUANT, "elements=99991"),
        (QUANT, "dtype!=f64 src_dtype=none,int8"),
        (f"{QUANT} {SWIGLU}", "dtype=int8,f16"),
        (ROPE, "Nq*D=1994"),
        (ROPE, "Nq-Nk=-301"),
        (ROPE, "layout=BSH,TND"),
        (REPEAT, "max(repeats)=997 R=5 repeats=tensor"),
        (REPEAT, "sum(repeats)=997"),
        (SWIGLU, "max(group_index)=997"),
        (SWIGLU, "T*H*itemsize=19940"),
    ],
)
def test_a_condition_that_chance_would_not_meet_is_solved(opsieve, operators, conditions):
    names = operators.split()
    run = opsieve("check", *names, "--device", "sim", *FEW, *options(conditions))
    assert run.status == 0, run.out + run.err
    assert all(run.report["operators"][name]["passed"] >= 5 for name in names)


@pytest.mark.parametrize(
    ("conditions", "is_too_large"),
    [
        ("L=99999999", True),
        ("L*M=99400891", True),
        ("elements>=99999999", True),
        ("L>64 L<32", False),
        ("L*M=997 L%2=0", False),
    ],
)
def test_max_bytes_is_blamed_only_where_it_is_the_cause(opsieve, conditions, is_too_large):
    run = opsieve("check", QUANT, "--device", "sim", *FEW, *options(conditions))
    assert run.status == 2 and ("--max-bytes" in run.err) == is_too_large, run.err


WHOLE_TILES = """
import kernels

OPSIEVE = {"where": [WHERE]}

def npu_anti_quant(x, scale, **options):
    y = kernels.npu_anti_quant(x, scale, **options).clone()
    if y.dim() == 0 or y.shape[-1] % 64:
        raise KeyError("outside the subset")
    return y
"""


@pytest.mark.torch
def test_a_python_device_gets_only_its_subset(opsieve, source, tmp_path):
    def check(where):
        (tmp_path / "mine.py").write_text(WHOLE_TILES.replace("WHERE", repr(where)))
        words = ("--device", "python:mine.py", "--cases", 1500, "--max-bytes", "16K")
        return opsieve("check", QUANT, *words, env={"PYTHONPATH": str(source / "examples/python")})

    run = check("L%64=0")
    assert run.status == 0, run.out + run.err
    run = check("dst_dtype=f16,bf61")
    assert run.status == 2 and "mine.py" in run.err and "bf61" in run.err


WORDS = """
import opsieve

op = opsieve.Operator("loss")
op.input("x", "[N]", "f32")
op.attribute("reduction", "sum", "none", "float")
op.output("y", like="x")
op.golden(lambda x, reduction: x)
op.kernel(lambda x, reduction: x.clone() if reduction == "sum" else x + 1)
"""


@pytest.mark.torch
def test_text_that_reads_as_something_else_is_still_text(opsieve, tmp_path):
    (tmp_path / "op.py").write_text(WORDS)
    assert opsieve("check", "op.py", *FEW, "--where", "reduction!=none,float").status == 0
    run = opsieve("check", "op.py", *FEW, "--where", "reduction=sum,mean")
    assert run.status == 2 and 'cannot be "mean"' in run.err


def test_a_case_that_is_rounded_up_adds_no_size_class(opsieve):
    search = ["anti_quant", "--device", "sim", "--target", "generic", "--cases", 1]
    run = opsieve("check", *search, "--where", "L%64=0")
    assert run.report["operators"]["anti_quant"]["size_classes"][-1] == "vast"

"""A kernel that is compiled as the run goes is still searched for the whole time."""

OPERATOR = """
import opsieve

OPSIEVE = {{"recompiled_for": ["D"]}}
op = opsieve.Operator("twice")
op.input("x", "[T, D]", "f32")
op.output("y", like="x")
op.golden(lambda x: x * 2)
# Named as one of the compilers that opsieve watches for.
compiler = {{}}
source = "import time\\ndef build(seconds): time.sleep(seconds)"
exec(compile(source, "/triton/compiler/compiler.py", "exec"), compiler)
widths = []

@op.kernel
def twice(x):
    widths.append(x.shape[1])
    if {compiles_when}:
        compiler["build"](1.5)
    with open("widths", "a") as log:
        print(x.shape[1], file=log)
    return x + x
"""


def test_compiling_is_not_search_time(opsieve, tmp_path):
    (tmp_path / "op.py").write_text(OPERATOR.format(compiles_when="len(widths) == 2"))
    run = opsieve("check", "op.py", "--time", 1, "--max-bytes", "16K")
    assert run.status == 0 and run.report["compile_seconds"] > 1
    assert run.report["cases"] > 2


def test_an_operator_file_says_what_its_kernel_is_recompiled_for(opsieve, tmp_path):
    (tmp_path / "op.py").write_text(OPERATOR.format(compiles_when="False"))
    assert opsieve("check", "op.py", "--cases", 60, "--max-bytes", "16K").status == 0
    assert len(set((tmp_path / "widths").read_text().split())) == 1


def test_files_that_declare_different_subsets_are_not_mixed(opsieve, tmp_path):
    text = OPERATOR.format(compiles_when="False")
    (tmp_path / "a.py").write_text(text)
    (tmp_path / "b.py").write_text(
        text.replace("twice", "double").replace('"recompiled_for": ["D"]', '"where": "D=8"')
    )
    run = opsieve("check", "a.py", "b.py", "--cases", 5)
    assert run.status == 2 and "b.py: OPSIEVE['where'] is not the same in" in run.err

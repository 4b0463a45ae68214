"""A mistake in an operator file gets a message with its line."""

import pytest

import opsieve as package
from opsieve.description import describe

GOOD = """import opsieve, torch
op = opsieve.Operator("twice")
op.input("x", "[T..., D]", opsieve.FLOATS)
op.attribute("mode", "a", "b")
op.output("y", like="x")
op.golden(lambda x, mode: x * 2)
op.kernel(lambda x, mode: x + x)
"""


def with_line(number, text):
    lines = GOOD.splitlines()
    lines[number - 1 : number] = [text]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        (2, "op = opsieve.Operator('a b')", "is no name"),
        (3, "op.input('x', (2, 3), 'f32')", "a shape is text such as"),
        (3, "op.input('x', '[..., D]', 'f32')", "several axes need a name"),
        (3, "op.input('x', '[2H]', 'f32')", "cannot be read"),
        (3, "op.input('x', '[D > 2]', 'f32')", "is no extent"),
        (3, "op.input('x', '[A * B]', 'f32')", "does not follow from the shapes"),
        (3, "op.input('x', '[D, D...]', 'f32')", "one axis in one shape, and several in another"),
        (3, "op.input('x', '[sum(c)]', 'f32')", "needs counts"),
        (3, "op.input('x', '[D]', 'bf61')", "did you mean bf16?"),
        (3, "op.input('x', '[D]')", "give x a shape and dtypes"),
        (3, "op.input('x', '[D]', 'f32', values=(1, 0))", "(least, greatest)"),
        (3, "op.input('x', {'D > 2': '[D]'}, 'f32')", "cannot depend on the size D"),
        (4, "op.attribute('mode', [0.1, 0.2])", "one by one"),
        (4, "op.indices('i', '[D]', below='D', distinct='rows')", 'True, False or "row"'),
        (4, "op.indices('i', '[D, 3]', below=['D', 'D'])", "its shape ends in 2"),
        (4, "op.block_table('t', '[D, M]', below=9, lengths='x', block=4)", "no list of counts"),
        (4, "op.mask('m', '[D]', causal=True)", "two named axes"),
        (4, "op.mask('m', '[D, D]', 'f32')", "a mask is bool"),
        (4, "op.counts('c', '[D]', cumulative='D > 1')", "cannot depend on the size D"),
        (3, "op.input('x', '[D*mode[0]]', 'f32')", "needs a list attribute"),
        (3, "op.input('x', '[T..., D]', 'f32', as_list=True)", "start with one named axis"),
        (3, "op.input('x', '[E, D]', 'f32', as_list=True, nz=True)", "end in two named axes"),
        (3, "op.input('x', '[E]', 'f32', as_list=True); op.may_be_empty('E')", "needs a member"),
        (8, "op.require('mode == [1, 2]')", "mode is never [1, 2]"),
        (4, "op.attribute('x', 1)", "declared twice"),
        (4, "op.axis('mode', 'T')", "with T in one axis"),
        (5, "op.output('y', like='xx')", "did you mean x?"),
        (5, "op.output('y', '[E]', 'f32')", "E is not known"),
        (5, "op.output('x', like='x')", "in_place"),
        (6, "op.golden(lambda x: x)", "the golden cannot take (x, mode)"),
        (6, "op.golden(lambda other, x: x)", "has x in another place"),
        (8, "op.require('d % 2 == 0')", "d is not known"),
        (8, "op.require('D = 2')", "cannot be read"),
        (8, "op.require(\"__import__('os')\")", "is not supported"),
        (8, "op.require('D < 9', when='mode == \"c\"')", "mode is never 'c'"),
        (8, "op.require('x > 0')", "cannot test the elements of x"),
        (8, "op.require('mode > 1')", "mode is no number"),
        (8, "op.require('len(x) < 9')", "starts with one named axis"),
        (8, "op.require('D < 9', chip='310')", "is no chip"),
        (3, "op.input('x', '[D]', 'f32', values=(0, 1), edges=[2])", "is outside values"),
        (8, "op.may_be_empty('Q')", "Q is not known"),
        (8, "op.invariant(lambda z: z == z)", "z is no argument or output"),
        (8, "op.golden(len)", "has a golden"),
    ],
)
def test_in_the_declaration(line, text, message):
    names = {}
    source = with_line(line, text).replace(", torch", "")
    with pytest.raises(package.Mistake) as raised:
        exec(compile(source, "my_op.py", "exec"), names)
        describe(names["op"], "my_op.py", "")
    assert str(raised.value).startswith(f"my_op.py:{line}: ")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        (4, "op.attribute('mode' 'a'", "SyntaxError"),
        (8, "op.require('D % 2 == 1 and D % 4 == 0')", "no case of twice"),
        (6, "op.golden(lambda x, mode: x * torch.rand(()))", "which is random, is not covered"),
        (6, "op.golden(lambda x, mode: __import__('numpy').random.rand(2))", "which is random"),
        (6, "op.golden(lambda x, mode: x.view(7, -1))", "op.require can rule such a case out"),
        (5, "op.output('y', '[T..., D + 1]', like='x')", "but the golden gives the shape"),
    ],
)
def test_from_the_command_line(opsieve, tmp_path, line, text, message):
    (tmp_path / "my_op.py").write_text(with_line(line, text))
    run = opsieve("check", "my_op.py", "--cases", 50)
    assert run.status == 2
    assert f"my_op.py:{line}: " in run.err
    assert message in run.err


def test_a_missing_file_or_interpreter(opsieve, tmp_path):
    missing = opsieve("check", "my_op.py")
    assert (missing.status, "my_op.py" in missing.err) == (2, True)
    (tmp_path / "my_op.py").write_text(GOOD)
    run = opsieve("check", "my_op.py", "--python", "no-such-python")
    assert (run.status, "no-such-python" in run.err) == (3, True)

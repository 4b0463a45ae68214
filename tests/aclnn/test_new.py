"""`opsieve new`, from a package, a header or an OpDef."""

import ast
import re

import pytest

OP_DEF = r"""
// class Fused : public OpDef { this->Input("comment"); };
class FusedV2 : public OpDef { FusedV2() { this->Input("other"); } };
class Fused : public OpDef {
 public:
  explicit Fused(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_FLOAT});
    this->Input("cache").ParamType(DYNAMIC).DataType({ge::DT_BF16});
    this->Input("lens").ParamType(OPTIONAL).ValueDepend(REQUIRED).DataType({ge::DT_INT64});
    this->Output("x").ParamType(REQUIRED);
    this->Output("y").ParamType(OPTIONAL).DataType({ge::DT_INT8, ge::DT_INT8});
    this->Attr("eps").AttrType(OPTIONAL).Float(1e-6f);
    this->Attr("lambda").AttrType(OPTIONAL).Int(-1);
    this->Attr("mode").AttrType(OPTIONAL).String("it's {half}");
    this->Attr("axes").ListInt({0, 1});
    this->Attr("a\"); import os #").Int(exit(1));
    config.Input("x").DataType({ge::DT_INT32});
  }
};
"""


def calls_in(text):
    statements = ast.parse(text).body
    return [ast.unparse(each) for each in statements[1:] if isinstance(each, ast.Expr)]


def test_from_a_header_to_a_finding_and_its_program(opsieve, exported, tmp_path):
    file = tmp_path / "blend.py"
    file.unlink()
    assert opsieve("new", "aclnnBlend", "mine").out == "blend.py\n"
    check = ("check", "blend.py", "--device", "aclnn,package=mine", "--max-bytes", "64K")
    check += ("--cases", 100, "--fail-fast")
    run = opsieve(*check)
    assert run.status == 2
    for blank in ("shape of xs_0", "dtype of total", "values of alpha", "body of the golden"):
        assert re.search(rf"blend.py:\d+: the {blank}", run.err)

    text = file.read_text().replace('"xs_0", ..., ...', '"xs_0", "[N]", "f32", values=(-9, 9)')
    text = text.replace('"xs_1", ..., ...', '"xs_1", like="xs_0", values=(-9, 9)')
    text = text.replace("..., ...)", 'like="xs_0")').replace(", ...)", ", 1, 2)")
    file.write_text(text)
    run = opsieve(*check)
    assert run.status == 2 and "the body of the golden" in run.err and "shape" not in run.err

    golden = "    return alpha * (weights_0 * xs_0 + weights_1 * xs_1), xs_0 + xs_1"
    file.write_text(text.replace("    ...", golden))
    assert opsieve(*check).status == 0
    (finding,) = opsieve(*check, env={"FAULT": "whole_tiles"}).report["findings"]
    assert (finding["check"], finding["input_elements"]) == ("overrun", 2)
    program = exported(finding, "blend.py")
    faulty = program(FAULT="whole_tiles")
    assert faulty.returncode == 1 and "total, of 4 bytes" in faulty.stdout
    assert program().stdout == "ok\n"


def test_a_header_gives_the_uses_and_the_c_types(opsieve, package):
    calls = calls_in(opsieve("new", "aclnnEcho", "mine", "--out", "-").out)
    assert calls[:2] == ["op.input('x', ..., ...)", "op.input('bias', ..., ..., optional=True)"]
    assert calls[-4:-1] == [
        "op.output('x', in_place=True)",
        "op.output('seen_0', ..., ...)",
        "op.output('seen_1', ..., ...)",
    ]
    assert "opsieve.aclnn.typed('float', 'gain'), 'shift', " in calls[-1]
    assert "opsieve.aclnn.typed('aclDataType', 'dtype_')" in calls[-1]


def test_an_inplace_function_writes_its_first_tensor(opsieve, tmp_path):
    parameters = "const aclTensor* self, const aclTensor* other, uint64_t*, aclOpExecutor**"
    (tmp_path / "foo.h").write_text(f"int aclnnInplaceFooGetWorkspaceSize({parameters});")
    assert calls_in(opsieve("new", "aclnnInplaceFoo", "foo.h", "--out", "-").out)[:3] == [
        "op.input('self_', ..., ...)",
        "op.input('other', ..., ...)",
        "op.output('self_', in_place=True)",
    ]


def test_the_installed_cann_is_the_default(opsieve, package, tmp_path):
    (tmp_path / "cann/include").mkdir()
    (package / "op_api/include").rename(tmp_path / "cann/include/aclnnop")
    assert opsieve("new", "aclnnRmsNormGetWorkspaceSize").status == 0
    assert calls_in((tmp_path / "rms_norm.py").read_text())[-3:] == [
        "op.output('y', ..., ...)",
        "op.output('rstd', ..., ...)",
        "op.aclnn('aclnnRmsNorm', 'x', 'gamma', 'epsilon', 'y', 'rstd')",
    ]


def test_an_op_def_also_gives_dtypes_and_defaults_and_its_text_stays_text(opsieve, tmp_path):
    (tmp_path / "fused_def.cpp").write_text(OP_DEF)
    assert calls_in(opsieve("new", "aclnnFused", ".", "--out", "-").out) == [
        "op.input('x', ..., ('f16', 'f32'))",
        "op.input('cache_0', ..., 'bf16')",
        "op.input('cache_1', ..., 'bf16')",
        "op.input('lens', ..., 'int64', optional=True)",
        "op.attribute('eps', 1e-06)",
        "op.attribute('lambda_', -1)",
        "op.attribute('mode', \"it's {half}\")",
        "op.attribute('axes_0', ...)",
        "op.attribute('axes_1', ...)",
        "op.attribute('a_import_os', ...)",
        "op.output('x', in_place=True)",
        "op.output('y', ..., 'int8')",
        "op.aclnn('aclnnFused', 'x', ['cache_0', 'cache_1'], opsieve.aclnn.elements('lens'), "
        "'eps', 'lambda_', 'mode', ['axes_0', 'axes_1'], 'a_import_os', 'y')",
    ]


def test_nothing_is_overwritten(opsieve, package, tmp_path):
    before = (tmp_path / "blend.py").read_text()
    (tmp_path / "link.py").symlink_to("elsewhere.py")
    for out in ((), ("--out", "link.py")):
        run = opsieve("new", "aclnnBlend", "mine", *out)
        assert run.status == 2 and "exists already" in run.err
    assert (tmp_path / "blend.py").read_text() == before
    assert not (tmp_path / "elsewhere.py").exists()


@pytest.mark.parametrize(
    ("function", "header", "complaint"),
    [
        ("Foo", "", "is not the name of an aclnn function"),
        ('aclnn"Foo', "", "is not the name of an aclnn function"),
        ("aclnnFoo", "/* int aclnnFooGetWorkspaceSize(", "has neither a declaration"),
        ("aclnnFoo", "int aclnnFooGetWorkspaceSize(int a", "does not end with uint64_t*"),
        (
            "aclnnFoo",
            "int aclnnFooGetWorkspaceSize(void *comm, uint64_t*, aclOpExecutor**);",
            'comm is "void*", which opsieve cannot pass',
        ),
    ],
)
def test_bad_input_is_named(opsieve, tmp_path, function, header, complaint):
    (tmp_path / "foo.h").write_text(header)
    run = opsieve("new", function, "foo.h")
    assert run.status == 2 and complaint in run.err
    assert not list(tmp_path.glob("*.py"))

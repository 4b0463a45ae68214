"""op.aclnn, on the operator package in package/."""

import json
import runpy
import shlex
import shutil

import pytest

MINE = ("--device", "aclnn,package=mine")
SMALL = ("--cases", 200, "--max-bytes", "64K")
HEADER = "op_api/include/aclnn_tests.h"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_every_kind_of_argument_arrives(opsieve, package):
    run = opsieve("check", "blend.py", "echo.py", "spill.py", *MINE, *SMALL)
    assert run.status == 0, run.out + run.err
    assert "leaked" not in run.err and "no header" not in run.out + run.err
    assert [tally["passed"] for tally in run.report["operators"].values()] == [200] * 3
    facts = run.report["device_facts"]
    assert facts["library.blend"].startswith(f"aclnnBlend in {package}/op_api/lib/libcust_opapi.so")
    assert "float gain, double shift, int8_t small, int32_t axis" in facts["prototype.aclnnEcho"]


def test_a_fault_is_shrunk_replayed_and_exported(opsieve, exported):
    fault = {"FAULT": "stale_weight"}
    run = opsieve("check", "blend.py", *MINE, *SMALL, "--fail-fast", env=fault)
    (finding,) = run.report["findings"]
    assert (finding["check"], finding["input_elements"]) == ("value", 3 * 65)
    assert "c=given" in finding["conditions"]
    (command,) = (line for line in run.out.splitlines() if "opsieve replay" in line)
    assert opsieve(*shlex.split(command)[1:], env=fault).status == 1
    program = exported(finding, "blend.py")
    faulty = program(**fault)
    assert faulty.returncode == 1 and "y: element 64" in faulty.stdout
    assert program().stdout == "ok\n"


@pytest.mark.parametrize(
    ("fault", "check", "tensor"),
    [("whole_tiles", "overrun", "total"), ("writes_input", "input-changed", "b")],
)
def test_a_stray_write_is_found_and_exported(opsieve, exported, fault, check, tensor):
    run = opsieve("check", "blend.py", *MINE, *SMALL, "--fail-fast", env={"FAULT": fault})
    (finding,) = run.report["findings"]
    assert (finding["check"], finding["input_elements"]) == (check, 2)
    program = exported(finding, "blend.py")
    faulty = program(FAULT=fault)
    assert faulty.returncode == 1 and f"{tensor}, of 4 bytes" in faulty.stdout
    assert program().stdout == "ok\n"


def test_an_export_has_the_c_types_that_the_finding_was_found_with(opsieve, package, exported):
    fault = {"FAULT": "counts_from_zero"}
    run = opsieve(
        "check", "echo.py", *MINE, *SMALL, "--fail-fast", "--where", "limit=6.5", env=fault
    )
    (package / HEADER).unlink()
    program = exported(run.report["findings"][0], "echo.py")
    assert "int: element 0 is 0, not from -1 to -1" in program(**fault).stdout
    assert program().stdout == "ok\n"


def test_an_export_passes_scalar_lists(opsieve, exported):
    fault = {"FAULT": "counts_from_zero"}
    run = opsieve("check", "spill.py", *MINE, *SMALL, "--fail-fast", env=fault)
    program = exported(run.report["findings"][0], "spill.py")
    assert "seen: element 23 is 0, not from 3 to 3" in program(**fault).stdout
    assert program().stdout == "ok\n"


def test_the_installed_cann_is_called_and_its_header_is_read(opsieve, package, tmp_path):
    shutil.copy(package / "op_api/lib/libcust_opapi.so", tmp_path / "cann/lib64/libopapi_nn.so")
    shutil.copytree(package / "op_api/include", tmp_path / "cann/include/aclnnop/level2")
    run = opsieve("check", "echo.py", "--device", "aclnn", *SMALL)
    assert run.status == 0, run.out + run.err
    assert "libopapi_nn.so" in run.report["device_facts"]["library.echo"]


def test_without_a_header_the_file_gives_the_c_types(opsieve, package, tmp_path):
    (package / HEADER).unlink()
    edit(tmp_path / "blend.py", '"alpha", "y"', 'opsieve.aclnn.scalar("alpha"), "y"')
    edit(tmp_path / "echo.py", '"bias", "gain"', '"bias", aclnn.typed("float", "gain")')
    edit(tmp_path / "echo.py", "    7,", '    aclnn.typed("float", 7),')
    run = opsieve("check", "blend.py", "echo.py", *MINE, *SMALL)
    assert run.status == 0, run.out + run.err
    assert "no header declares aclnnEcho" in run.out + run.err


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"alpha", "y"', '"y", "alpha"', "argument 3 is aclScalar* alpha there, but here it is y"),
        (
            '"y", "total")',
            '"total", "y")',
            "argument 4 is aclTensor* yOut there, but here it is total",
        ),
        ('"wc", 1, 5', '"wc", 1.5', "aclIntArray* weights there, but here it is [wa, wb, wc]"),
        ('"total")', '"total", None)', "it has 5 arguments there, but here None follows"),
    ],
)
def test_a_declaration_that_differs_from_the_header_is_refused(
    opsieve, package, tmp_path, old, new, complaint
):
    edit(tmp_path / "blend.py", old, new)
    run = opsieve("check", "blend.py", *MINE, *SMALL)
    assert run.status == 2 and complaint in run.err
    assert f"blend.py:16: aclnnBlend differs from {package / HEADER}" in run.err


def test_a_header_with_one_more_argument_is_noticed(opsieve, package):
    edit(package / HEADER, "totalOutOptional,", "totalOutOptional, bool fast,")
    run = opsieve("check", "blend.py", *MINE, *SMALL)
    assert run.status == 2 and "argument 6 is bool fast there, but here it is missing" in run.err


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("blend.py", "op.aclnn(", "(", "its file has no op.aclnn"),
        ("blend.py", '"aclnnBlend"', '"aclnnOther"', "the package has no aclnnOther"),
        ("blend.py", '"total")', '"total", when={"with_total": True})', "no op.aclnn of its file"),
        ("echo.py", "-128, 127", "128, 129", "which does not fit int8_t"),
    ],
)
def test_a_call_that_cannot_be_made_leaves_no_verdict(
    opsieve, package, tmp_path, file, old, new, reason
):
    edit(tmp_path / file, old, new)
    run = opsieve("check", file, *MINE, *SMALL)
    assert (run.status, run.report["findings"]) == (3, [])
    assert reason in run.out + run.err


def test_when_chooses_between_functions(opsieve, package, tmp_path):
    other = 'op.aclnn("aclnnOther", "y", "total", when={"wa": -2})\nop.aclnn('
    edit(tmp_path / "blend.py", "op.aclnn(", other)
    tally = opsieve("check", "blend.py", *MINE, *SMALL).report["operators"]["blend"]
    assert tally["unsupported"] > 0 and tally["passed"] > 0
    assert list(tally["coverage"]["wa"]) == ["1"]


@pytest.fixture
def bindings_of(source, monkeypatch):
    monkeypatch.syspath_prepend(source / "python")
    from opsieve.description import describe

    return lambda file: json.loads(
        describe(runpy.run_path(str(file))["op"], str(file), "")["aclnn_bindings"]
    )


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        ('"alfa", "y"', "alfa is no input, attribute or output: did you mean alpha?"),
        ('"alpha"', "aclnnBlend is not given the output y"),
        ('"a", "y"', "a is passed twice"),
        ('["alpha", "y"]', "[alpha, y] must hold only tensors, only numbers or only bools"),
        ('{1}, "y"', "{1} cannot be passed as a constant"),
        ('2**63, "y"', "cannot be passed as a constant"),
        ('opsieve.aclnn.typed("int", "alpha"), "y"', "alpha cannot be passed as int, only as"),
        ('opsieve.aclnn.scalar("alpha", "f16"), "y"', "a scalar of alpha is f64, f32, not f16"),
        ('opsieve.aclnn.coded("alpha", {}), "y"', "alpha is no text attribute"),
        ('opsieve.aclnn.size("a", "alpha"), "y"', "an axis is a whole number"),
        ('opsieve.aclnn.causal_mask(0), "y"', "a causal mask has from 1 to 8192 rows"),
        ('opsieve.aclnn.rstd("a", "y", "alpha"), "y"', "y is no input"),
    ],
)
def test_a_mistake_has_its_line(bindings_of, package, tmp_path, new, complaint):
    edit(tmp_path / "blend.py", '"alpha", "y"', new)
    with pytest.raises(Exception, match="blend.py:16: ") as raised:
        bindings_of(tmp_path / "blend.py")
    assert complaint in str(raised.value)


def test_lists_nz_and_narrow_dtypes_arrive(opsieve, package):
    run = opsieve("check", "experts.py", *MINE, *SMALL)
    assert run.status == 0, run.out + run.err
    assert run.report["operators"]["experts"]["passed"] > 190 and "leaked" not in run.err


def test_faults_in_lists_nz_and_narrow_dtypes_are_exported(opsieve, exported):
    search = ("check", "experts.py", *MINE, *SMALL, "--fail-fast", "--where", "E=2")
    run = opsieve(*search, env={"FAULT": "no_padding"})
    (finding,) = run.report["findings"]
    assert finding["part"] == "ys" and "N>=9" in finding["conditions"]
    program = exported(finding, "experts.py")
    assert program().stdout == "ok\n"
    for fault, output in {"no_padding": "ys", "one_tile": "last", "same_scale": "twice"}.items():
        assert f"{output}: element" in program(FAULT=fault).stdout

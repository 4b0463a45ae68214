"""The operator files that opsieve ships."""

import builtins
import dis
import re
import shutil
import subprocess
import sys
import types

import pytest

from opsieve import library_source

FILES = library_source.files()
NAMES = list(FILES)


def test_ops_lists_them_without_python(opsieve, tmp_path):
    run = opsieve("ops", "--json", tmp_path / "report.json", env={"PATH": ""})
    assert [each["name"] for each in run.report["library"]] == NAMES
    assert all(each["summary"] in run.out for each in run.report["library"])


def test_no_two_files_have_one_name():
    assert len(NAMES) == len(list(library_source.FOLDER.rglob("[!_]*.py"))) >= 12


def test_pytorch_passes_each(opsieve):
    run = opsieve("check", *NAMES, "--device", "aten:cpu", "--cases", 100, "--max-bytes", "16K")
    assert run.status == 0, run.out + run.err
    for tally in map(run.report["operators"].get, NAMES):
        # Small inputs may have outputs that are too large for these bytes.
        assert all("takes the outputs" in reason for reason in tally["left_out_reasons"])
        assert tally["passed"] == 100 - tally["left_out"] >= 90
    assert run.report["operators"]["mhc_sinkhorn"]["vague_cases"] < 10


def test_each_kernel_makes_its_tensors_on_the_device_of_its_inputs(opsieve, files):
    device = ("--device", f"python:{files}/other_default_device.py")
    run = opsieve("check", *NAMES, *device, "--cases", 15, "--max-bytes", "8K", "--fail-fast")
    assert run.status == 0, run.out + run.err
    assert not any(tally["unsupported"] for tally in run.report["operators"].values())


def globals_used_by(code):
    used = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return used.union(*map(globals_used_by, inner))


@pytest.mark.parametrize("name", NAMES)
def test_the_kernel_of_an_exported_test_is_whole(name):
    source = library_source.kernel_source(FILES[name])
    code = compile(f"from __future__ import annotations\n{source}", name, "exec")
    defined = {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_NAME"}
    assert globals_used_by(code) <= {*defined, *vars(builtins), "torch", "F", "Tensor"}
    functions = re.findall(r"^def (\w+)", source, re.MULTILINE)
    assert "kernel" in functions and len(functions) == len(set(functions))
    assert "import opsieve" not in source


@pytest.mark.torch
def test_a_copy_of_each_library_file_loads_in_an_exported_test(source, tmp_path):
    embedded = source / "reports/export/embedded"
    lines = ["import importlib, random, runpy, sys, unittest.mock, torch", "from math import inf"]
    lines += [(embedded / name).read_text() for name in ("declare.py", "provide.py")]
    for name, file in FILES.items():
        copy = str(shutil.copy(file, tmp_path))
        lines += [library_source.imported_source(copy), f"runpy.run_path({copy!r})"]
        lines.append(f"assert DECLARED[{name!r}].__name__ == 'kernel'")
    subprocess.run([sys.executable], input="\n".join(lines), text=True, check=True)


@pytest.mark.torch
def test_each_has_three_planted_faults(source, monkeypatch):
    monkeypatch.syspath_prepend(source)
    from bench.operator_files import planted

    assert sorted(planted.FAULTS) == NAMES
    assert all(callable(planted.faulty_kernel(name, n)) for name in NAMES for n in range(3))


def test_mhc_sinkhorn_is_tested_at_20_iterations(opsieve, files):
    words = ("--where", "num_iters=20", "--fail-fast", "--shrink-time", 0)
    run = opsieve("check", "mhc_sinkhorn", *on_the_a2(files), *words, env={"FORM": "zeros"})
    assert [each["check"] for each in run.report["findings"]] == ["value"]


@pytest.mark.parametrize(
    ("name", "fault", "conditions"),
    [
        ("rms_norm_backward", 0, "dtype="),
        ("mhc_post", 0, "h_res=given n=6"),
        ("quantize", 1, "zero_points=given"),
    ],
)
def test_a_planted_fault_is_explained_and_replays(opsieve, source, name, fault, conditions):
    device = ("--device", f"python:{source}/bench/operator_files/planted.py")
    planted = {"PLANTED": str(fault)}
    words = ("--cases", 500, "--max-bytes", "256K", "--fail-fast")
    (finding,) = opsieve("check", f"npu_{name}", *device, *words, env=planted).report["findings"]
    assert all(each in " ".join(finding["conditions"]) for each in conditions.split())
    assert opsieve("replay", "findings", *device, env=planted).status == 1


def test_undefined_elements_may_change_but_the_least_mx_scale_may_not(opsieve, files):
    device = ("--device", f"python:{files}/careless_kernels.py", "--target", "950")
    words = ("--cases", 60, "--max-bytes", "4K", "--shrink-time", 0)
    run = opsieve("check", "clipped_swiglu", "dynamic_mx_quant", *device, *words)
    found = {(each["operator"], each["part"]) for each in run.report["findings"]}
    assert found == {("dynamic_mx_quant", "mxscale")}, run.out


@pytest.mark.torch
@pytest.mark.parametrize("routine", ["golden", "kernel"])
def test_dynamic_mx_quant_pads_no_short_row_to_a_whole_block(routine):
    import torch

    from opsieve import e2m1x2
    from opsieve.library.quant.dynamic_mx_quant import op

    sizes = []

    class Sizes(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.append(result.numel() if torch.is_tensor(result) else 0)
            return result

    x = torch.ones(100, 2, dtype=torch.bfloat16)
    with Sizes():
        op.routines[routine].function(x, -1, "rint", e2m1x2, 1024, 0)
    assert x.numel() <= max(sizes) <= 16 * x.numel()


def test_a_matrix_product_gets_several_tiles_each_way(opsieve, tmp_path):
    (tmp_path / "shapes.py").write_text(
        "def transpose_batchmatmul(x, weight, perm_x1, batch_split_factor):\n"
        "    print(x.shape[perm_x1[1]], *weight.shape[1:], file=open('shapes.txt', 'a'))\n"
        "    raise NotImplementedError\n"
    )
    words = ("--device", "python:shapes.py", "--cases", 150, "--where", "elements>=65536")
    opsieve("check", "transpose_batchmatmul", *words)
    lines = (tmp_path / "shapes.txt").read_text().splitlines()
    assert sum(min(map(int, each.split())) > 128 for each in lines) >= 3


def on_the_a2(files):
    return "--device", f"python:{files}/a2_kernels.py", "--cases", 150, "--max-bytes", "64K"


def test_the_a2_may_round_and_refuse_as_its_kernels_do(opsieve, files):
    names = "add_rms_norm dynamic_quant mhc_post rms_norm rms_norm_backward swiglu swiglu_backward"
    run = opsieve("check", *names.split(), *on_the_a2(files), "--target", "a2")
    assert run.status == 0, run.out + run.err
    tallies = run.report["operators"]
    assert tallies["mhc_post"]["declined"] > 0 and tallies["mhc_post"]["passed"] > 100


def test_the_a2_may_refuse_an_empty_gradient(opsieve, files):
    words = ("--target", "a2", "--where", "T=0,1")
    run = opsieve("check", "rms_norm_backward", *on_the_a2(files), *words)
    assert run.status == 0, run.out + run.err
    assert run.report["operators"]["rms_norm_backward"]["declined"] > 0


def test_the_limits_of_the_a2_excuse_no_other_chip(opsieve, files):
    run = opsieve("check", "mhc_post", *on_the_a2(files), "--target", "950", "--fail-fast")
    assert [each["check"] for each in run.report["findings"]] == ["refused-valid"]


@pytest.mark.parametrize(("form", "status"), [("unrounded", 0), ("narrow_rstd", 1)])
def test_add_rms_norm_allows_one_rounding_and_no_other(opsieve, files, form, status):
    run = opsieve("check", "add_rms_norm", *on_the_a2(files), "--fail-fast", env={"FORM": form})
    assert run.status == status, run.out + run.err


def test_an_operator_that_the_chip_lacks_has_no_verdict(opsieve, files):
    run = opsieve("check", "mhc_sinkhorn", *on_the_a2(files))
    assert (run.status, run.report["findings"]) == (3, [])


@pytest.mark.torch
def test_on_an_npu_each_calls_torch_npu_by_its_schema(files, monkeypatch):
    monkeypatch.syspath_prepend(files)
    import schemas

    called = schemas.called_by_library()
    assert called.pop("ascend_quant") == {"npu_quantize"}
    assert called.pop("scatter_nd_update") == {"npu_scatter_nd_update_"}
    others = [name for name in called if f"npu_{name}" not in called[name]]
    assert others == ["repeat_interleave", "repeat_interleave_tensor"]

"""The library's op.aclnn lines, on packages that have the vendor's prototypes."""

import runpy
from pathlib import Path

import pytest
from library_package import build_package, serving

from opsieve import files, library_source

HERE = Path(__file__).resolve().parent


def functions_in(file):
    return {name: each for name, each in runpy.run_path(str(file)).items() if name[:5] == "aclnn"}


AREAS = {file.stem: functions_in(file) for file in sorted(HERE.glob("package/library/*.py"))}
CALLED_BY = {
    name: {each.function for each in files.module_of(str(file)).op.aclnn_calls}
    for name, file in library_source.files().items()
}


def test_every_operator_has_a_binding_that_is_tested_here():
    served = {name for functions in AREAS.values() for name in functions}
    assert [name for name, called in CALLED_BY.items() if not called] == ["fusion_attention_grad"]
    assert set().union(*CALLED_BY.values()) == served


def test_the_tables_of_every_function_can_be_imported():
    assert set().union(*CALLED_BY.values()) <= {each["name"] for each in library_source.functions()}


@pytest.mark.parametrize("area", AREAS)
def test_each_operator_passes_through_its_binding(opsieve, package, build, tmp_path, area):
    functions, folder = AREAS[area], tmp_path / "library"
    build_package(functions, folder, build / "tests/aclnn")
    names = [name for name, called in CALLED_BY.items() if called & functions.keys()]
    words = ("--device", "aclnn,package=library", "--cases", 30, "--max-bytes", "16K")
    words += ("--where", "is_output_kv=true") if "kv_rmsnorm_rope_cache" in names else ()
    with serving(functions, folder) as called:
        run = opsieve("check", *names, *words, "--fail-fast", env={"LIBRARY_PACKAGE": str(folder)})
    assert run.status == 0, run.out + run.err
    assert called == functions.keys()
    assert all(f"prototype.{name}" in run.report["device_facts"] for name in functions)
    assert all(run.report["operators"][name]["passed"] > 0 for name in names)

"""find_package(opsieve), as a team's own project uses it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

HEAD = "cmake_minimum_required(VERSION 3.20)\nproject(mine NONE)\nenable_testing()\n"
MORE_TESTS = r"""
TEST(Replay, IsTrueOnlyForAPass) {
  EXPECT_TRUE(opsieve::replay(SOURCE "/case.json", "sim"));
  EXPECT_FALSE(opsieve::replay(SOURCE "/case.json", DEVICE));
  EXPECT_FALSE(opsieve::replay("'; true '", "sim"));
}
"""


@pytest.fixture
def run(tmp_path):
    def run(*words, **variables):
        env = os.environ | {"PYTHONPATH": "", **variables}
        done = subprocess.run(
            words, cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        return done.returncode, done.stdout.decode()

    return run


@pytest.fixture
def cmake(run, cached):
    return lambda *words: run(cached("CMAKE_COMMAND"), *words)


@pytest.fixture
def ctest(run, cached):
    return lambda *words: run(cached("CMAKE_CTEST_COMMAND"), "--test-dir", "built", *words)


@pytest.fixture
def configure(cmake, cached):
    kept = [f"-D{name}={cached(name)}" for name in ("CMAKE_MAKE_PROGRAM", "CMAKE_CXX_COMPILER")]
    common = ["-S", "team's 算子", "-B", "built", "-G", cached("CMAKE_GENERATOR"), *kept]
    return lambda *words: cmake(*common, *words)


@pytest.fixture
def project(source, tmp_path):
    return Path(shutil.copytree(source / "examples/project", tmp_path / "team's 算子"))


@pytest.mark.torch
def test_the_example_passes_and_then_fails_with_a_minimal_case(
    tree, project, configure, cmake, ctest, cached, source
):
    shutil.copy(min(source.glob("tests/runs/released/repeat*.json")), project / "case.json")
    with open(project / "kernels_test.cpp", "a") as file:
        file.write(MORE_TESTS)
    status, out = configure(f"-DCMAKE_PREFIX_PATH={tree}", f"-DGTest_DIR={cached('GTest_DIR')}")
    assert status == 0, out
    assert cmake("--build", "built", "-j", "1")[0] == 0
    files = sorted(project.rglob("*"))
    status, out = ctest("--output-on-failure")
    assert status == 0 and "opsieve.row_sum" in out and "out of 3" in out, out
    assert sorted(project.rglob("*")) == files

    kernel = project / "kernels.cpp"
    kernel.write_text(kernel.read_text().replace("y[row] += tile", "y[row] = tile"))
    assert cmake("--build", "built", "--target", "my_kernels")[0] == 0
    status, out = ctest("--output-on-failure", "-R", "RowSum")
    assert status != 0
    case, _ = json.JSONDecoder().raw_decode(out[out.index('{\n  "opsieve_case"') :])
    assert (case["finding"]["check"], case["dims"]["D"]) == ("value", 65)


def test_a_wheel_has_it_too_and_only_a_pass_passes(tree, project, configure, ctest, run, tmp_path):
    # As pyproject.toml lays a wheel out.
    package = shutil.copytree(tree / "lib/opsieve/python/opsieve", tmp_path / "site/opsieve")
    shutil.copytree(tree, package / "_native", copy_function=os.link)
    script = "import opsieve; print(opsieve.get_cmake_dir(), end='')"
    _, folder = run(sys.executable, "-c", script, PYTHONPATH=str(tmp_path / "site"))
    assert folder == str(package / "_native/lib/cmake/opsieve")

    (project / "CMakeLists.txt").write_text(
        f"""{HEAD}find_package(opsieve REQUIRED)
        find_package(opsieve 0.2 REQUIRED)
        set(small CASES 300 OPTIONS --max-bytes 16K --fail-fast)
        opsieve_add_tests(OPERATORS anti_quant mhc_pre DEVICE sim ${{small}})
        set(faulty sim,fault=quant.one_scale_divides)
        opsieve_add_tests(OPERATORS anti_quant DEVICE ${{faulty}} PREFIX wrong ${{small}})
        opsieve_add_tests(OPERATORS anti_quant DEVICE plugin:none.so PREFIX absent)
        opsieve_add_tests(OPERATORS a/b.py a/b.py::c DEVICE sim PROPERTIES DISABLED ON)
        """
    )
    status, out = configure(f"-Dopsieve_DIR={folder}")
    assert status == 0, out
    ctest("-L", "opsieve", "--output-junit", "results.xml")
    results = ElementTree.parse(tmp_path / "built/results.xml").iter("testcase")
    assert {each.get("name"): each.get("status") for each in results} == {
        "opsieve.anti_quant": "run",
        "opsieve.mhc_pre": "run",
        "wrong.anti_quant": "fail",
        "absent.anti_quant": "fail",
        "opsieve.b": "disabled",
        "opsieve.c": "disabled",
    }
    assert list(tmp_path.glob("built/findings/wrong.anti_quant/anti_quant-*.json"))


@pytest.mark.parametrize(
    ("version", "arguments", "complaint"),
    [
        ("", "OPERATORS anti_quant", "needs DEVICE"),
        ("", "anti_quant DEVICE sim", "does not take anti_quant"),
        ("99", "", 'requested version "99"'),
    ],
)
def test_a_mistake_stops_cmake(tree, project, configure, version, arguments, complaint):
    lines = f"find_package(opsieve {version} REQUIRED)\nopsieve_add_tests({arguments})\n"
    (project / "CMakeLists.txt").write_text(HEAD + lines)
    status, out = configure(f"-DCMAKE_PREFIX_PATH={tree}")
    assert status != 0 and complaint in " ".join(out.split())

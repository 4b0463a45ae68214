"""`cmake --install` gives a tree that works after it is moved."""

import os
import re
import subprocess
import sys

import pytest

SMALL = ("--cases", "40", "--max-bytes", "64K")


@pytest.fixture
def run(tmp_path):
    """With nothing of the toolchain in the environment."""

    def run(*words, **variables):
        env = {"PATH": os.defpath, **variables}
        return subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_it_loads_nothing_from_the_build_or_the_toolchain(tree, run):
    files = [tree / "bin/opsieve", tree / "bin/opsieve-worker", *tree.glob("lib/opsieve/*.so")]
    for file in files:
        listed = run("ldd", file).stdout
        assert "libc.so" in listed and "not found" not in listed
        if file.name != "libopsieve_torch.so":
            for library in re.findall(r"=> (.*) \(", listed):
                assert library.startswith((str(tree), "/lib", "/usr/lib")), file


def test_the_software_npu(tree, run):
    done = run(tree / "bin/opsieve", "check", "--device", "sim", *SMALL)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_libtorch_module_or_a_message_that_it_was_left_out(tree, run, build):
    words = (tree / "bin/opsieve", "check", "anti_quant", "--device", "aten:cpu", *SMALL)
    module = tree / "lib/opsieve/libopsieve_torch.so"
    assert module.exists() == (build / "lib/opsieve" / module.name).exists()
    if module.exists():
        done = run(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        module.unlink()
    done = run(*words)
    assert done.returncode == 3
    assert "built without libtorch" in done.stderr


def test_a_plugin_needs_only_the_installed_header(tree, run, cached, source, tmp_path):
    compiler = [cached("CMAKE_CXX_COMPILER"), "-std=c++20", "-shared", "-fPIC", "-MD"]
    plugin = source / "examples/plugin/kernels.cpp"
    subprocess.run(
        [*compiler, "-I", tree / "include", plugin, "-o", "mine.so"], cwd=tmp_path, check=True
    )
    assert "here/include/opsieve/dlpack/dlpack.h" in (tmp_path / "mine.d").read_text()
    done = run(tree / "bin/opsieve", "check", "--device", "plugin:mine.so", *SMALL)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_python_package_finds_its_own_program_and_header(tree, run):
    script = (
        "import opsieve, opsieve.program\n"
        "print(opsieve.program.find_program(), opsieve.get_include(), sep='\\n')\n"
        "print(opsieve.check('anti_quant', device='sim', cases=5)['cases'] > 0)"
    )
    done = run(sys.executable, "-c", script, PYTHONPATH=str(tree / "lib/opsieve/python"))
    lines = done.stdout.splitlines()
    assert lines[:2] == [str(tree / "bin/opsieve"), str(tree / "include")], done.stderr
    assert lines[-1] == "True"


def test_fuzz_says_when_its_target_was_left_out(tree, run):
    done = run(tree / "bin/opsieve", "fuzz", "anti_quant", "--device", "sim")
    assert done.returncode == 3
    assert "built without its fuzz target" in done.stderr

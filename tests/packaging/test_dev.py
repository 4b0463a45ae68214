"""What ./dev does with no conda on PATH, against stand-ins for Debian's tools."""

import shutil
import subprocess

import pytest

TOOLS = "bash cat cmp dirname env flock mkdir rm sed tail"


@pytest.fixture
def dev(source, tmp_path):
    shutil.copy(source / "dev", tmp_path)
    shutil.copy(source / "environment.yml", tmp_path)
    shutil.copytree(source / "packaging", tmp_path / "packaging")
    tools = tmp_path / "tools"
    tools.mkdir()
    for tool in TOOLS.split():
        (tools / tool).symlink_to(shutil.which(tool))

    def run(*words, user, lacks, **variables):
        stand_ins = {
            "id": f"echo {user}",
            "dpkg-query": f'case "$*" in *" {lacks}") exit 1 ;; esac; echo installed',
            "apt-get": 'echo "apt-get $*" >>calls',
            "cmake": 'echo "cmake $*" >>calls; echo "the devices" >build/left-out.txt; mkdir -p '
            "build/sanitize",
        }
        for name, script in stand_ins.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        (tmp_path / "calls").write_text("")
        env = {"PATH": str(tools), **variables}
        done = subprocess.run(
            ["./dev", *words], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        return done.returncode, done.stderr, (tmp_path / "calls").read_text()

    return run


def test_root_installs_only_what_is_missing_and_is_told_what_is_left_out(dev):
    status, said, calls = dev("build", user=0, lacks="libhwy-dev")
    assert status == 0, said
    assert "install --yes --no-install-recommends libhwy-dev\n" in calls
    assert "--preset debian-release" in calls and "--target fuzzers" in calls
    assert "dev: left out the devices" in said


@pytest.mark.parametrize("user, variables", [(1000, {}), (0, {"OPSIEVE_NO_APT": "1"})])
def test_who_may_not_install_gets_the_command(dev, user, variables):
    status, said, calls = dev("build", user=user, lacks="libhwy-dev", **variables)
    assert (status, calls) == (2, "")
    assert "sudo apt-get install libhwy-dev\n" in said


def test_without_clang_the_rest_is_built(dev):
    status, said, calls = dev("build", user=1000, lacks="clang-19")
    assert status == 0, said
    assert "--target program" in calls and "--target fuzzers" not in calls
    assert "sudo apt-get install clang-19\n" in said and "left out the fuzz targets" in said


def test_the_linters_say_that_they_need_conda(dev):
    status, said, _ = dev("lint", user=0, lacks="nothing")
    assert status == 2
    assert "micromamba, mamba or conda" in said

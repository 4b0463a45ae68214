"""A project's opsieve.toml fills in what the command line leaves out."""

import json
import subprocess

import pytest

SETTINGS = """\
device = "sim,fault=quant.int4_minus_eight"
operators = ["anti_quant"]
max_bytes = "16K"
skip = ["overrun", "unwritten"]
out = "results"
time = 600

[check]
cases = 200
seed = 7
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "opsieve.toml").write_text(SETTINGS)
    return tmp_path


def test_the_file_sets_up_a_search_and_its_replay(opsieve, project):
    run = opsieve("check")
    assert run.status == 1 and run.out.startswith("settings from opsieve.toml\n")
    assert list(run.report["operators"]) == ["anti_quant"] and run.report["seed"] == 7
    assert run.report["skipped_checks"] == ["overrun", "unwritten"]
    assert run.report["parts"][0]["limit"] == "--cases 200"
    assert opsieve("replay", "results").status == 1
    assert opsieve("replay", "results", "--no-config").status == 0


def test_the_command_line_wins(opsieve, project):
    run = opsieve("check", "mhc_pre", "--device", "sim", "--skip", "timeout", "--time", 0.01)
    assert list(run.report["operators"]) == ["mhc_pre"] and run.report["device"] == "sim"
    assert run.report["skipped_checks"] == ["timeout"]
    assert run.report["parts"][0]["limit"] == "--time 0.01"


def from_below(build, folder, *arguments):
    folder.mkdir(exist_ok=True)
    command = [build / "bin" / "opsieve", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_paths_start_at_the_file(build, project):
    assert from_below(build, project / "kernels", "check").returncode == 1
    assert list(project.glob("results/*.json")) and not list(project.glob("kernels/*"))
    (project / "opsieve.toml").write_text('device = "python:mine.py,to=cpu"')
    assert "python:../mine.py,to=cpu" in from_below(build, project / "kernels", "check").stderr


@pytest.mark.parametrize("barrier", ["repository", "shared folder"])
def test_a_file_that_is_not_the_projects_is_not_read(build, project, barrier):
    (project / "inner").mkdir()
    if barrier == "repository":
        (project / "inner/.git").mkdir()
    else:
        project.chmod(0o777)
    done = from_below(build, project / "inner", "check", "--cases", "1", "--json", "-")
    assert json.loads(done.stdout)["seed"] == 0


def test_a_byte_order_mark_and_crlf_change_nothing(opsieve, project):
    plain = opsieve("check").report["operators"]
    (project / "other.toml").write_bytes(SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))
    (project / "opsieve.toml").unlink()
    assert opsieve("check", "--config", "other.toml").report["operators"] == plain


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\ndevcie = "sim"', "opsieve.toml:2: devcie: is not a setting (did you mean device?)"),
        ("[chekc]\ntime = 1", "[chekc] is not a command (did you mean check?)"),
        ("[replay]\ntime = 1", "opsieve.toml:2: replay.time: is not a setting"),
        ('time = "soon"', "opsieve.toml:1: time: --time: soon is not a number of seconds"),
        ('fail-fast = "yes"', "fail-fast: must be true or false"),
        ("seed = [1, 2]", "opsieve.toml:1: seed: "),
        ("where = [[1]]", "opsieve.toml:1: where: must be text"),
        ('device = "sim', "opsieve.toml:1:"),
    ],
)
def test_a_mistake_is_named_with_its_line(opsieve, tmp_path, text, words):
    (tmp_path / "opsieve.toml").write_text(text)
    run = opsieve("check")
    assert run.status == 2 and words in run.err


@pytest.mark.parametrize("name", ["half_rope", "rms_norm"])
def test_a_name_is_found_in_the_projects_files_before_the_library(opsieve, source, tmp_path, name):
    text = (source / "examples/operators/half_rope.py").read_text()
    (tmp_path / "mine.py").write_text(text.replace('"half_rope"', f'"{name}"'))
    (tmp_path / "opsieve.toml").write_text('operators = ["mine.py", "not_needed.py"]')
    run = opsieve("ops", name, "--json", "-")
    assert run.status == 0, run.err
    assert list(json.loads(run.out)["operators"][0]["inputs"]) == ["x", "cos", "sin"]


def test_a_built_in_operator_needs_none_of_the_projects_files(opsieve, tmp_path):
    (tmp_path / "opsieve.toml").write_text('operators = ["missing.py"]')
    assert opsieve("check", "anti_quant", "--device", "sim", "--cases", 5).status == 0
    assert "missing.py" in opsieve("check", "half_rope").err

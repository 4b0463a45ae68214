"""opsieve-ci, as the jobs of several CI systems call it."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest

SEARCH = ("anti_quant", "--cases", "200", "--max-bytes", "64K")
FAULTY = ("--device", "sim,fault=quant.int4_minus_eight")


@pytest.fixture
def ci(source, build, tmp_path):
    def run(*words, program=build / "bin/opsieve", **variables):
        return subprocess.run(
            [source / "packaging/opsieve-ci", *words],
            cwd=tmp_path,
            env={"PATH": os.defpath, "OPSIEVE_PROGRAM": str(program), **variables},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def words_of(ci, tmp_path):
    """What the script gives the program."""
    echo = tmp_path / "echo"
    echo.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    echo.chmod(0o755)
    return lambda *words, **variables: ci(*words, program=echo, **variables).stdout.splitlines()


def test_two_jobs_and_a_merge_give_the_cases_and_the_finding_of_one_run(ci, opsieve, tmp_path):
    for job in ("1", "2"):
        done = ci("check", *SEARCH, *FAULTY, OPSIEVE_SHARD=f"{job}/2", OPSIEVE_RESULTS=f"job {job}")
        assert done.returncode == 1, done.stdout + done.stderr
        assert (tmp_path / f"job {job}/check-{job}of2.html").exists()
    assert ci("merge", "job 1/findings", "job 2/findings").returncode == 1

    results = tmp_path / "opsieve-results"
    merged = json.loads((results / "merge.json").read_text())
    whole = opsieve("check", *SEARCH, *FAULTY).report
    assert (merged["cases"], merged["gaps"]) == (whole["cases"], [])
    assert len(merged["findings"]) == len(whole["findings"]) == 1
    assert ElementTree.parse(results / "merge.xml").find(".//failure") is not None
    assert ci("replay", results / "merged", *FAULTY).returncode == 1
    assert ci("replay", results / "merged", "--device=sim").returncode == 0


def test_a_run_that_cannot_start_leaves_no_earlier_report(ci, tmp_path):
    assert ci("check", *SEARCH, "--device", "sim").returncode == 0
    assert (tmp_path / "opsieve-results/check.xml").exists()
    assert ci("check", "no_such_operator", "--device", "sim").returncode == 2
    assert not list(tmp_path.glob("opsieve-results/check.*"))


def test_a_file_of_the_users_is_not_taken_for_an_earlier_report(ci, tmp_path):
    (tmp_path / "check.html").write_text("<p>mine</p>")
    assert ci("check", *SEARCH, "--device", "sim", OPSIEVE_RESULTS=".").returncode == 2
    assert (tmp_path / "check.html").read_text() == "<p>mine</p>"


@pytest.mark.parametrize(
    "variables",
    [
        {"OPSIEVE_SHARD": "3/4", "CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "2"},
        {"CI_NODE_INDEX": "3", "CI_NODE_TOTAL": "4"},
        {"CIRCLE_NODE_INDEX": "2", "CIRCLE_NODE_TOTAL": "4"},
        {"BUILDKITE_PARALLEL_JOB": "2", "BUILDKITE_PARALLEL_JOB_COUNT": "4"},
        {"JOB_COMPLETION_INDEX": "2", "OPSIEVE_SHARDS": "4"},
        {"SLURM_ARRAY_TASK_ID": "2", "SLURM_ARRAY_TASK_MIN": "0", "SLURM_ARRAY_TASK_COUNT": "4"},
        {"SLURM_ARRAY_TASK_ID": "3", "SLURM_ARRAY_TASK_MIN": "1", "SLURM_ARRAY_TASK_COUNT": "4"},
    ],
)
def test_the_third_job_of_four_takes_the_third_shard(words_of, variables):
    assert "--shard=3/4" in words_of("check", "--device=sim", **variables)


def test_only_a_job_that_asks_or_was_requeued_resumes(words_of):
    assert "--resume" not in words_of("check", "--device=sim", SLURM_RESTART_COUNT="0")
    assert "--resume" in words_of("check", "--device=sim", SLURM_RESTART_COUNT="1")
    assert "--resume" in words_of("check", "--device=sim", OPSIEVE_RESUME="1")
    assert "--resume" in words_of("check", "--device=sim", OPSIEVE_RESUME="True")
    for no in ("0", "false", "NO", "off", ""):
        assert "--resume" not in words_of("check", "--device=sim", OPSIEVE_RESUME=no)


def test_arguments_stay_text(words_of):
    words = ["--device", "python:my $(kernel) *.py", "--where", "T<=5"]
    assert words_of("check", *words)[-4:] == words


@pytest.mark.parametrize(
    "variables, message",
    [
        ({"OPSIEVE_SHARD": "3"}, "OPSIEVE_SHARD is '3', not I/N"),
        ({"OPSIEVE_SHARD": "0/4"}, "not one of 4 shards that count from 1"),
        ({"OPSIEVE_SHARD": "1+1/4"}, "must be a whole number"),
        ({"JOB_COMPLETION_INDEX": "1"}, "OPSIEVE_SHARDS is ''"),
        ({"OPSIEVE_RESUME": "maybe"}, "OPSIEVE_RESUME is 'maybe'"),
        ({"program": "nowhere"}, "nowhere was not found"),
    ],
)
def test_bad_settings_are_named(ci, variables, message):
    done = ci("check", "--device=sim", **variables)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_job_must_name_its_device(ci):
    done = ci("check")
    assert done.returncode == 2
    assert "needs --device" in done.stderr

"""A run passes only if the kernel was tested, and a healthy device passes."""

import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from processes import running, wait_until

REPEAT = "repeat_interleave_backward"
SEARCH = ["--cases", 400, "--max-bytes", "4M"]


@pytest.fixture(scope="module")
def partial(compile_plugin):
    library = compile_plugin("partial.c")
    return lambda *options: ["--device", ",".join([f"plugin:{library}", *options])]


def errors_in(path):
    return [error.text for error in ElementTree.parse(path).iter("error")]


@pytest.mark.parametrize(
    ("option", "words", "where"),
    [
        ("lacks=bf16", "with dtype=bf16 could not be run: not written yet", "dtype!=bf16"),
        ("memory=64", "of size small", "elements<=64"),
        ("memory=4", "could not be run: the card is full", "elements<="),
    ],
)
def test_a_lost_subset_gives_no_verdict_until_it_is_declared(
    opsieve, partial, tmp_path, option, words, where
):
    reports = ["--junit", "run.xml", "--html", "run.html"]
    run = opsieve("check", REPEAT, *partial(option), *SEARCH, *reports)
    assert (run.status, run.report["outcome"]) == (3, "no-verdict")
    assert run.out.endswith(": no verdict\n") and words in run.out and words in run.err
    (shortfall,) = run.report["shortfalls"]
    assert (shortfall["cause"], shortfall["operator"]) == ("not-run", REPEAT)
    assert shortfall["where"].startswith(where) and shortfall["where"] in run.out
    assert words in errors_in(tmp_path / "run.xml")[0]
    assert words in (tmp_path / "run.html").read_text()
    merged = opsieve("merge", "findings", "--out", "all")
    assert merged.status == 3 and merged.report["shortfalls"] == [shortfall]

    declared = partial(option, f"where={shortfall['where']}")
    for remedy in (declared, [*partial(option), "--where", shortfall["where"]]):
        run = opsieve("check", REPEAT, *remedy, *SEARCH)
        assert (run.status, run.report["outcome"], run.report["shortfalls"]) == (0, "pass", [])


def test_no_subset_is_offered_if_only_empty_cases_were_answered(opsieve, partial):
    run = opsieve("check", REPEAT, *partial("memory=0"), *SEARCH)
    (shortfall,) = run.report["shortfalls"]
    assert (run.status, shortfall["cause"], shortfall["where"]) == (3, "not-run", None)


def test_a_device_may_lack_only_an_operator_that_nobody_named(opsieve, partial):
    few = ["--cases", 60, "--max-bytes", "64K"]
    assert opsieve("check", *partial(), *few).status == 0
    run = opsieve("check", REPEAT, "anti_quant", *partial(), *few)
    assert run.status == 3 and "anti_quant: no answer was judged in 60 cases" in run.out
    assert [each["operator"] for each in run.report["shortfalls"]] == ["anti_quant"]
    assert opsieve("check", *partial("lacks=all"), *few).status == 3


def test_a_kernel_that_turns_down_some_views_has_been_tested(opsieve, partial):
    run = opsieve("check", REPEAT, *partial("lacks=views"), *SEARCH)
    assert run.status == 0 and run.report["operators"][REPEAT]["lost"] > 0


def test_findings_come_before_what_was_not_tested(opsieve, partial):
    run = opsieve("check", REPEAT, *partial("lacks=bf16", "zeros=0"), *SEARCH, "--fail-fast")
    assert (run.status, run.report["outcome"]) == (1, "findings")


def test_a_stored_case_that_is_not_run_gives_no_verdict(opsieve, partial, source):
    cases = source / "corpus/upstream" / REPEAT
    files = [cases / "dim-0-f32-int.json", cases / "dim-0-bf16-int.json"]
    assert opsieve("replay", *files, *partial()).status == 0
    run = opsieve("replay", *files, *partial("lacks=bf16"))
    assert run.status == 3 and "1 of 2 cases could not be run" in run.out
    # The first is declared away. The second is of an operator that the device lacks.
    assert opsieve("replay", *files, cases / "dim-0-f16-int.json", *partial()).status == 0
    other = source / "corpus/upstream/anti_quant"
    assert opsieve("replay", *files, other / "01-int8-to-f16.json", *partial()).status == 3


def test_a_default_run_reaches_every_size_of_a_slow_kernel(opsieve, partial):
    """It also has a card that is too small for the largest class, which is healthy."""
    run = opsieve("check", REPEAT, *partial("milliseconds=200", f"memory={2**22}"))
    tally = run.report["operators"][REPEAT]
    assert run.status == 0 and tally["exhausted"] > 0
    assert run.out.endswith("no findings; sizes not reached: vast\n")
    sizes = {"tiny", "small", "medium", "broad", "tall", "large", "huge"}
    assert set(tally["coverage"]["size"]) == sizes
    again = opsieve("check", REPEAT, *partial("milliseconds=200", f"memory={2**22}"), "--resume")
    assert again.report["operators"] == run.report["operators"]


def test_a_run_that_was_given_too_little_says_what_it_did_not_reach(opsieve, partial):
    run = opsieve("check", REPEAT, *partial(), "--cases", 5)
    missed = run.report["operators"][REPEAT]["sizes_not_reached"]
    assert run.status == 0 and {"huge", "vast"} <= set(missed)
    assert run.out.endswith(f"sizes not reached: {', '.join(missed)}\n")
    run = opsieve("check", REPEAT, *partial(), "--cases", 200, "--where", "elements<=64")
    assert run.out.endswith(": no findings\n")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["check", "replay"])
def test_an_interrupted_run_has_no_verdict(build, partial, source, tmp_path, command, stop):
    case = source / "corpus/upstream" / REPEAT / "dim-0-f32-int.json"
    work = [REPEAT, "--time", 600] if command == "check" else [case] * 2000
    reports = ["--junit", "run.xml", "--json", "run.json"]
    with running(build, tmp_path, command, *work, *partial("milliseconds=5"), *reports) as process:
        assert process.stdout.readline().startswith("device ")
        process.send_signal(stop)
        assert process.stdout.read().endswith(": no verdict\n")
        assert process.wait() == 3
    assert errors_in(tmp_path / "run.xml") == ["the run was interrupted"]
    assert json.loads((tmp_path / "run.json").read_text())["outcome"] == "no-verdict"


@pytest.mark.torch
def test_a_run_that_is_interrupted_as_it_starts_has_no_verdict(build, tmp_path):
    (tmp_path / "op.py").write_text("import time\nopen('started', 'w')\ntime.sleep(600)\n")
    with running(build, tmp_path, "check", "op.py", "--junit", "run.xml") as process:
        wait_until((tmp_path / "started").exists)
        process.terminate()
        assert process.wait() == 3
    assert errors_in(tmp_path / "run.xml") == ["the run was interrupted"]


def test_a_device_that_cannot_start_leaves_no_earlier_report(opsieve, partial, tmp_path):
    assert opsieve("check", REPEAT, *partial(), "--cases", 20, "--junit", "run.xml").status == 0
    run = opsieve("check", REPEAT, "--device", "plugin:gone.so", "--junit", "run.xml")
    assert (run.status, run.report["outcome"]) == (3, "no-verdict")
    assert "gone.so" in errors_in(tmp_path / "run.xml")[0]


@pytest.mark.parametrize(
    ("option", "test", "words"),
    [
        ("lacks=bf16", f"*{REPEAT}.agrees*", "with dtype=bf16 could not be run"),
        ("lacks=all", "*device*", "answers none of the operators"),
    ],
)
def test_the_property_tests_fail_with_no_verdict(build, partial, tmp_path, option, test, words):
    def run(device):
        return subprocess.run(
            [build / "bin/opsieve-properties", f"--gtest_filter={test}"],
            cwd=tmp_path,
            env={**os.environ, "OPSIEVE_DEVICE": device, "RC_PARAMS": "max_success=60"},
            capture_output=True,
            text=True,
        )

    assert run(partial()[1]).returncode == 0
    done = run(partial(option)[1])
    assert done.returncode == 1 and "no verdict: " in done.stdout and words in done.stdout

"""Whatever a device does to its process, the run goes on and leaves nothing behind."""

import json
import os
import signal

import pytest
from processes import living_in, running, wait_until

REPEAT = "repeat_interleave_backward"
ROPE = "apply_rotary_pos_emb"
SMALL = ["--max-bytes", "64K"]


def events(folder, kind):
    """The process and the device's name, for each such line of the log."""
    log = folder / "log"
    lines = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
    return [tuple(words[1:]) for words in lines if words[0] == kind]


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        ("segfault", ["died of SIGSEGV", "tile 7 is out of range"]),
        ("exit", ["exited with status 0"]),
        ("kill", ["died of SIGKILL"]),
        ("kill-group", ["died of SIGKILL"]),
        ("fault-card", ["vector core exception"]),
    ],
)
def test_a_crash_on_one_case_in_a_hundred_is_a_finding(opsieve, unruly, tmp_path, deed, words):
    device = unruly(deed, every=101)
    run = opsieve("check", REPEAT, "--device", device, "--cases", 600, *SMALL)
    assert run.status == 1, run.out + run.err
    assert {finding["check"] for finding in run.report["findings"]} == {"crash"}
    assert all(word in run.out for word in words)
    tally = run.report["operators"][REPEAT]
    assert tally["passed"] > 400 and tally["failed"] > 0
    assert living_in(tmp_path) == []
    assert opsieve("replay", "findings", "--device", device).status == 1
    assert opsieve("replay", "findings", "--device", unruly()).status == 0


def test_a_hang_is_a_finding_and_the_run_goes_on(opsieve, unruly, tmp_path):
    limits = ["--cases", 600, "--timeout", 1, "--shrink-time", 0, *SMALL]
    run = opsieve("check", REPEAT, "--device", unruly("fork-and-hang", every=101), *limits)
    assert {finding["check"] for finding in run.report["findings"]} == {"timeout"}
    assert run.report["operators"][REPEAT]["passed"] > 400
    assert living_in(tmp_path) == []


@pytest.mark.parametrize("deed", ["fork", "fork-and-return", "flood"])
def test_forking_and_printing_are_no_findings(opsieve, unruly, tmp_path, deed):
    run = opsieve("check", REPEAT, "--device", unruly(deed, every=5), "--cases", 100, *SMALL)
    assert run.status == 0, run.out
    assert run.report["cases"] > 90
    assert len(run.out) < 2000 and run.err == ""
    assert living_in(tmp_path) == []


def test_a_card_that_does_not_recover_ends_the_run(opsieve, unruly):
    run = opsieve("check", REPEAT, "--device", unruly("kill-card", every=101), "--cases", 600)
    assert run.status == 3
    assert "has not recovered from this fault: vector core exception" in run.err
    assert "the card does not respond" in run.report["device_error"]


def test_jobs_are_spread_over_the_devices(opsieve, unruly, tmp_path):
    devices = [word for name in "ab" for word in ("--device", unruly(log="log", name=name))]
    run = opsieve("check", ROPE, *devices, "--jobs", 4, "--cases", 2000, *SMALL)
    assert run.status == 0, run.out + run.err
    assert sorted(name for _, name in events(tmp_path, "start")) == ["a", "a", "b", "b"]
    assert set(events(tmp_path, "call")) == set(events(tmp_path, "start"))
    alone = opsieve("check", ROPE, "--device", unruly(), "--cases", 2000, *SMALL)
    assert run.report["operators"] == alone.report["operators"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_prints_the_summary_and_keeps_the_findings(build, unruly, tmp_path, stop):
    device = unruly("segfault", every=101)
    arguments = ["check", REPEAT, "--device", device, "--time", 600, "--json", "report", *SMALL]
    with running(build, tmp_path, *arguments) as run:
        wait_until(lambda: list(tmp_path.glob("findings/*.json")))
        os.killpg(run.pid, stop)
        out, _ = run.communicate(timeout=120)
    assert run.returncode == 1
    assert "cases judged in" in out and "interrupted" in out
    report = json.loads((tmp_path / "report").read_text())
    assert report["interrupted"] and report["findings"]
    assert all((tmp_path / "findings" / each["file"]).exists() for each in report["findings"])
    assert living_in(tmp_path) == []


def test_an_interrupt_does_not_wait_for_a_call_or_blame_it(build, unruly, tmp_path):
    device = unruly("hang", every=101, log="log")
    arguments = ["check", REPEAT, "--device", device, "--time", 600, "--timeout", 600, *SMALL]
    with running(build, tmp_path, *arguments) as run:
        wait_until(lambda: events(tmp_path, "hanging"))
        os.killpg(run.pid, signal.SIGINT)
        out, _ = run.communicate(timeout=120)
    assert "s: no verdict" in out and "interrupted" in out
    assert living_in(tmp_path) == []


def test_nothing_outlives_sigkill(build, unruly, tmp_path):
    device = unruly("fork-and-hang", log="log")
    with running(build, tmp_path, "check", "--device", device, "--jobs", 2) as run:
        wait_until(lambda: events(tmp_path, "hanging"))
        # opsieve, a keeper and a worker for each job, and two daemons.
        wait_until(lambda: len(living_in(tmp_path)) >= 7)
        with open(f"/proc/{run.pid}/maps") as maps:
            shared = [line for line in maps if line.split()[1] == "rw-s"]
        os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: not living_in(tmp_path))
    # Memory with no name ends with its last user, and takes no room in /dev/shm.
    assert shared and all("/memfd:" in line for line in shared)


@pytest.mark.parametrize("calls_later", [0, 50, 500])
def test_every_file_is_whole_after_sigkill(build, opsieve, unruly, tmp_path, calls_later):
    device = unruly("write-before-output", every=2, log="log")
    with running(build, tmp_path, "check", "--device", device, "--time", 600, *SMALL):
        wait_until(lambda: list(tmp_path.glob("findings/*.json")))
        goal = len(events(tmp_path, "call")) + calls_later
        wait_until(lambda: len(events(tmp_path, "call")) >= goal)
    files = [path for path in (tmp_path / "findings").rglob("*") if path.is_file()]
    assert all(json.loads(path.read_text()) for path in files)
    if any(path.suffix == ".json" for path in files):
        assert opsieve("replay", "findings", "--device", device).status == 1

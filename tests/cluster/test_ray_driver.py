"""The Ray driver on a local cluster. `./dev ray` runs these, in Ray's own environment."""

import json
import signal
import subprocess
import sys

import pytest

from bench.cluster.nodes import local_cluster
from bench.cluster.power_cut import bugs_in, cut_power, wait_for_findings
from opsieve.cluster.collector import Collector
from opsieve.cluster.folders import read_folder, write_folder

FAULTY = ["anti_quant", "--device=sim,fault=quant.int4_minus_eight", "--max-bytes=64K"]
# A shard of this lasts for seconds after its first finding.
LONG = [*FAULTY, "--cases=30000"]
ENDLESS = [*FAULTY, "--time=600"]


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(cards=1) as cluster:
        yield cluster


@pytest.fixture
def drive(cluster, tmp_path):
    def run(*words):
        driver = cluster.start_driver(tmp_path, *words)
        log, _ = driver.communicate(timeout=300)
        return driver.returncode, log

    return run


def test_a_stopped_node_loses_no_case_and_no_finding(cluster, tmp_path):
    outcome = cut_power(cluster, 1, tmp_path, LONG)
    assert outcome.status == 1, outcome.log
    assert outcome.log.count("is tried again") == 1, outcome.log
    assert [part["shard"] for part in outcome.merged["parts"]] == ["1/2", "2/2"]
    assert outcome.merged["gaps"] == []
    assert outcome.merged["operators"] == outcome.single["operators"]
    assert bugs_in(outcome.merged) == bugs_in(outcome.single) == {("anti_quant", "value")}
    [finding] = outcome.merged["findings"]
    assert (tmp_path / "out" / finding["file"]).exists()


def test_an_interrupted_campaign_is_merged_and_resumes(cluster, drive, tmp_path):
    driver = cluster.start_driver(tmp_path, *ENDLESS, "--shards=2", "--json=first.json")
    wait_for_findings(driver, tmp_path / "findings", 1)
    driver.send_signal(signal.SIGTERM)
    log, _ = driver.communicate(timeout=60)
    assert driver.returncode == 1, log
    first = json.loads((tmp_path / "first.json").read_text())
    assert first["findings"] and first["gaps"]

    status, log = drive(*ENDLESS, "--resume", "--shards=3")
    assert status == 2 and "a campaign of 2 shards, not 3" in log
    # The time is already spent, so what the result holds was carried over.
    status, log = drive(*FAULTY, "--time=0", "--resume", "--json=second.json")
    second = json.loads((tmp_path / "second.json").read_text())
    assert status == 1 and second["gaps"] == [], log
    assert second["cases"] >= first["cases"] and bugs_in(second) == bugs_in(first)


def test_the_working_folder_goes_to_the_nodes(drive, opsieve, tmp_path):
    opsieve("check", *FAULTY, "--cases=200", "--out=project/known")
    status, log = drive(*FAULTY, "--cases=200", "--working-dir=project", "--known=known")
    assert status == 0, log


def test_a_campaign_that_tested_too_little_has_no_verdict(drive, tmp_path):
    # The A2 has no SwiGLU gradient.
    operators = ["anti_quant", "swiglu_group_quant_backward"]
    search = ["--device=sim,chip=a2", "--cases=100", "--max-bytes=64K", "--shards=2"]
    status, log = drive(*operators, *search, "--json=all.json")
    assert status == 3 and "tried again" not in log, log
    report = json.loads((tmp_path / "all.json").read_text())
    assert report["outcome"] == "no-verdict" and report["gaps"] == []
    assert [each["operator"] for each in report["shortfalls"]] == operators[1:]


def test_bad_usage_is_not_tried_again(drive):
    status, log = drive("no_such_operator", "--device=sim")
    assert status == 2
    assert "no_such_operator" in log and "tried again" not in log and "Traceback" not in log


def test_a_card_that_cannot_start_is_tried_again_and_does_not_pass(drive):
    status, log = drive("--device=plugin:/no/such/library.so", "--retries=1")
    assert status == 3, log
    assert log.count("is tried again") == 1 and "is given up" in log and "library.so" in log


@pytest.mark.parametrize("word", ["--shard=1/2", "--shards=0", "--working-dir=nowhere"])
def test_a_bad_option_is_named_before_any_cluster_is_sought(word):
    command = [sys.executable, "-m", "opsieve.cluster", "--address=local", word]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert word.partition("=")[0] in done.stderr


def test_an_attempt_that_was_given_up_cannot_overwrite_its_successor():
    collector = Collector({})
    first, _ = collector.start(1, "one node")
    collector.store(1, first, {"check.run": b"early"})
    second, files = collector.start(1, "another")
    assert files == {"check.run": b"early"}
    collector.store(1, second, {"check.run": b"new"})
    collector.store(1, first, {"check.run": b"stale"})
    assert collector.take_news()[1] == {1: {"check.run": b"new"}}


def test_a_folder_is_not_sent_while_its_record_names_a_missing_finding(tmp_path):
    files = {"check.run": b'{"findings": [{"file": "a.json"}]}', "a.json": b"{}"}
    write_folder(tmp_path, files)
    assert read_folder(tmp_path) == files
    (tmp_path / "a.json").unlink()
    assert read_folder(tmp_path) is None

"""The JUnit report says what the exit status says, test by test."""

import os
import shutil
from xml.etree import ElementTree

FAULTY = ["--device", "sim,fault=quant.int4_minus_eight"]
SEARCH = ["--cases", 200, "--max-bytes", "16K"]


def outcomes(text):
    """By suite and test, what became of it. Each count must be that of the tests under it."""
    root = ElementTree.fromstring(text)
    for node in (root, *root):
        for count, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]:
            assert int(node.get(count)) == len(list(node.iter(tag)))
        assert int(node.get("skipped")) == len(list(node.iter("skipped")))
    return {
        (suite.get("name"), test.get("name")): test[0].tag if len(test) else "passed"
        for suite in root
        for test in suite.iter("testcase")
    }


def test_a_search_has_a_test_for_each_finding_or_clean_operator(opsieve):
    operators = ["anti_quant", "mhc_pre", "swiglu_group_quant_backward"]
    device = ["--device", "sim,chip=a2,fault=quant.int4_minus_eight"]
    run = opsieve("check", *operators, *device, "--cases", 100, "--max-bytes", "1M", "--junit", "-")
    (finding,) = run.report["findings"]
    assert outcomes(run.out) == {
        ("anti_quant", f"findings/{finding['file']}"): "failure",
        ("mhc_pre", "search"): "passed",
        ("swiglu_group_quant_backward", "tested"): "error",
    }
    failure = ElementTree.fromstring(run.out).find(".//failure")
    assert (failure.get("type"), failure.get("message")) == ("value", finding["evidence"])
    assert failure.text in run.err


def test_a_replay_has_a_test_for_each_file(opsieve, tmp_path):
    file = opsieve("check", "anti_quant", *FAULTY, *SEARCH).report["findings"][0]["file"]
    (tmp_path / "cases").mkdir()
    shutil.copy(
        tmp_path / "findings" / file, tmp_path / "cases" / os.fsdecode(b"gbk \xd6\xd0.json")
    )
    test = ("anti_quant", r"cases/gbk \xd6\xd0.json")
    for options, outcome in [
        (FAULTY, "failure"),
        (["--device", "sim"], "passed"),
        ([*FAULTY, "--known", "findings"], "skipped"),
    ]:
        assert outcomes(opsieve("replay", "cases", *options, "--junit", "-").out) == {test: outcome}


def test_a_run_that_shows_nothing_is_an_error(opsieve):
    lacking = ["swiglu_group_quant_backward", "--device", "sim,chip=a2"]
    run = opsieve("check", *lacking, *SEARCH, "--junit", "-")
    assert run.status == 3 and outcomes(run.out)["run", "judged"] == "error"
    opsieve("check", "anti_quant", "--device", "sim", *SEARCH, "--shard", "1/2", "--out", "half")
    run = opsieve("merge", "half", "--out", "all", "--junit", "-")
    assert run.status == 3 and outcomes(run.out)["run", "complete"] == "error"


def test_names_and_messages_stay_text(opsieve, hostile_run):
    text = opsieve("report", "findings", "--junit", "-").out
    assert outcomes(text)["anti_quant", 'findings/a"b<i>&\n.json'] == "failure"
    root = ElementTree.fromstring(text)
    assert root.find(".//failure").get("message") == hostile_run == root.find(".//error").text
    assert {"name": hostile_run, "value": hostile_run} in [p.attrib for p in root.iter("property")]


def test_a_report_that_cannot_be_written_stops_the_run_before_it_starts(opsieve, tmp_path):
    (tmp_path / "folder").mkdir()
    for options in (["--junit", "folder"], ["--junit", "same", "--html", "./same"]):
        run = opsieve("check", "--device", "sim", "--time", 600, *options)
        assert run.status == 2 and run.out == ""

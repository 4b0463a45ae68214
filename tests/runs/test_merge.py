"""Shards add up to one run, and a merge loses nothing."""

import json
import shutil
from pathlib import Path

import pytest

QUANT = "anti_quant"
REPEAT = "repeat_interleave_backward"
FAULTY = "sim,fault=quant.int4_minus_eight+repeat.f16_sums"
SEARCH = ["--seed", 5, "--cases", 400, "--max-bytes", "32K"]
RELEASED = Path(__file__).parent / "released"


def shards(opsieve, device, indices, count, *operators):
    for index in indices:
        place = ["--shard", f"{index}/{count}", "--out", f"shards/{index}"]
        assert opsieve("check", *operators, "--device", device, *SEARCH, *place).status in (0, 1)


def bugs(report):
    return sorted((each["operator"], each["check"], each["part"]) for each in report["findings"])


def test_four_shards_judge_the_cases_of_one_run_and_find_its_bugs(opsieve, tmp_path):
    whole = opsieve("check", QUANT, REPEAT, "--device", FAULTY, *SEARCH).report
    shards(opsieve, FAULTY, [1, 2, 3, 4], 4, QUANT, REPEAT)
    run = opsieve("merge", "shards", "--out", "all")
    assert run.status == 1, run.err
    assert run.report["operators"] == whole["operators"]
    assert run.report["gaps"] == [] and len(run.report["parts"]) == 4
    assert len(whole["findings"]) == 2 and bugs(run.report) == bugs(whole)
    assert sum(each["failing_cases"] for each in run.report["findings"]) == sum(
        each["failing_cases"] for each in whole["findings"]
    )

    def cases_in(folder):
        return {path.name for path in (tmp_path / folder).rglob("*.json")}

    assert cases_in("all") == cases_in("shards")
    shutil.rmtree(tmp_path / "shards")
    assert opsieve("replay", "all", "--device", FAULTY).report["cases"] == len(cases_in("all"))
    assert opsieve("replay", "all", "--device", "sim").status == 0
    assert opsieve("report", "all").report["operators"] == whole["operators"]


def test_a_missing_shard_fails_the_merge_until_it_is_added(opsieve):
    shards(opsieve, "sim", [1, 3], 3, QUANT)
    run = opsieve("merge", "shards", "--out", "most")
    assert run.status == 3 and "incomplete: shard 2/3 is missing" in run.out
    shards(opsieve, "sim", [2], 3, QUANT)
    run = opsieve("merge", "most", "shards/2", "--out", "all")
    assert run.status == 0 and run.report["gaps"] == []
    assert run.report["cases"] == opsieve("merge", "shards", "--out", "again").report["cases"]


def test_a_shard_that_is_given_twice_is_counted_once(opsieve, tmp_path):
    shards(opsieve, FAULTY, [1, 2], 2, QUANT)
    once = opsieve("merge", "shards", "--out", "once").report
    shutil.copytree(tmp_path / "shards/1", tmp_path / "retry")
    twice = opsieve("merge", "shards", "retry", "--out", "twice").report
    assert twice["operators"] == once["operators"] and twice["findings"] == once["findings"]


def test_shards_may_share_a_folder(opsieve):
    for shard in ("1/2", "2/2"):
        opsieve("check", QUANT, "--device", FAULTY, *SEARCH, "--shard", shard)
    run = opsieve("report", "findings")
    assert run.status == 0 and len(run.report["findings"]) == 1
    assert [part["shard"] for part in run.report["parts"]] == ["1/2", "2/2"]


def test_one_case_that_fails_on_two_devices_stays_two_findings(opsieve, tmp_path):
    for out, device in (("a", FAULTY), ("b", "sim,fault=quant.int4_minus_eight")):
        opsieve("check", QUANT, "--device", device, *SEARCH, "--out", out)
    run = opsieve("merge", "a", "b", "--out", "all")
    assert len({each["device"] for each in run.report["findings"]}) == 2
    assert len(list((tmp_path / "all").glob("*.json"))) == 2


def test_a_later_run_in_the_folder_hides_no_finding(opsieve):
    old = opsieve("check", QUANT, "--device", FAULTY, *SEARCH).report["findings"][0]["file"]
    assert opsieve("check", "apply_rotary_pos_emb", "--device", FAULTY, *SEARCH).status == 0
    run = opsieve("merge", "findings", "--out", "all")
    assert run.status == 1 and f"{old} is from another run" in run.out
    assert [each["file"] for each in run.report["findings"]] == [old]


def test_accepted_findings_are_added_up_without_their_files(opsieve, tmp_path):
    opsieve("check", QUANT, "--device", FAULTY, *SEARCH, "--out", "known")
    counts = []
    for index in (1, 2):
        place = ["--shard", f"{index}/2", "--out", f"shards/{index}", "--known", "known"]
        run = opsieve("check", QUANT, "--device", FAULTY, *SEARCH, *place)
        counts.append(run.report["known"][0]["failing_cases"])
    shutil.rmtree(tmp_path / "known")
    run = opsieve("merge", "shards", "--out", "all")
    assert run.status == 0
    assert [each["failing_cases"] for each in run.report["known"]] == [sum(counts)]


def test_the_runs_of_an_operator_file_merge_with_no_python(opsieve, source):
    file = source / "examples/operators/half_rope.py"
    checked = opsieve("check", file, "--cases", 5000, "--fail-fast", "--where", "H=65")
    assert checked.status == 1
    run = opsieve("merge", "findings", "--out", "all", "--python", "/nonexistent")
    assert run.status == 1 and bugs(run.report) == bugs(checked.report)
    assert opsieve("replay", "all", file).status == 1


@pytest.mark.parametrize("has_report", [True, False])
def test_a_folder_of_the_first_release_opens_whole(opsieve, tmp_path, has_report):
    shutil.copytree(RELEASED, tmp_path / "old")
    stored = json.loads((RELEASED / "report.json").read_text())
    if not has_report:
        (tmp_path / "old/report.json").unlink()
    run = opsieve("merge", "old", "--out", "all")
    assert run.status == 1, run.err
    assert list(run.report["operators"]) == (list(stored["operators"]) if has_report else [])
    for name, counts in run.report["operators"].items():
        assert stored["operators"][name].items() <= counts.items()
    (before,), (after,) = stored["findings"], run.report["findings"]
    of_the_run = () if has_report else ("found_after_seconds", "failing_cases")
    assert all(after[key] == value for key, value in before.items() if key not in of_the_run)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda run: run["operators"][QUANT].update(passed=-1),
            "anti_quant.passed: is not a count",
        ),
        (lambda run: run.update(opsieve_run=2), "version 2 is newer"),
        (lambda run: run["parts"][0].update(shard="3/2"), "parts[0].shard"),
        (lambda run: run["findings"][0].update(file="../x.json"), "in the run's folder"),
        (lambda run: run["findings"][0].update(file="gone.json"), "gone.json"),
    ],
)
def test_a_damaged_record_is_named_with_its_field(opsieve, tmp_path, spoil, words):
    opsieve("check", QUANT, "--device", FAULTY, *SEARCH, "--fail-fast")
    record = tmp_path / "findings/check.run"
    contents = json.loads(record.read_text())
    spoil(contents)
    record.write_text(json.dumps(contents))
    run = opsieve("merge", "findings", "--out", "all")
    assert run.status == 2 and "findings/check.run" in run.err and words in run.err
    assert not list(tmp_path.glob("all/*"))


def test_merging_nothing_or_into_an_input_is_refused(opsieve, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no run's record" in opsieve("merge", "empty", "--out", "all").err
    for out in ("empty", "./empty/all"):
        run = opsieve("merge", "empty", "--out", out)
        assert run.status == 2 and "is being merged" in run.err


def test_shards_owe_the_size_classes_of_one_run(opsieve):
    search = ["check", "anti_quant", "--device", "sim", "--cases", 8, "--max-bytes", "4M"]
    whole = opsieve(*search, "--out", "whole")
    for index in range(1, 5):
        opsieve(*search, "--shard", f"{index}/4", "--out", f"parts/{index}")
    merged = opsieve("merge", "parts", "--out", "merged")
    assert merged.report["operators"] == whole.report["operators"]

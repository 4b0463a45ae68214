"""PyTorch's own bug, and the stored cases."""

OP = "repeat_interleave_backward"
ATEN = ["--device", "aten:cpu"]


def test_check_finds_pytorchs_narrow_sum(opsieve, tmp_path):
    run = opsieve("check", OP, *ATEN, "--cases", "500", "--max-bytes", "4M")
    assert run.status == 1
    [finding] = run.report["findings"]
    assert (finding["operator"], finding["check"]) == (OP, "value")
    assert finding["input_elements"] <= 16
    assert "gradient sum conservation" in finding["also_breaks"]
    assert "dtype is f16 or bf16; repeats is a tensor" in run.out
    file = tmp_path / "findings" / finding["file"]
    assert opsieve("replay", file, *ATEN).status == 1
    assert opsieve("replay", file, "--device", "sim").status == 0


def test_aten_has_no_other_finding(opsieve, source):
    known = source / "corpus" / "known" / "aten-cpu"
    run = opsieve("check", *ATEN, "--cases", "500", "--max-bytes", "4M", "--known", known)
    assert run.status == 0, run.out
    assert run.report["known"][0]["failing_cases"] > 0


def test_the_upstream_cases_replay_at_full_size(opsieve, source):
    corpus = source / "corpus"
    run = opsieve("replay", corpus, *ATEN, "--known", corpus / "known" / "aten-cpu")
    assert run.status == 0, run.out
    assert run.report["cases"] == len(list(corpus.rglob("*.json")))

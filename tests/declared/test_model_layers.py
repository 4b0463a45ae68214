"""Attention, top-k, block scales and operations with no bounds are judged with no option."""


def test_right_kernels_pass_and_wrong_ones_fail(opsieve, files):
    words = ("--cases", 25, "--shrink-time", 0, "--max-bytes", "4K")
    run = opsieve("check", files / "model_layers.py", *words)
    assert run.report, run.err
    tallies = run.report["operators"]
    failing = {name for name, tally in tallies.items() if tally["failed"]}
    assert failing == {name for name in tallies if name.startswith("wrong_")}, run.out
    assert all(3 * tally["vague_cases"] < 2 * tally["cases"] for tally in tallies.values()), run.out
    estimated = {name for name, tally in tallies.items() if tally["estimated_elements"]}
    assert {"estimated", "through_python"} <= estimated
    assert not {"online", "other_ties", "mantissa"} & estimated
    assert "estimated: 100% of the elements were judged by an estimated bound" in run.out

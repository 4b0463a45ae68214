"""`opsieve fuzz` with a plugin in its own process. These need the sanitizer build."""

import pytest

INSTRUMENTED = "-fsanitize=fuzzer-no-link,address"
FUZZ = ["fuzz", "repeat_interleave_backward", "--max-bytes", "16K", "--skip", "invariant"]


@pytest.mark.parametrize("is_instrumented", [True, False])
def test_a_plugins_coverage_guides_the_fuzzer(opsieve, compile_plugin, tmp_path, is_instrumented):
    library = compile_plugin("branching.c", *[INSTRUMENTED] * is_instrumented)

    def branches(cases):
        run = opsieve(*FUZZ, "--device", f"plugin:{library}", "--cases", cases)
        assert run.status == 0, run.out + run.err
        return set((tmp_path / "branches.txt").read_text().split())

    reached = branches(1000)
    # With no new cases, it only runs the inputs that it kept.
    kept = branches(0)
    assert len(reached) > 100
    assert (kept >= reached) == is_instrumented


def test_a_read_past_an_input_is_reported_with_its_place(opsieve, compile_plugin):
    library = compile_plugin("branching.c", INSTRUMENTED, "-g")
    run = opsieve(*FUZZ, "--device", f"plugin:{library},overread=1", "--cases", 100)
    assert [finding["check"] for finding in run.report["findings"]] == ["crash"]
    assert "AddressSanitizer" in run.out and "branching.c" in run.out


def test_comparisons_lead_the_fuzzer_to_a_magic_size_that_check_misses(opsieve, compile_plugin):
    search = ["repeat_interleave_backward", "--max-bytes", "1M", "--cases", 3000]
    checked = opsieve("check", *search, "--device", f"plugin:{compile_plugin('magic.c')}")
    assert checked.status == 0
    guiding = f"plugin:{compile_plugin('magic.c', INSTRUMENTED)}"
    fuzzed = opsieve("fuzz", *search, "--device", guiding, "--shrink-time", 1)
    assert [finding["check"] for finding in fuzzed.report["findings"]] == ["value"]

"""`opsieve fuzz` with a plugin in its own process. These need the sanitizer build."""

import pytest

INSTRUMENTED = "-fsanitize=fuzzer-no-link,address"
SMALL = ["repeat_interleave_backward", "--max-bytes", "16K", "--skip", "invariant"]


def branches_taken(run, folder):
    """As branching.c logs them."""
    assert run.status == 0, run.out + run.err
    return set((folder / "branches.txt").read_text().split())


@pytest.mark.parametrize("is_instrumented", [True, False])
def test_a_plugins_coverage_guides_the_fuzzer(fuzz, compile_plugin, tmp_path, is_instrumented):
    library = compile_plugin("branching.c", *[INSTRUMENTED] * is_instrumented)

    def branches(cases):
        # In replacing an input with a shorter one, libFuzzer may delete a file that it kept twice.
        run = fuzz(*SMALL, f"--device=plugin:{library}", "--cases", cases, "--", "-reduce_inputs=0")
        return branches_taken(run, tmp_path)

    reached = branches(1000)
    # With no new cases, it only runs the inputs that it kept.
    kept = branches(0)
    assert len(reached) > 100
    assert (kept >= reached) == is_instrumented


def test_kept_inputs_make_the_same_calls_in_the_next_run(opsieve, compile_plugin, tmp_path):
    device = f"plugin:{compile_plugin('branching.c', INSTRUMENTED)}"

    def branches(cases):
        # At this seed one mutant has repeated counts, and is followed by a larger relative.
        run = opsieve("fuzz", *SMALL, "--device", device, "--seed", 6, "--cases", cases)
        return branches_taken(run, tmp_path)

    reached = branches(100)
    assert len(reached) > 20
    assert branches(0) == reached


def test_a_read_past_an_input_is_reported_with_its_place(fuzz, compile_plugin):
    library = compile_plugin("branching.c", INSTRUMENTED, "-g")
    run = fuzz(*SMALL, "--device", f"plugin:{library},overread=1", "--cases", 100)
    assert [finding["check"] for finding in run.report["findings"]] == ["crash"]
    assert "AddressSanitizer" in run.out and "branching.c" in run.out


def test_comparisons_lead_the_fuzzer_to_a_magic_size_that_check_misses(
    opsieve, fuzz, compile_plugin
):
    search = ["repeat_interleave_backward", "--max-bytes", "1M"]
    plain = f"plugin:{compile_plugin('magic.c')}"
    assert opsieve("check", *search, "--device", plain, "--cases", 3000).status == 0
    guiding = f"plugin:{compile_plugin('magic.c', INSTRUMENTED)}"
    # It ends at the finding. Most seeds need a hundred cases, and a few need thousands.
    fuzzed = fuzz(*search, "--device", guiding, "--cases", 30000, "--shrink-time", 1)
    print(f"found within {fuzzed.report['cases']} cases")
    assert [finding["check"] for finding in fuzzed.report["findings"]] == ["value"]

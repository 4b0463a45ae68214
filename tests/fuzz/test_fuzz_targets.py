"""The libFuzzer targets, each for a fixed number of inputs, under ASan and UBSan."""

import json
import re
import subprocess

import pytest

OPERATORS = [
    "repeat_interleave_backward",
    "swiglu_group_quant_backward",
    "apply_rotary_pos_emb",
    "mhc_pre",
    "anti_quant",
]


@pytest.mark.parametrize("op", OPERATORS)
def test_a_correct_device_gives_no_finding(opsieve, fuzz, tmp_path, op):
    run = fuzz(op, "--device", "sim", "--cases", "300", "--max-bytes", "1M")
    assert run.status == 0, run.out + run.err
    assert run.report["cases"] > 50
    # What the fuzzer keeps are cases that replay takes.
    kept = opsieve(
        "replay", tmp_path / "findings" / "corpus" / op, "--device", "sim", "--fail-fast"
    )
    assert kept.status == 0, kept.out + kept.err
    assert kept.report["cases"] > 10


def test_a_failure_becomes_a_case_file_and_a_known_one_stops_nothing(opsieve, fuzz, tmp_path):
    device = ["--device", "sim,fault=quant.int4_minus_eight", "--max-bytes", "1M"]
    found = fuzz("anti_quant", *device, "--cases", "2000", "--out", "known")
    assert found.status == 1
    [finding] = found.report["findings"]
    file = tmp_path / "known" / finding["file"]
    assert json.loads(file.read_text())["finding"]["check"] == "value"
    assert opsieve("replay", file, *device).status == 1
    assert opsieve("minimize", file, *device).status == 1

    again = fuzz("anti_quant", *device, "--cases", "1000", "--known", file)
    assert again.status == 0, again.out
    assert again.report["known"][0]["failing_cases"] > 5


def test_it_searches_around_a_seed_larger_than_it_would_draw(fuzz, tmp_path):
    tensors = {
        "x": {"dtype": "int8", "shape": [3, 40009], "values": {"recipe": "bits"}},
        "scale": {"dtype": "f32", "shape": [1], "values": [2]},
    }
    seed = {"opsieve_case": 1, "operator": "anti_quant", "tensors": tensors}
    (tmp_path / "seed.json").write_text(json.dumps(seed))
    search = ["anti_quant", "--device", "sim", "--cases", 200, "--max-bytes", "4M"]

    def of_the_seeds_size(run):
        assert run.status == 0, run.out + run.err
        return run.report["operators"]["anti_quant"]["coverage"]["size"].get("broad", 0)

    assert of_the_seeds_size(fuzz(*search, "--out", "unseeded")) < 20
    # Half of the cases lie around it, and most edits leave the size as it is.
    assert of_the_seeds_size(fuzz(*search, "--around", "seed.json")) > 50
    kept = (tmp_path / "findings/corpus/anti_quant").iterdir()
    assert sum("40009" in file.read_text() for file in kept) > 2


def test_a_seed_takes_one_course_wherever_the_stack_starts(opsieve):
    def course(shift):
        search = ["anti_quant", "--device=sim", "--cases=100", "--max-bytes=16K", f"--out={shift}"]
        run = opsieve("fuzz", *search, "--", "-verbosity=1", env={"PADDING": "x" * 16 * shift})
        return re.findall(r"#\d+\s+NEW +cov: \d+ ft: \d+", run.err)

    first, *others = map(course, range(6))
    assert len(first) > 10
    assert others == [first] * 5


def test_it_finds_an_operator_in_the_projects_files(fuzz, source, tmp_path):
    file = source / "examples/operators/half_rope.py"
    (tmp_path / "opsieve.toml").write_text(f"operators = [{json.dumps(str(file))}]")
    run = fuzz("half_rope", "--where", "H<=64", "--cases", 30, "--max-bytes", "16K")
    assert run.status == 0, run.out + run.err
    assert list(run.report["operators"]) == ["half_rope"]


def test_the_case_file_reader(build, source, tmp_path, fuzz_seed):
    target = build / "bin" / "opsieve-fuzz-case-file"
    dictionary = source / "fuzz" / "case_file.dict"
    flags = ["-runs=5000", f"-seed={fuzz_seed + 1}", f"-dict={dictionary}"]
    done = subprocess.run(
        [target, *flags, tmp_path, source / "corpus"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert "Done 5000 runs" in done.stderr

"""Findings of the software NPU's faults: grouped, accepted, and replayed as they must be."""

import json

import pytest

SEARCH = ["--cases", "800", "--max-bytes", "1M"]
THREE = ["quant.int4_minus_eight", "quant.one_scale_divides", "quant.no_bf16_body"]


def sim(*faults):
    return ["--device", "sim,fault=" + "+".join(faults)]


def test_three_faults_give_three_findings_and_two_with_one_known(opsieve):
    assert len(opsieve("check", "anti_quant", *sim(*THREE), *SEARCH).report["findings"]) == 3
    for fault in THREE:
        opsieve("check", "anti_quant", *sim(fault), *SEARCH, "--fail-fast", "--out", fault)
        run = opsieve("check", "anti_quant", *sim(*THREE), *SEARCH, "--known", fault)
        assert len(run.report["findings"]) == 2, run.out
        assert run.report["known"][0]["failing_cases"] > 0


def test_a_minimal_case_with_two_causes_hides_neither(opsieve):
    run = opsieve("check", "anti_quant", *sim(*THREE[:2]), "--cases", "600", "--max-bytes", "512K")
    conditions = sorted(finding["conditions"] for finding in run.report["findings"])
    assert conditions == [["dtype=int4x2,int32"], ["scale.form=broadcast"]], run.out


def test_a_gross_error_that_a_large_offset_makes_slight_is_no_second_finding(opsieve):
    search = ["--cases", "4000", "--max-bytes", "64K", "--shard", "2/2"]
    run = opsieve("check", "anti_quant", *sim("quant.int4_minus_eight"), *search)
    assert [finding["damage"] for finding in run.report["findings"]] == ["far"], run.out


def test_a_wrong_comparison_does_not_take_in_an_overflow(opsieve):
    op, faults = (
        "swiglu_group_quant_backward",
        ["swiglu.clamp_includes_limit", "swiglu.exp_overflow"],
    )
    run = opsieve("check", op, *sim(*faults), "--cases", "3000", "--max-bytes", "64K")
    causes = [
        [each["conditions"], *each.get("alternatives", [])] for each in run.report["findings"]
    ]
    kinds = [{c for cause in each for c in cause if c.startswith("x.values")} for each in causes]
    assert sorted(kinds, key=sorted) == [{"x.values=boundary"}, {"x.values=large"}], run.out


@pytest.mark.parametrize("counts", [[0], [0, 0, 0]])
def test_a_written_case_whose_counts_are_all_zero_is_explained(opsieve, tmp_path, counts):
    tensors = {
        "grad": {"dtype": "f32", "shape": [0], "values": []},
        "self": {"dtype": "f32", "shape": [3], "values": [0, 0, 0]},
        "repeats": {"dtype": "int64", "shape": [len(counts)], "values": counts},
    }
    case = {"opsieve_case": 1, "operator": "repeat_interleave_backward", "tensors": tensors}
    (tmp_path / "case.json").write_text(json.dumps(case))
    run = opsieve("minimize", "case.json", *sim("repeat.skips_empty_group"))
    [finding] = run.report["findings"]
    assert "max(repeats)=0" in finding["conditions"], run.out


def test_some_empty_groups_and_all_of_them_are_one_finding(opsieve):
    search = ["--cases", "1000", "--max-bytes", "64K"]
    run = opsieve("check", "repeat_interleave_backward", *sim("repeat.skips_empty_group"), *search)
    [finding] = run.report["findings"]
    assert finding["conditions"] == ["R>=2", "min(repeats)<=0"], run.out


def test_replay_fails_until_every_form_of_a_finding_is_fixed(opsieve, tmp_path):
    op, device = "swiglu_group_quant_backward", sim("swiglu.weight_last_tile")
    run = opsieve("check", op, *device, "--cases", "600", "--max-bytes", "512K")
    [finding] = run.report["findings"]
    assert opsieve("replay", "findings", "--device", "sim").status == 0
    # As if the main case had been fixed: the kernel is right for so short a row.
    file = tmp_path / "findings" / finding["file"]
    stored = json.loads(file.read_text())
    stored["dims"]["H"] = 2
    for tensor in stored["tensors"].values():
        tensor["values"] = {"recipe": "normal"}
    file.write_text(json.dumps(stored))
    assert opsieve("replay", file, *device).status == 1
    del stored["finding"]["other_cases"]
    file.write_text(json.dumps(stored))
    assert opsieve("replay", file, *device).status == 0


def filled(**shapes):
    """Tensors with ordinary values, from each one's dtype and shape."""
    values = {"int8": {"recipe": "bits"}}
    return {
        name: {"dtype": dtype, "shape": shape, "values": values.get(dtype, {"recipe": "normal"})}
        for name, (dtype, *shape) in shapes.items()
    }


MHC_TENSORS = filled(
    x=("f16", 300, 6, 16),
    phi=("f32", 48, 96),
    alpha=("f32", 3),
    bias=("f32", 48),
    gamma=("f32", 6, 16),
)


@pytest.mark.parametrize(
    ("op", "tensors", "faults"),
    [
        (
            "anti_quant",
            filled(x=("int8", 1, 200), scale=("f32", 200)),
            ["quant.widened_fast_path", "quant.stores_whole_vectors"],
        ),
        ("mhc_pre", MHC_TENSORS, ["mhc.prefill_drops_gamma", "mhc.always_hf32"]),
    ],
)
def test_a_case_with_two_bugs_gives_a_finding_for_each(opsieve, tmp_path, op, tensors, faults):
    case = {"opsieve_case": 1, "operator": op, "tensors": tensors}
    (tmp_path / "case.json").write_text(json.dumps(case))
    assert len(opsieve("minimize", "case.json", *sim(*faults)).report["findings"]) >= 2
    for fault in faults:
        assert opsieve("replay", "findings", *sim(fault)).status == 1


def test_a_new_bug_does_not_shrink_into_the_values_of_an_accepted_one(opsieve, tmp_path):
    old, new = "mhc.f16_squares", "mhc.prefill_drops_gamma"
    opsieve("check", "mhc_pre", *sim(old), *SEARCH, "--fail-fast", "--out", "known")
    case = {"opsieve_case": 1, "operator": "mhc_pre", "tensors": MHC_TENSORS}
    (tmp_path / "case.json").write_text(json.dumps(case))
    run = opsieve("minimize", "case.json", *sim(old, new), "--known", "known")
    assert [each["conditions"] for each in run.report["findings"]] == [["gamma=given", "T>=257"]]


def test_a_case_that_shrinks_into_a_new_symptom_of_an_old_bug_is_tried_again(opsieve):
    old, new = "mhc.f16_squares", "mhc.prefill_drops_gamma"
    run = opsieve("check", "mhc_pre", *sim(old, new), "--cases", "2000", "--max-bytes", "512K")
    assert ["gamma=given", "T>=257"] in [each["conditions"] for each in run.report["findings"]]


def test_a_finding_excuses_a_written_case_that_names_no_dimension(opsieve, tmp_path):
    tensors = filled(x=("int8", 3, 200), scale=("f32", 200))
    case = {"opsieve_case": 1, "operator": "anti_quant", "tensors": tensors}
    (tmp_path / "case.json").write_text(json.dumps(case))
    device = sim("quant.widened_fast_path")
    assert opsieve("minimize", "case.json", *device, "--out", "known").status == 1
    assert opsieve("replay", "case.json", *device, "--known", "known").status == 0


def test_a_known_finding_passes_and_is_reported_once_fixed(opsieve, tmp_path):
    device = sim("quant.one_scale_divides")
    opsieve("check", "anti_quant", *device, "--fail-fast", "--out", "known")
    [file] = (tmp_path / "known").glob("*.json")
    before = file.read_bytes()
    assert opsieve("check", "anti_quant", *device, *SEARCH, "--known", "known").status == 0
    assert file.read_bytes() == before
    fixed = opsieve("check", "anti_quant", "--cases", "20", "--known", "known")
    assert (fixed.status, len(fixed.report["fixed"])) == (0, 1)
    assert "no longer fails" in fixed.out


@pytest.mark.parametrize(
    ("op", "fault", "key"),
    [
        ("anti_quant", "quant.stale_scale", "earlier_calls"),
        ("apply_rotary_pos_emb", "rope.late_sin", "rate"),
    ],
)
def test_replay_honours_a_sequence_and_a_rate(opsieve, tmp_path, op, fault, key):
    brief = ["--max-bytes", "1M", "--shrink-time", "3"]
    device = ["--device", f"sim,fault={fault},seed=1"]
    run = opsieve("check", op, *device, "--cases", "20000", "--fail-fast", *brief)
    file = tmp_path / "findings" / run.report["findings"][0]["file"]
    stored = json.loads(file.read_text())

    assert opsieve("replay", file, *device).status == 1
    assert opsieve("replay", file, "--device", "sim").status == 0
    again = opsieve("minimize", file, *device, "--out", "again", *brief)
    assert key in again.report["findings"][0]
    # The case alone does not show it.
    del stored["finding"][key]
    file.write_text(json.dumps(stored))
    assert opsieve("replay", file, *device).status == 0

"""sim: no finding as it is, and one for a named fault, shrunk, saved and replayed."""

import json

import pytest

from bench.detection.subjects import OPERATORS, operator_of, rows_by_name

FAULTS = rows_by_name("faults.csv")
# Every kind but chance, which no seed decides, and narrow indices. bench/detection runs them all.
SAMPLE = {
    "rope.padded_width": {"value"},
    "swiglu.dirty_tail": {"value"},
    "swiglu.accepts_wide_x": {"accepted-invalid"},
    "repeat.refuses_first_axis": {"refused-valid"},
    "quant.one_scale_divides": {"value"},
    "quant.no_bf16_body": {"unwritten"},
    "mhc.lone_token_hang": {"timeout"},
    "rope.stale_mode": {"value"},
    "mhc.dirty_workspace": {"value", "unwritten"},
    "repeat.skips_empty_group": {"unwritten"},
    "quant.empty_x_crash": {"crash"},
    "rope.packed_key": {"value", "overrun"},
    "repeat.f16_sums": {"value"},
    "rope.bf16_truncates": {"value"},
    "quant.stores_whole_vectors": {"overrun"},
    "rope.writes_sin": {"input-changed"},
    "mhc.reads_third_alpha": {"value"},
}


def listed(opsieve, kind):
    """The chip of each fault or variant, by its name."""
    lines = opsieve("check", "--device", f"sim,{kind}=?").err.splitlines()[1:]
    return dict(line.split()[:2] for line in lines)


@pytest.mark.parametrize("device", ["sim,chip=950", "sim,chip=a2", "sim,storage=shaped"])
def test_a_chip_without_faults_gives_no_finding(opsieve, device):
    run = opsieve("check", "--device", f"{device},padding=guarded", *cases(600, "1M"))
    assert run.status == 0 and run.err == "", run.out + run.err
    for name, tally in run.report["operators"].items():
        if "a2" in device and name == OPERATORS["swiglu"]:
            assert tally["cases"] == 0 and tally["unsupported"] > 0
        else:
            assert tally["passed"] > 200


def cases(count, max_bytes):
    return ["--cases", count, "--max-bytes", max_bytes]


def test_correct_variants_give_no_finding(opsieve):
    variants = listed(opsieve, "variant")
    assert len(variants) >= 10
    # Of two that replace the same step, only the first is in effect.
    device = "sim,variant=" + "+".join(variants)
    run = opsieve("check", "--device", device, *cases(600, "256K"))
    assert run.status == 0, run.out


def test_the_benchmark_knows_every_fault(opsieve):
    assert set(listed(opsieve, "fault")) == set(FAULTS)


@pytest.mark.parametrize("fault", SAMPLE)
def test_a_fault_is_found_shrunk_and_replayed(opsieve, fault):
    device = f"sim,fault={fault}"
    operator = operator_of(fault)
    run = opsieve("check", operator, "--device", device, "--fail-fast", *cases(20000, "256K"))
    assert run.status == 1, run.out + run.err
    (finding,) = run.report["findings"]
    assert finding["check"] in SAMPLE[fault]
    assert finding["input_elements"] <= 4 * max(int(FAULTS[fault]["fewest_elements"]), 1)
    again = opsieve("replay", "findings", "--device", device)
    assert [each["check"] for each in again.report["findings"]] == [finding["check"]]
    assert opsieve("replay", "findings", "--device", "sim").report["findings"] == []


def test_a_narrow_index_is_found(opsieve):
    # Shrinking so tall a case takes longer than a test may.
    device = ["--device", "sim,fault=repeat.offset_16_bits"]
    search = ["--fail-fast", "--shrink-time", 0, "--cases", 20000]
    assert opsieve("check", OPERATORS["repeat"], *device, *search).status == 1
    assert opsieve("replay", "findings", *device).status == 1
    assert opsieve("replay", "findings", "--device", "sim").status == 0


def test_a_write_into_the_padding_is_reported_only_on_request(opsieve, tmp_path):
    # 65 f32 end 28 bytes short of a block, and the fault stores 72.
    row = {"dtype": "f32", "shape": [1, 65], "values": {"recipe": "ramp"}}
    document = {
        "opsieve_case": 1,
        "operator": OPERATORS["repeat"],
        "attributes": {"dim": 0, "repeats": 1},
        "tensors": {"grad": row, "self": row},
    }
    (tmp_path / "case.json").write_text(json.dumps(document))
    device = "sim,fault=repeat.stores_whole_blocks"
    assert opsieve("replay", "case.json", "--device", device).status == 0
    run = opsieve("replay", "case.json", "--device", f"{device},padding=guarded")
    assert run.status == 1
    assert "28 bytes changed, from 0 bytes past its end, inside the allocation's padding" in run.out

"""Searching around imported cases."""

import pytest

TABLE = """op_name,input_shapes,input_dtypes
ascend_anti_quant_v2,"((7,48),(48,),(48,))","('int8','bf16','bf16')"
"""


@pytest.fixture
def seeds(opsieve, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    assert opsieve("import", "t.csv").status == 0
    return ["--around", "cases"]


def test_a_bug_beside_a_passing_case_is_found(opsieve, seeds):
    device = ["--device", "sim,fault=quant.no_bf16_body"]
    assert opsieve("replay", "cases", *device).status == 0
    run = opsieve("check", *seeds, *device, "--cases", "300", "--fail-fast")
    assert (run.status, list(run.report["operators"])) == (1, ["anti_quant"])


def test_neighbours_vary_the_seed_and_stay_near_it(opsieve, seeds):
    run = opsieve("check", *seeds, "--device", "sim", "--cases", "400")
    coverage = run.report["operators"]["anti_quant"]["coverage"]
    assert run.status == 0 and run.report["cases"] > 350
    assert len(coverage["dtype"]) > 2 and coverage["dtype"]["int8"] > 300
    shards = [
        opsieve("check", *seeds, "--device", "sim", "--cases", "400", "--shard", shard).report
        for shard in ("1/2", "2/2")
    ]
    elements = [each["operators"]["anti_quant"]["elements"] for each in (run.report, *shards)]
    assert elements[0] == elements[1] + elements[2]


def test_an_operator_without_a_seed_is_an_error(opsieve, seeds):
    run = opsieve("check", "mhc_pre", *seeds)
    assert run.status == 2 and "there is no case of mhc_pre" in run.err

"""The library's attention, with the correct and the faulty kernels of bench/attention."""

import json

import pytest

OPERATOR = "fused_infer_attention_score"


@pytest.fixture
def device(source):
    return "--device", f"python:{source}/bench/attention/device.py"


@pytest.mark.torch
def test_every_fault_of_the_benchmark_can_be_planted(source, monkeypatch):
    monkeypatch.syspath_prepend(source)
    from bench.attention import device

    assert len(set(device.FAULTS.values())) == len(device.FAULTS) >= 20
    assert all(callable(device.kernel_named(name)) for name in device.FAULTS)


def test_kernels_that_tile_and_round_differently_all_pass(opsieve, device, tmp_path):
    log = tmp_path / "log"
    words = ("--cases", 140, "--max-bytes", "64K")
    run = opsieve("check", OPERATOR, *device, *words, env={"KERNEL": "correct", "LOG": str(log)})
    assert run.status == 0, run.out + run.err
    assert len(set(log.read_text().split())) == 7


def test_a_fault_of_every_layout_shrinks_to_the_plainest(opsieve, device, tmp_path):
    def floats(*shape):
        return {"dtype": "f16", "shape": shape, "within": [-8, 8], "values": {"recipe": "normal"}}

    keys = floats("sum(actual_seq_lengths_kv)", "num_key_value_heads", "D")
    lengths = {"dtype": "int64", "shape": ["B"], "cumulative": True}
    case = {
        "opsieve_case": 1,
        "operator": OPERATOR,
        "dims": {"B": 2, "D": 16},
        "attributes": {"num_heads": 4, "num_key_value_heads": 2, "input_layout": "TND"},
        "tensors": {
            "query": floats("sum(actual_seq_lengths)", "num_heads", "D"),
            "key": keys,
            "value": keys,
            "actual_seq_lengths": {**lengths, "values": [2, 3]},
            "actual_seq_lengths_kv": {**lengths, "values": [4, 5]},
        },
    }
    (tmp_path / "packed.json").write_text(json.dumps(case))
    run = opsieve("minimize", "packed.json", *device, env={"KERNEL": "gqa_heads_interleaved"})
    (finding,) = run.report["findings"]
    shrunk = json.loads((tmp_path / "findings" / finding["file"]).read_text())
    assert shrunk["attributes"]["input_layout"] == "BNSD"
    assert shrunk["dims"] == {"B": 1, "D": 8, "S": 1, "L": 1}
    assert list(shrunk["tensors"]) == ["query", "key", "value"]
    assert "input_layout" not in " ".join(finding["conditions"])

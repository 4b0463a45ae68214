"""Indices, block tables, masks, lists and narrow dtypes, from the declaration to an export."""

import json
import subprocess
import sys

import pytest
import torch

import opsieve as package

SMALL = ("--max-bytes", "64K")
BUG = {"BUG": "1"}


def test_every_case_is_as_declared_and_lengths_cross_blocks(opsieve, files):
    run = opsieve("check", files / "serving.py", "--cases", 100, *SMALL)
    assert run.status == 0, run.out + run.err
    assert min(tally["passed"] for tally in run.report["operators"].values()) > 95
    coverage = run.report["operators"]["paged"]["coverage"]
    assert coverage["lens.limit"]["reached"] > 20 and coverage["lens.blocks"]["2-4"] > 20
    assert "257-1024" in coverage["max(lens)"] and "lens.blocks" in run.out


def test_ops_shows_how_a_tensor_is_passed(opsieve, files):
    out = opsieve("ops", f"{files}/serving.py::grouped").out
    assert "f32; a list; NZ" in out and "dtype; a list, split by groups" in out


def test_each_fault_is_shrunk_explained_replayed_and_exported(opsieve, files, source, tmp_path):
    file = files / "serving.py"
    run = opsieve("check", file, "--cases", 100, *SMALL, env=BUG)
    found = {each["operator"]: each for each in run.report["findings"]}
    assert {name: each["input_elements"] for name, each in found.items()} == {
        "store": 3,
        "route": 11,
        "paged": 3 * 16 + 4,
        "padded": 9 + 1,
        "masked": 2 * 17,
        "pool": 6,
        "grouped": 5,
        "narrow": 4,
    }
    assert len(run.report["findings"]) == len(found)
    assert "max(lens)>=17" in found["paged"]["conditions"]
    assert not any("B" in each for each in found["padded"]["conditions"])
    assert found["pool"]["conditions"] == ["size=[3,2]"]
    for shown in ("slots  int32[1] = {-1}", "uint8[1, 17], all 1 but [0, 16] = 0"):
        assert shown in run.out
    assert "of [0])" not in run.out
    assert len(opsieve("replay", "findings", file, env=BUG).report["findings"]) == len(found)

    jobs = []
    for name in ("grouped", "narrow"):
        exported = opsieve("export", f"findings/{found[name]['file']}", file, "--out", f"{name}.py")
        assert exported.status == 0, exported.err
        jobs += [[f"{name}.py", BUG], [f"{name}.py", {}]]
    runner = [sys.executable, source / "tests/exporting/forking.py"]
    done = subprocess.run(
        runner, input=json.dumps(jobs), cwd=tmp_path, capture_output=True, text=True, check=True
    )
    results = json.loads(done.stdout)
    assert [status for status, _ in results] == [1, 0] * 2, results
    assert all("AssertionError: element" in output for _, output in results[::2])


def test_a_table_is_imported_with_its_lists_and_with_distinct_indices(opsieve, files, tmp_path):
    (tmp_path / "cases.csv").write_text("""\
testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes
a,pool,"((4,6),)","('float32',)","((2,2),)","('float32',)","{'size':[2,3]}"
b,store,"((4,4),(9,),(9,))","('float32','float32','int32')","((4,4),)","('float32',)",
""")
    imported = opsieve("import", "cases.csv", files / "serving.py", "--out", "cases")
    assert imported.status == 0, imported.out + imported.err
    pool, store = (
        json.loads(each.read_text()) for each in sorted(tmp_path.glob("cases/**/*.json"))
    )
    assert (pool["attributes"]["size"], store["tensors"]["slots"]["distinct"]) == ([2, 3], "all")


def test_patterns_reach_what_random_values_do_not(opsieve, files):
    run = opsieve("check", files / "patterns.py", "--cases", 400, "--max-bytes", "16K")
    assert {each["operator"] for each in run.report["findings"]} == {"peak", "rise"}, run.out


@pytest.mark.parametrize("kind", [package.e2m1x2, package.e1m2x2, package.int4x2])
def test_pairs_are_packed_low_bits_first(kind):
    codes = torch.arange(256, dtype=torch.uint8)
    numbers = package.unpack(codes, kind)
    assert torch.equal(package.unpack(package.pack(numbers, kind), kind), numbers)
    assert numbers[2:4].tolist() == [{296: 0.5, 297: 0.25, 285: 1}[kind], 0]
    words = package.pack(numbers, kind, into=torch.int32)
    assert words.shape == (64,) and torch.equal(package.unpack(words, kind), numbers)


def test_narrow_floats_round_as_ml_dtypes_does():
    import ml_dtypes

    x = torch.arange(-448, 448) / 64
    expected = torch.from_numpy(x.numpy().astype(ml_dtypes.float4_e2m1fn).astype("float32"))
    assert torch.equal(package.unpack(package.pack(x, package.e2m1x2), package.e2m1x2), expected)
    codes = torch.arange(255, dtype=torch.uint8)
    expected = torch.from_numpy(codes.numpy().view(ml_dtypes.float8_e8m0fnu).astype("float32"))
    assert torch.equal(package.unpack(codes, package.e8m0), expected)
    assert torch.equal(package.pack(expected, package.e8m0), codes)

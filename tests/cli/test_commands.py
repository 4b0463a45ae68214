"""The commands, their flags and their reports, on the software NPU."""

import json
import os
import pty
import shlex
import subprocess

SMALL = ["--max-bytes", "1M"]


def test_ops_lists_and_describes(opsieve):
    assert len([line for line in opsieve("ops").out.splitlines() if "_" in line]) >= 5
    described = opsieve("ops", "npu_anti_quant").out
    assert "anti_quant" in described and "offset" in described and "monotonic" in described
    assert "anti_quant" in json.dumps(json.loads(opsieve("ops", "--json", "-").out))


def test_a_run_says_what_it_covered(opsieve):
    run = opsieve("check", "apply_rotary_pos_emb", "--cases", "300", *SMALL)
    assert run.status == 0
    assert "software NPU" in run.out.splitlines()[0]
    tally = run.report["operators"]["apply_rotary_pos_emb"]
    assert set(tally["coverage"]["dtype"]) == {"f32", "f16", "bf16"}
    assert set(tally["coverage"]["rotary_mode"]) == {"half", "quarter", "interleave"}
    assert sum(tally["coverage"]["size"].values()) == tally["passed"]
    assert 0 < tally["sharp_elements"] < tally["elements"]
    assert "quarter" in run.out


def test_where_limits_every_case(opsieve):
    where = ["--where", "dtype=bf16", "--where", "layout=TND", "--where", "Dc=D"]
    run = opsieve("check", "apply_rotary_pos_emb", "--cases", "100", *where, *SMALL)
    coverage = run.report["operators"]["apply_rotary_pos_emb"]["coverage"]
    assert (list(coverage["dtype"]), list(coverage["layout"])) == (["bf16"], ["TND"])


def test_no_call_leaves_the_subset_for_an_invariant_or_to_shrink(opsieve):
    # The invariants would add an offset, for which this device has no code.
    no_body = ["--device", "sim,fault=quant.no_bf16_body", "--where", "offset=none"]
    assert opsieve("check", "anti_quant", *no_body, "--cases", "1000", *SMALL).status == 0
    truncating = ["--device", "sim,fault=rope.bf16_truncates", "--where", "D=64"]
    run = opsieve("check", "apply_rotary_pos_emb", *truncating, "--fail-fast", *SMALL)
    assert "query  bf16[1, 1, 1, 64]" in run.out


def test_shards_and_jobs_judge_the_cases_of_one_run(opsieve):
    def elements(*flags):
        run = opsieve("check", "anti_quant", "--cases", "200", "--seed", "7", *SMALL, *flags)
        return run.report["operators"]["anti_quant"]["elements"]

    whole = elements()
    assert whole == sum(elements("--shard", f"{i}/3") for i in (1, 2, 3))
    assert whole == elements("--jobs", "2")


def test_a_run_that_judged_nothing_does_not_pass(opsieve):
    run = opsieve(
        "check", "swiglu_group_quant_backward", "--device", "sim,chip=a2", "--cases", "30"
    )
    assert run.status == 3
    assert "nothing was judged" in run.err


def test_the_printed_command_replays_from_a_folder_with_an_odd_name(opsieve):
    device = "sim,fault=quant.one_scale_divides"
    run = opsieve("check", "anti_quant", "--device", device, "--fail-fast", "--out", "it's $here")
    [line] = [line for line in run.out.splitlines() if line.startswith("  opsieve replay")]
    assert opsieve(*shlex.split(line)[1:]).status == 1


def test_minimize_takes_a_case_written_by_hand(opsieve, tmp_path):
    case = {
        "opsieve_case": 1,
        "operator": "anti_quant",
        "tensors": {
            "x": {"dtype": "int8", "shape": [40, 200], "values": {"recipe": "bits"}},
            "scale": {"dtype": "f32", "shape": [200], "values": {"recipe": "normal"}},
        },
    }
    (tmp_path / "mine.json").write_text(json.dumps(case))
    assert opsieve("minimize", "mine.json").status == 0
    run = opsieve("minimize", "mine.json", "--device", "sim,fault=quant.widened_fast_path")
    assert run.report["findings"][0]["input_elements"] <= 2 * 129
    # With one scale for all of x, this kernel takes x as one row, and spoils only its last element.
    assert [sorted(finding["conditions"]) for finding in run.report["findings"]] == [
        ["M*L<=256", "M*L>=129", "dtype=int8", "scale.form=broadcast"],
        ["L<=256", "L>=129", "dtype=int8", "scale.form=full"],
    ]
    assert json.loads((tmp_path / "mine.json").read_text()) == case


def test_progress_is_shown_on_a_terminal_only(opsieve, build, tmp_path):
    arguments = ["check", "anti_quant", "--time", "0.5", *SMALL]
    assert "\r" not in opsieve(*arguments).err
    reader, terminal = pty.openpty()
    command = [build / "bin" / "opsieve", *arguments]
    subprocess.run(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b" cases, " in os.read(reader, 4096)

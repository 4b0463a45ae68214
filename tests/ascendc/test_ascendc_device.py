"""`--device ascendc:FOLDER`, from source to a finding."""

import re

import pytest
from scale_project import FILES, KERNEL

SMALL = ("--max-bytes", "256K")
REPEAT = "repeat_interleave_backward"


@pytest.mark.parametrize(
    ("example", "options", "op"),
    [("repeat_interleave_grad", "", REPEAT), ("apply_rotary_pos_emb", ",chip=950", None)],
)
def test_the_examples_pass(opsieve, examples, example, options, op):
    device = f"ascendc:{examples / example}{options}"
    run = opsieve("check", op or example, "--device", device, "--cases", 400, *SMALL)
    assert run.status == 0, run.out + run.err
    assert run.report["target"] == ("950" if options else "a2")
    counts = run.report["operators"][op or example]
    assert counts["passed"] > 200 and counts["invalid_refused"] > 0
    assert run.report["kernel_coverage"]["tiling_keys"]["missed"] == []


def test_a_run_reports_what_it_missed_and_needs_no_operator_named(opsieve, examples):
    folder = examples / "repeat_interleave_grad"
    run = opsieve(
        "check", "--device", f"ascendc:{folder}", "--where=dtype=f32", "--cases=99", *SMALL
    )
    assert run.status == 0, run.out + run.err
    assert "tiling keys reached: 0; missed: 1, 2" in run.out
    kernel = folder / "op_kernel" / "repeat_interleave_grad.cpp"
    text = kernel.read_text().splitlines()
    lines = run.report["kernel_coverage"]["lines"][str(kernel)]
    reached, missed = (
        "\n".join(text[n - 1] for n in lines[kind]) for kind in ("reached", "missed")
    )
    assert "CAST_RINT" in missed and "Adds(rounded" in reached
    assert "CAST_RINT" not in reached and "Adds(rounded" not in missed


def test_a_finding_has_its_line_and_an_edit_is_compiled(opsieve, edited_example, tmp_path):
    name = "my 算子 #1"
    # Only one width shows it, and no unit of the hardware leads there: the tiling's own tile does.
    right = "DataCopyPad(result_[offset], rounded,"
    wrong = "DataCopyPad(result_[offset + (tiling_.width == 2 * tiling_.tile_width)], rounded,"
    line = edited_example(right, wrong, name)
    host = tmp_path / name / "op_host" / "repeat_interleave_grad.cpp"
    host.write_text(host.read_text().replace("kMostTileWidth = 4096", "kMostTileWidth = 3376"))
    device = f"--device=ascendc:{name}"
    run = opsieve("check", REPEAT, device, "--time", 120, "--fail-fast", "--max-bytes", "128K")
    assert run.status == 1, run.out + run.err
    [finding] = run.report["findings"]
    place = f"op_kernel/repeat_interleave_grad.cpp:{line}"
    assert (finding["check"], finding["part"]) == ("sanitizer", "global-bounds")
    assert finding["damage"] == place
    assert f"{name}/{place}: " in run.out and wrong in run.out
    assert finding["input_elements"] <= 2 * 6752 + 1

    assert opsieve("replay", "findings", device).status == 1
    edited_example(wrong, right + " Unheard(1),", name)
    run = opsieve("replay", "findings", device)
    assert run.status == 3
    assert "neither the project nor opsieve's model of Ascend C has Unheard" in run.err
    assert f"{place}:" in run.err


def test_an_operator_file_with_template_keys(opsieve, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        # As an editor on Windows saves it.
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    run = opsieve("check", "scale.py", "--device", "ascendc:scale", "--cases", 150)
    assert run.status == 0, run.out + run.err
    assert "by their order, input is x, out is y, alpha is factor" in run.out
    coverage = run.report["kernel_coverage"]
    assert coverage["tiling_keys"] == {"reached": [0, 1], "missed": [2]}
    trap = KERNEL.splitlines().index("    Trap();") + 1
    assert coverage["lines"]["scale/op_kernel/scale_custom.cpp"]["missed"] == [trap]
    assert coverage["lines"][str(tmp_path / "helpers/op_kernel/load.h")]["reached"]

    run = opsieve("check", "apply_rotary_pos_emb", "--device", "ascendc:scale,chip=950")
    assert run.status == 3
    assert "arch35/tiling.cpp does not compile" in run.err and "not for the A2" in run.err


@pytest.mark.parametrize(
    ("device", "status", "message"),
    [
        ("ascendc", 2, "name the project's folder"),
        ("ascendc:nowhere", 2, "there is no folder nowhere/op_host"),
        ("ascendc:{rope},chip=310", 2, 'chip is a2 or 950, not "310"'),
        ("ascendc:{rope},includes=x", 2, "did you mean include"),
        ("ascendc:{rope},include=.:nowhere", 2, 'include: "nowhere": No such file'),
        ("ascendc:{rope},op=Other", 2, "the project has only the OpDef ApplyRotaryPosEmb"),
        ("ascendc:{rope},compiler=no-such-compiler", 3, "the C.. compiler no-such-compiler"),
        ("ascendc:{rope}", 2, 'has no AddConfig."ascend910b"., which chip=a2 stands for'),
    ],
)
def test_mistakes_are_named(opsieve, examples, device, status, message):
    run = opsieve("check", "--device", device.format(rope=examples / "apply_rotary_pos_emb"))
    assert run.status == status, run.out + run.err
    assert re.search(message, run.err), run.err

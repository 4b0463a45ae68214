"""What `opsieve import` makes of each format, and what it says of the rest."""

import csv
import json
import os
import sys

import pytest

COLUMNS = ["testcase_name", "op_name", "input_shapes", "input_dtypes", "attributes"]
QUANT = ["ascend_anti_quant_v2", "((2,8),(8,))", "('int8','float32')"]


def write_table(path, rows, columns=COLUMNS):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *rows])
    return path


def shape_of(case, tensor):
    names = {**case["dims"], "repeats": case["tensors"].get("repeats", {}).get("values")}
    return [eval(str(extent), names) for extent in case["tensors"][tensor]["shape"]]


def test_a_kernel_table(imported, samples):
    cases = imported(samples / "kernel.csv").cases
    listed, drawn, int4 = cases["repeat_listed"], cases["repeat_drawn"], cases["int4_rows"]
    assert listed["tensors"]["repeats"]["values"] == [1, 0, 5]
    assert (shape_of(listed, "grad"), shape_of(listed, "self")) == ([6, 4], [3, 4])
    assert "kernel.csv" in listed["note"] and "line 2" in listed["note"]
    assert sum(drawn["tensors"]["repeats"]["values"]) == 40 and "add up to 40" in drawn["note"]
    assert int4["attributes"] == {"dst_dtype": "bf16", "sqrt_mode": True}
    assert (int4["tensors"]["x"]["dtype"], shape_of(int4, "x")) == ("int4x2", [3, 8])
    pairs = int4["tensors"]["x"]["values"]["specials"]
    assert {(byte >> shift & 15 ^ 8) - 8 for byte in pairs for shift in (0, 4)} == {*range(-2, 4)}
    scale = int4["tensors"]["scale"]["values"]
    assert (scale["low"], scale["high"], scale["overrides"][0]["value"]) == (0.5, 2, "inf")
    assert cases["rope_tnd"]["attributes"] == {"layout": "TND", "rotary_mode": "interleave"}


def test_an_aclnn_table(imported, samples):
    cases = imported(samples / "aclnn.csv").cases
    sliced = cases["sliced_x"]["tensors"]
    assert sliced["x"]["layout"] == {"step": [1, 2], "padding": [0, 4], "offset": 3}
    assert list(sliced) == ["x", "scale"]
    assert shape_of(cases["in_place"], "key") == [2, 3, 1, 64]
    assert cases["training"]["attributes"] == {"norm_eps": 1e-5, "out_flag": 1}
    # Three tokens and three alphas are no reason to change one with the other.
    assert cases["training"]["tensors"]["alpha"]["shape"] == ["A"]


def test_an_atk_file(imported, samples):
    swiglu, quant = imported(samples / "atk.json").cases.values()
    assert "attributes" not in swiglu
    values = {name: tensor["values"] for name, tensor in swiglu["tensors"].items()}
    assert (values["x"]["mean"], values["x"]["deviation"]) == (1, 2)
    assert (values["weight"]["value"], values["y_origin"]["value"]) == (0.5, "-inf")
    assert quant["attributes"] == {"dst_dtype": "bf16", "sqrt_mode": True}
    assert (quant["dims"], list(quant["tensors"])) == ({"L": 16, "M": 5}, ["x", "scale"])


@pytest.mark.torch
def test_a_dump_of_statistics(imported, samples):
    run = imported(samples / "dump.json")
    backward = run.cases["Torch.repeat_interleave.0.backward"]
    assert backward["attributes"] == {"repeats": 4, "dim": 1}
    assert backward["dims"] == {"R": 3, "M": 2, "N": 8}
    grad = backward["tensors"]["grad"]["values"]
    assert [each["value"] for each in grad["overrides"]] == [-3.25, 3.5]
    assert grad["recipe"] == "normal" and 0.9 < grad["deviation"] <= 1
    assert shape_of(run.cases["Torch.repeat_interleave.0.forward"], "x") == [2, 3, 8]
    assert run.cases["NPU.npu_anti_quant.0.forward"]["attributes"] == {"dst_dtype": "bf16"}
    assert set(run.reasons) == {"Functional.linear.0.forward", "Functional.linear.1.forward"}
    assert run.out.count("no operator here is Functional.linear") == 1


def test_the_cases_replay_and_find_a_bug(opsieve, samples):
    files = [samples / name for name in ("kernel.csv", "aclnn.csv", "atk.json")]
    assert opsieve("import", *files, "--json", "cases/import.json").status == 0
    run = opsieve("replay", "cases", "--device", "sim")
    assert (run.status, run.report["cases"]) == (0, 9)
    assert opsieve("replay", "cases", "--device", "sim,fault=quant.no_bf16_body").status == 1


def test_an_operator_file_takes_calls_by_its_own_name_or_another(imported, source, tmp_path):
    shapes = ["((1,3,2,8),(3,4),(3,4))", "('float16',)", ""]
    rows = [["own", "HalfRope", *shapes], ["other", "rope_custom", *shapes]]
    rows.append(["wide", "half_rope", "((1,1,1,600),(1,300),(1,300))", "('float16',)", ""])
    table = write_table(tmp_path / "t.csv", rows)
    operator = source / "examples/operators/half_rope.py"
    run = imported(table, operator, "--as", "rope_custom=half_rope")
    assert (run.report["written"], run.report["duplicates"]) == (1, 1)
    assert run.cases["own"]["dims"] == {"H": 4, "N": 2, "S": 3, "B": 1}
    assert run.cases["own"]["tensors"]["cos"]["within"] == [-1, 1]
    assert "H <= 256" in run.reasons["wide"]


def test_without_torch_only_the_library_is_left_out(imported, samples, tmp_path):
    bare = tmp_path / "bare"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    run = imported(samples / "dump.json", "--python", bare)
    assert (run.status, len(run.cases)) == (0, 2)
    assert "Python with torch" in run.reasons["Torch.repeat_interleave.0.forward"]


def test_each_unusable_row_has_its_place_and_reason(imported, tmp_path):
    rows = {
        "no operator here is gelu": ["gelu", "((2,),)", "('float32',)", ""],
        "scale or offset does not fit x": [QUANT[0], "((2,8),(5,))", QUANT[2], ""],
        '"complex64" is none of the dtypes': [*QUANT[:2], "('int8','complex64')", ""],
        "scale is missing": [QUANT[0], "((2,8),)", QUANT[2], ""],
        "(did you mean sqrt_mode?)": [*QUANT, "{'sqrt_mod':1}"],
        "dst_dtype: 99 names no dtype": [*QUANT, "{'dst_type':99}"],
        "sqrt_mode: must be true or false": [*QUANT, "{'sqrt_mode':nan}"],
        "is not a Python literal": [QUANT[0], "((2,8),(8,)", QUANT[2], ""],
        "is not a whole number": [QUANT[0], "((2,-1),(8,))", QUANT[2], ""],
        "past the limit of 1,073,741,824": [QUANT[0], "((99999,99999),(1,))", QUANT[2], ""],
        "names no operator": ["", *QUANT[1:], ""],
    }
    table = [[f"row {n}", *row] for n, row in enumerate(rows.values())] + [["good", *QUANT, ""]]
    run = imported(write_table(tmp_path / "t.csv", table))
    assert (run.status, list(run.cases), run.report["unusable"]) == (0, ["good"], len(rows))
    for n, reason in enumerate(rows):
        entry = run.report["entries"][n]
        assert reason in entry["reason"] and entry["place"] == f"line {n + 2}"
        assert any(
            f"t.csv: line {n + 2}" in each and reason in each for each in run.out.split("\n")
        )


def test_an_attribute_that_the_function_lacks_loses_no_entry(imported, tmp_path):
    def argument(name, kind, dtype, shape, values):
        return {"name": name, "type": kind, "dtype": dtype, "shape": shape, "range_values": values}

    tensors = [argument("x", "tensor", "int8", [2, 8], [0, 9])]
    tensors += [argument(name, "tensor", "fp32", [8], [1, 2]) for name in ("scale", "offset")]
    own = [argument("dstType", "attr", "int", None, 27), argument("sqrt", "attr", "bool", None, 1)]
    extra = argument("kernelType", "attr", "int", None, 1)
    cases = [
        {"id": name, "name": "aclnnAscendAntiQuant", "inputs": inputs}
        for name, inputs in (
            ("last", [*tensors, *own, extra]),
            ("first", [*tensors[:2], extra, *own]),
        )
    ]
    (tmp_path / "atk.json").write_text(json.dumps(cases))
    table = write_table(
        tmp_path / "t.csv", [["row", *QUANT, "{'kernelType':1,'dst_type':27,'sqrt_mode':1}"]]
    )
    run = imported("atk.json", table)
    assert (len(run.cases), run.reasons) == (3, {})
    for case in run.cases.values():
        assert case["attributes"] == {"dst_dtype": "bf16", "sqrt_mode": True}
        assert '"kernelType" is no argument, and is left out' in case["note"]
    assert [each["left_out"] for each in run.report["entries"]] == [["kernelType"]] * 3
    assert 'anti_quant has no attribute "kernelType", so it is left out of 3 entries' in run.out


def test_a_keyword_that_python_would_pass_is_not_left_out(imported, tmp_path):
    row = ["row", "torch_npu.npu_anti_quant", *QUANT[1:], "{'group_size':4}"]
    run = imported(write_table(tmp_path / "t.csv", [row]))
    assert '"group_size" is not an argument of anti_quant' in run.reasons["row"]


def test_an_output_shape_that_is_given_loosely_loses_no_entry(imported, tmp_path):
    repeat = ["repeat_interleave_grad", "((6,4),(3,))", "('float16','int32')"]
    rows = [
        ["halved", *QUANT, "", "((2,4),)", "('float16',)"],
        ["open", *QUANT, "", "((-1,8),)", "('bfloat16',)"],
        ["lists", *QUANT, "{'sqrt_mode':1}", "[[2,8]]", "['bfloat16']"],
        ["like grad", *repeat, "{'axis':0}", "((6,4),)", "('float16',)"],
        ["wrong counts", *repeat, "{'axis':0,'repeats':[1,1,1]}", "((6,4),)", "('float16',)"],
    ]
    run = imported(
        write_table(tmp_path / "t.csv", rows, [*COLUMNS, "output_shapes", "output_dtypes"])
    )
    assert (
        "y is stated as [2, 4], but these arguments make it [2, 8]" in run.cases["halved"]["note"]
    )
    assert run.cases["open"]["attributes"] == {"dst_dtype": "bf16"}
    assert run.cases["lists"]["attributes"] == {"dst_dtype": "bf16", "sqrt_mode": True}
    assert shape_of(run.cases["like grad"], "self") == [3, 4]
    assert sum(run.cases["like grad"]["tensors"]["repeats"]["values"]) == 6
    assert list(run.reasons) == ["wrong counts"]


def test_nothing_in_a_table_or_beside_it_is_run(imported, tmp_path):
    touch = "open('touched','w')"
    for module in ("csv", "json", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text(touch)
    cells = [touch, f"{{'sqrt_mode':float({touch})}}", f"[{touch} for _ in (1,)]", "9**9**9"]
    run = imported(write_table(tmp_path / "t.csv", [[cell, *QUANT, cell] for cell in cells]))
    assert (run.status, len(run.reasons)) == (3, len(cells))
    assert not (tmp_path / "touched").exists()


def test_no_file_is_overwritten_and_duplicates_are_counted(imported, tmp_path):
    rows = [["a", *QUANT, ""], ["a", *QUANT, "{'sqrt_mode':1}"], ["b", *QUANT, "{'dst_type':1}"]]
    table = write_table(tmp_path / "t.csv", rows)
    first = imported(table).report
    assert [each["status"] for each in first["entries"]] == ["written", "written", "duplicate"]
    edited = tmp_path / "cases" / first["entries"][0]["case"]
    edited.write_text('{"mine": true}')
    again = imported(table).report
    assert (again["written"], again["already_there"], again["duplicates"]) == (0, 2, 1)
    assert edited.read_text() == '{"mine": true}'


def test_names_stay_text(imported, tmp_path):
    name = '../../<b>"x"\n\x1b[31m$(y)'
    rows = [[name, *QUANT, ""], [name, *QUANT, "{'sqrt_mod':1}"]]
    run = imported(write_table(tmp_path / "t.csv", rows))
    assert name in run.cases[name]["note"]
    assert run.report["entries"][0]["case"].startswith("anti_quant/b_x_31m_y-")
    assert "\x1b" not in run.out and '"x"\\n\\x1b[31m' in run.out


def test_a_bad_file_stops_no_other(imported, samples, tmp_path):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/notes.txt").write_text("to do")
    (tmp_path / "suite/cut.json").write_text((samples / "atk.json").read_text()[:500])
    os.symlink(samples / "kernel.csv", tmp_path / "suite/table")
    os.symlink(".", tmp_path / "suite/loop")
    run = imported("suite", "absent.csv")
    assert (run.status, len(run.cases)) == (2, 4)
    assert "cut.json: line 7" in run.err and "ends too soon" in run.err
    assert "absent.csv: cannot read" in run.err
    assert [each["file"] for each in run.report["other_files"]] == ["suite/notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["huge.csv"], 2, "past the limit of 536,870,912"),
        (["case.json"], 2, "is a case file already"),
        (["t.csv", "--as", "f=nothing"], 2, '"nothing" is not an operator'),
        (["t.csv", "--out", "t.csv"], 2, "cannot write there"),
        (["t.csv", "--python", "/absent/python"], 3, "Python 3.9 or later"),
    ],
)
def test_what_cannot_be_done_is_said(opsieve, tmp_path, arguments, status, message):
    write_table(tmp_path / "t.csv", [["a", *QUANT, ""]])
    write_table(tmp_path / "huge.csv", [["a", *QUANT, ""]] * 2000)
    os.truncate(tmp_path / "huge.csv", 1 << 30)
    (tmp_path / "case.json").write_text(json.dumps({"opsieve_case": 1}))
    run = opsieve("import", *arguments)
    assert run.status == status and message in run.err

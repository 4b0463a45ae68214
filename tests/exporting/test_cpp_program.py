"""An exported C++ program fails on the software NPU with the fault, and passes without it."""

import json
import os
import subprocess

import pytest

OPERATORS = {
    "repeat": "repeat_interleave_backward",
    "swiglu": "swiglu_group_quant_backward",
    "rope": "apply_rotary_pos_emb",
    "mhc": "mhc_pre",
    "quant": "anti_quant",
}


@pytest.fixture
def built(opsieve, build, tmp_path):
    """Exports and compiles a finding. Returns a function that runs it."""

    def make(file):
        run = opsieve("export", file, "--format", "cpp", "--out", "repro.cpp")
        assert run.status == 0, run.err
        modules = build / "lib" / "opsieve"
        strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror"]
        link = [f"-L{modules}", f"-Wl,-rpath,{modules}", "-lopsieve_sim"]
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, *strict, "repro.cpp", *link], cwd=tmp_path, check=True)
        return lambda **env: subprocess.run(
            tmp_path / "a.out", env=os.environ | env, capture_output=True, text=True
        )

    return make


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ("mhc.post_eps_doubled", "value", "h_post: element"),
        ("quant.strided_int4", "value", "y: element"),
        ("rope.stale_mode", "value", "element"),
        ("rope.late_sin", "value", "element"),
        ("repeat.skips_empty_group", "unwritten", "nan, not from"),
        ("quant.stores_whole_vectors", "overrun", "y, of"),
        ("rope.writes_sin", "input-changed", "sin, of"),
        ("repeat.refuses_first_axis", "refused-valid", "the first phase: status"),
        ("swiglu.accepts_wide_x", "accepted-invalid", "has no meaning"),
        ("quant.empty_x_crash", "crash", ""),
        ("mhc.token_stride_crash", "crash", "status 507035"),
        ("swiglu.few_rows_hang", "timeout", "no answer in time"),
    ],
)
def test_each_kind_of_fault_shows(opsieve, built, fault, check, words):
    device = ["--device", f"sim,fault={fault}"]
    shrinking = (
        ["--shrink-time", 0, "--timeout", 0.5] if check == "timeout" else ["--shrink-time", 1]
    )
    search = ["--cases", 20000, "--max-bytes", "1M" if check == "crash" else "32K", "--fail-fast"]
    operator = OPERATORS[fault.partition(".")[0]]
    (finding,) = opsieve("check", operator, *device, *shrinking, *search).report["findings"]
    assert finding["check"] == check
    program = built(f"findings/{finding['file']}")
    faulty = program(OPSIEVE_SIM_FAULTS=fault, TEST_SECONDS="1" if check == "timeout" else "600")
    assert faulty.returncode not in (0, 2) and words in faulty.stdout, faulty
    correct = program()
    assert (correct.returncode, correct.stdout) == (0, "ok\n"), correct


def test_a_large_case_is_held_as_text(built, tmp_path):
    x = {
        "dtype": "int32",
        "shape": [64, 64],
        "values": {"recipe": "integers", "low": -9, "high": 9},
    }
    scale = {"dtype": "f32", "shape": [512], "values": {"recipe": "bits"}}
    case = {"opsieve_case": 1, "operator": "anti_quant", "tensors": {"x": x, "scale": scale}}
    (tmp_path / "case.json").write_text(json.dumps(case))
    program = built("case.json")
    assert 'y.expect(bounds_in("' in (tmp_path / "repro.cpp").read_text()
    assert program().stdout == "ok\n"
    assert "y: element" in program(OPSIEVE_SIM_FAULTS="quant.int4_minus_eight").stdout


def test_names_and_messages_stay_text(built, tmp_path):
    hostile = '*/ "); exit(7); //\n#error injected\r#error again \\\n??/\n\u202e'
    ones = {"dtype": "f32", "shape": [1, 1, 1, 2], "values": [1, 1]}
    case = {
        "opsieve_case": 1,
        "operator": "apply_rotary_pos_emb",
        "attributes": {"rotary_mode": hostile},
        "tensors": dict.fromkeys(["query", "key", "cos", "sin"], ones),
        "finding": {
            "check": "nondeterministic",
            "evidence": hostile,
            "conditions": [],
            "remarks": [hostile + "\\"],
            "device": "sim,fault=" + hostile,
        },
    }
    (tmp_path / "case.json").write_text(json.dumps(case))
    assert built("case.json")().stdout == "ok\n"
    # With a meaning, the same call is made again and compared.
    del case["attributes"]
    (tmp_path / "case.json").write_text(json.dumps(case))
    assert built("case.json")().stdout == "ok\n"
    assert "has other bits" in (tmp_path / "repro.cpp").read_text()

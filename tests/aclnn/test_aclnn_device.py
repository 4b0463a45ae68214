"""aclnn and auto, on CANN installs that are made of the software NPU."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("OPSIEVE_BUILD", HERE.parent.parent / "build")).resolve()
SIM = BUILD / "lib" / "opsieve" / "libopsieve_sim.so"
CUSTOM = "op_api/lib/libcust_opapi.so"
SMALL = ["--cases", 40, "--max-bytes", "64K"]

needs_no_cann = pytest.mark.skipif(
    Path("/usr/local/Ascend").exists() or "ASCEND_HOME_PATH" in os.environ,
    reason="this host has CANN",
)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """The libraries that stand_in.c makes. All depend on sim, so dlsym finds its symbols too."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", cache, re.M)[1]
    folder = tmp_path_factory.mktemp("parts")
    macros = {
        "runtime": ["-DRUNTIME"],
        "operator": ["-DOPERATOR"],
        "half": ["-DOPERATOR", "-DFIRST_PHASE_ONLY"],
    }
    for name, flags in macros.items():
        command = [compiler, "-shared", "-fPIC", "-Werror", f'-DSIM="{SIM}"', *flags]
        command += ["-Wl,--no-as-needed", SIM, f"-Wl,-rpath,{SIM.parent}"]
        command += ["-x", "c", HERE / "stand_in.c", "-o", folder / name]
        subprocess.run(command, check=True)
    return {name: folder / name for name in macros}


@pytest.fixture
def put(parts, tmp_path):
    def run(part, path):
        path = tmp_path / path
        path.parent.mkdir(parents=True, exist_ok=True)
        if part == "sim":
            path.symlink_to(SIM)
        else:
            shutil.copy(parts[part], path)
        return path

    return run


@pytest.fixture
def cann(put, tmp_path, monkeypatch):
    """An install with every operator."""
    for name in os.environ:
        if name.startswith("ASCEND_"):
            monkeypatch.delenv(name)
    put("runtime", "cann/lib64/libacl_rt.so")
    put("sim", "cann/lib64/libopapi_nn.so")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    return tmp_path / "cann"


@pytest.fixture
def case(tmp_path):
    tensors = {
        "x": {"dtype": "int8", "shape": [2], "values": [1, 2]},
        "scale": {"dtype": "f32", "shape": [2], "values": [3, 4]},
    }
    document = {"opsieve_case": 1, "operator": "anti_quant", "tensors": tensors}
    (tmp_path / "case.json").write_text(json.dumps(document))
    return "case.json"


def served_by(run, operator="anti_quant"):
    return Path(run.report["device_facts"][f"library.{operator}"].split()[2])


def test_a_run_records_what_served_it(opsieve, cann):
    run = opsieve("check", "--device", "aclnn", *SMALL)
    assert run.status == 0, run.out + run.err
    assert "leaked" not in run.err
    facts = run.report["device_facts"]
    assert (facts["soc"], facts["cann"], facts["card"]) == ("Ascend950PR_9599", "simulated", "0")
    digest = hashlib.sha256(SIM.read_bytes()).hexdigest()
    assert facts["library.mhc_pre"] == f"aclnnMhcPreV2 in {SIM} sha256:{digest}"
    assert len(run.report["operators"]) == 5
    for name, tally in run.report["operators"].items():
        assert tally["passed"] > 0 and served_by(run, name) == SIM


@pytest.mark.parametrize(
    "soc, target",
    [
        ("Ascend910B4-1", "a2"),
        ("Ascend910_9391", "a2"),
        ("Ascend950DT_9591", "950"),
        ("Ascend910B", "generic"),
        ("Ascend310P3", "generic"),
    ],
)
def test_the_soc_picks_the_target(opsieve, cann, case, soc, target):
    run = opsieve("replay", case, "--device", "aclnn", env={"SOC": soc})
    assert (run.status, run.report["target"]) == (0, target)
    assert ("neither an A2" in run.out + run.err) == (target == "generic")


def test_an_older_install_has_other_names(opsieve, cann, case):
    (cann / "lib64/libacl_rt.so").rename(cann / "lib64/libascendcl.so")
    (cann / "lib64/libopapi_nn.so").rename(cann / "lib64/libopapi.so")
    assert opsieve("replay", case, "--device", "aclnn").status == 0


def test_operators_are_found_in_torch_npus_order(opsieve, cann, put, case, tmp_path):
    (cann / "lib64/libopapi_nn.so").unlink()
    order = [
        put("operator", f"first/{CUSTOM}"),
        put("operator", f"second/{CUSTOM}"),
        put("operator", f"opp/vendors/zeta/{CUSTOM}"),
        put("operator", f"opp/vendors/alpha/{CUSTOM}"),
        put("operator", "cann/lib64/libopapi_math.so"),
        put("operator", "cann/lib64/libopapi.so"),
        put("operator", "cann/lib64/libaclnn_ops_infer.so"),
    ]
    put("operator", f"opp/vendors/unlisted/{CUSTOM}")
    (tmp_path / "opp/vendors/config.ini").write_text("load_priority=zeta,absent,alpha\n")
    env = {
        "ASCEND_CUSTOM_OPP_PATH": f"{tmp_path}/first::{tmp_path}/second",
        "ASCEND_OPP_PATH": str(tmp_path / "opp"),
    }
    for library in order:
        run = opsieve("replay", case, "--device", "aclnn", env=env)
        assert (run.status, served_by(run)) == (0, library)
        library.unlink()


def test_both_phases_come_from_one_library(opsieve, cann, put, case, tmp_path):
    put("half", f"mine/{CUSTOM}")
    env = {"ASCEND_CUSTOM_OPP_PATH": str(tmp_path / "mine")}
    assert served_by(opsieve("replay", case, "--device", "aclnn", env=env)) == SIM


def test_a_package_that_does_not_load_is_named(opsieve, cann, put, case, tmp_path):
    library = put("operator", f"mine/{CUSTOM}")
    library.write_text("not a library")
    env = {"ASCEND_CUSTOM_OPP_PATH": str(tmp_path / "mine")}
    run = opsieve("replay", case, "--device", "aclnn", env=env)
    assert (run.status, served_by(run)) == (0, SIM)
    assert f"passed over {library}" in run.out + run.err


def test_a_missing_operator_is_unsupported(opsieve, cann):
    (cann / "lib64/libopapi_nn.so").unlink()
    run = opsieve("check", "mhc_pre", "--device", "aclnn", *SMALL)
    assert run.status == 3 and run.report["findings"] == []
    assert run.report["operators"]["mhc_pre"]["unsupported"] > 0
    assert "this CANN has no mhc_pre" in run.out


def test_a_named_package_is_all_that_runs(opsieve, cann, put, tmp_path):
    library = put("operator", f"mine/{CUSTOM}")
    env = {"LOG": str(tmp_path / "log"), "ASCEND_CUSTOM_OPP_PATH": "/elsewhere"}
    run = opsieve("check", "--device", "aclnn,package=mine", *SMALL, env=env)
    assert (run.status, served_by(run)) == (0, library)
    judged = [name for name, tally in run.report["operators"].items() if tally["cases"] > 0]
    assert judged == ["anti_quant"]
    # CANN finds the package's kernels by this variable.
    assert (tmp_path / "log").read_text() == f"{tmp_path}/mine:/elsewhere"
    assert opsieve("check", "mhc_pre", "--device", "aclnn,package=mine", *SMALL).status == 3


def test_a_run_resumes_with_the_same_library_from_another_folder(opsieve, cann, put, tmp_path):
    for package in ("first", "second"):
        library = put("operator", f"{package}/{CUSTOM}")
        env = {"LOG": str(tmp_path / "log"), "ASCEND_CUSTOM_OPP_PATH": str(tmp_path / package)}
        run = opsieve("check", "anti_quant", "--device", "aclnn", *SMALL, "--resume", env=env)
        assert (run.status, served_by(run)) == (0, library)
    assert "resuming after" in run.out


def test_a_named_package_never_falls_back(opsieve, cann, put, case, tmp_path):
    def complaint(package):
        run = opsieve("replay", case, "--device", f"aclnn,package={package}")
        assert run.status == 3
        return run.err

    assert f"absent/{CUSTOM} does not exist" in complaint("absent")
    put("operator", f"garbled/{CUSTOM}").write_text("not a library")
    assert f"garbled/{CUSTOM}" in complaint("garbled")
    put("half", f"half/{CUSTOM}")
    assert "has none of the operators" in complaint("half")
    put("operator", f"other_chip/{CUSTOM}")
    (tmp_path / "other_chip/op_impl/ai_core/tbe/kernel/ascend910b").mkdir(parents=True)
    assert "kernels for ascend910b, and none for this card's ascend950" in complaint("other_chip")


@pytest.mark.parametrize(
    "code, status, check",
    [
        (161002, 1, "refused-valid"),
        (561103, 1, "refused-valid"),
        (507035, 1, "crash"),
        (507034, 1, "timeout"),
        (207001, 3, None),
        (207000, 3, None),
        (561112, 3, None),
    ],
)
def test_a_status_code_decides_the_outcome(opsieve, cann, put, case, code, status, check):
    put("operator", f"mine/{CUSTOM}")
    run = opsieve("replay", case, "--device", "aclnn,package=mine", env={"STATUS": str(code)})
    assert run.status == status
    findings = run.report["findings"] if run.report else []
    assert [finding["check"] for finding in findings] == ([check] if check else [])
    assert str(code) in run.out + run.err


def test_the_message_tells_a_missing_operator_from_a_damaged_package(opsieve, cann, put):
    put("operator", "cann/lib64/libopapi_math.so")
    check = ["check", "--device", "aclnn", *SMALL]
    missing = "Parse dynamic kernel config fail."
    run = opsieve(*check, env={"STATUS": "561103", "MESSAGE": missing})
    assert run.status == 0, run.out + run.err
    tally = run.report["operators"]["anti_quant"]
    assert tally["cases"] == 0 and tally["unsupported"] > 0
    damaged = f"Failed to parse kernel in quant.json.\n{missing}"
    run = opsieve(*check, env={"STATUS": "561103", "MESSAGE": damaged})
    assert run.status == 3 and "quant.json" in run.report["device_error"]


def test_a_call_without_a_workspace_or_elements_copies_nothing(opsieve, cann, case, tmp_path):
    document = json.loads((tmp_path / case).read_text())
    document["tensors"]["x"] = {"dtype": "int8", "shape": [0, 2], "values": []}
    (tmp_path / "empty.json").write_text(json.dumps(document))
    run = opsieve("replay", case, "empty.json", "--device", "aclnn")
    assert (run.status, run.report["operators"]["anti_quant"]["passed"]) == (0, 2), run.err


def test_a_negative_workspace_is_no_lack_of_memory(opsieve, cann, put, case):
    put("operator", f"mine/{CUSTOM}")
    replay = ["replay", case, "--device", "aclnn,package=mine"]
    run = opsieve(*replay, env={"WORKSPACE": "-8"})
    assert run.status == 1 and "a workspace that no card can have" in run.out
    run = opsieve(*replay, env={"WORKSPACE": str(2**40)})
    assert run.status == 3 and run.report["operators"]["anti_quant"]["exhausted"] == 1


def test_cards_are_counted_among_the_visible(opsieve, cann, case):
    env = {"ASCEND_RT_VISIBLE_DEVICES": "2,5"}
    run = opsieve("replay", case, "--device", "aclnn:1", env=env)
    assert (run.status, run.report["device_facts"]["card"]) == (0, "5")
    run = opsieve("replay", case, "--device", "aclnn:2", env=env)
    assert run.status == 3
    assert "no card 2: 2 are visible, counted from 0 (ASCEND_RT_VISIBLE_DEVICES=2,5)" in run.err
    run = opsieve("replay", case, "--device", "aclnn", env={"ASCEND_RT_VISIBLE_DEVICES": ""})
    assert run.status == 3 and "0 are visible" in run.err


FAULTY = ["check", "mhc_pre", "--device", "aclnn", "--cases", 400, "--max-bytes", "256K"]


def test_the_run_goes_on_after_a_sticky_fault(opsieve, cann):
    env = {"OPSIEVE_SIM_FAULTS": "mhc.lone_token_hang"}
    run = opsieve(*FAULTY, "--where", "T=1,33", "--shrink-time", 0, env=env)
    assert run.status == 1 and run.report["device_error"] is None
    assert {finding["check"] for finding in run.report["findings"]} == {"timeout"}
    tally = run.report["operators"]["mhc_pre"]
    assert tally["failed"] > 5 and tally["passed"] > 5
    assert "a core is still waiting at a barrier" in run.out


def test_a_card_that_stays_broken_ends_the_run(opsieve, cann, case, tmp_path):
    document = json.loads((tmp_path / case).read_text())
    document["tensors"]["x"] = {"dtype": "int8", "shape": [1152], "values": {"recipe": "bits"}}
    document["tensors"]["scale"] = {"dtype": "f32", "shape": [1], "values": [2]}
    (tmp_path / "hangs.json").write_text(json.dumps(document))
    env = {"OPSIEVE_SIM_FAULTS": "quant.exact_tiles_hang", "SCAR": str(tmp_path / "scar")}
    run = opsieve("replay", case, "hangs.json", "--device", "aclnn", env=env)
    assert run.status == 3
    assert "has not recovered" in run.out + run.err


def test_a_leak_of_descriptors_would_end_the_run(opsieve, cann):
    run = opsieve("check", "anti_quant", "--device", "aclnn", *SMALL, env={"LEAK": "1"})
    assert run.status == 3
    assert "leaked: 64 tensor" in run.out + run.err


def test_auto_takes_cann_and_never_hides_a_broken_one(opsieve, cann, case):
    assert opsieve("replay", case).report["device"] == "aclnn"
    (cann / "lib64/libacl_rt.so").write_text("not a library")
    run = opsieve("replay", case)
    assert run.status == 3 and f"the CANN in {cann} does not load" in run.err


@needs_no_cann
def test_without_cann_auto_says_that_it_is_sim(opsieve, case):
    run = opsieve("replay", case)
    assert (run.status, run.report["device"]) == (0, "sim")
    assert "software NPU" in run.out.splitlines()[0]
    run = opsieve("replay", case, "--device", "aclnn")
    assert run.status == 3 and "CANN was not found" in run.err


@pytest.mark.parametrize(
    "spec, complaint",
    [
        ("aclnn:first", "is not a card's number"),
        ("aclnn,padding=none", "padding is free or guarded"),
        ("aclnn,package=", "package has no value"),
        ("sim:0", "takes nothing after a colon"),
        ("sim,chip=310", "the chips are a2 and 950"),
        ("sim,fault=rope.fused", "is not a fault"),
        ("sim,fault=rope.ignores_mode", "needs chip=a2"),
    ],
)
def test_a_bad_spec_is_bad_usage(opsieve, case, spec, complaint):
    run = opsieve("replay", case, "--device", spec)
    assert run.status == 2 and complaint in run.err

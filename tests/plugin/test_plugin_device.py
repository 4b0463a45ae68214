"""plugin:LIB.so, with the example and with plugins in C that misbehave on request."""

import hashlib
import json
import shutil

import pytest

REPEAT = "repeat_interleave_backward"
ROPE = "apply_rotary_pos_emb"
SMALL = ["--cases", 100, "--max-bytes", "64K"]


@pytest.fixture(scope="module")
def wayward(compile_plugin):
    return f"plugin:{compile_plugin('wayward.c')}"


@pytest.fixture
def case(tmp_path):
    x = {"dtype": "int4x2", "shape": [2, 3], "values": [1, 2, 3, 4, 5, 6]}
    x["layout"] = {"order": [1, 0], "step": [2, 1], "offset": 5}
    scale = {"dtype": "bf16", "shape": [], "values": [1], "layout": {"offset": 3}}
    document = {
        "opsieve_case": 1,
        "operator": "anti_quant",
        "attributes": {"dst_dtype": "bf16", "sqrt_mode": True},
        "tensors": {"x": x, "scale": scale},
    }
    (tmp_path / "case.json").write_text(json.dumps(document))
    return "case.json"


def test_the_example_gives_no_finding(opsieve, build):
    device = f"plugin:{build / 'examples' / 'libkernels.so'}"
    run = opsieve("check", "--device", device, "--cases", 1500, "--max-bytes", "1M")
    assert run.status == 0, run.out
    assert run.report["unsupported_checks"] == []
    assert run.report["device_facts"]["plugin"] == "example"
    for name, tally in run.report["operators"].items():
        if name in (REPEAT, ROPE):
            assert tally["passed"] > 1200 and tally["invalid_refused"] > 50
        else:
            assert tally["cases"] == 0 and tally["unsupported"] > 0


def test_a_bare_name_is_a_file_in_the_current_folder(opsieve, build, tmp_path):
    shutil.copy(build / "examples" / "libkernels.so", tmp_path / "mine.so")
    run = opsieve("check", ROPE, "--device", "plugin:mine.so", *SMALL)
    assert run.status == 0, run.err
    assert run.report["device_facts"]["library"] == str(tmp_path / "mine.so")


def test_a_call_arrives_as_the_case_says(opsieve, wayward, case, tmp_path):
    opsieve("replay", case, "--device", f"{wayward},log=log.txt")
    lines = (tmp_path / "log.txt").read_text().splitlines()
    assert lines[:7] == [
        "anti_quant",
        "input x int4x2 0/4/2 2:2 3:4 +5 first=01",
        "input scale bf16 4/16/1 +6 first=80",
        "dst_dtype 4 0 0 'bf16'",
        "src_dtype 0 0 0 ''",
        "sqrt_mode 1 1 0 ''",
        "output y bf16 4/16/1 2:6 6:1 +0 first=ff",
    ]
    assert lines[-1] == "closed"


def test_a_plugin_built_for_version_one_still_works(opsieve, compile_plugin, case):
    run = opsieve("replay", case, "--device", f"plugin:{compile_plugin('version_one.c')}")
    assert "seen: anti_quant int4x2 2 axes +5, dst_dtype=bf16, y" in run.out
    assert run.report["device_facts"]["plugin"] == "old"
    assert (run.report["target"], run.report["profile"]) == ("950", "eager")


@pytest.mark.parametrize("check", ["value", "unwritten", "overrun", "input-changed", "crash"])
def test_a_fault_is_found_shrunk_and_replayed(opsieve, wayward, check):
    faulty = f"{wayward},fault={check}"
    run = opsieve("check", REPEAT, "--device", faulty, "--fail-fast", *SMALL)
    assert run.status == 1, run.out
    [finding] = run.report["findings"]
    assert finding["check"] == check
    assert finding["input_elements"] <= 48
    assert opsieve("replay", "findings", "--device", faulty).status == 1
    assert opsieve("replay", "findings", "--device", wayward).status == 0


@pytest.mark.parametrize(
    ("status", "counted", "checks"),
    [
        (1, "failed", ["refused-valid"]),
        (2, "unsupported", []),
        (3, "exhausted", []),
        (4, "failed", ["crash"]),
    ],
)
def test_each_status_is_counted_with_its_reason(opsieve, wayward, status, counted, checks):
    device = f"{wayward},status={status},skip=accepted-invalid"
    run = opsieve("check", REPEAT, "--device", device, "--fail-fast", "--shrink-time", 0, *SMALL)
    assert run.report["operators"][REPEAT][counted] > 0
    assert [finding["check"] for finding in run.report["findings"]] == checks
    assert "as it was told to" in run.out


def test_a_plugin_declares_its_subset(opsieve, wayward, tmp_path):
    device = f"{wayward},where=D=8,skip=accepted-invalid,profile=eager,log=log.txt"
    run = opsieve("check", ROPE, "--device", device, *SMALL)
    assert run.status == 0, run.out
    assert run.report["profile"] == "eager"
    assert run.report["operators"][ROPE]["invalid_refused"] == 0
    lines = (tmp_path / "log.txt").read_text().splitlines()
    queries = [line.split() for line in lines if line.startswith("input query")]
    assert {words[2] for words in queries} == {"f32", "bf16"}
    assert {words[-3].split(":")[0] for words in queries} == {"8"}


@pytest.mark.parametrize(
    ("device", "status", "words"),
    [
        ("plugin", 2, "name the library"),
        ("plugin:absent.so", 3, "absent.so: No such file"),
        ("plugin:.", 3, "it is not a file"),
        ("plugin:case.json", 3, "invalid ELF header"),
        ("plugin:{build}/lib/opsieve/libopsieve_plugin.so", 3, "exports no opsieve_plugin"),
        ("{wayward},version=2", 3, "built for version 2 of plugin.h"),
        ("{wayward},version=0", 3, "set it to OPSIEVE_PLUGIN_VERSION"),
        ("{wayward},no_run=1", 3, "its run is null"),
        ("{wayward},fail=1", 3, "it cannot start: no card is plugged in"),
        ("{wayward},status=-1", 3, "run returned -1 for anti_quant"),
        ("{wayward},opsieve_x=1", 2, "are reserved"),
        ("{wayward},skip=everything", 2, "everything"),
        ("{wayward},target=z80", 2, "z80"),
    ],
)
def test_a_bad_plugin_gets_a_clear_error(opsieve, build, wayward, case, device, status, words):
    run = opsieve("replay", case, "--device", device.format(build=build, wayward=wayward))
    assert run.status == status
    assert words in run.err


def test_a_missing_symbol_is_an_error_and_no_crash(opsieve, compile_plugin, case):
    library = compile_plugin("wayward.c", "-Datoi=__asan_not_linked")
    run = opsieve("replay", case, "--device", f"plugin:{library}")
    assert run.status == 3
    assert "undefined symbol: __asan_not_linked" in run.err
    assert "opsieve fuzz" in run.err


def test_resume_notices_a_library_that_the_plugin_loads(opsieve, compile_plugin, build):
    device = f"plugin:{compile_plugin('partial.c')}"
    run = opsieve("check", "apply_rotary_pos_emb", "--device", device, "--cases", 5)
    library = build / "examples/libkernels.so"
    digest = hashlib.sha256(library.read_bytes()).hexdigest()
    assert run.report["parts"][0]["sources"][str(library)] == digest

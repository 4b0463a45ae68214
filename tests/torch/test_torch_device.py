"""torch:npu and aten:npu, against a library that stands in for libtorch_npu.so."""

import json

import pytest

ROPE = "apply_rotary_pos_emb"
SWIGLU = "swiglu_group_quant_backward"
NPU_ERROR = "f:kernel.cpp:7 NPU function error: call aclnnAscendAntiQuant failed, error code is "


@pytest.fixture
def library(build):
    return build / "tests" / "torch" / "libtorch_npu.so"


@pytest.fixture
def check(opsieve, library):
    """Runs `check` with the stand-in on the loader's path. Keywords are its settings."""

    def run(*arguments, device="torch:npu", cases=60, **settings):
        env = {f"STAND_IN_{name.upper()}": value for name, value in settings.items()}
        env["LD_LIBRARY_PATH"] = str(library.parent)
        limits = ["--cases", cases, "--max-bytes", "256K"]
        return opsieve("check", *arguments, "--device", device, *limits, env=env)

    return run


@pytest.fixture
def replay(opsieve, library, tmp_path):
    """Replays an anti_quant case for each of `rows`. 6 are enough for the stand-in's errors."""

    def write(rows, layout):
        x = {"dtype": "int8", "shape": [rows, 4], "values": list(range(4 * rows))}
        case = {
            "opsieve_case": 1,
            "operator": "anti_quant",
            "tensors": {
                "x": {**x, "layout": layout} if layout else x,
                "scale": {"dtype": "f32", "shape": [1], "values": [2]},
            },
        }
        (tmp_path / f"{rows}.json").write_text(json.dumps(case))
        return f"{rows}.json"

    def run(layout=None, rows=(6,), **settings):
        files = [write(count, layout) for count in rows]
        env = {f"STAND_IN_{name.upper()}": value for name, value in settings.items()}
        return opsieve("replay", *files, "--device", f"torch:npu,library={library}", env=env)

    return run


def checks(run):
    return [finding["check"] for finding in run.report["findings"]]


def test_correct_operators_pass_and_refuse_what_is_invalid(check, library):
    run = check(device="torch:npu:1", cases=300)
    assert run.status == 0, run.out
    assert run.report["device_facts"]["library"] == str(library)
    assert run.report["target"] == "generic"
    assert len(run.report["operators"]) == 5
    for name, tally in run.report["operators"].items():
        assert tally["passed"] > 100 and tally["invalid_refused"] > 0, name
        # torch_npu can express neither sqrt_mode nor int4x2.
        assert (tally["unsupported"] > 0) == (name == "anti_quant")


def test_kernels_that_are_registered_for_the_cpu_run_there(check, library):
    run = check("mhc_pre", device=f"torch:cpu,library={library}", on_cpu="1")
    assert run.status == 0, run.out
    assert run.report["cases"] == 60


def test_aten_loads_the_backend_but_is_not_held_to_its_chip(check):
    run = check(SWIGLU, ROPE, device="aten:npu", soc="Ascend910B3")
    assert run.status == 0, run.out
    assert run.report["device_facts"]["soc"] == "Ascend910B3"
    assert run.report["target"] == "generic"


def test_the_chip_picks_the_target(replay):
    run = replay(soc="Ascend950PR_9599")
    assert run.status == 0, run.out
    assert run.report["target"] == "950"


def test_a_chip_is_asked_for_deterministic_kernels(replay):
    run = replay(soc="Ascend910B3", fault="atomic")
    assert (run.status, run.report["target"]) == (0, "a2"), run.out


def test_strides_and_the_offset_arrive_intact(replay, tmp_path):
    layout = {"order": [1, 0], "step": [2, 1], "padding": [1, 0], "offset": 5}
    run = replay(layout, trace="trace.txt")
    assert run.status == 0, run.out
    assert (tmp_path / "trace.txt").read_text().startswith("x [2, 13] 5\n")


def test_a_cann_that_turns_the_clamp_off_at_minus_one_passes(check):
    run = check(SWIGLU, clamp_off="-1")
    assert run.status == 0, run.out
    assert run.report["operators"][SWIGLU]["unsupported"] == 0


@pytest.mark.parametrize(
    ("fault", "op", "expected", "part"),
    [
        ("ignores_offset", "anti_quant", "value", "y"),
        ("unwritten_tail", "anti_quant", "unwritten", "y"),
        ("writes_input", "anti_quant", "input-changed", "x"),
        ("writes_gap", ROPE, "overrun", "query"),
        ("out_of_place", ROPE, "value", "query"),
    ],
)
def test_a_faulty_kernel_is_found_and_shrunk(check, fault, op, expected, part):
    run = check(op, "--fail-fast", cases=2000, fault=fault)
    assert run.status == 1, run.out
    [finding] = run.report["findings"]
    assert (finding["check"], finding["part"]) == (expected, part)
    assert finding["input_elements"] <= 32


def test_an_operator_that_is_not_registered_is_unsupported(check):
    run = check("mhc_pre", SWIGLU, without="npu_mhc_pre")
    # It was asked for by name, so the run has no verdict.
    assert (run.status, run.report["findings"]) == (3, []), run.out
    assert run.report["operators"]["mhc_pre"]["cases"] == 0
    assert "npu::npu_mhc_pre is not registered" in run.out


def test_an_older_schema_gets_only_the_calls_that_fit_it(check):
    run = check(ROPE, old_rope="1")
    assert run.status == 0, run.out
    tally = run.report["operators"][ROPE]
    assert tally["passed"] > 0 and tally["unsupported"] > 0


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"error": NPU_ERROR + "161002"}, "refused-valid"),
        ({"error": NPU_ERROR + "507035"}, "crash"),
        ({"sticky_error": NPU_ERROR + "507015"}, "crash"),
        ({"error": "x is too wide", "sticky_error": "the card is gone"}, "crash"),
    ],
)
def test_a_refusal_is_told_from_a_device_fault(replay, settings, expected):
    run = replay(**settings)
    assert checks(run) == [expected], run.out
    assert "kernel.cpp" not in run.out


def test_a_run_goes_on_after_a_sticky_fault(replay):
    run = replay(rows=(1, 6, 2), sticky_error=NPU_ERROR + "507035")
    assert checks(run) == ["crash"], run.out
    assert run.report["operators"]["anti_quant"]["passed"] == 2


@pytest.mark.parametrize(
    ("settings", "counted"),
    [
        ({"error": "NPU out of memory. Tried to allocate 2.00 GiB"}, "exhausted"),
        ({"error": "aclnnX or aclnnXGetWorkspaceSize not in libopapi.so"}, "unsupported"),
        ({"error": NPU_ERROR + "561103\nParse dynamic kernel config fail."}, "unsupported"),
        ({"unmovable": "Char"}, "unsupported"),
    ],
)
def test_what_is_not_the_operators_fault_is_no_finding(replay, settings, counted):
    run = replay(**settings)
    assert (run.status, checks(run)) == (3, []), run.out
    assert run.report["operators"]["anti_quant"][counted] == 1


def test_broken_hardware_ends_the_run(replay):
    run = replay(error=NPU_ERROR + "507010")
    assert run.status == 3
    assert "507010" in run.err


@pytest.mark.parametrize(
    ("device", "status", "words"),
    [
        ("torch:npu", 3, "LD_LIBRARY_PATH"),
        ("torch:npu,library=absent.so", 3, "absent.so"),
        ("torch:npu:2,library={npu}", 3, "Invalid device ID"),
        ("torch:npu,library={other}", 3, "registers no npu backend"),
        ("torch:cpu", 3, "none of torch_npu's operators"),
        ("aten:abacus", 3, "abacus"),
        ("torch:npu:300", 2, '"300" is not a card'),
        ("torch:npu:", 2, '"" is not a card'),
        ("torch:npu,library=", 2, "library must name a file"),
        ("torch:npu,lib=x.so", 2, "its options are library"),
    ],
)
def test_a_device_that_cannot_start_says_why(opsieve, build, library, device, status, words):
    other = build / "lib" / "opsieve" / "libopsieve_plugin.so"
    spec = device.format(npu=library, other=other)
    run = opsieve("check", "--device", spec, env={"LD_LIBRARY_PATH": ""})
    assert run.status == status
    assert words in run.err

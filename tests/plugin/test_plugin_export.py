"""A plugin's finding as a C++ program."""

import os
import signal
import subprocess


def test_it_makes_the_same_call_and_shows_each_kind_of_fault(
    opsieve, compile_plugin, compile_program, build, tmp_path
):
    device = ("--device", f"plugin:{compile_plugin('wayward.c')},log=calls")
    search = ("--cases", 200, "--max-bytes", "4K", "--fail-fast", "--where", "grad.layout!=dense")
    run = opsieve("check", "repeat_interleave_backward", *device, *search, env={"FAULT": "overrun"})
    (finding,) = run.report["findings"]
    assert finding["check"] == "overrun"
    file, log = f"findings/{finding['file']}", tmp_path / "calls"
    assert "use --format cpp" in opsieve("export", file, "--format", "python").err
    assert "dlopen" in opsieve("export", file, "--format", "markdown").out
    assert opsieve("export", file, "--out", "repro.cpp").status == 0
    compile_program()

    def program(*words, **env):
        done = subprocess.run(
            ["./repro", *words], cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
        )
        return done.returncode, done.stdout

    log.unlink()
    assert opsieve("replay", file, *device).status == 0
    replayed = log.read_text()
    log.unlink()
    assert program() == (0, "ok\n")
    first_call = log.read_text().split("repeat_interleave_backward\n")[1]
    assert "input grad" in first_call and first_call in replayed

    for fault, words in {
        "overrun": "byte -1 changed",
        "value": "element 0 is",
        "unwritten": "nan, not from",
        "input-changed": "self, of",
    }.items():
        status, out = program(FAULT=fault)
        assert status == 1 and words in out, fault
    assert program(FAULT="reads-past")[0] == -signal.SIGSEGV
    assert program(build / "examples/libkernels.so", FAULT="overrun") == (0, "ok\n")
    status, out = program("missing.so")
    assert status == 2 and "missing.so" in out


def test_a_list_attribute_and_int4_reach_a_plugin_and_its_export(
    opsieve, compile_plugin, compile_program, tmp_path
):
    (tmp_path / "affine.py").write_text("""import opsieve
op = opsieve.Operator("affine")
op.input("x", "[E, N/2]", opsieve.int4x2, contiguous=True, as_list=True)
op.attribute("factors", [1, 0], [-3, 5])
op.output("y", "[E, N]", "f32", as_list=True)
op.require("E <= 8")
op.golden(lambda x, factors: [
    factors[0] * opsieve.unpack(each, opsieve.int4x2).float() + factors[1] for each in x
])
""")
    search = ("affine.py", "--device", f"plugin:{compile_plugin('lists.c')}", "--cases", 50)
    search += ("--max-bytes", "4K", "--where", "factors=[-3,5]")
    assert opsieve("check", *search).report["operators"]["affine"]["passed"] == 50
    (finding,) = opsieve("check", *search, env={"FAULT": "1"}).report["findings"]
    assert finding["input_elements"] == 1
    exported = opsieve("export", f"findings/{finding['file']}", "affine.py", "--out", "repro.cpp")
    assert exported.status == 0, exported.err
    compile_program()
    for env, status in ({}, 0), ({"FAULT": "1"}, 1):
        assert subprocess.run("./repro", cwd=tmp_path, env=os.environ | env).returncode == status

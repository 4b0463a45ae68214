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

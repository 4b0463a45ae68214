"""examples/python/compiled.py, with nothing compiled beforehand."""


def test_it_is_compiled_and_gives_no_finding(opsieve, source, tmp_path):
    device = f"python:{source / 'examples' / 'python' / 'compiled.py'}"
    # One kind of call, since each takes seconds to compile.
    kind = ["dtype=bf16", "rotary_mode=half", "D=64", "Dc=64"]
    where = [word for condition in kind for word in ("--where", condition)]
    # Compiling takes longer than a call may, and must not be taken for a hang.
    limits = ["--cases", 200, "--max-bytes", "256K", "--timeout", 8, "--skip", "invariant"]
    cache = tmp_path / "inductor"
    env = {"TORCHINDUCTOR_CACHE_DIR": str(cache)}
    run = opsieve("check", "apply_rotary_pos_emb", "--device", device, *where, *limits, env=env)
    assert run.status == 0, run.out + run.err
    tally = run.report["operators"]["apply_rotary_pos_emb"]
    assert tally["passed"] > 150 and tally["exhausted"] == 0
    kernels = [kernel.read_text() for kernel in cache.rglob("*.cpp")]
    assert any("BFloat16" in kernel and "at::vec::" in kernel for kernel in kernels)

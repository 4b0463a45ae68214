"""opsieve replaces only what it wrote as the same kind of file, and passes over no finding."""

import shutil

import pytest

FAULTY = ["--device", "sim,fault=quant.int4_minus_eight"]
SEARCH = ["anti_quant", "--cases", 200, "--max-bytes", "16K", "--fail-fast"]


@pytest.fixture
def finding(opsieve):
    return (
        "found/"
        + opsieve("check", *SEARCH, *FAULTY, "--out", "found").report["findings"][0]["file"]
    )


def writers(source, finding):
    """For each kind of file, a command that ends with the option that names one."""
    replay = ["replay", finding, "--device", "sim"]
    return {
        "report": [*replay, "--json"],
        "junit": [*replay, "--junit"],
        "html": [*replay, "--html"],
        "ops": ["ops", "--json"],
        "doctor": ["doctor", "--device", "sim", "--json"],
        "import": ["import", source / "tests/importing/samples/aclnn.csv", "--json"],
        **{
            format: ["export", finding, "--format", format, "--out"]
            for format in ("python", "cpp", "markdown")
        },
    }


def test_each_kind_replaces_its_own_kind_and_nothing_else(opsieve, source, finding, tmp_path):
    commands = writers(source, finding)
    for kind, command in commands.items():
        (tmp_path / kind).touch()
        for _ in range(2):
            run = opsieve(*command, kind)
            assert run.status == 0, run.err
    (tmp_path / "kernel.py").write_text("def npu_anti_quant(x): ...\n")
    (tmp_path / "mine.json").write_text('{\n  "version": 1,\n  "operators": []\n}\n')
    (tmp_path / "link").symlink_to("kernel.py")
    shutil.copy(tmp_path / "found/check.run", tmp_path / "record")
    others = [*commands, finding, "kernel.py", "mine.json", "link", "record"]
    before = {name: (tmp_path / name).read_bytes() for name in others}
    for kind, command in commands.items():
        for name in set(others) - {kind}:
            run = opsieve(*command, name)
            assert run.status == 2 and f"{name}: is not " in run.err, (kind, name)
    assert {name: (tmp_path / name).read_bytes() for name in others} == before


@pytest.mark.parametrize("command", ["check", "merge"])
def test_a_record_does_not_replace_a_file_of_the_users(opsieve, finding, tmp_path, command):
    (tmp_path / "out").mkdir()
    mine = tmp_path / f"out/{command}.run"
    mine.write_text("#!/bin/sh\n")
    work = [*SEARCH, "--device", "sim"] if command == "check" else [finding]
    assert opsieve(command, *work, "--out", "out").status == 2
    assert mine.read_text() == "#!/bin/sh\n"


@pytest.mark.parametrize(
    "path", ["/proc/report.html", "x" * 300, "findings", "findings/check.run", "new/", "loop"]
)
def test_a_report_that_cannot_be_written_is_refused_before_the_search(opsieve, tmp_path, path):
    (tmp_path / "loop").symlink_to("loop")
    run = opsieve("check", "--device", "sim", "--time", 600, "--html", path)
    assert run.status == 2 and run.out == ""


@pytest.mark.parametrize(
    "options",
    [
        ["--known", "found", "--out", "found"],
        ["--known", "found", "--out", "./found/new"],
        ["--known", "linked", "--out", "found"],
    ],
)
def test_a_run_does_not_accept_its_own_findings(opsieve, finding, tmp_path, options):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/all").symlink_to("../found")
    run = opsieve("check", *SEARCH, *FAULTY, *options)
    assert run.status == 2 and "would accept every new bug" in run.err
    assert opsieve("check", *SEARCH, *FAULTY, "--known", "found", "--out", ".").status == 0


def test_links_to_folders_are_followed_once(opsieve, finding, source, tmp_path):
    (tmp_path / "all").mkdir()
    shutil.copy(source / "corpus/upstream/anti_quant/invalid-dtype.json", tmp_path / "all")
    for name, target in {"a": "../found", "b": "../found", "up": "."}.items():
        (tmp_path / "all" / name).symlink_to(target)
    run = opsieve("replay", "all", *FAULTY)
    assert run.status == 1 and run.report["cases"] == 2
    assert len(opsieve("merge", "all", "--out", "merged").report["findings"]) == 1
    shutil.rmtree(tmp_path / "found")
    run = opsieve("replay", "all", *FAULTY)
    assert run.status == 2 and "all/a: is a link to something that is not there" in run.err


@pytest.mark.parametrize("seconds", ["0", "1e-9", "-1"])
def test_a_timeout_that_no_call_could_meet_is_refused(opsieve, seconds):
    run = opsieve("check", *SEARCH, "--device", "sim", f"--timeout={seconds}")
    assert run.status == 2 and "--timeout" in run.err

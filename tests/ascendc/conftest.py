import shutil

import pytest


@pytest.fixture(autouse=True)
def cache(monkeypatch, build):
    """The sanitizer build lies in the other, and shares its compiled kernels."""
    root = build.parent if build.name == "sanitize" else build
    monkeypatch.setenv("OPSIEVE_CACHE", str(root / "cache"))


@pytest.fixture
def examples(source):
    return source / "examples" / "ascendc"


@pytest.fixture
def edited_example(examples, tmp_path):
    """Copies the repeat gradient, and changes one text of its kernel. Returns the text's line."""

    def edit(old, new, name="project"):
        if not (tmp_path / name).exists():
            shutil.copytree(examples / "repeat_interleave_grad", tmp_path / name)
        file = tmp_path / name / "op_kernel" / "repeat_interleave_grad.cpp"
        before, after = file.read_text().split(old)
        file.write_text(before + new + after)
        return before.count("\n") + 1

    return edit

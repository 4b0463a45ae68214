"""A Chinese page has the code of its English twin, and the two link to each other."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
CHINESE_PAGES = sorted([*SOURCE.glob("*.zh-CN.md"), *SOURCE.glob("docs/**/*.zh-CN.md")])
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMENT = re.compile(r"(^ *| +)# .*", re.MULTILINE)

each_page = pytest.mark.parametrize("chinese", CHINESE_PAGES, ids=lambda page: page.name)


def english_of(chinese):
    return chinese.with_name(chinese.name.replace(".zh-CN", ""))


def blocks_of(text):
    """A block that names no language may be opsieve's output, which has no comments."""
    return [
        (language, COMMENT.sub("", code) if language else code)
        for language, code in BLOCK.findall(text)
    ]


def inline_code_of(text):
    """A set, because a translation orders its words otherwise."""
    return {" ".join(code.split()) for code in re.findall(r"`([^`]+)`", BLOCK.sub("", text))}


def test_the_first_pages_are_translated():
    translated = {english_of(page).name for page in CHINESE_PAGES}
    assert translated >= {"README.md", "getting-started.md", "your-operator.md"}


@each_page
@pytest.mark.parametrize("code_of", [blocks_of, inline_code_of])
def test_twins_have_the_same_code(chinese, code_of):
    expected = code_of(english_of(chinese).read_text("utf-8"))
    assert expected
    assert code_of(chinese.read_text("utf-8")) == expected


@each_page
def test_twins_link_to_each_other(chinese):
    english = english_of(chinese)
    assert f"]({english.name})" in chinese.read_text("utf-8")
    assert f"]({chinese.name})" in english.read_text("utf-8")


def test_only_a_comment_may_differ():
    block = "```sh\nopsieve check --seed 1    # one run\n```\n"
    assert blocks_of(block) == blocks_of(block.replace("  # one run", "# 运行一次"))
    assert blocks_of(block) != blocks_of(block.replace("--seed 1", "--seed 2"))
    assert blocks_of(block + block) != blocks_of(block)

"""Copies an example with all its faults in it, so that one build serves them all.

OPSIEVE_PLANTED names the fault that is on. Every line keeps its number.
"""

import shutil
from pathlib import Path

from ..program import SOURCE
from .faults import Fault

EXAMPLES = SOURCE / "examples" / "ascendc"
SWITCH = """#include <cstdlib>
#include <cstring>
static bool planted(const char* fault) {
  static const char* const chosen = std::getenv("OPSIEVE_PLANTED");
  return chosen != nullptr && std::strcmp(chosen, fault) == 0;
}
"""


def locate(example: str, piece: str) -> tuple[Path, int]:
    """The one file of the example that has this text, and where in it the text is."""
    folder = EXAMPLES / example
    files = [file for file in folder.rglob("*.cpp") for _ in range(file.read_text().count(piece))]
    if len(files) != 1:
        raise ValueError(f"{example} has {piece!r} {len(files)} times")
    return files[0].relative_to(folder), files[0].read_text().index(piece)


def place_of(example: str, piece: str) -> str:
    """As a finding names it."""
    file, offset = locate(example, piece)
    line = (EXAMPLES / example / file).read_text().count("\n", 0, offset) + 1
    return f"{file}:{line}"


def plant(example: str, faults: list[Fault], folder: Path) -> None:
    shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)
    # Text to insert at an offset. At one offset, the outer edit opens first and closes last.
    insertions: dict[Path, list[tuple[int, int, int, str]]] = {}
    for order, fault in enumerate(faults):
        for marked, wrong in fault.edits.items():
            file, start = locate(example, marked.replace("«", "").replace("»", ""))
            begin, end = start + marked.index("«"), start + marked.index("»") - 1
            is_off = f'!planted("{fault.name}")'
            if ";»" in marked:
                before, after = f"if ({is_off}) {{ ", f" }} else {{ {wrong} }}"
            else:
                before, after = f"({is_off} ? (", f") : ({wrong}))"
            insertions.setdefault(file, []).append((begin, -end, order, before))
            insertions[file].append((end, -begin, -order, after))
    for file, edits in insertions.items():
        text = (folder / file).read_text()
        for offset, _, _, inserted in sorted(edits, reverse=True):
            text = text[:offset] + inserted + text[offset:]
        # The first line is a comment.
        (folder / file).write_text('#include "planted.h"' + text[text.index("\n") :])
        (folder / file).with_name("planted.h").write_text(SWITCH)

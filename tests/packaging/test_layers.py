"""Includes point one way, as docs/internals/architecture.md says."""

import os
import re
from pathlib import Path

import pytest

UP_TO_CAMPAIGN = {"core", "reference", "properties", "campaign"}
MAY_INCLUDE = {
    "core": set(),
    "operators": {"core"},
    "reference": {"core", "operators"},
    "properties": {"core", "reference"},
    "campaign": UP_TO_CAMPAIGN,
    "adapters": {"core", "operators"},
    # An exported program has the public plugin header written into it.
    "reports": UP_TO_CAMPAIGN | {"adapters", "operators", "opsieve"},
    "importing": UP_TO_CAMPAIGN | {"reports", "operators"},
}


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(source, layer):
    includes = {
        (str(file.relative_to(source)), folder)
        for file in (source / layer).rglob("*")
        if file.suffix in (".cpp", ".h")
        for folder in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)
    }
    assert includes
    allowed = MAY_INCLUDE[layer] | {layer}
    assert {(file, folder) for file, folder in includes if folder not in allowed} == set()


def test_no_folder_holds_more_than_twenty_source_files(source):
    """A header and its .cpp count as one."""
    counts = {}
    for folder, subfolders, files in os.walk(source):
        # Hidden folders and builds hold toolchains.
        subfolders[:] = [n for n in subfolders if n[0] != "." and not n.startswith("build")]
        paths = [Path(name) for name in files]
        native = {path.stem for path in paths if path.suffix in (".c", ".cpp", ".h")}
        python = [path for path in paths if path.suffix == ".py"]
        counts[os.path.relpath(folder, source)] = len(native) + len(python)
    assert counts["core"] > 0 and counts["python/opsieve"] > 0
    assert {folder: count for folder, count in counts.items() if count > 20} == {}

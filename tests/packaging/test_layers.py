"""Includes point one way, as docs/internals/architecture.md says."""

import re

import pytest

UP_TO_CAMPAIGN = {"core", "reference", "properties", "campaign"}
MAY_INCLUDE = {
    "core": set(),
    "operators": {"core"},
    "reference": {"core", "operators"},
    "properties": {"core", "reference"},
    "campaign": UP_TO_CAMPAIGN,
    "adapters": {"core", "operators"},
    "reports": UP_TO_CAMPAIGN | {"adapters", "operators"},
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

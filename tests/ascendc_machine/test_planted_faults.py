"""The faults of bench/ascendc still fit the examples that they are planted in."""

import pytest

from bench.ascendc.faults import FAULTS, REPEAT, ROPE
from bench.ascendc.planting import EXAMPLES, place_of, plant


@pytest.mark.parametrize("example", [REPEAT, ROPE])
def test_each_fault_is_planted_and_no_line_moves(example, tmp_path):
    faults = [fault for kind in FAULTS.values() for fault in kind if fault.example == example]
    plant(example, faults, tmp_path)
    planted = {file.relative_to(tmp_path): file.read_text() for file in tmp_path.rglob("*.cpp")}
    for file, text in planted.items():
        assert text.count("\n") == (EXAMPLES / example / file).read_text().count("\n")
    for fault in faults:
        assert "".join(planted.values()).count(f'planted("{fault.name}")') == len(fault.edits)
        assert all(place_of(example, line).startswith("op_kernel/") for line in fault.lines)

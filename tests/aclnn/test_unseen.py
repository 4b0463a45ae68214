"""The faults of bench/unseen. No name or message here may show a held-out fault's trigger."""

import re
from dataclasses import replace

import pytest

from bench.unseen.devices import sim_sources
from bench.unseen.faults import SETS, SimFault, faults_of

EVERY = [fault for fault_set in SETS for fault in faults_of(fault_set)]


def test_each_fault_has_its_own_name_and_fix():
    sizes = [
        len(faults_of(fault_set, [family])) for fault_set in SETS for family in ("sim", "library")
    ]
    assert sizes == [25, 18, 12, 8]
    names, fixes = len({each.name for each in EVERY}), len({each.fix for each in EVERY})
    assert (names, fixes) == (63, 63)


@pytest.mark.parametrize("fault_set", SETS)
def test_each_edit_applies_and_is_behind_its_switch(fault_set):
    switches = re.findall(r"kUnseen\d+", "".join(sim_sources(faults_of(fault_set)).values()))
    used = {each for each in switches if switches.count(each) > 1}
    assert len(used) == len(faults_of(fault_set, ["sim"]))


def test_an_edit_that_no_longer_applies_is_an_error():
    stale = replace(faults_of("tuning")[0], edits={"no such text": "FAULT"})
    with pytest.raises(ValueError, match="has 0 of 'no such text'"):
        sim_sources([stale])


@pytest.mark.parametrize("chip", ["950", "a2"])
def test_sim_passes_its_witnesses(opsieve, tmp_path, chip):
    faults = [each for each in EVERY if isinstance(each, SimFault) and each.chip == chip]
    count = sum(len(each.write_witness(tmp_path / "cases", with_repeats=False)) for each in faults)
    run = opsieve("replay", "cases", "--device", f"sim,chip={chip}")
    status, judged = run.status, run.report["cases"]
    assert (status, judged) == (0, count)


def test_the_library_declares_its_witnesses(opsieve, tmp_path):
    faults = [each for each in EVERY if not isinstance(each, SimFault)]
    count = sum(len(each.write_witness(tmp_path / "cases", with_repeats=False)) for each in faults)
    # Only a valid case reaches the device. sim lacks these operators, so no time goes to kernels.
    run = opsieve("replay", "cases", "--device", "sim")
    sent = sum(counts["unsupported"] for counts in run.report["operators"].values())
    assert sent == count

"""A campaign on two nodes of two cards each, one of which is stopped.

./dev ray python -m bench.cluster [--cases N]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from .nodes import local_cluster
from .power_cut import bugs_in, cut_power

FAULTS = "quant.int4_minus_eight+swiglu.exp_overflow+repeat.f16_sums+rope.packed_key"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20000, help="of each operator")
    cases = parser.parse_args().cases
    search = [f"--device=sim,fault={FAULTS}", f"--cases={cases}", "--max-bytes=256K"]
    with tempfile.TemporaryDirectory() as folder, local_cluster(cards=2) as cluster:
        outcome = cut_power(cluster, 2, Path(folder), search)
    merged, single = outcome.merged, outcome.single
    print(*(line for line in outcome.log.splitlines() if line.startswith("opsieve-ray")), sep="\n")
    print(f"at the cut: {sum(record['cases'] for record in outcome.at_the_cut):,} cases")
    for name, report in (("merged", merged), ("single run", single)):
        print(f"{name}: {report['cases']:,} cases, {len(report['findings'])} findings")
    checks = {
        "a shard was tried again": "is tried again" in outcome.log,
        "no shard is missing or unfinished": merged["gaps"] == [],
        "every count and the coverage are the single run's": merged["operators"]
        == single["operators"],
        "the bugs are the single run's": bugs_in(merged) == bugs_in(single),
        "none from before the cut is lost": all(
            bugs_in(record) <= bugs_in(merged) for record in outcome.at_the_cut
        ),
    }
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED':7} {claim}")
    return all(checks.values())


sys.exit(0 if main() else 1)

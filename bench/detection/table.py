"""The results as Markdown. A part that has not run is left out."""

import statistics
from collections.abc import Iterable, Sequence

from bench.detection.results import Result
from bench.detection.subjects import rows_by_name

TESTERS = {"opsieve": "opsieve", "hypothesis": "Hypothesis + PyTorch", "upstream": "Upstream tests"}

# By tester, then by subject.
Part = dict[str, dict[str, Result]]


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def found(part: Part, names: Iterable[str] | None = None) -> list[str]:
    wanted = None if names is None else set(names)
    cells = []
    for tester in TESTERS:
        ran = [r.found for name, r in part[tester].items() if wanted is None or name in wanted]
        cells.append(f"{sum(ran)} of {len(ran)} ({sum(ran) / len(ran):.1%})" if ran else "-")
    return cells


def median_seconds(part: Part) -> list[str]:
    times = ([r.seconds for r in part[tester].values() if r.found] for tester in TESTERS)
    return [f"{statistics.median(each):.3f} s" if each else "-" for each in times]


def of_faults(part: Part) -> str:
    faults = rows_by_name("faults.csv")
    rows = [["Found", *found(part)], ["Median time, of those found", *median_seconds(part)]]
    for kind in sorted({row["kind"] for row in faults.values()}):
        names = [name for name, row in faults.items() if row["kind"] == kind]
        rows.append([f"Kind: {kind}", *(cell.partition(" (")[0] for cell in found(part, names))])
    hits = {name: result for name, result in part["opsieve"].items() if result.found}
    fewest = {name: max(int(faults[name]["fewest_elements"]), 1) for name in hits}
    large = [name for name in hits if (hits[name].elements or 0) > 2 * fewest[name]]
    lists = {
        "Missed by opsieve": [name for name in part["opsieve"] if name not in hits],
        "Shrunk to more than twice the fewest elements": large,
        "Not replayed": [name for name in hits if not hits[name].replays],
    }
    return markdown(["Named faults", *TESTERS.values()], rows) + summary(lists)


def of_mutants(part: Part) -> str:
    labels = rows_by_name("survivors.csv")
    equivalent = {name for name, row in labels.items() if row["label"] == "equivalent"}
    ran = {name for results in part.values() for name in results}
    rows = [
        ["Found, of those not equivalent", *found(part, ran - equivalent)],
        ["Found, of all", found(part)[0], "-", "-"],
        ["Median time, of those found", *median_seconds(part)],
    ]
    survivors = {name for name, result in part["opsieve"].items() if not result.found}
    lists = {
        "Missed by opsieve": sorted(survivors & set(labels) - equivalent),
        "Survivors without a label, counted as missed": sorted(survivors - set(labels)),
        "Labelled equivalent, yet found": sorted(equivalent & set(part["opsieve"]) - survivors),
    }
    return markdown(["Mutants", *TESTERS.values()], rows) + summary(lists)


def of_controls(part: Part) -> str:
    cases = [f"{sum(result.cases for result in part[tester].values()):,}" for tester in TESTERS]
    rows = [["False alarms", *(cell.partition(" (")[0] for cell in found(part))], ["Cases", *cases]]
    return markdown(["Controls", *TESTERS.values()], rows)


def summary(lists: dict[str, list[str]]) -> str:
    lines = (
        f"- {title}: {', '.join(f'`{name}`' for name in names) or 'none'}.\n"
        for title, names in lists.items()
    )
    return "\n" + "".join(lines)


TABLES = {"faults": of_faults, "mutants": of_mutants, "controls": of_controls}

"""How the time and memory of `opsieve import` grow with a table's size.

./dev exec python -m bench.importing
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from .program import PROGRAM

COLUMNS = ["testcase_name", "op_name", "input_shapes", "input_dtypes", "attributes"]


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    # Of the program or its reader, whichever is larger.
    peak_megabytes: float


def row(number: int) -> list[object]:
    """Each is another case."""
    rows, width = number // 4 % 250 + 1, 16 * (number // 1000 + 1)
    tables = (1, rows, 1, width)
    calls = [
        ("ascend_anti_quant_v2", ((rows, width), (width,)), ("int8", "fp32"), {"dst_type": 27}),
        ("swiglu_group_quant_grad", ((rows, width), (rows, 2 * width)), ("bf16",), {}),
        ("apply_rotary_pos_emb", ((1, rows, 8, width), *[tables] * 3), ("fp16",), {"layout": 1}),
        ("repeat_interleave_grad", ((rows, width), (4,)), ("fp32", "int64"), {"axis": 1}),
    ]
    return [f"case_{number}", *calls[number % 4]]


def measure(count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        with open(Path(folder, "table.csv"), "w", newline="") as table:
            writer = csv.writer(table)
            writer.writerow(COLUMNS)
            writer.writerows(map(row, range(count)))
        start = time.perf_counter()
        command = [str(PROGRAM), "import", "table.csv", "--json", "report.json"]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0 or json.loads(Path(folder, "report.json").read_text())["written"] != count:
            raise SystemExit(f"not all of {count} rows became cases")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="of the larger table")
    rows = parser.parse_args().rows
    small, large = measure(rows // 10), measure(rows)
    print(f"{'':16}{rows // 10:>10,}{rows:>10,}{'ratio':>8}")
    for name, a, b in zip(Cost._fields, small, large):
        print(f"{name:16}{a:10.1f}{b:10.1f}{b / a:8.1f}")


if __name__ == "__main__":
    main()

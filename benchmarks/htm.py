"""Compare semdb.htm with htm.core: CPU time a step, file sizes and learning curves.

python benchmarks/htm.py nyc_taxi.csv PYTHON_WITH_HTM_CORE
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tabulate import tabulate

WORKLOADS = Path(__file__).with_name("htm_workloads.py")


def run(python, job, data, inputs=""):
    # -P keeps this folder off the path, where this file would hide the peer's package of the same name.
    command = [python, "-P", WORKLOADS, job, data]
    return subprocess.run(command, input=inputs, stdout=subprocess.PIPE, text=True, check=True).stdout


def best(runs):
    return {name: min(figures[name] for figures in runs) for name in runs[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file with timestamp and value columns")
    parser.add_argument("peer", help="a Python, 3.11 or later, that can import htm.core")
    parser.add_argument("--repeats", type=int, default=3, help="run each in turn this often, and keep the best times")
    arguments = parser.parse_args()
    inputs = run(arguments.peer, "inputs", arguments.data)  # the peer's own codes and columns, for both
    sides = [(arguments.peer, "htm.core"), (sys.executable, "semdb")]
    runs = [[json.loads(run(*side, arguments.data, inputs)) for side in sides] for _ in range(arguments.repeats)]
    theirs, ours = map(best, zip(*runs, strict=True))
    rows = [(name, theirs[name], value, theirs[name] / value if value else None) for name, value in ours.items()]
    print(tabulate(rows, ["lower is better", "htm.core", "semdb", "ratio"], floatfmt=("", ".3f", ".3f", ".1f")))


if __name__ == "__main__":
    main()

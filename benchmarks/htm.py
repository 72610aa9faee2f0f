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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file with timestamp and value columns")
    parser.add_argument("peer", help="a Python, 3.11 or later, that can import htm.core")
    arguments = parser.parse_args()
    inputs = run(arguments.peer, "inputs", arguments.data)  # the peer's own codes and columns, for both
    theirs = json.loads(run(arguments.peer, "htm.core", arguments.data, inputs))
    ours = json.loads(run(sys.executable, "semdb", arguments.data, inputs))
    rows = [(name, theirs[name], value, theirs[name] / value if value else None) for name, value in ours.items()]
    print(tabulate(rows, ["lower is better", "htm.core", "semdb", "ratio"], floatfmt=("", ".3f", ".3f", ".1f")))


if __name__ == "__main__":
    main()

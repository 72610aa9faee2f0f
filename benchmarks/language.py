"""Time the language workloads, beside SemanticDB4's command-line program if it is given.

python benchmarks/language.py [--peer SDB4_CLI] [--scale 10] [WORKLOAD ...]
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import compile_semdb, measure

IN_PROCESS = ["facts", "wide", "graph", "sequences", "table", "recursion", "loops", "generated"]
WHOLE_PROCESS = ["startup", "seed"]


def run_workload(stem: Path) -> None:
    """In a process of its own: load and query, then read every rule. Imports are start-up, so they come first."""
    import resource

    import semdb
    import semdb.store.matrix
    import semdb.store.similarity_index

    semdb.Database().load(stem.with_name("startup.sw"))
    db = semdb.Database(seed=0)
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        db.load(stem.with_suffix(".sw"))
        for query in stem.with_suffix(".queries").read_text().splitlines():
            for element in db.run(query):
                dict(element.items())
    answered = time.process_time()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for table in db.engine.context.tables.values():
        for label in table.slots:
            if isinstance(rule := table.get(label), semdb.Sequence):
                rule.flatten().keys()
    print(json.dumps([answered - start, megabytes, time.process_time() - answered]))


def compare(name: str, folder: Path, peer: str | None, repeats: int) -> list[str]:
    stem = folder / name
    runs = [json.loads(measure([sys.executable, __file__, "--child", str(stem)]).output) for _ in range(repeats)]
    seconds, megabytes, reading = min(runs)
    row = [name, f"{seconds:.3f}", f"{megabytes:.0f}", f"{reading:.3f}"]
    if peer:
        script = stem.with_suffix(".sw4")
        script.write_text(stem.with_suffix(".sw").read_text() + "\n" + stem.with_suffix(".queries").read_text())
        theirs = measure([peer, "--quiet", str(script)], repeats if name not in ("wide", "sequences") else 1)
        row += [f"{theirs.seconds:.3f}", f"{theirs.megabytes:.0f}", f"{theirs.seconds / seconds:.2f}"]
    return row


def whole_process(name: str, folder: Path, baseline: float) -> list[str]:
    query = (folder / f"{name}.queries").read_text().strip()
    usage = measure([str(Path(sys.executable).with_name("semdb")), "run", str(folder / f"{name}.sw"), "-e", query], 15)
    return [name, f"{usage.seconds:.3f}", f"{usage.megabytes:.0f}", f"{usage.seconds / baseline:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=IN_PROCESS + WHOLE_PROCESS, metavar="WORKLOAD")
    parser.add_argument("--peer", help="SemanticDB4's SDB4_CLI program")
    parser.add_argument("--scale", default="1")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        run_workload(args.child)
        return
    from tabulate import tabulate

    compile_semdb()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or idle BLAS threads pad the CPU time of importing numpy
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            [sys.executable, Path(__file__).with_name("workloads.py"), folder, "--scale", args.scale], check=True
        )
        rows = [compare(name, folder, args.peer, args.repeats) for name in args.names if name in IN_PROCESS]
        print(tabulate(rows, ["workload", "s", "MB", "read all, s", "peer s", "peer MB", "times faster"]), end="\n\n")
        if names := [name for name in args.names if name in WHOLE_PROCESS]:
            baseline = measure([sys.executable, "-c", "import numpy"], 15).seconds
            rows = [whole_process(name, folder, baseline) for name in names]
            print(tabulate(rows, ["whole process", "s", "MB", f"times `import numpy` ({baseline:.3f} s)"]))


if __name__ == "__main__":
    main()

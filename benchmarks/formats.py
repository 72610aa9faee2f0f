"""Time importing an edge list, asking it, and each other format in and out.

python benchmarks/formats.py [--rows 1000000] [--nodes 100000] [--others 100000]

The baseline reads the same file into a dict of dicts with the csv module, and checks nothing.
Times are CPU time.
"""

import argparse
import csv
import random
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import semdb


def write_edges(path: Path, rows: int, nodes: int) -> None:
    draw = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("source,target,weight\n")
        for _ in range(rows):
            file.write(f"node {draw.randrange(nodes)},node {draw.randrange(nodes)},{draw.random():.4f}\n")


def write_table(path: Path, rows: int) -> None:
    draw = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("name,age,home town,height,friend\n")
        for row in range(rows):
            cells = [draw.randrange(90), f"town {draw.randrange(500)}", draw.randrange(140, 200) / 100]
            file.write(f"person {row},{','.join(map(str, cells))},person {draw.randrange(rows)}\n")


def baseline(path: Path) -> dict[str, dict[str, float]]:
    graph: dict[str, dict[str, float]] = {}
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for source, target, weight in rows:
            kets = graph.setdefault(source, {})
            kets[target] = kets.get(target, 0.0) + float(weight)
    return graph


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = action(*arguments)
    return time.process_time() - start, result


def time_edges(path: Path, rows: int) -> None:
    database = semdb.Database()
    seconds, _ = timed(database.load, path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"import {rows:,} edges: {seconds:.2f} s, {rows / seconds:,.0f} rows/s, peak {peak:.0f} MB")
    start = next(iter(database.engine.context.labels_with("edge")))
    for hops in (1, 6, 6):
        asked, value = timed(database.run, f"edge^{hops} |{start}>")
        print(f"  edge^{hops}: {asked * 1000:.1f} ms, {len(value.flatten()):,} kets")
    plain, graph = timed(baseline, path)
    if database.run(f"edge |{start}>") != graph[start]:
        raise SystemExit("semdb and the baseline disagree")
    print(f"  baseline: {plain:.2f} s; semdb takes {seconds / plain:.2f} times that")


def time_formats(source: Path, rows: int) -> None:
    database = semdb.Database()
    database.load(source)
    print(f"{source.stem} of {rows:,} rows, in seconds")
    for suffix in ("sw", "semdb", "csv", "json", "nt", "ttl", "dot"):
        path = source.with_name(f"out.{suffix}")
        written, _ = timed(database.save, path)
        read = "" if suffix == "dot" else f"  in {timed(semdb.Database().load, path)[0]:6.2f}"
        print(f"  {suffix:6} out {written:6.2f}{read}")


def time_writer(path: Path, rules: int) -> None:
    with semdb.Writer(path) as sw:
        for n in range(rules):
            sw.learn("next", f"number: {n}", {f"number: {n + 1}": 0.5, "other": 1})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--others", type=int, default=100_000, help="the size for the other formats; 0 skips them")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        edges, table = Path(name, "edges.csv"), Path(name, "table.csv")
        write_edges(edges, given.rows, given.nodes)
        time_edges(edges, given.rows)
        if given.others:
            write_table(table, given.others // 4)
            time_formats(table, given.others // 4)
            write_edges(edges, given.others // 4, max(given.others // 40, 1))
            time_formats(edges, given.others // 4)
            seconds, _ = timed(time_writer, Path(name, "written.sw"), given.others)
            print(f"Writer: {given.others / seconds:,.0f} two-ket rules/s")


if __name__ == "__main__":
    main()

"""HTM parts in the language: how exactly exported rules follow a memory, and what the language costs a step.

python benchmarks/htm_rules.py nyc_taxi.csv
"""

import argparse
import resource
import time

from htm_workloads import COLUMNS, Semdb, read_rows, value_range
from tabulate import tabulate

import semdb
from semdb.htm import TemporalMemory


def timed(action):
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def follow(db, memory, stream):
    """Run both from rest. The rules get only the input columns, and keep their own cells from step to step."""
    memory.reset()
    db.run("cells |now> => |none>")
    same = predicting = 0
    for columns in stream:
        memory.compute(columns, learn=False)
        db.learn("columns", "now", columns.to_superposition())
        found = db.run(
            "cells |now> => |none> + predicted-cells active-cells(cells |now>, columns |now>)\n"
            "clean extract-category exclude(|none>, cells |now>)"
        )
        same += found == memory.predictive_columns.to_superposition()
        predicting += bool(found)
    return same / len(stream), predicting / len(stream)


def training_costs(stream, figures):
    memory = TemporalMemory(COLUMNS)
    figures["training from Python, µs a step"] = timed(lambda: list(map(memory.compute, stream)))[0] / len(stream) * 1e6
    kets = [columns.to_superposition() for columns in stream]

    def at_once():
        db.learn("columns", "now", kets)
        db.run("train[taxi] columns |now>")

    def one_by_one():
        for columns in kets:
            db.learn("columns", "now", columns)
            db.run("keep-training[taxi] columns |now>")

    for name, action in (("one statement", at_once), ("a statement a step", one_by_one)):
        db = semdb.Database()
        db.run("new-memory[taxi]")
        figures[f"training in {name}, µs a step"] = timed(action)[0] / len(stream) * 1e6
        assert db.part("taxi").synapse_count == memory.synapse_count
    figures["undo and the next query, ms"] = timed(lambda: db.undo() and db.run("columns-expected[taxi]"))[0] * 1e3
    return memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file with timestamp and value columns")
    library, rows = Semdb(), read_rows(parser.parse_args().data)
    encode, (pool, _) = library.encoder(*value_range(rows)), library.pooler()
    stream = [pool(encode(*row)) for row in rows]
    figures = {"steps": len(stream)}
    memory = training_costs(stream, figures)
    db = semdb.Database()
    figures["segments in the memory"] = memory.segment_count
    figures["export, s"], figures["segments that can fire, as rules"] = timed(lambda: db.learn_memory(memory))
    seconds, (same, predicting) = timed(lambda: follow(db, memory, stream))
    figures["steps with the very same predicted columns, %"] = 100 * same
    figures["steps with any prediction, %"] = 100 * predicting
    figures["running the rules, µs a step"] = seconds / len(stream) * 1e6
    figures["peak memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(tabulate(figures.items(), floatfmt=",.2f"))


if __name__ == "__main__":
    main()

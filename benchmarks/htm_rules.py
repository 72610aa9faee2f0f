"""A memory as rules: how exactly its rules over cells and in words follow it, and what they and the language cost.

python benchmarks/htm_rules.py nyc_taxi.csv [--sequences FOLDER] [--streams CSV...] [--only PART]
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from htm_workloads import COLUMNS, Semdb, read_rows, value_range
from measure import measure
from tabulate import tabulate

import semdb
from semdb.console.session import Console
from semdb.htm import CategoryEncoder, DateEncoder, Pipeline, RecordEncoder, ScalarEncoder, TemporalMemory
from semdb.values import escape

SEEDS = range(3)
PREDICTED = 0.75  # of a symbol's columns, for the memory to count as predicting it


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


def cells(path):
    library, rows = Semdb(), read_rows(path)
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


def shared_middles(chance, count):
    """Pairs of sequences with a middle in common, so that only the first symbol tells the last."""
    lines = [
        [f"start {pair}{side}", *(f"middle {pair}{place}" for place in range(3 + pair)), f"end {pair}{side}"]
        for pair in range(4)
        for side in "ab"
    ]
    return chance.choices(lines, k=count)


def generated(seed):
    """By kind: the lines to learn, and those to ask about. The latter have slips that were never learned."""
    chance = random.Random(seed)

    def with_slips(lines):
        symbols = sorted({symbol for line in lines for symbol in line})
        return [[chance.choice(symbols) if chance.random() < 0.05 else each for each in line] for line in lines]

    def noisy(count):
        return [[each for line in shared_middles(chance, count) for each in [*line, f"noise {chance.randrange(500)}"]]]

    runs = [[symbol for symbol in chance.choices("abcd", k=4) for _ in range(chance.randint(1, 4))] for _ in range(8)]
    few = [chance.choices("abcde", k=12) for _ in range(30)]
    many = [[f"w{chance.randrange(500)}" for _ in range(20)] for _ in range(160)]
    return {
        "shared middles": (shared_middles(chance, 2000), with_slips(shared_middles(chance, 300))),
        "shared middles, half learned": (shared_middles(chance, 150), with_slips(shared_middles(chance, 300))),
        "noise between them, with no resets": (noisy(2500), with_slips(noisy(300))),
        "repeated symbols": (runs * 60, with_slips(runs * 30)),
        "5 symbols in random order": (few * 30, with_slips(few * 8)),
        "500 symbols, a full memory": (many * 8, with_slips(many)),
    }


def taught(lines, symbols, seed=0):
    pipeline = Pipeline(CategoryEncoder(symbols), steps=[], pooler={"seed": seed}, memory={"seed": seed})
    for line in lines:
        pipeline.reset()
        for symbol in line:
            pipeline.compute(symbol)
    return pipeline


def agreement(learned, asked, seed):
    """The number of rules, the shares of steps with the memory's very symbols and with any, and the seconds to decode.

    The rules get only the symbols. Their `.sw` must answer as they do.
    """
    symbols = sorted({symbol for line in learned + asked for symbol in line})
    pipeline = taught(learned, symbols, seed)
    codes = {symbol: pipeline.pooler.compute(pipeline.encoder.encode(symbol), learn=False) for symbol in symbols}
    columns = np.array([code.indices for code in codes.values()])
    seconds, rules = timed(pipeline.rules)
    same, predicting = [], []
    for line in asked:
        for step, rule in zip(pipeline.memory.preview(map(codes.get, line)), rules.follow(line), strict=True):
            shares = step.predictive_columns.to_dense()[columns].mean(axis=1)
            predicted = {symbols[number] for number in np.flatnonzero(shares >= PREDICTED)}
            same.append(predicted == set(rule.consequent.inputs if rule else ()))
            predicting.append(bool(predicted))
    db = semdb.Database()
    db.run(rules.text())
    for line in asked[:100]:
        prefix = line[: min(len(line) // 2 + 1, 200)]
        answer = db.run(f"next-inputs ({' . '.join(f'|{escape(each, inert=False)}>' for each in prefix)})").flatten()
        assert set(answer) - {""} == {escape(each, inert=False) for each in rules.predict(prefix)}
    return len(rules.main_rules), np.mean(same), np.mean(predicting), seconds


def first_lines(path, tokens=3000):
    """The first lines of a file, up to so many tokens, which about fill a memory."""
    lines = []
    for text in path.read_text("utf-8").splitlines():
        lines += [text.split()[:tokens]] if text.strip() else []
        if (tokens := tokens - len(text.split())) <= 0:
            break
    return lines


def words(folder):
    samples = {}
    for seed in SEEDS:
        for kind, lines in generated(seed).items():
            samples.setdefault(kind, []).append(lines)
    for path in sorted(folder.glob("*.train.txt")) if folder else []:
        name = path.name.removesuffix(".train.txt")
        test = next(other for part in ("test", "normal") if (other := folder / f"{name}.{part}.txt").exists())
        samples[name] = [(first_lines(path) * 6, first_lines(test))] * len(SEEDS)
    rows = []
    for kind, pairs in samples.items():
        counts, same, predicting, seconds = np.array([agreement(*pair, seed) for seed, pair in enumerate(pairs)]).T
        rows.append([kind, counts.mean(), 100 * predicting.mean(), 100 * same.mean(), 100 * same.min(), seconds.mean()])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print(tabulate(rows, ["symbols", "main rules", "predicting, %", "same, %", "worst seed", "s"], floatfmt=",.2f"))


def ranges(paths):
    """Ranges are a sketch. Do they tell whether the memory will expect the next value, with half of its columns?"""
    table = []
    for path in paths:
        rows = read_rows(path)
        number, clock = ScalarEncoder(*value_range(rows), size=150), DateEncoder(weekday=0, season=0)
        for kind, encoder, values in (
            ("a number", number, [value for _, value in rows]),
            ("with the time", RecordEncoder({"n": number, "t": clock}), [{"t": t, "n": n} for t, n in rows]),
        ):
            pipeline = Pipeline(encoder, steps=[])
            for value in values:
                pipeline.compute(value)
            seconds, rules = timed(pipeline.rules)
            pipeline.reset()
            expected = np.array([pipeline.compute(value, learn=False).anomaly <= 0.5 for value in values][1:])
            pairs = zip(rules.follow(values), rules.names(values)[1:], strict=False)
            told = np.array([rule is not None and name in rule.consequent.inputs for rule, name in pairs])
            shares = 100 * expected.mean(), 100 * told[expected].mean(), 100 * told[~expected].mean()
            table.append([f"{path.stem}, {kind}", len(rules.main_rules), *shares, seconds])
    headings = ["numbers", "main rules", "memory expects, %", "rules too", "rules alone", "s"]
    print(tabulate(table, headings, floatfmt=".1f"))


def interfaces():
    sentences = ["boys eat many cakes".split(), "girls eat many pies".split()] * 40
    table = []
    for size, lines in {"two sentences": sentences, "full": generated(0)["500 symbols, a full memory"][0]}.items():
        pipeline, db = taught(lines, sorted({each for line in lines for each in line})), semdb.Database()
        for name in ("encoder", "pooler", "memory"):
            db.add_part(name, getattr(pipeline, name))
        prefix = lines[0][:-1]
        kets = " . ".join(f"|{each}>" for each in prefix)
        console = Console(db)
        with tempfile.TemporaryDirectory() as folder:
            db.save(snapshot := Path(folder, "memory.semdb"))
            command = measure([sys.executable, "-m", "semdb", "rules", str(snapshot)], 2, stderr=subprocess.DEVNULL)
        table.append(
            {
                "memory": size,
                "segments": pipeline.memory.segment_count,
                "rules() in Python, ms": 1e3 * timed(pipeline.rules)[0],
                "why()": 1e3 * timed(partial(pipeline.why, prefix))[0],
                "semdb rules": 1e3 * command.seconds,
                "rules at the console": 1e3 * timed(partial(console.respond, "rules"))[0],
                "then why": 1e3 * timed(partial(console.respond, f"why inputs-after[memory] ({kets})"))[0],
                "export-words": 1e3 * timed(partial(console.respond, "export-words[memory]"))[0],
                "next-inputs": 1e3 * timed(partial(db.run, f"next-inputs ({kets})"))[0],
            }
        )
    print(tabulate(table, "keys", floatfmt=",.0f"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a CSV file with timestamp and value columns")
    parser.add_argument("--streams", nargs="*", type=Path, default=[], help="more such files, for rules with ranges")
    parser.add_argument("--sequences", type=Path, help="a folder of NAME.train.txt and NAME.test.txt")
    parser.add_argument("--only", choices=["cells", "words", "ranges", "interfaces"])
    args = parser.parse_args()
    parts = {
        "cells": partial(cells, args.data),
        "words": partial(words, args.sequences),
        "ranges": partial(ranges, [args.data, *args.streams]),
        "interfaces": interfaces,
    }
    for name in [args.only] if args.only else parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()

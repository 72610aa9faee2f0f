"""Measure the flagging of unusual sequences, the list of main rules, and the speed on raw and live logs.

python benchmarks/flagging.py [--data FOLDER] [hdfs] [adfa] [planted] [quiet] [rules] [raw] [live]

docs/benchmarks.md says what FOLDER holds. `raw` and `live` need none.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import numpy as np
from measure import measure

from semdb import SemdbError, SequenceModel
from semdb.sequences.predict.main_rules import main_rules
from semdb.sequences.reading import read_sequences

HDFS_NORMAL_SEQUENCES = 553_366  # hdfs.normal.txt is a sample of these
SEMDB, SESSION = [sys.executable, "-m", "semdb"], ["--session", r"job-\d+"]
Lines = list[list[str]]


def read(folder: Path, name: str, *parts: str) -> Lines:
    return [line for part in parts for line in read_sequences(folder / f"{name}.{part}.txt", words=True).lines]


def learned(lines: Lines) -> SequenceModel:
    model = SequenceModel()
    model.learn_many(lines)
    return model


def shuffled(lines: Lines, seed: int) -> Lines:
    return Random(seed).sample(lines, len(lines))


def flagged(model: SequenceModel, lines: Lines, **options: object) -> int:
    return sum(verdict.unusual for verdict in model.score_many(lines, **options))


def f1(caught: float, false_alarms: float, abnormal: int) -> float:
    return 2 * caught / (caught + false_alarms + abnormal)


def hdfs(folder: Path) -> None:
    size, normal = len(read(folder, "hdfs", "train")), read(folder, "hdfs", "train", "normal")
    abnormal, scores = read(folder, "hdfs", "abnormal"), []
    for seed in range(10):
        pool = shuffled(normal, seed)
        model, rest = learned(pool[:size]), pool[size:]
        false_alarms = flagged(model, rest) * HDFS_NORMAL_SEQUENCES / len(rest)
        scores.append(f1(flagged(model, abnormal), false_alarms, len(abnormal)))
    print(f"HDFS F1 over ten training samples: {np.mean(scores):.3f}, worst {min(scores):.3f}")


def adfa(folder: Path) -> None:
    train, normal, abnormal = (read(folder, "adfa", part) for part in ("train", "normal", "abnormal"))
    figures = []
    for lines in (train, *(shuffled(train, seed)[: len(train) * 9 // 10] for seed in range(4))):
        false_alarms = flagged(model := learned(lines), normal)
        figures.append((f1(flagged(model, abnormal), false_alarms, len(abnormal)), false_alarms / len(normal)))
    print("ADFA-LD F1 and normal traces flagged: the standard split, then four samples of 90% of its training traces")
    print(", ".join(f"{score:.3f} {share:.1%}" for score, share in figures))


def with_fault(line: list[str], words: list[str], draw: Random) -> list[str]:
    """A step or two skipped, repeated or moved, or a stray one added."""
    start = draw.randrange(len(line))
    stop = start + draw.randint(1, 2)
    part, rest = line[start:stop], line[:start] + line[stop:]
    place = min(max(start + draw.choice([-3, -2, -1, 1, 2, 3]), 0), len(rest))
    faults = [rest, line[:stop] + part + line[stop:], rest[:place] + part + rest[place:]]
    return draw.choice([*faults, [*line[:start], draw.choice(words), *line[start:]]]) or line


def average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(np.mean([labels[scores >= score].mean() for score in scores[labels]]))


def planted(folder: Path) -> None:
    for name in ("helpdesk", "permit"):
        lines = read(folder, name, "train", "test")
        words = sorted({word for line in lines for word in line})
        for share in (0.05, 0.3):
            figures = []
            for draw in map(Random, range(3)):
                log = [with_fault(line, words, draw) if draw.random() < share else line for line in lines]
                labels = np.array([new != old for new, old in zip(log, lines, strict=True)])
                scores = [verdict.score for verdict in learned(log).score_many(log, learned=True)]
                pairs = [set(zip(["", *line], [*line, ""], strict=True)) for line in log]
                seen = Counter(pair for line in pairs for pair in line)
                rarest = [-min(map(seen.get, line)) for line in pairs]
                figures.append([average_precision(labels, np.array(each)) for each in (scores, rarest)])
            ours, baseline = np.mean(figures, axis=0)
            print(f"faults in {share:.0%} of {name}: average precision {ours:.3f}, rarest pair {baseline:.3f}")


def quiet(folder: Path) -> None:
    print("normal sequences flagged, % over five samples: mean (worst) at rates of 0.1%, 1% and 5%; and open, at 1%")
    for name in ("helpdesk", "bpi_12_w", "permit", "fifa"):
        lines = read(folder, name, "train", "test")
        for size in (100, min(len(lines) * 7 // 10, 3000)):
            shares = []
            for seed in range(5):
                pool, draw = shuffled(lines, seed), Random(seed)
                model, rest = learned(pool[:size]), pool[size:][:1000]
                begun = [line[: draw.randint(1, len(line))] for line in rest]
                counts = [flagged(model, rest, rate=rate) for rate in (0.001, 0.01, 0.05)]
                shares.append(100 * np.array([*counts, flagged(model, begun, finished=False)]) / len(rest))
            figures = "  ".join(f"{each.mean():4.1f} ({each.max():4.1f})" for each in np.transpose(shares))
            print(f"{name:10}{size:6,} learned  {figures}")


def rules(folder: Path) -> None:
    """The longest listed rule that matches answers, and with none the guess is a miss."""
    for name in ("helpdesk", "bpi_12_w"):
        lines, ratios = read(folder, name, "train", "test"), []
        for seed in range(5):
            pool = shuffled(lines, seed)
            model, test = learned(pool[: len(pool) * 4 // 5]), pool[len(pool) * 4 // 5 :]
            listed = main_rules(model.learned.candidates.sample, 30)
            guesses = {}
            for rule in listed:
                [(pattern, at_start)] = rule.conditions
                events = [event for [event] in pattern]
                guesses[("", *events) if at_start else tuple(events)] = next(filter(None, rule.consequent.counts), "")
            right = []
            for line in (("", *line) for line in test):
                for place in range(2, len(line)):
                    contexts = (line[start:place] for start in range(max(place - 8, 0), place))
                    right.append(next((guesses[x] for x in contexts if x in guesses), "") == line[place])
            ratios.append(np.mean(right) / model.evaluate(test).model.top_1)
        print(f"{name}: {len(listed)} rules reach {np.mean(ratios):.1%} of the model's top-1, worst {min(ratios):.1%}")


def job(name: str, draw: Random) -> Iterator[str]:
    yield f"INFO [pool-{draw.randrange(9)}] app.Queue: accepted {name} from 10.2.{draw.randrange(250)}.7"
    for _ in range(draw.randint(1, 6)):
        yield f"INFO [main] app.Store: {name} read {draw.randrange(99999)} bytes of part {draw.getrandbits(64):x}"
        if draw.random() < 0.1:
            yield f"WARN [main] app.Client: retry {draw.randrange(3)} of {name} after {draw.randrange(900)} ms"
    yield f"INFO [main] app.Index: committed {name} to the index"
    yield f"INFO [main] app.Queue: finished {name} in {draw.randrange(9000)} ms"


def raw_log(size: int, seed: int) -> str:
    """Twenty jobs at a time. Each line has its own time and ids, so that repeats do not flatter."""
    draw, now, lines = Random(seed), datetime(2024, 3, 1), []
    running = [job(f"job-{number}", draw) for number in range(20)]
    while len(lines) < size:
        if line := next(running[slot := draw.randrange(20)], None):
            now += timedelta(milliseconds=draw.randrange(70))
            lines.append(f"{now.isoformat(' ', 'milliseconds')} {line}\n")
        else:
            running[slot] = job(f"job-{20 * len(lines) + slot}", draw)
    return "".join(lines)


def raw(scratch: Path) -> None:
    size, old, new, model = 1_000_000, scratch / "old.log", scratch / "new.log", scratch / "model.semdb"
    old.write_text(raw_log(size, 0))
    new.write_text(raw_log(size, 1))
    for options in (SESSION, ["--window", "100"], ["--window", "5m"]):
        runs = [measure([*SEMDB, "learn", old, *options, "-o", model]), measure([*SEMDB, "score", model, new])]
        rates = [f"{size / run.seconds:,.0f} lines a second" for run in runs]
        print(f"{' '.join(options)}: learned at {rates[0]}, scored at {rates[1]}")


def live(scratch: Path) -> None:
    """From writing a line into the pipe until its row comes back. Each line makes its case unusual."""
    log, model = scratch / "live.log", scratch / "live.semdb"
    log.write_text(raw_log(100_000, 0))
    measure([*SEMDB, "learn", log, *SESSION, "-o", model])
    for command in (["score", model, "-", "--timeout", "1h"], ["predict", model, "--each", "-"]):
        waits = []
        with subprocess.Popen(
            [*SEMDB, *command, "-f", "jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            for number in range(500):
                line = f"2024-03-02 10:00:00.000 INFO [main] app.Index: committed job-{number} to the index\n"
                start = time.perf_counter()
                os.write(process.stdin.fileno(), line.encode())
                json.loads(process.stdout.readline())
                waits.append(1000 * (time.perf_counter() - start))
            process.communicate()
        median, slow, worst = np.percentile(waits[1:], [50, 99, 100])
        print(
            f"{command[0]}: {median:.1f} ms, 99% within {slow:.1f}, worst {worst:.0f}; with starting, {waits[0]:,.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all that can run")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = dict.fromkeys([hdfs, adfa, planted, quiet, rules] if args.data else [], args.data)
        folders |= dict.fromkeys([raw, live], Path(scratch))
        if missing := set(args.parts) - {part.__name__ for part in folders}:
            parser.error(f"cannot run {', '.join(missing)}; all but raw and live need --data")
        for part, folder in folders.items():
            if part.__name__ in args.parts or not args.parts:
                try:
                    part(folder)
                except SemdbError as error:
                    print(f"{part.__name__}: skipped; {error}")


if __name__ == "__main__":
    main()

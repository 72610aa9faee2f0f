"""Measure semdb on event logs.

python benchmarks/event_logs.py reading [--rows N]          read and learn, beside pandas only making lists
python benchmarks/event_logs.py cases LOG...                accuracy and speed, with and without attributes
python benchmarks/event_logs.py open LOG...                 how well the open cases of a cut log are told

Times are the best of three, in CPU time. Those of commands include starting them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from semdb import SequenceModel
from semdb.sequences.reading import read_sequences

ASKED, DAY, CLOSING = 20_000, 86_400, 0.9
SPELLINGS = {"ISO": "%Y-%m-%d %H:%M:%S", "with zones": "%Y-%m-%dT%H:%M:%S.%f+01:00", "day first": "%d/%m/%Y %H:%M:%S"}


def made_log(rows: int) -> pd.DataFrame:
    """Interleaved cases of about ten events, each mostly following from the one before."""
    draw = np.random.default_rng(0)
    cases = np.sort(draw.integers(rows // 10, size=rows))
    seconds = cases * 300 + draw.integers(1, 5000, rows).cumsum() % 50_000
    seconds = seconds[np.lexsort((seconds, cases))]
    steps = draw.choice([1, 2, 5], rows, p=[0.8, 0.15, 0.05]).cumsum() % 30
    log = pd.DataFrame({"case": [f"order {n}" for n in cases], "activity": [f"step {n}" for n in steps]})
    log["timestamp"] = pd.to_datetime(1_700_000_000 + seconds, unit="s")
    return log.sort_values("timestamp", kind="stable")


def by_pandas(path: Path, spelling: str) -> list[list[str]]:
    log = pd.read_csv(path, parse_dates=["timestamp"], dayfirst=spelling.startswith("%d"))
    return log.sort_values("timestamp", kind="stable").groupby("case")["activity"].agg(list).tolist()


def by_semdb(path: Path, spelling: str) -> SequenceModel:
    model = SequenceModel()
    model.learn_many(read_sequences(path).without_details())  # as `semdb learn` does
    model.predict(["step 1"])
    return model


def cpu_time() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def best(job, *arguments) -> float:
    times = []
    for _ in range(3):
        start = cpu_time()
        job(*arguments)
        times.append(cpu_time() - start)
    return min(times)


def command(folder: Path, arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "semdb", *arguments.split()], cwd=folder, check=True, capture_output=True)


def reading(folder: Path, rows: int) -> None:
    log, path = made_log(rows), folder / "log.csv"
    for name, spelling in SPELLINGS.items():
        log.to_csv(path, index=False, date_format=spelling)
        if sorted(read_sequences(path).lines) != sorted(by_pandas(path, spelling)):
            raise SystemExit("semdb and pandas disagree")
        ours, theirs = best(by_semdb, path, spelling), best(by_pandas, path, spelling)
        print(f"{name}: semdb {ours:.2f} s, pandas {theirs:.2f} s; semdb takes {ours / theirs:.2f} times that")


def cases(folder: Path, logs: list[Path]) -> None:
    """The first two thirds of the cases to begin are learned whole, and the others are asked about."""
    for path in logs:
        whole = read_sequences(path)
        order = whole.timestamps[whole.starts[:-1]].argsort(kind="stable")
        past, new = map(whole.take, np.split(order, [round(len(order) * 2 / 3)]))
        for attributes in [{}, past.attributes] if past.attributes else [{}]:
            model = SequenceModel()
            model.learn_many(past.with_details(attributes=attributes))
            result = model.evaluate(new)
            if not attributes:
                print(f"{path.name}\n  last event only  {figures(result.baseline, result.outlooks[1])}")
            print(f"  {'with attributes' if attributes else 'semdb':16} {figures(result.model, result.outlooks[0])}")
        speed(folder, model, open_cases(new))


def told_open(logs: list[Path]) -> None:
    """F1 of the cases that are taken for open, as guessed and when the log's closing events are named.

    A closing event is one that ended its case nine times in ten. Naming them suits a log if they end as many cases.
    """
    for path in logs:
        whole = read_sequences(path)
        endings = np.bincount(whole.tokens[whole.starts[1:] - 2], minlength=len(whole.words))
        closing = np.flatnonzero(endings >= CLOSING * np.bincount(whole.tokens))
        ways = {"guessed": []}
        if endings[closing].sum() >= CLOSING * len(whole):
            ways["with --ends-with"] = [whole.words[token] for token in closing]
        for way, events in ways.items():
            scores = list(f1_of_cuts(whole, events))
            print(f"{path.name}, {way}: F1 {np.mean(scores):.3f}, worst {min(scores):.3f}", *events, sep="; ")


def f1_of_cuts(whole, closing: list[str]):
    """Cut a log at the quartiles of its events' times, and when two thirds of its cases had begun."""
    begun, ended = whole.timestamps[whole.starts[:-1]], whole.timestamps[whole.starts[1:] - 2]
    for moment in [*np.nanquantile(whole.timestamps, [0.25, 0.5, 0.75]), np.quantile(begun, 2 / 3)]:
        lengths = np.add.reduceat(whole.timestamps[1:] < moment, whole.starts[:-1] - 1)
        rows = np.flatnonzero(lengths)
        model, export = SequenceModel(), whole.take(rows, lengths[rows]).compact()
        model.learn_many(export, ends_with=[event for event in closing if event in export.words])
        kept = model.learned.kept_cases
        said = {kept.names[row] for row in np.flatnonzero(kept.is_open)}
        truth = {whole.names[row] for row in rows[ended[rows] >= moment]}
        yield 2 * len(said & truth) / (len(said) + len(truth))


def figures(accuracy, outlook) -> str:
    return (
        f"top-1 {accuracy.top_1:.3f}  rest {outlook.rest:.3f}  outcome {outlook.outcome:.3f}  "
        f"next {outlook.next_error / DAY:.2f} days  remaining {outlook.remaining_error / DAY:.2f} days  "
        f"covered {outlook.covered:.3f}"
    )


def open_cases(whole) -> pd.DataFrame:
    """Random cases, each cut at a random event."""
    draw = np.random.default_rng(0)
    rows = draw.choice(np.flatnonzero(whole.lengths > 1), ASKED)
    cut = whole.take(rows, draw.integers(1, whole.lengths[rows]))
    places = np.flatnonzero(cut.tokens)
    columns = {"activity": (cut.words, cut.tokens), **cut.attributes}
    frame = pd.DataFrame({name: np.array(values)[codes[places]] for name, (values, codes) in columns.items()})
    return frame.assign(
        case=np.arange(ASKED).repeat(cut.lengths), timestamp=pd.to_datetime(cut.timestamps[places], unit="s")
    )


def speed(folder: Path, model: SequenceModel, asked: pd.DataFrame) -> None:
    """From a saved model and a table to every field of every row."""
    model.save(folder / "m.semdb")
    asked.to_csv(folder / "open.csv", index=False)
    in_python = best(lambda: SequenceModel.load(folder / "m.semdb").predict(asked))
    by_command = best(command, folder, "predict m.semdb --each open.csv --format jsonl")
    print(f"  cases a second: {ASKED / in_python:,.0f} from a data frame, {ASKED / by_command:,.0f} by the command")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["reading", "cases", "open"], nargs="?", default="reading")
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    if given.measure != "reading" and not given.paths:
        parser.error(f"{given.measure} needs a path")
    with tempfile.TemporaryDirectory() as folder:
        if given.measure == "reading":
            reading(Path(folder), given.rows)
        elif given.measure == "cases":
            cases(Path(folder), given.paths)
        else:
            told_open(given.paths)


if __name__ == "__main__":
    main()

"""Measure next-token accuracy, the finding of unusual sequences, and a model of a million tokens.

python benchmarks/prediction.py [--data FOLDER] [--tokens 1000000] [accuracy] [unusual] [scale]

FOLDER holds NAME.train.txt and NAME.test.txt for each data set, and hdfs.{train,normal,abnormal}.txt.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import measure

from semdb import SequenceModel
from semdb.sequences.reading import read_sequences

HDFS_NORMAL_SEQUENCES = 553_366  # hdfs.normal.txt is a sample of these
SEMDB = [sys.executable, "-c", "from semdb.cli import main; main()"]


def read(path: Path) -> list[list[str]]:
    return read_sequences(path).lines


def learned(path: Path) -> SequenceModel:
    model = SequenceModel()
    model.learn_many(read(path))
    return model


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def prediction_rate(model: SequenceModel, lines: list[list[str]]) -> float:
    """Predictions a second, each from a bare prefix and in shuffled order, so that none helps the next."""
    places = [(line, place) for line in lines for place in range(1, len(line))]
    places = random.Random(0).sample(places, min(len(places), 20_000))
    prefixes = [line[:place] for line, place in places]
    return len(prefixes) / seconds(lambda: sum(len(model.predict(prefix, top=3)) for prefix in prefixes))


def accuracy(folder: Path) -> None:
    print("set         top-1  top-3  perplexity | first-order baseline | predictions/s | flagged: as is, shuffled")
    figures = []
    for path in sorted(folder.glob("*.test.txt")):
        name, test = path.name.split(".")[0], read(path)
        model = learned(folder / f"{name}.train.txt")
        result = model.evaluate(test)
        ours, baseline = (
            f"{100 * each.top_1:5.1f}  {100 * each.top_3:5.1f} {each.perplexity:7.2f}"
            for each in (result.model, result.baseline)
        )
        shuffled = [random.Random(seed).sample(line, len(line)) for seed, line in enumerate(test)]
        flagged = [f"{np.mean([v.unusual for v in model.score_many(lines)]):.1%}" for lines in (test, shuffled)]
        rate = prediction_rate(model, test)
        print(f"{name:10}  {ours}     | {baseline} | {rate:13,.0f} | {', '.join(flagged)}")
        figures.append((100 * result.model.top_1, 100 * result.model.top_3))
    print("mean        {:5.1f}  {:5.1f}".format(*np.mean(figures, axis=0)))


def unusual(folder: Path) -> None:
    model = learned(folder / "hdfs.train.txt")
    normal, abnormal = read(folder / "hdfs.normal.txt"), read(folder / "hdfs.abnormal.txt")
    false_alarms, caught = (sum(v.unusual for v in model.score_many(lines)) for lines in (normal, abnormal))
    precision = caught / (caught + false_alarms * HDFS_NORMAL_SEQUENCES / len(normal))
    recall = caught / len(abnormal)
    print(f"HDFS: {caught} of {len(abnormal)} caught, {false_alarms} false alarms in {len(normal)}")
    print(f"precision {precision:.4f}, recall {recall:.4f}, F1 {statistics.harmonic_mean([precision, recall]):.4f}")


def zipf_lines(tokens: int, seed: int, words: int = 50_000, length: int = 20) -> list[list[str]]:
    """Independent draws, so that hardly any context repeats and the index is as large as it can be."""
    weights = 1 / np.arange(1, words + 1)
    draws = np.random.default_rng(seed).choice(words, tokens, p=weights / weights.sum())
    if tokens >= 10 * words:
        draws[:: tokens // words][:words] = np.arange(words)  # every word occurs
    return [[f"w{word}" for word in line] for line in draws.reshape(-1, length).tolist()]


def scale(tokens: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, other, snapshot = (str(Path(folder, name)) for name in ("data.txt", "other.txt", "model.semdb"))
        more = zipf_lines(20_000, seed=1)
        for path, lines in [(data, zipf_lines(tokens, seed=0)), (other, more)]:
            Path(path).write_text("".join(" ".join(line) + "\n" for line in lines))
        commands = {
            f"learn {tokens:,} tokens, fit and save": ["learn", data, "-o", snapshot],
            "open and predict": ["predict", snapshot, "w1", "w0"],
            "open and predict 3 steps": ["predict", snapshot, "w1", "w0", "--steps", "3"],
            "open and score 1,000 lines": ["score", snapshot, other],
        }
        for label, arguments in commands.items():
            usage = measure([*SEMDB, *arguments])
            print(f"{label:40} {usage.seconds:6.2f} s {usage.megabytes:6.0f} MB")
        model = SequenceModel.load(snapshot)
    model.predict([])
    print(f"{'predictions a second':40} {prediction_rate(model, more):6,.0f}")
    turns = [seconds(lambda line=line: (model.learn(line), model.predict(line[:5], top=3))) for line in more[:200]]
    print(f"{'learn a line and predict, median':40} {1000 * statistics.median(turns):6.2f} ms")
    print(f"{'the same, first and slowest later':40} {1000 * turns[0]:6.0f} ms {1000 * max(turns[1:]):5.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all, or only scale without --data")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--tokens", type=int, default=1_000_000)
    args = parser.parse_args()
    parts = {"scale": lambda: scale(args.tokens)}
    if args.data:
        parts |= {"accuracy": lambda: accuracy(args.data), "unusual": lambda: unusual(args.data)}
    if missing := set(args.parts) - set(parts):
        parser.error(f"cannot run {', '.join(missing)}; accuracy and unusual need --data")
    for name in args.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()

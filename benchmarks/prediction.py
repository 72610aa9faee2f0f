"""Measure next-token accuracy and matching through an encoder.

python benchmarks/prediction.py [--data FOLDER] [--text NAME]... [accuracy] [noisy] [words]

FOLDER holds NAME.train.txt and NAME.test.txt for each data set. Each --text names one of them on which to compare
the word encoder with exact words.
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from semdb import SequenceModel
from semdb.sequences.reading import read_sequences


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


def noisy_right(encoder: str | None, noise: float, seed: int) -> float:
    """Twenty shapes of eight readings, each learned five times with noise. How often is the next within 5?"""
    draw = np.random.default_rng(seed)
    shapes = draw.uniform(0, 100, (20, 8))
    train, test = ((shapes.repeat(n, axis=0) + draw.normal(0, noise, (20 * n, 8))).round(1).tolist() for n in (5, 10))
    model = SequenceModel(encoder=encoder)
    model.learn_many(train)
    errors = [abs(float(model.predict(line[:at], 1).first()[0]) - line[at]) for line in test for at in range(1, 8)]
    return float(np.mean(np.array(errors) <= 5))


def noisy() -> None:
    print("next reading within 5, % over five samples: mean (worst)")
    for noise in (1, 2):
        for encoder in (None, "number 5"):
            right = [100 * noisy_right(encoder, noise, seed) for seed in range(5)]
            print(f"noise {noise}, {encoder or 'exact tokens':12} {np.mean(right):5.1f} ({min(right):.1f})")


def similar_words(folder: Path, names: list[str]) -> None:
    print("text        encoder  top-1  top-3  perplexity | seconds to learn and fit | predictions/s")
    for name in names:
        train, test = (read(folder / f"{name}.{part}.txt") for part in ("train", "test"))
        for encoder in (None, "word"):
            model, start = SequenceModel(encoder=encoder), time.process_time()
            model.learn_many(train)
            model.predict([])
            fitting, result = time.process_time() - start, model.evaluate(test).model
            figures = f"{100 * result.top_1:5.2f}  {100 * result.top_3:5.2f} {result.perplexity:7.1f}"
            rate = prediction_rate(model, test)
            print(f"{name:10}  {encoder or 'none':7}  {figures}     | {fitting:24.1f} | {rate:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all, or only noisy without --data")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--text", action="append", default=[], metavar="NAME")
    args = parser.parse_args()
    parts = {"noisy": noisy}
    if args.data:
        parts |= {"accuracy": lambda: accuracy(args.data), "words": lambda: similar_words(args.data, args.text)}
    if missing := set(args.parts) - set(parts):
        parser.error(f"cannot run {', '.join(missing)}; accuracy and words need --data")
    for name in args.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()

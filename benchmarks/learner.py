"""Time learning, saving, opening, recall and prediction on a file of tokens, beside tokengrams if it is installed.

python benchmarks/learner.py [TOKENS.txt ...]

With no file, it draws a million Zipf-distributed tokens in lines of 20. The peer's time is splitting the text into
numbers in Python and building its suffix array, without imports. semdb's has start-up, fitting and saving too.
"""

import argparse
import importlib.util
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from itertools import count, islice
from pathlib import Path

import numpy as np
from measure import measure

import semdb

SEMDB = [sys.executable, "-m", "semdb"]
MOST_FOR_TEXT = 10_000_000  # tokens; above this, .sw files are not the tool


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def peer_learns(text: Path, folder: Path) -> float:
    import tokengrams

    def learn():
        numbers = defaultdict(count().__next__)
        with text.open() as file, (folder / "tokens.bin").open("wb") as out:
            while lines := file.readlines(1 << 24):
                words = " \0 ".join(lines).split()
                np.fromiter(map(numbers.__getitem__, words), np.uint32, len(words)).tofile(out)
        tokengrams.InMemoryIndex.from_token_file(str(folder / "tokens.bin"), vocab=max(len(numbers), 70_000))

    return seconds(learn)


def race(text: Path, folder: Path) -> None:
    snapshot, rules, one = folder / "model.semdb", folder / "model.sw", folder / "one.txt"
    learning = measure([*SEMDB, "learn", text, "-o", snapshot], repeats=2)
    model = semdb.SequenceModel.load(snapshot)
    corpus = model.learned.corpus
    tokens, word = corpus.size, model.table(1, rows=1, words=1).rows[0][0]
    with text.open() as file:
        lines = [line.split() for line in islice(file, 0, None, max(int(tokens) // 50_000, 1))]
    prefixes = [line[:place] for line in lines for place in range(1, len(line))]
    prefixes = random.Random(0).sample(prefixes, min(len(prefixes), 20_000))
    one.write_text("one more line\n")
    figures = {
        "learn, s": learning.seconds,
        "peak bytes a token": learning.megabytes * 2**20 / tokens,
        "file bytes a token": snapshot.stat().st_size / tokens,
        "open and predict, s": measure([*SEMDB, "predict", snapshot, *lines[0][:2]], repeats=3).seconds,
        "open and print the-table, s": measure([*SEMDB, "run", snapshot, "-e", "the-table"], repeats=2).seconds,
        "step-3 of the commonest word, s": seconds(lambda: model.database.run(f"step-3 |{semdb.escape(word)}>")),
        "first prediction, s": seconds(lambda: model.predict(lines[0], 3)),
        "predictions a second": len(prefixes) / seconds(lambda: [model.predict(prefix, 3) for prefix in prefixes]),
        "learn a line and predict, ms": 10
        * seconds(lambda: [(model.learn(x), model.predict(x, 3)) for x in lines[:100]]),
        "copy the file, s": seconds(lambda: shutil.copy(snapshot, folder / "copy")),
        "add a line with --into, s": measure([*SEMDB, "learn", one, "--into", snapshot], repeats=2).seconds,
    }
    if tokens <= MOST_FOR_TEXT:
        figures["learn to .sw, s"] = measure([*SEMDB, "learn", text, "-o", rules]).seconds
        figures[".sw, times the text's size"] = rules.stat().st_size / text.stat().st_size
        figures["open .sw and predict, s"] = measure([*SEMDB, "predict", rules, *lines[0][:2]]).seconds
    if importlib.util.find_spec("tokengrams"):
        figures["tokengrams learns, s"] = peer_learns(text, folder)
    print(f"{text.name}: {tokens:,.0f} tokens, {len(corpus.vocabulary):,} words")
    for name, figure in figures.items():
        print(f"  {name:34}{figure:10,.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", nargs="*", type=Path)
    texts = parser.parse_args().texts
    with tempfile.TemporaryDirectory() as name:
        if not texts:
            odds = 1 / np.arange(1, 50_001)
            draws = np.random.default_rng(0).choice(len(odds), (50_000, 20), p=odds / odds.sum())
            np.savetxt(zipf := Path(name, "zipf.txt"), draws, "w%d")
            texts = [zipf]
        for text in texts:
            race(text, Path(name))


if __name__ == "__main__":
    main()

"""Time learning, saving, opening and recall on Zipf-distributed tokens, in lines of 20.

python benchmarks/learner.py [--tokens 100000] [--vocabulary 12000]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import semdb

MOST_FOR_TEXT = 300_000  # tokens; above this, .sw files and step-k are not the tool


def timed(name: str, job: Callable[[], Any]) -> Any:
    start = time.process_time()
    result = job()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{name:44}{time.process_time() - start:8.3f} s{peak:7.0f} MB so far", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tokens", type=int, default=100_000)
    parser.add_argument("--vocabulary", type=int, default=12_000)
    args = parser.parse_args()
    odds = 1 / np.arange(1, args.vocabulary + 1)
    words = np.array([f"w{n}" for n in range(args.vocabulary)], object)
    lines = np.random.default_rng(0).choice(words, (args.tokens // 20, 20), p=odds / odds.sum()).tolist()
    model = semdb.SequenceModel()
    timed("learn", lambda: model.learn_many(lines))
    timed("recall 3 steps from the commonest word", lambda: model.recall(["w0"], 3))
    timed("  and from the next commonest", lambda: model.recall(["w1"], 3))
    timed("learn one more line, then recall", lambda: (model.learn(["w1", "new"]), model.recall(["w1"])))
    with tempfile.TemporaryDirectory() as folder:
        for name in ["model.semdb", "model.sw"] if args.tokens <= MOST_FOR_TEXT else ["model.semdb"]:
            path = Path(folder, name)
            timed(f"save {name}", lambda path=path: model.save(path))
            size = path.stat().st_size / 1e6
            opened = timed(f"open {name}, {size:.0f} MB", lambda path=path: semdb.SequenceModel.load(path))
            timed("  first recall", lambda opened=opened: opened.recall(["w0"], 3))
            del opened
    if args.tokens <= MOST_FOR_TEXT:
        for word, note in [("w1000", "first use"), ("w100", "a usual word"), ("w0", "the commonest"), ("w0", "again")]:
            timed(f"step-3 by the rules: {note}", lambda word=word: model.database.run(f"step-3 |{word}>"))


if __name__ == "__main__":
    main()

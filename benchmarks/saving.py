"""Time saving one change over a loaded .sw file, and merging another writer's, beside a fresh save.

python benchmarks/saving.py [--kets 96000]

The default makes a file of about 29 MB. Times are CPU time.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import semdb

CHANGES = {
    "replace a rule": "section |package-77> => |other>",
    "add a rule": "section |new package> => |other>",
    "remove a rule": "unlearn[section] |package-78>",
    "add a clause": "needed-by |?b> #=> |?a> where depends |?a> => |?b>",
    "remove a clause": "unlearn-clause[needed-by]",
    "replace one and add one": "section |package-79> => |other>\nsection |newer package> => |other>",
}


def write_packages(path: Path, count: int) -> None:
    draw = random.Random(0)
    with semdb.Writer(path) as sw:
        sw.clause("rests-on", "?a", "|?b> where depends |?a> => |?b>")
        sw.clause("rests-on", "?a", "|?c> where depends |?a> => |?b>, rests-on |?b> => |?c>")
        for number in range(count):
            name = f"package-{number}"
            sw.learn("section", name, f"section {draw.randrange(50)}")
            sw.learn("size", name, str(draw.randrange(10**6)))
            sw.learn("maintainer", name, f"maintainer number {draw.randrange(3000)}")
            sw.learn("tag", name, {f"tag: {draw.randrange(600)}": 1 for _ in range(3)})
            sw.learn("depends", name, {f"package-{draw.randrange(count)}": 1 for _ in range(draw.randint(1, 9))})


def timed(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kets", type=int, default=96_000)
    with tempfile.TemporaryDirectory() as folder:
        write_packages(path := Path(folder, "packages.sw"), parser.parse_args().kets)
        database, other = semdb.Database(), semdb.Database()
        print(f"{path.stat().st_size / 1e6:.0f} MB: load {timed(database.load, path):.2f} s")
        other.load(path)
        for name, change in CHANGES.items():
            database.run(change)
            fresh, over = timed(database.save, Path(folder, f"{name}.sw")), timed(database.save, path)
            print(f"  {name}: {over:.2f} s, which is {over / fresh:.2f} times a fresh save of {fresh:.2f} s")
        database.run("count-sum depends rel-kets[depends] + count-sum tag rel-kets[tag]\nsize |package-5> => |1>")
        fresh, over = timed(database.save, Path(folder, "asked.sw")), timed(database.save, path)
        print(f"  after questions: {over:.2f} s, which is {over / fresh:.2f} times a fresh save of {fresh:.2f} s")
        other.run("section |package-1> => |other>")
        print(f"  merge those with a change of one's own: {timed(other.load, path):.2f} s")


if __name__ == "__main__":
    main()

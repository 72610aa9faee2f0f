"""Time the console: completion and a huge value among a million kets, piped lines, and start-up beside numpy's.

python benchmarks/console.py [--kets 1000000]
"""

import argparse
import bisect
import contextlib
import io
import random
import string
import sys
import time
from collections.abc import Callable
from functools import partial

from measure import measure
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from tabulate import tabulate

from semdb.console.completion import ConsoleCompleter
from semdb.console.screen import Screen
from semdb.console.session import Console

TYPED = ["size |", "size |q", "size |qz", "size |item: qza", "size |no such label", "si", "load "]
PIPED_LINES = 20_000


def milliseconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return (time.process_time() - start) * 1000


def process_milliseconds(arguments: list[str], given: str = "", repeats: int = 7) -> float:
    return measure([sys.executable, *arguments], repeats, given).seconds * 1000


def in_console(kets: int) -> list[tuple[str, float]]:
    rng = random.Random(0)
    labels = [f"item: {''.join(rng.choices(string.ascii_lowercase, k=6))} {n}" for n in range(kets)]
    console = Console(printer=Screen())
    console.database.run("\n".join(f"size |{label}> => |1>" for label in labels))
    completer = ConsoleCompleter(console)

    def complete(typed: str) -> list[object]:
        return list(completer.get_completions(Document(typed), CompleteEvent(completion_requested=True)))

    rows = [
        ("baseline: sort the labels once, then bisect", milliseconds(lambda: bisect.bisect(sorted(labels), "q"))),
        ("baseline: test every label, at each key", milliseconds(lambda: [x for x in labels if x.startswith("q")])),
        ("prepare, once after the load", milliseconds(completer.prepare)),
    ]
    rows += [(f"complete {typed!r}", milliseconds(partial(complete, typed))) for typed in TYPED]
    console.respond("size |new> => |2>")
    rows.append(("the first completion after a new rule", milliseconds(partial(complete, "size |ne"))))
    console.respond("all |x> => rel-kets[size]")
    with contextlib.redirect_stderr(io.StringIO()):
        return rows + [(typed, milliseconds(partial(console.respond, typed))) for typed in ("all |x>", "dump")]


def whole_processes() -> list[tuple[str, float]]:
    lines = "".join(f"size |{n}> => |{n}>\nsize |{n}>\n" for n in range(PIPED_LINES // 2))
    return [
        ("baseline: import numpy", process_milliseconds(["-c", "import numpy"])),
        ("semdb run -e", process_milliseconds(["-m", "semdb", "run", "-e", "|a>"])),
        ("semdb, one piped line", process_milliseconds(["-m", "semdb"], "|a>\n")),
        (f"semdb, {PIPED_LINES:,} piped lines", process_milliseconds(["-m", "semdb"], lines, repeats=1)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kets", type=int, default=1_000_000)
    kets = parser.parse_args().kets
    print(tabulate(whole_processes() + in_console(kets), ["job", "CPU ms"], floatfmt=".1f"))


if __name__ == "__main__":
    main()

"""Name the runs that sequences repeat"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import accumulate, count, groupby

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.parser import parse_body
from semdb.language.registry import operator
from semdb.language.statements import compile_stored
from semdb.values import Sequence, Superposition, fresh, ket
from semdb.values.sequence import sequence_of

# Rabin-Karp fingerprints stand for runs. With this prime, two unlike runs agree about once in 10^30.
_PRIME, _BASE = 2**127 - 1, 0x9E3779B97F4A7C15F39CC0605CEDC835


@operator("scompress")
def scompress(
    engine: Engine,
    value: Sequence,
    source: str,
    target: str,
    prefix: str = "scompress: ",
    shortest: Positive = 2,
    longest: Positive | None = None,
) -> Sequence:
    """Compress the sequences stored under `source`, by giving a name to each run of elements that repeats.

    The shorter sequences are stored under `target`. The longest runs are replaced first, and only those
    with a length from `shortest` to `longest`. A name is `prefix` followed by a number.

    Applying `target` to a name gives the run that it stands for, and leaves any other ket as it is.
    Applying it repeatedly therefore restores a sequence.

    sa: spelling |one> => ssplit |stone>
    sa: spelling |two> => ssplit |tons>
    sa: scompress[spelling,short]
    |scompress>
    sa: short |one>
    |s> . |scompress: 0> . |e>
    sa: smerge short short |one>
    |stone>
    """
    if longest is not None and longest < shortest:
        raise SemdbError("scompress needs the shortest length before the longest")
    stored = {label: found for label, found in engine.values_of(source) if found and label != "*"}
    codes: dict[Superposition, int] = {}
    symbols: list[int] = []  # all the sequences, each ended by a negative number of its own, which no repeat crosses
    for number, found in enumerate(stored.values()):
        symbols += [*(codes.setdefault(sp, len(codes)) for sp in found), ~number]
    subjects, elements = list(stored), list(codes)
    taken = {*subjects, *(label for sp in elements for label in sp)}
    names = (name for number in count() if (name := f"{prefix}{number}") not in taken)

    def new_name() -> tuple[int, int]:
        subjects.append(next(names))
        elements.append(ket(subjects[-1]))
        return len(elements) - 1, -len(subjects)

    length = longest or max(map(len, stored.values()), default=0)
    while True:
        prints = list(accumulate(symbols, lambda so_far, symbol: (so_far * _BASE + symbol) % _PRIME, initial=0))
        if not (length := _longest_repeat(prints, range(max(shortest, 2), min(length, len(symbols)) + 1))):
            break
        symbols = _replace_repeats(symbols, _repeats(prints, length), length, new_name)
    rows = [list(row) for is_row, row in groupby(symbols, lambda symbol: symbol >= 0) if is_row]
    for label, row in zip(subjects, rows, strict=True):
        engine.learn(target, label, sequence_of(elements[symbol] for symbol in row))
    engine.learn(
        target, "*", compile_stored(engine, target, None, "#=>", parse_body("|_self>", "scompress", 1, False), {})
    )
    return fresh("scompress")


def _repeats(prints: list[int], length: int) -> list[list[int]]:
    """Where each run starts that has this length and occurs twice without overlapping itself."""
    shift = pow(_BASE, length, _PRIME)
    starts = defaultdict(list)
    for start, (before, after) in enumerate(zip(prints, prints[length:], strict=False)):
        starts[(after - before * shift) % _PRIME].append(start)
    return [places for places in starts.values() if places[-1] - places[0] >= length]


def _longest_repeat(prints: list[int], lengths: range) -> int:
    """The greatest of these lengths at which a run repeats, or 0. A run's start repeats too, so halving finds it."""
    repeating = bisect_left(lengths, True, key=lambda length: not _repeats(prints, length))
    return lengths[repeating - 1] if repeating else 0


def _replace_repeats(
    symbols: list[int], repeats: list[list[int]], length: int, new_name: Callable[[], tuple[int, int]]
) -> list[int]:
    """Replace runs of one length, the most frequent first, and put each after the sequences as one more of them."""
    covered = bytearray(len(symbols))

    def ranked(starts: list[int]) -> tuple[int, int, list[int]]:
        """The occurrences that are still free. Of equally frequent runs, the one completed first leads."""
        free: list[int] = []
        for start in starts:
            # All replaced runs are this long, so one that overlaps covers an end.
            if not (covered[start] or covered[start + length - 1] or (free and start < free[-1] + length)):
                free.append(start)
        return -len(free), free[-1] if free else 0, free

    queue = [(ranked(starts), starts) for starts in repeats]
    heapify(queue)
    named: dict[int, int] = {}
    definitions: list[int] = []
    while queue:
        rank, starts = heappop(queue)
        if len(free := (now := ranked(starts))[2]) < 2:
            continue
        if now != rank:  # other runs have taken some of its places
            heappush(queue, (now, starts))
            continue
        name, end = new_name()
        definitions += [*symbols[free[0] : free[0] + length], end]
        for start in free:
            named[start] = name
            covered[start : start + length] = b"\1" * length
    return [named.get(at, symbol) for at, symbol in enumerate(symbols) if at in named or not covered[at]] + definitions

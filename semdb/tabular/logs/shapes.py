"""Texts of one shape, which differ only in their numbers. What is found in one of them holds for all."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from semdb.store.arrays import gather
from semdb.values.vectors import Ints

_MARKS = '\n "\\=:,}'  # that may stand before or after a field's value
_IS_MARK = bytes(chr(code) in _MARKS for code in range(256))


def numbered(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct texts, and which of those each text is."""
    numbers = defaultdict[str, int](count().__next__)
    places = np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts))
    return list(numbers), places


def first_rows(places: Ints) -> Ints:
    """Where each of the distinct texts of `numbered` first stands."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))


def between_marks(line: str, start: int, end: int) -> tuple[int, int]:
    """The place of a part of a line, as the numbers of the marks around it. The line's start is mark 0.

    Unlike a count of characters, this place is the same in all lines of one shape.
    """
    return sum(map(line[:start].count, _MARKS)), sum(map(line[:end].count, _MARKS)) + 1


def cut(block: str, places: Ints) -> str:
    """The part of each line that lies between the two marks in its row of `places`, line for line."""
    raw = f"\n{block}\n".encode(errors="replace")
    data, marks = np.frombuffer(raw, np.uint8), np.flatnonzero(np.frombuffer(raw.translate(_IS_MARK), np.bool_))
    breaks = np.flatnonzero(data[marks] == ord("\n"))
    starts = marks[np.minimum(breaks[:-1] + places[:, 0], breaks[1:] - 1)] + 1
    lengths = marks[np.minimum(breaks[:-1] + places[:, 1], breaks[1:])] + 1 - starts
    parts = gather(starts, lengths, data)[0].copy()
    parts[lengths.cumsum() - 1] = ord("\n")
    return parts[:-1].tobytes().decode(errors="replace")

"""Small array tools that the indexes share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from semdb.values.vectors import Ints


class Growing:
    """An array that can be appended to in amortised constant time."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer: NDArray[Any] = np.empty((0,) if width is None else (0, width), dtype)
        self.array = self._buffer

    def __len__(self) -> int:
        return len(self.array)

    def extend(self, items: ArrayLike) -> None:
        added = np.asarray(items, self._buffer.dtype)
        size, needed = len(self.array), len(self.array) + len(added)
        if needed > len(self._buffer):
            room = max(needed + needed // 8, 2 * size)  # so that the first change after a large fill copies nothing
            larger = np.empty((room, *self._buffer.shape[1:]), self._buffer.dtype)
            larger[:size] = self.array
            self._buffer = larger  # only once it is filled: packed rules live here, and Ctrl-C may come at any line
        if len(added):
            self._buffer[size:needed] = added
        self.array = self._buffer[:needed]

    def pad_to(self, size: int, fill: int) -> None:
        if size > len(self.array):
            self.extend(np.full(size - len(self.array), fill))


def starts_of(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def run_starts(keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1]))[: len(keys)])


def gather(starts: Ints, lengths: Ints, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """From each array, the slices `[start : start + length]` end to end."""
    if lengths.sum() > 100 * len(lengths):  # long slices are quicker to copy than to index
        spans = list(map(slice, starts.tolist(), (starts + lengths).tolist()))
        return [np.concatenate([array[span] for span in spans]) for array in arrays]
    places = places_of(starts, lengths)
    return [array[places] for array in arrays]


def places_of(starts: Ints, lengths: Ints) -> Ints | slice:
    """An index that takes the slices `[start : start + length]` end to end. It is one slice if they adjoin."""
    if not len(starts):
        return slice(0, 0)
    ends = lengths.cumsum()
    shifts = starts - ends + lengths
    if (shifts == shifts[0]).all():
        return slice(shifts[0], shifts[0] + ends[-1])
    places: Ints = shifts.repeat(lengths)
    places += np.arange(len(places))
    return places


def distinct(ids: Ints) -> Ints:
    """The different numbers among these, which are 0 or more, in rising order."""
    if len(ids) <= 1:
        return ids
    if _fits_a_table(span := int(ids.max()) + 1, len(ids)):
        return _present(ids, span)
    ids = np.sort(ids)
    return ids[run_starts(ids)]


def numbered(columns: list[Ints]) -> tuple[Ints, Ints]:
    """Number the distinct rows of columns whose entries are 0 or more, in rising order.

    Gives each row's number, and for each number the first row that has it.
    """
    keys, span = columns[0], int(columns[0].max(initial=0)) + 1
    for column in columns[1:]:
        width = int(column.max(initial=0)) + 1
        if not _fits_a_table(span * width, len(keys)):  # ids are often few but far apart
            if _fits_a_table(width, len(keys)):
                column, width = _ranked(column, width)
            if _fits_a_table(span, len(keys)) or span * width >= 2**62:
                keys, span = _ranked(keys, span)
        keys, span = keys * width + column, span * width
    numbers, count = _ranked(keys, span)
    firsts = np.empty(count, np.int64)
    firsts[numbers[::-1]] = np.arange(
        len(keys) - 1, -1, -1
    )  # of the rows that are assigned to one place, the last stays
    return numbers, firsts


def _fits_a_table(span: int, count: int) -> bool:
    """Is a table with a place for each number below `span` quicker than a sort of `count` numbers?"""
    return span <= 16 * count + 1024


def _ranked(keys: Ints, span: int) -> tuple[Ints, int]:
    """Each key's rank among the distinct ones, and how many those are. The keys are below `span`."""
    if _fits_a_table(span, len(keys)):
        present = _present(keys, span)
        ranks = np.empty(span, np.int64)
        ranks[present] = np.arange(len(present))
        return ranks.take(keys), len(present)
    order = stable_order(keys)
    in_order = keys[order]
    steps = np.zeros(len(keys), np.int64)
    np.cumsum(in_order[1:] != in_order[:-1], out=steps[1:])
    ranks = np.empty_like(steps)
    ranks[order] = steps
    return ranks, int(steps[-1]) + 1


def _present(keys: Ints, span: int) -> Ints:
    is_present = np.zeros(span, bool)
    is_present[keys] = True
    return is_present.nonzero()[0]


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys of 0 or more. Where they are small, sorting packed pairs is several times quicker."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed

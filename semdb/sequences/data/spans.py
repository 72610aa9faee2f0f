"""Numbering the distinct spans of an array: the words of a text, or the traces of a token array."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from semdb.jit import LazyKernel
from semdb.values.vectors import Ints

_MULTIPLIER = 0x5851F42D4C957F2D  # of Knuth's linear congruential generator
_63_BITS = 2**63 - 1  # so that Python's integers and Numba's give the same hash
_NUMBER = 2**31 - 1  # the low bits of a slot
_SECONDS_AN_ITEM = 3e-7  # when interpreted


class SpanTable:
    """A hash table that gives each distinct span a number, as first met, and keeps one copy of it.

    Span n is `items[bounds[n] : bounds[n + 1]]`. It has room for `most_items`, and grows past the `expected` spans.
    """

    def __init__(self, dtype: DTypeLike, most_items: int, expected: int = 1000) -> None:
        self._run = _number.for_work(most_items * _SECONDS_AN_ITEM)
        self._items = np.empty(most_items, dtype)
        self._bounds = np.empty(most_items + 1, np.int64)
        self._bounds[0] = self._size = 0
        self._slots = np.zeros(2 << expected.bit_length(), np.int64)

    @property
    def bounds(self) -> Ints:
        """Where in `items` each span begins, and where the last ends."""
        return self._bounds[: self._size + 1]

    @property
    def items(self) -> Ints:
        """The distinct spans, end to end."""
        return self._items[: self._bounds[self._size]]

    def number(self, data: Ints, starts: Ints, ends: Ints) -> Ints:
        """The number of each span of `data`. None may be empty."""
        numbers, done = np.empty(len(starts), np.int32), 0
        while True:
            table = self._slots, self._items, self._bounds
            done, self._size = self._run(data, starts, ends, numbers, done, *table, self._size)
            if done == len(starts):
                return numbers
            self._grow(data.flags.writeable)

    def _grow(self, is_writeable: bool) -> None:
        """Put the spans into a table of four times the size."""
        items, bounds = self.items.copy(), self.bounds.copy()
        items.flags.writeable = is_writeable  # as the data is, or Numba would compile the kernel again
        self._slots, self._size = np.zeros(4 * len(self._slots), np.int64), 0
        self.number(items, bounds[:-1], bounds[1:])


@LazyKernel
def _number(
    data: Any, starts: Any, ends: Any, numbers: Any, done: int, slots: Any, items: Any, bounds: Any, size: int
) -> tuple[int, int]:
    """Number the spans after those `done`, until the table is half full. Tell how many are done, and its new `size`.

    It probes linearly. A slot holds the high bits of a span's hash and its number plus 1, or 0 if it is free.
    """
    mask = len(slots) - 1
    while done < len(starts) and 2 * size <= mask:
        start, length = starts[done], ends[done] - starts[done]
        code = length
        for position in range(start, start + length):
            code = ((code ^ data[position]) * _MULTIPLIER) & _63_BITS
        code = ((code ^ (code >> 32)) * _MULTIPLIER) & _63_BITS
        slot = (code >> 24) & mask
        while slots[slot]:
            number = (slots[slot] & _NUMBER) - 1
            if slots[slot] >> 31 == code >> 31 and bounds[number + 1] - bounds[number] == length:
                same = 0
                while same < length and items[bounds[number] + same] == data[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:  # the span is new
            for offset in range(length):
                items[bounds[size] + offset] = data[start + offset]
            bounds[size + 1] = bounds[size] + length
            size += 1
            slots[slot] = (code & ~_NUMBER) | size
        numbers[done] = (slots[slot] & _NUMBER) - 1
        done += 1
    return done, size

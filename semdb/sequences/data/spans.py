"""Numbering the distinct spans of an array: the words of a text, or the traces of a token array."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from semdb.jit import LazyKernel
from semdb.values.vectors import Ints

_MULTIPLIER, _63_BITS, _NUMBER = 0x5851F42D4C957F2D, 2**63 - 1, 2**31 - 1
_SECONDS_AN_ITEM = 3e-7  # when interpreted


class SpanTable:
    """A hash table. Span n is `items[bounds[n] : bounds[n + 1]]`, and spans are numbered as first met."""

    def __init__(self, dtype: DTypeLike, most_items: int, expected: int = 1000) -> None:
        self._run = _number.for_work(most_items * _SECONDS_AN_ITEM)
        self._items, self._bounds = np.empty(most_items, dtype), np.empty(most_items + 1, np.int64)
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
            items, bounds = self.items.copy(), self.bounds.copy()
            items.flags.writeable = data.flags.writeable  # or Numba would compile the kernel again
            self._slots, self._size = np.zeros(4 * len(self._slots), np.int64), 0
            self.number(items, bounds[:-1], bounds[1:])


@LazyKernel
def _number(
    data: Any, starts: Any, ends: Any, numbers: Any, done: int, slots: Any, items: Any, bounds: Any, size: int
) -> tuple[int, int]:
    """Go on until the table is half full. A slot holds the high bits of a span's hash, and its number plus 1."""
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
        if not slots[slot]:
            for offset in range(length):
                items[bounds[size] + offset] = data[start + offset]
            bounds[size + 1] = bounds[size] + length
            size += 1
            slots[slot] = (code & ~_NUMBER) | size
        numbers[done] = (slots[slot] & _NUMBER) - 1
        done += 1
    return done, size

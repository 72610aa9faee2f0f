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
    total = int(lengths.sum())
    if total > 100 * len(lengths):  # long slices are quicker to copy than to index
        spans = list(map(slice, starts.tolist(), (starts + lengths).tolist()))
        return [np.concatenate([array[span] for span in spans]) for array in arrays]
    places = np.repeat(starts - starts_of(lengths), lengths) + np.arange(total)
    return [array[places] for array in arrays]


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

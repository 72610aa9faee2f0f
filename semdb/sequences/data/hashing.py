"""Hashes of traces that depend only on their words. `Log.hashes` is the way in."""

from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from semdb.values.vectors import Floats, Ints

Hashes = NDArray[np.uint64]
_POSITIONS_AT_ONCE = 1 << 16  # so that the work stays in the processor's cache
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2**64
_INVERSE_BASE = pow(_BASE, -1, 2**64)


def trace_hashes(words: list[str], tokens: Ints, starts: Ints) -> Hashes:
    """For each trace, a polynomial modulo 2**64 whose coefficients are the hashes of its words."""
    checksums = [crc32(word.encode("utf-8", "surrogatepass")) for word in words]
    word_hashes = _mixed(np.array(checksums, np.uint64) + np.uint64(1))
    longest = int(np.diff(starts).max(initial=0))
    room = min(len(tokens), _POSITIONS_AT_ONCE + longest)
    powers, inverse_powers = _powers(_BASE, room), _powers(_INVERSE_BASE, room)
    hashes = np.empty(len(starts) - 1, np.uint64)
    row = 0
    while row < len(hashes):
        end = int(starts[:-1].searchsorted(starts[row] + _POSITIONS_AT_ONCE))
        part = tokens[starts[row] : starts[end]]
        offsets = starts[row:end] - starts[row]
        sums = np.add.reduceat(word_hashes.take(part) * powers[: len(part)], offsets)
        hashes[row:end] = _mixed(sums * inverse_powers[offsets])  # as if each trace began the part
        row = end
    return hashes


def fractions(hashes: Hashes, salt: int) -> Floats:
    """For each hash, a number that is evenly spread from 0 up to 1. Those of another `salt` are unrelated."""
    top_bits = _mixed(hashes + np.uint64(salt)) >> np.uint64(11)
    return top_bits.astype(np.float64) / 2**53


def _powers(base: int, count: int) -> Hashes:
    return np.full(count, base, np.uint64).cumprod()


def _mixed(numbers: Hashes) -> Hashes:
    """SplitMix64's finalizer, by which every bit of a number affects every bit of the result."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))

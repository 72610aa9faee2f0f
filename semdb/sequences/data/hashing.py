"""Hashes of traces that depend only on their words. `Log.hashes` is the way in."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from semdb.values.vectors import Ints

Hashes = NDArray[np.uint64]
_TRACES_AT_ONCE = 1 << 14  # to keep a large log's memory down
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's step


def trace_hashes(words: list[str], tokens: Ints, starts: Ints) -> Hashes:
    """For each trace, the sum of a hash of each of its words together with how far into the trace it stands."""
    digests = (blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest() for word in words)
    word_hashes = np.frombuffer(b"".join(digests), "<u8")
    hashes = np.empty(len(starts) - 1, np.uint64)
    for row in range(0, len(hashes), _TRACES_AT_ONCE):
        edges = starts[row : row + _TRACES_AT_ONCE + 1]
        offsets = np.arange(edges[0], edges[-1]) - edges[:-1].repeat(np.diff(edges))
        events = _mixed(word_hashes[tokens[edges[0] : edges[-1]]] + offsets.astype(np.uint64) * _GOLDEN_GAMMA)
        hashes[row : row + _TRACES_AT_ONCE] = np.add.reduceat(events, edges[:-1] - edges[0])
    return hashes


def _mixed(numbers: Hashes) -> Hashes:
    """SplitMix64's finalizer, by which every bit of a number affects every bit of the result."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))

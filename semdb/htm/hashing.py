"""All randomness is a hash of a seed, in integer arithmetic, so it is the same on every platform."""

import numpy as np
from numpy.typing import NDArray

from semdb.jit import inlined, kernel


@inlined
def mix(seed: int, value: int) -> int:
    """Return the `value`-th number of the SplitMix64 stream `seed`, cut to 63 bits."""
    bits = np.uint64(np.int64(seed)) + (np.uint64(np.int64(value)) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def below(hashed: int, limit: int) -> int:
    """Turn a result of `mix` into a number from 0 to `limit` - 1, without dividing."""
    return ((hashed >> 32) * limit) >> 31


@kernel
def _draw(seed: int, population: int, chosen: NDArray[np.int32]) -> None:
    """Knuth's selection sampling: one pass, and the result comes out in order."""
    found = 0
    for item in range(population):
        if below(mix(seed, item), population - item) < len(chosen) - found:
            chosen[found] = item
            found += 1


def sample(seed: int, population: int, count: int) -> NDArray[np.int32]:
    """Choose `count` distinct numbers below `population`, in rising order."""
    chosen = np.empty(count, np.int32)
    _draw(seed, population, chosen)
    return chosen

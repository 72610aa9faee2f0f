"""Short vectors that sum up a sparse table, and bits that sum up those vectors.

Rare words seldom share a neighbour, but their neighbours keep the same company, which the table's main
directions capture. The loops are our own because BLAS rounds differently from one processor to the next.
"""

import numpy as np
from numpy.typing import NDArray

from semdb.htm.hashing import mix
from semdb.htm.sdr import Indices
from semdb.jit import inlined, kernel

Floats = NDArray[np.float64]
Numbers = NDArray[np.int64]

_DIMENSIONS = 64  # with 32, the first guess of the next word was right a little less often
_ROUNDS = 8
_LEVELLED = 4  # the strongest directions are common to most rows, and would make them all look alike
_MOST_DIRECTIONS = 128  # in one lane
_ROUNDING_ERROR = 1e-20  # of a squared length


def embed(seed: int, rows: Numbers, columns: Numbers, weights: Floats) -> Floats:
    """Return a vector for each row of the table, by subspace iteration on the table times its transpose."""
    vectors = np.empty((rows.max() + 1, _DIMENSIONS))
    _scatter(seed, vectors)
    for _ in range(_ROUNDS):
        axes = np.ascontiguousarray(vectors.T)
        _orthonormalise(axes)
        by_column, vectors = np.zeros((columns.max() + 1, _DIMENSIONS)), np.zeros_like(vectors)
        _multiply(columns, rows, weights, np.ascontiguousarray(axes.T), by_column)
        _multiply(rows, columns, weights, by_column, vectors)
    strengths = np.sqrt((vectors * vectors).sum(axis=0))
    ceiling = np.sort(strengths[strengths > 0])[-_LEVELLED:].min()
    vectors *= ceiling / np.maximum(strengths, ceiling)
    return vectors


def nearest_directions(seed: int, vectors: Floats, count: int) -> Indices:
    """Say which of up to `count` random directions each vector leans towards. Like vectors tend to agree."""
    directions = np.empty((_DIMENSIONS, min(count, _MOST_DIRECTIONS)))
    _scatter(seed, directions)
    nearest = np.empty(len(vectors), np.int32)
    _find_nearest(vectors, directions, np.empty(directions.shape[1]), nearest)
    return nearest


@kernel
def _scatter(seed: int, table: Floats) -> None:
    """Fill a table with random numbers from -1 to 1."""
    for row in range(len(table)):
        for column in range(table.shape[1]):
            table[row, column] = mix(mix(seed, row), column) / 2**62 - 1


@inlined
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@inlined
def _add(target: Floats, factor: float, source: Floats) -> None:
    for place in range(len(target)):
        target[place] += factor * source[place]


@kernel
def _orthonormalise(axes: Floats) -> None:
    """Gram-Schmidt. A small table has too few directions, so the axes left over become zero."""
    for index in range(len(axes)):
        axis = axes[index]
        before = _dot(axis, axis)
        for earlier in range(index):
            _add(axis, -_dot(axis, axes[earlier]), axes[earlier])
        after = _dot(axis, axis)
        scale = 1 / np.sqrt(after) if after > _ROUNDING_ERROR * before else 0.0
        for place in range(len(axis)):
            axis[place] *= scale


@kernel
def _multiply(rows: Numbers, columns: Numbers, weights: Floats, vectors: Floats, product: Floats) -> None:
    for entry in range(len(rows)):
        _add(product[rows[entry]], weights[entry], vectors[columns[entry]])


@kernel
def _find_nearest(vectors: Floats, directions: Floats, leanings: Floats, nearest: Indices) -> None:
    for row in range(len(vectors)):
        for direction in range(len(leanings)):
            leanings[direction] = 0
        for dimension in range(len(directions)):
            _add(leanings, vectors[row, dimension], directions[dimension])
        best = 0
        for direction in range(len(leanings)):
            if leanings[direction] > leanings[best]:
                best = direction
        nearest[row] = best

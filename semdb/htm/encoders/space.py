"""Encoders of places, in any number of dimensions and with no bounds."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.checks import between, finite, positive, whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_SEED
from semdb.htm.encoders.base import HashEncoder
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.jit import kernel

MAX_REACH = 10_000  # grid squares from a place to the edge of its neighbourhood


class CoordinateEncoder(HashEncoder):
    """A place is a sample of the grid squares, `resolution` wide, within `radius` of it along each axis."""

    kind = "coordinate"

    def __init__(
        self,
        dimensions: int,
        radius: float,
        *,
        resolution: float | None = None,
        size: int = 1024,
        on_bits: int = 41,
        seed: int = 0,
    ) -> None:
        self.dimensions = whole("dimensions", dimensions, 1, 10_000)
        self.radius = positive("radius", radius)
        self.resolution = positive("resolution", self.radius / 10 if resolution is None else resolution)
        between("radius / resolution", self.radius / self.resolution, 1, MAX_REACH)
        self.seed = whole("seed", seed, 0, MAX_SEED)
        self._make_lanes(size, on_bits)

    def _bits(self, value: Any) -> Indices:
        return self._bits_around(value, self.radius)

    def _bits_around(self, place: Any, radius: float) -> Indices:
        coordinates = _items(place, self.dimensions, f"a place of {self.dimensions} coordinates")
        steps = [finite("a coordinate", coordinate) / self.resolution for coordinate in coordinates]
        if max(map(abs, steps)) >= 2**53:
            raise SemdbError(f"{place!r} is too far out for a resolution of {self.resolution:g}")
        square = np.array([math.floor(step + 0.5) for step in steps], np.int64)
        bits = np.empty(self.on_bits, np.int32)
        _hash_neighbourhood(self.seed, square, round(radius / self.resolution), self._lanes, bits)
        return bits


class MovementEncoder(CoordinateEncoder):
    """Encodes `(place, speed)`. The radius widens by the distance covered in one `timestep`.

    Consecutive places therefore overlap at any speed, while the same number of bits samples a wider area.
    """

    kind = "movement"

    def __init__(
        self,
        dimensions: int,
        radius: float,
        *,
        timestep: float = 1.0,
        resolution: float | None = None,
        size: int = 1024,
        on_bits: int = 41,
        seed: int = 0,
    ) -> None:
        super().__init__(dimensions, radius, resolution=resolution, size=size, on_bits=on_bits, seed=seed)
        self.timestep = positive("timestep", timestep)

    def _bits(self, value: Any) -> Indices:
        place, speed = _items(value, 2, "a pair of a place and a speed")
        fastest = (MAX_REACH * self.resolution - self.radius) / self.timestep
        return self._bits_around(place, self.radius + between("speed", speed, 0, fastest) * self.timestep)


def _items(value: Any, count: int, expected: str) -> Sequence[Any]:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, list | tuple) or len(items) != count:
        raise SemdbError(f"expected {expected}, not {value!r}")
    return items


@kernel
def _hash_neighbourhood(
    seed: int, square: NDArray[np.int64], reach: int, lanes: NDArray[np.int64], bits: Indices
) -> None:
    """Each lane picks the square with the highest hash, axis by axis, so cost is linear in dimensions."""
    for lane in range(len(bits)):
        stream = picked = mix(seed, lane)
        for axis in range(len(square)):
            axis_stream, highest = mix(stream, axis), 0
            for step in range(square[axis] - reach, square[axis] + reach + 1):
                highest = max(highest, mix(axis_stream, step))
            picked = mix(picked, highest)
        bits[lane] = lanes[lane] + below(picked, lanes[lane + 1] - lanes[lane])

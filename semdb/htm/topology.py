"""Who is near whom, on grids that wrap round at their edges."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_BITS
from semdb.htm.sdr import Indices

Shape = tuple[int, ...]


def checked_shape(name: str, shape: Sequence[int] | None, size: int) -> Shape:
    """Return the sides of a grid of `size` places; by default a line."""
    if shape is None:
        return (size,)
    sides = tuple(whole(name, side, 1, MAX_BITS) for side in shape) if isinstance(shape, Sequence) else ()
    if not sides or math.prod(sides) != size:
        raise SemdbError(f"{name} must list sides that multiply to {size}, not {shape!r}")
    return sides


def reachable_inputs(columns: Shape, inputs: Shape, radius: int) -> NDArray[np.bool_]:
    """Say, for [column, input bit], whether the bit is within `radius` of the place under the column."""
    if len(columns) != len(inputs):
        raise SemdbError("with a potential_radius, input_shape and column_shape need the same number of sides")
    axes = []
    for column_side, input_side in zip(columns, inputs, strict=True):
        centres = (2 * np.arange(column_side) + 1) * input_side // (2 * column_side)
        near = np.zeros((column_side, input_side), np.bool_)
        np.put_along_axis(near, _around(centres, radius, input_side), True, axis=1)
        axes.append(near)
    return functools.reduce(np.kron, axes)


def neighbourhoods(shape: Shape, radius: int) -> Indices:
    """List, for each place, the places within `radius` along every side, itself included."""
    if math.prod(side * min(2 * radius + 1, side) for side in shape) > MAX_BITS // 4:
        raise SemdbError(f"an inhibition_radius of {radius} is too wide for so many columns; leave it out")
    table = np.zeros((1, 1), np.int32)
    for side in shape:
        near = _around(np.arange(side), radius, side)
        table = (table[:, None, :, None] * side + near[None, :, None, :]).reshape(len(table) * side, -1)
    return table


def _around(centres: NDArray[np.int64], radius: int, side: int) -> Indices:
    return ((centres[:, None] - radius + np.arange(min(2 * radius + 1, side))) % side).astype(np.int32)

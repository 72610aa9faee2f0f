"""A spatial pooler's arrays, and the loops that read and change its synapses.

Each runs over whole rows, which lets the compiler use vector instructions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.htm.checks import FULL_PERMANENCE
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.jit import inlined, kernel

OUTSIDE_POOL = -1
_INITIAL_SPREAD = FULL_PERMANENCE // 10
LEAST_DUTY = 1e-20  # keeps decaying averages out of denormal floats, which are slow


class PoolerParameters(NamedTuple):
    """The settings, with permanences in fixed point."""

    winners: int  # in the whole layer, or in each neighbourhood
    stimulus_threshold: int
    connected: int
    increment: int
    decrement: int
    by_correlation: bool  # or else by boosted overlap, as in the book
    boost_strength: float
    too_broad: int  # a column is too broad if it is connected to at least this many bits that are off
    density: float
    duty_period: int


class Layer(NamedTuple):
    """A pooler's arrays."""

    permanences: NDArray[np.int16]  # [column, input bit]
    connections: NDArray[np.uint8]  # [input bit, column]: whether that permanence is connected
    breadths: Indices  # how many connections each column has
    scales: NDArray[np.float32]  # for correlations: 1 over the deviation of a column's row of connections
    priority: Indices  # the higher wins a tie
    neighbours: Indices  # [column, n]; n is 0 under global inhibition
    active_duty: NDArray[np.float32]  # how often each column has won lately
    overlap_duty: NDArray[np.float32]  # how often it has had enough input to compete
    steps: NDArray[np.int64]  # one number: the steps learned
    # Working space, with no meaning between steps:
    overlaps: Indices
    partial: NDArray[np.uint8]
    scores: NDArray[np.float32]
    winners: Indices
    tied: Indices
    leading: Indices  # the scores of the columns that may win
    changes: NDArray[np.int16]
    crossed: NDArray[np.uint8]  # padded to a multiple of 8


@kernel
def draw_synapses(
    seed: int, fraction: float, connected: int, permanences: NDArray[np.int16], priority: Indices
) -> None:
    """Keep `fraction` of each column's reachable inputs, with permanences close to the threshold."""
    spread = min(_INITIAL_SPREAD, connected)
    for column in range(len(permanences)):
        row, stream = permanences[column], mix(seed, column)
        left = 0
        for bit in range(len(row)):
            left += row[bit] != OUTSIDE_POOL
        wanted = max(1, int(left * fraction + 0.5))
        for bit in range(len(row)):
            if row[bit] != OUTSIDE_POOL:
                hashed = mix(stream, bit)
                kept = below(hashed, left) < wanted
                drawn = connected - spread + (((hashed & 0xFFFF) * 2 * spread) >> 16)
                row[bit] = min(drawn, FULL_PERMANENCE) if kept else OUTSIDE_POOL
                wanted -= kept
                left -= 1
        other = below(stream, column + 1)  # a Fisher-Yates shuffle
        priority[column] = priority[other]
        priority[other] = column


@kernel
def count_overlaps(
    connections: NDArray[np.uint8], bits: Indices, partial: NDArray[np.uint8], overlaps: Indices
) -> None:
    """Add up the rows of the on bits in bytes, emptying them before they can overflow."""
    for column in range(len(overlaps)):
        overlaps[column] = 0
    for index in range(len(bits)):
        row = connections[bits[index]]
        for column in range(len(row)):
            partial[column] += row[column]
        if index % 255 == 254 or index == len(bits) - 1:
            for column in range(len(overlaps)):
                overlaps[column] += partial[column]
                partial[column] = 0


@inlined
def set_changes(layer: Layer, bits: Indices, if_on: int, if_off: int) -> None:
    """Say what `adapt` adds to the permanence of each input bit."""
    for bit in range(len(layer.changes)):
        layer.changes[bit] = if_off
    for index in range(len(bits)):
        layer.changes[bits[index]] = if_on


@kernel
def adapt(layer: Layer, rules: PoolerParameters, column: int) -> None:
    """Add `layer.changes` to a column's permanences, then flip the few connections that have changed."""
    row, changes, crossed = layer.permanences[column], layer.changes, layer.crossed
    connected, zero, full = np.int16(rules.connected), np.int16(0), np.int16(FULL_PERMANENCE)
    any_crossed = False
    for bit in range(len(row)):
        old = row[bit]
        new = min(max(np.int16(old + changes[bit]), zero), full) if old >= zero else old
        row[bit] = new
        flips = (old >= connected) != (new >= connected)
        crossed[bit] = flips
        any_crossed |= flips
    if any_crossed:
        words, gained = crossed.view(np.uint64), np.int64(0)
        for word in range(len(words)):
            if words[word]:
                for bit in range(8 * word, 8 * word + 8):
                    if crossed[bit]:
                        layer.connections[bit, column] = row[bit] >= connected
                        gained += 2 * np.int64(row[bit] >= connected) - 1
        _set_breadth(layer, column, layer.breadths[column] + gained)


@kernel
def set_breadths(layer: Layer, breadths: Indices) -> None:
    """Tell the layer how many connections each column has."""
    for column in range(len(breadths)):
        _set_breadth(layer, column, breadths[column])


@inlined
def _set_breadth(layer: Layer, column: int, breadth: int) -> None:
    layer.breadths[column] = breadth
    layer.scales[column] = 1 / np.sqrt(np.float64(breadth) * (len(layer.changes) - breadth) + 1)


@inlined
def update_duty_cycles(layer: Layer, rules: PoolerParameters, count: int) -> None:
    """Count wins and inputs. With "auto" boosting, only a column that has learned much else is charged for its win.

    Such a column takes in unlike inputs, and left alone would win them all. One that fits its input should keep it.
    """
    rate = np.float32(1 / min(layer.steps[0], rules.duty_period))
    kept, least = np.float32(1) - rate, np.float32(LEAST_DUTY)
    active, fed, scores = layer.active_duty, layer.overlap_duty, layer.scores
    for column in range(len(active)):
        active[column] = max(active[column] * kept, least)
    for column in range(len(fed)):
        fed[column] = max(fed[column] * kept, least) + (rate if scores[column] > 0 else np.float32(0))
    every_win_counts = rules.by_correlation or rules.too_broad == 0
    for index in range(count):
        if every_win_counts or _is_too_broad(layer, rules, layer.winners[index]):
            active[layer.winners[index]] += rate


@inlined
def _is_too_broad(layer: Layer, rules: PoolerParameters, column: int) -> bool:
    """Count only the synapses onto off bits that are stronger than any that the column began with."""
    if layer.breadths[column] - layer.overlaps[column] < rules.too_broad:
        return False
    row, changes = layer.permanences[column], layer.changes
    learned, zero = np.int16(rules.connected + min(_INITIAL_SPREAD, rules.connected)), np.int16(0)
    idle = np.int32(0)
    for bit in range(len(row)):
        idle = np.int32(idle + ((row[bit] >= learned) & (changes[bit] <= zero)))
    return bool(idle >= rules.too_broad)

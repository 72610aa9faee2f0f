"""The spatial pooler's loops. Each runs over whole rows, which lets the compiler use vector instructions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.htm.checks import FULL_PERMANENCE
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.jit import inlined, kernel

OUTSIDE_POOL = -1
_INITIAL_SPREAD = FULL_PERMANENCE // 10
_STARVED = 0.001  # a column is starved when it gets input this much less often than the best-fed one
_STARVATION_CHECK = 50  # steps between looks for starved columns
_GROUPS = 128  # of columns; well over the number of winners, so that few groups hold two
_LEAST_DUTY = 1e-20  # keeps decaying averages out of denormal floats, which are slow


class PoolerParameters(NamedTuple):
    """The settings, with permanences in fixed point."""

    winners: int  # in the whole layer, or in each neighbourhood
    stimulus_threshold: int
    connected: int
    increment: int
    decrement: int
    boost_strength: float
    boost_threshold: int  # a win counts if the column has learned this many off bits
    density: float
    duty_period: int


class Layer(NamedTuple):
    """A pooler's arrays."""

    permanences: NDArray[np.int16]  # [column, input bit]
    connections: NDArray[np.uint8]  # [input bit, column]: whether that permanence is connected
    breadths: Indices  # how many connections each column has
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


@kernel
def step(layer: Layer, rules: PoolerParameters, bits: Indices, learn: bool) -> int:
    """Put the winning columns at the start of `layer.winners`, and return how many there are."""
    count_overlaps(layer.connections, bits, layer.partial, layer.overlaps)
    _score(layer, rules)
    count = _inhibit_locally(layer, rules) if layer.neighbours.shape[1] else _inhibit_globally(layer, rules)
    if learn:
        layer.steps[0] += 1
        for bit in range(len(layer.changes)):
            layer.changes[bit] = -rules.decrement
        for index in range(len(bits)):
            layer.changes[bits[index]] = rules.increment
        for index in range(count):
            _adapt(layer, rules, layer.winners[index])
        if rules.boost_strength:
            _update_duty_cycles(layer, rules, count)
            if layer.steps[0] % _STARVATION_CHECK == 0:
                _feed_starved_columns(layer, rules)
    return count


@inlined
def _score(layer: Layer, rules: PoolerParameters) -> None:
    """Multiply each overlap by its boost, exp(strength * (density - duty))."""
    overlaps, scores, duty = layer.overlaps, layer.scores, layer.active_duty
    threshold = np.int32(rules.stimulus_threshold)
    for column in range(len(scores)):
        scores[column] = np.float32(overlaps[column]) if overlaps[column] >= threshold else np.float32(0)
    if rules.boost_strength:
        slope, density = np.float32(rules.boost_strength / 256), np.float32(rules.density)
        for column in range(len(scores)):
            # (1 + x/256) ** 256 stands in for exp(x), whose last digit differs between platforms.
            boost = np.float32(1) + min(max(slope * (density - duty[column]), np.float32(-0.125)), np.float32(0.125))
            for _ in range(8):
                boost *= boost
            scores[column] *= boost


@inlined
def _cutoff(values: Indices, wanted: int) -> int:
    """Bisect for a positive level that exactly `wanted` values reach, else the highest that more do."""
    highest = np.int32(0)
    for index in range(len(values)):
        highest = max(highest, values[index])
    low, high = 1, int(highest)
    while low < high:
        middle = np.int32((low + high + 1) >> 1)
        reached = np.int32(0)
        for index in range(len(values)):
            reached = np.int32(reached + (values[index] >= middle))
        if reached == wanted:
            return int(middle)
        low, high = (int(middle), high) if reached > wanted else (low, int(middle) - 1)
    return low


@inlined
def _floor(layer: Layer, scores: Indices, wanted: int) -> int:
    """Find a level that all winners and few others reach, from the best score of each of some groups of columns."""
    best = layer.leading[: max(_GROUPS, 2 * wanted)]
    for group in range(len(best)):
        best[group] = 0
    for first in range(0, len(scores), len(best)):
        stretch = scores[first : first + len(best)]
        for group in range(len(stretch)):
            best[group] = max(best[group], stretch[group])
    return _cutoff(best, wanted)


@inlined
def _inhibit_globally(layer: Layer, rules: PoolerParameters) -> int:
    scores = layer.scores.view(np.int32)  # positive floats sort as their bit patterns do
    winners, leading, level = layer.winners, layer.leading, _floor(layer, scores, rules.winners)
    found = np.uint64(0)
    for column in range(len(scores)):
        if scores[column] >= level:
            winners[found], leading[found] = column, scores[column]
            found += np.uint64(1)
    level, count = _cutoff(leading[:found], rules.winners), 0
    for index in range(np.int64(found)):
        winners[count] = winners[index]
        count += leading[index] >= level
    if count <= rules.winners:
        return count
    for index in range(count):
        column = winners[index]
        layer.tied[index] = 1 + (layer.priority[column] if scores[column] == level else len(scores))
    level = _cutoff(layer.tied[:count], rules.winners)
    kept = 0
    for index in range(count):
        winners[kept] = winners[index]
        kept += layer.tied[index] >= level
    return kept


@inlined
def _inhibit_locally(layer: Layer, rules: PoolerParameters) -> int:
    scores, priority = layer.scores, layer.priority
    count = 0
    for column in range(len(scores)):
        score = scores[column]
        if score == 0:
            continue
        ahead = 0
        for index in range(layer.neighbours.shape[1]):
            rival = layer.neighbours[column, index]
            ahead += (scores[rival] > score) | ((scores[rival] == score) & (priority[rival] > priority[column]))
            if ahead == rules.winners:
                break
        if ahead < rules.winners:
            layer.winners[count] = column
            count += 1
    return count


@inlined
def _adapt(layer: Layer, rules: PoolerParameters, column: int) -> None:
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
        layer.breadths[column] += gained


@inlined
def _update_duty_cycles(layer: Layer, rules: PoolerParameters, count: int) -> None:
    """Only a column that has learned much besides this input is charged for its win.

    Such a column takes in unlike inputs, and left alone would win them all. One that fits its input should keep it.
    """
    rate = np.float32(1 / min(layer.steps[0], rules.duty_period))
    kept, least = np.float32(1) - rate, np.float32(_LEAST_DUTY)
    active, fed, scores = layer.active_duty, layer.overlap_duty, layer.scores
    for column in range(len(active)):
        active[column] = max(active[column] * kept, least)
    for column in range(len(fed)):
        fed[column] = max(fed[column] * kept, least) + (rate if scores[column] > 0 else np.float32(0))
    for index in range(count):
        if not rules.boost_threshold or _is_too_broad(layer, rules, layer.winners[index]):
            active[layer.winners[index]] += rate


@inlined
def _is_too_broad(layer: Layer, rules: PoolerParameters, column: int) -> bool:
    """Count only the synapses onto off bits that are stronger than any that the column began with."""
    if layer.breadths[column] - layer.overlaps[column] < rules.boost_threshold:
        return False
    row, changes = layer.permanences[column], layer.changes
    learned, zero = np.int16(rules.connected + min(_INITIAL_SPREAD, rules.connected)), np.int16(0)
    idle = np.int32(0)
    for bit in range(len(row)):
        idle = np.int32(idle + ((row[bit] >= learned) & (changes[bit] <= zero)))
    return bool(idle >= rules.boost_threshold)


@inlined
def _feed_starved_columns(layer: Layer, rules: PoolerParameters) -> None:
    """Raise every permanence of the columns that hardly ever get to compete."""
    best = np.float32(0)
    for column in range(len(layer.overlap_duty)):
        best = max(best, layer.overlap_duty[column])
    for bit in range(len(layer.changes)):
        layer.changes[bit] = max(1, rules.connected // 10)
    for column in range(len(layer.overlap_duty)):
        if layer.overlap_duty[column] < _STARVED * best:
            _adapt(layer, rules, column)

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
_NO_CORRELATION = 2.0  # the score of a correlation of 0, since a column that competes needs a positive score
_USED = 2 * _LEAST_DUTY  # a column with a higher duty has won or been recruited
_CHANCE_FIT = 0.25  # of the on bits. Among hundreds of random inputs, hardly any two share more
_MOST_BY_CHANCE = 0.25  # of the winners. A memory needs 65% of an input's columns to take another for it
_BEST_STAND_IN = 0.5  # below the score of any correlation
_HASHES = 2**16  # enough that stand-ins seldom tie

# These were tuned on taxi rides, two machine metrics, random symbols, MNIST and Fashion-MNIST.
_GOOD_FIT = 0.8  # a correlation. At 0.7, inputs that share most of their bits get the same columns
_RECRUITS = 2  # a step. One is slow to follow a change, and eight use up the columns on near copies
_BUSY = 1.5  # times the mean duty. At 2, half of the columns lie idle on inputs with no structure
_IDLE = 0.1  # of the busiest poor winner's duty. At 0.04 a few columns win most images; at 0.15 rare symbols move


class PoolerParameters(NamedTuple):
    """The settings, with permanences in fixed point."""

    winners: int  # in the whole layer, or in each neighbourhood
    stimulus_threshold: int
    connected: int
    increment: int
    decrement: int
    by_correlation: bool  # or else by boosted overlap, as in the book
    boost_strength: float
    too_broad: int  # a column is, if it is connected to this many bits that are off; with 0, every column is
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
    if rules.by_correlation:
        _score_correlations(layer, rules, len(bits))
    else:
        _score_overlaps(layer, rules)
    count = _inhibit(layer, rules)
    recruits = rules.by_correlation and rules.increment > 0
    if recruits and learn and _won_by_chance(layer, len(bits), count):
        _bar_chance_fits(layer, len(bits))
        count = _inhibit(layer, rules)
    is_short = recruits and count < rules.winners and len(bits) >= rules.stimulus_threshold
    has_stand_ins = is_short and (learn or rules.stimulus_threshold == 1)  # a higher threshold asks for fewer columns
    if has_stand_ins:
        _score_stand_ins(layer, bits)
        count = _inhibit(layer, rules)
    if learn:
        layer.steps[0] += 1
        if has_stand_ins:
            _connect_stand_ins(layer, rules, bits, count)
        if recruits:
            _learn_with_recruits(layer, rules, bits, count)
        else:
            _learn_with_boosting(layer, rules, bits, count)
    return count


@kernel
def _inhibit(layer: Layer, rules: PoolerParameters) -> int:
    return _inhibit_locally(layer, rules) if layer.neighbours.shape[1] else _inhibit_globally(layer, rules)


@inlined
def _score_correlations(layer: Layer, rules: PoolerParameters, on_bits: int) -> None:
    """Score each column by the correlation of its connections with the input.

    By overlap alone, untrained columns would win any noisy input, since they have many more connections.
    """
    overlaps, breadths, scores = layer.overlaps, layer.breadths, layer.scores
    inputs, on, one = np.float32(len(layer.changes)), np.float32(on_bits), np.float32(1)
    density, scale = on / inputs, inputs / np.sqrt(on * (inputs - on) + one)  # the ones avoid dividing by 0
    threshold = np.int32(rules.stimulus_threshold)
    for column in range(len(scores)):
        breadth = np.float32(breadths[column])
        above_chance = np.float32(overlaps[column]) - density * breadth
        correlation = scale * above_chance / np.sqrt(breadth * (inputs - breadth) + one)
        scores[column] = np.float32(_NO_CORRELATION) + correlation if overlaps[column] >= threshold else np.float32(0)


@inlined
def _fits_by_chance(layer: Layer, on_bits: int, column: int) -> bool:
    """Whether a column has learned other inputs, and has hardly more of this one's bits than any column would."""
    density = on_bits / len(layer.changes)
    above_chance = layer.overlaps[column] - density * layer.breadths[column]
    return bool(above_chance < _CHANCE_FIT * on_bits * (1 - density) and layer.active_duty[column] > _USED)


@inlined
def _won_by_chance(layer: Layer, on_bits: int, count: int) -> bool:
    by_chance = 0
    for index in range(count):
        by_chance += _fits_by_chance(layer, on_bits, layer.winners[index])
    return by_chance > _MOST_BY_CHANCE * count


@inlined
def _bar_chance_fits(layer: Layer, on_bits: int) -> None:
    """The columns of one input are all alike, so an unrelated input could win them all, and be learned as the same."""
    for column in range(len(layer.scores)):
        if _fits_by_chance(layer, on_bits, column):
            layer.scores[column] = 0


@inlined
def _score_stand_ins(layer: Layer, bits: Indices) -> None:
    """Let the columns that have no score compete, behind the others.

    Once every column has learned other inputs, a new one would get no columns, and so could surprise no memory.
    The score is a mean of hashes, so that an input keeps its stand-ins, and shares some with those that are like it.
    """
    for column in range(len(layer.scores)):
        if not layer.scores[column]:
            total, stream = 0, mix(layer.priority[column], 0)
            for bit in bits:
                total += 1 + below(mix(stream, bit), _HASHES)
            layer.scores[column] = _BEST_STAND_IN * total / (_HASHES * len(bits))


@inlined
def _score_overlaps(layer: Layer, rules: PoolerParameters) -> None:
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
def _set_changes(layer: Layer, bits: Indices, if_on: int, if_off: int) -> None:
    """Say what `_adapt` adds to the permanence of each input bit."""
    for bit in range(len(layer.changes)):
        layer.changes[bit] = if_off
    for index in range(len(bits)):
        layer.changes[bits[index]] = if_on


@inlined
def _learn_with_boosting(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    _set_changes(layer, bits, rules.increment, -rules.decrement)
    for index in range(count):
        _adapt(layer, rules, layer.winners[index])
    if rules.boost_strength:
        _update_duty_cycles(layer, rules, count)
        if layer.steps[0] % _STARVATION_CHECK == 0:
            _feed_starved_columns(layer, rules)


@inlined
def _learn_with_recruits(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Adapt the winners, but let a hub only lose connections. A hub is a busy column that takes in unlike inputs."""
    hubs = 0
    _set_changes(layer, bits, rules.increment, -rules.decrement)
    for index in range(count):
        column = layer.winners[index]
        is_broad = layer.breadths[column] - layer.overlaps[column] >= rules.too_broad
        if is_broad and layer.active_duty[column] > _BUSY * rules.density:
            layer.tied[hubs] = column
            hubs += 1
        else:
            _adapt(layer, rules, column)
    if hubs:
        _set_changes(layer, bits, 0, -rules.decrement)
        for index in range(hubs):
            _adapt(layer, rules, layer.tied[index])
    _imprint(layer, rules, bits, count)


@inlined
def _imprint(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Connect unused columns to just this input: winners that are new, and idle columns if most winners fit poorly.

    Without such recruits, the first columns to learn would go on to win everything that is at all like their input.
    """
    duty = layer.active_duty
    _set_changes(layer, bits, min(2 * rules.connected, FULL_PERMANENCE), -FULL_PERMANENCE)
    poor_fits, busiest = 0, np.float32(0)
    for index in range(count):
        column = layer.winners[index]
        if duty[column] <= _USED:
            _adapt(layer, rules, column)
        elif layer.scores[column] < _NO_CORRELATION + _GOOD_FIT:
            poor_fits += 1
            busiest = max(busiest, duty[column])
    _update_duty_cycles(layer, rules, count)
    for _ in range(min(_RECRUITS, poor_fits - count // 2)):
        column = _idlest_column(layer)
        if duty[column] > _IDLE * busiest:
            return
        _adapt(layer, rules, column)
        duty[column] = rules.density


@inlined
def _connect_stand_ins(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Connect the stand-ins that won to this input. They keep what they had learned."""
    _set_changes(layer, bits, min(2 * rules.connected, FULL_PERMANENCE), 0)
    for index in range(count):
        if layer.scores[layer.winners[index]] <= _BEST_STAND_IN:
            _adapt(layer, rules, layer.winners[index])


@inlined
def _idlest_column(layer: Layer) -> int:
    duty = layer.active_duty.view(np.int32)  # positive floats sort as their bit patterns do
    least = duty[0]
    for column in range(len(duty)):
        least = min(least, duty[column])
    column = 0
    while duty[column] != least:
        column += 1
    return column


@kernel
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
    """Count wins and inputs. With "auto" boosting, only a column that has learned much else is charged for its win.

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
        if rules.by_correlation or not rules.too_broad or _is_too_broad(layer, rules, layer.winners[index]):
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

"""The default pooler: columns compete by correlation, and idle ones are recruited for inputs that fit poorly."""

import numpy as np

from semdb.htm.checks import FULL_PERMANENCE
from semdb.htm.hashing import below, mix
from semdb.htm.pooler_layer import LEAST_DUTY, Layer, PoolerParameters, adapt, set_changes, update_duty_cycles
from semdb.htm.sdr import Indices
from semdb.jit import inlined

_NO_CORRELATION = 2.0  # the score of a correlation of 0, since a column that competes needs a positive score
_USED = 2 * LEAST_DUTY  # a column with a higher duty has won or been recruited
_CHANCE_FIT = 0.25  # of the on bits. Among hundreds of random inputs, hardly any two share more
_MOST_BY_CHANCE = 0.25  # of the winners. A memory needs 65% of an input's columns to take another for it
_BEST_STAND_IN = 0.5  # below the score of any correlation
_HASHES = 2**16  # enough that stand-ins seldom tie

# These were tuned on taxi rides, two machine metrics, random symbols, MNIST and Fashion-MNIST.
_GOOD_FIT = 0.8  # a correlation. At 0.7, inputs that share most of their bits get the same columns
_RECRUITS = 2  # a step. One is slow to follow a change, and eight use up the columns on near copies
_BUSY = 1.5  # times the mean duty. At 2, half of the columns lie idle on inputs with no structure
_IDLE = 0.1  # of the busiest poor winner's duty. At 0.04 a few columns win most images; at 0.15 rare symbols move


@inlined
def score_correlations(layer: Layer, rules: PoolerParameters, on_bits: int) -> None:
    """Score each column by the correlation of its connections with the input.

    By overlap alone, untrained columns would win any noisy input, since they have many more connections.
    """
    overlaps, breadths, scales, scores = layer.overlaps, layer.breadths, layer.scales, layer.scores
    inputs, on = np.float32(len(layer.changes)), np.float32(on_bits)
    density = on / inputs
    scale = inputs / np.sqrt(on * (inputs - on) + np.float32(1))  # the 1 avoids dividing by 0
    threshold = np.int32(rules.stimulus_threshold)
    for column in range(len(scores)):
        above_chance = np.float32(overlaps[column]) - density * np.float32(breadths[column])
        correlation = scale * above_chance * scales[column]
        scores[column] = np.float32(_NO_CORRELATION) + correlation if overlaps[column] >= threshold else np.float32(0)


@inlined
def _fits_by_chance(layer: Layer, on_bits: int, column: int) -> bool:
    """Whether a column has learned other inputs, and has hardly more of this one's bits than any column would."""
    density = on_bits / len(layer.changes)
    above_chance = layer.overlaps[column] - density * layer.breadths[column]
    return bool(above_chance < _CHANCE_FIT * on_bits * (1 - density) and layer.active_duty[column] > _USED)


@inlined
def won_by_chance(layer: Layer, on_bits: int, count: int) -> bool:
    """Whether so many winners fit only by chance that this input could be mistaken for another."""
    by_chance = 0
    for index in range(count):
        by_chance += _fits_by_chance(layer, on_bits, layer.winners[index])
    return by_chance > _MOST_BY_CHANCE * count


@inlined
def bar_chance_fits(layer: Layer, on_bits: int) -> None:
    """Take out of the competition every column that fits this input only by chance.

    The columns of one input are all alike, so an unrelated input could win them all, and be learned as the same.
    """
    for column in range(len(layer.scores)):
        if _fits_by_chance(layer, on_bits, column):
            layer.scores[column] = 0


@inlined
def score_stand_ins(layer: Layer, bits: Indices) -> None:
    """Let the columns that have no score compete behind the others, as *stand-ins* for those that an input lacks.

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
def connect_stand_ins(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Connect the stand-ins that won to this input. They keep what they had learned."""
    set_changes(layer, bits, min(2 * rules.connected, FULL_PERMANENCE), 0)
    for index in range(count):
        if layer.scores[layer.winners[index]] <= _BEST_STAND_IN:
            adapt(layer, rules, layer.winners[index])


@inlined
def learn_with_recruits(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Adapt the winners, but let a hub only lose connections. A hub is a busy column that takes in unlike inputs."""
    hubs = 0
    set_changes(layer, bits, rules.increment, -rules.decrement)
    for index in range(count):
        column = layer.winners[index]
        is_broad = layer.breadths[column] - layer.overlaps[column] >= rules.too_broad
        if is_broad and layer.active_duty[column] > _BUSY * rules.density:
            layer.tied[hubs] = column
            hubs += 1
        else:
            adapt(layer, rules, column)
    if hubs:
        set_changes(layer, bits, 0, -rules.decrement)
        for index in range(hubs):
            adapt(layer, rules, layer.tied[index])
    _imprint(layer, rules, bits, count)


@inlined
def _imprint(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Connect unused columns to just this input: winners that are new, and idle columns if most winners fit poorly.

    Without such recruits, the first columns to learn would go on to win everything that is at all like their input.
    """
    duty = layer.active_duty
    set_changes(layer, bits, min(2 * rules.connected, FULL_PERMANENCE), -FULL_PERMANENCE)
    poor_fits, busiest = 0, np.float32(0)
    for index in range(count):
        column = layer.winners[index]
        if duty[column] <= _USED:
            adapt(layer, rules, column)
        elif layer.scores[column] < _NO_CORRELATION + _GOOD_FIT:
            poor_fits += 1
            busiest = max(busiest, duty[column])
    update_duty_cycles(layer, rules, count)
    for _ in range(min(_RECRUITS, poor_fits - count // 2)):
        column = _idlest_column(layer)
        if duty[column] > _IDLE * busiest:
            return
        adapt(layer, rules, column)
        duty[column] = rules.density


@inlined
def _idlest_column(layer: Layer) -> int:
    """The first column with the least duty. Two passes with no branch are quicker than one with."""
    duty = layer.active_duty.view(np.int32)  # positive floats sort as their bit patterns do
    least, first = duty[0], np.int32(len(duty))
    for column in range(len(duty)):
        least = min(least, duty[column])
    for column in range(len(duty)):
        first = min(first, np.int32(column) if duty[column] == least else np.int32(len(duty)))
    return int(first)

"""The book's pooler: columns compete by overlap, and those that seldom win are boosted."""

import numpy as np

from semdb.htm.pooler_layer import Layer, PoolerParameters, adapt, set_changes, update_duty_cycles
from semdb.htm.sdr import Indices
from semdb.jit import inlined

_STARVED = 0.001  # a column is starved when it gets input this much less often than the best-fed one
_STARVATION_CHECK = 50  # steps between looks for starved columns


@inlined
def score_overlaps(layer: Layer, rules: PoolerParameters) -> None:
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
def learn_with_boosting(layer: Layer, rules: PoolerParameters, bits: Indices, count: int) -> None:
    """Adapt the winners, and keep the duty cycles that boosting needs."""
    set_changes(layer, bits, rules.increment, -rules.decrement)
    for index in range(count):
        adapt(layer, rules, layer.winners[index])
    if rules.boost_strength:
        update_duty_cycles(layer, rules, count)
        if layer.steps[0] % _STARVATION_CHECK == 0:
            _feed_starved_columns(layer, rules)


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
            adapt(layer, rules, column)

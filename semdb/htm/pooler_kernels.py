"""The spatial pooler's step."""

from semdb.htm.pooler_boosting import learn_with_boosting, score_overlaps
from semdb.htm.pooler_inhibition import inhibit
from semdb.htm.pooler_layer import Layer, PoolerParameters, count_overlaps
from semdb.htm.pooler_recruiting import (
    bar_chance_fits,
    connect_stand_ins,
    learn_with_recruits,
    score_correlations,
    score_stand_ins,
    won_by_chance,
)
from semdb.htm.sdr import Indices
from semdb.jit import kernel


@kernel
def step(layer: Layer, rules: PoolerParameters, bits: Indices, learn: bool) -> int:
    """Put the winning columns at the start of `layer.winners`, and return how many there are."""
    count_overlaps(layer.connections, bits, layer.partial, layer.overlaps)
    if rules.by_correlation:
        score_correlations(layer, rules, len(bits))
    else:
        score_overlaps(layer, rules)
    count = inhibit(layer, rules)
    recruits = rules.by_correlation and rules.increment > 0
    if recruits and learn and won_by_chance(layer, len(bits), count):
        bar_chance_fits(layer, len(bits))
        count = inhibit(layer, rules)
    is_short = recruits and count < rules.winners and len(bits) >= rules.stimulus_threshold
    has_stand_ins = is_short and (learn or rules.stimulus_threshold == 1)  # a higher threshold asks for fewer columns
    if has_stand_ins:
        score_stand_ins(layer, bits)
        count = inhibit(layer, rules)
    if learn:
        layer.steps[0] += 1
        if has_stand_ins:
            connect_stand_ins(layer, rules, bits, count)
        if recruits:
            learn_with_recruits(layer, rules, bits, count)
        else:
            learn_with_boosting(layer, rules, bits, count)
    return count

"""Choosing a pooler's winners from the scores of its columns."""

import numpy as np

from semdb.htm.pooler_layer import Layer, PoolerParameters
from semdb.htm.sdr import Indices
from semdb.jit import inlined, kernel

_GROUPS = 128  # of columns; well over the number of winners, so that few groups hold two


@kernel
def inhibit(layer: Layer, rules: PoolerParameters) -> int:
    """Put the columns with the best scores at the start of `layer.winners`, and return how many there are."""
    return _inhibit_locally(layer, rules) if layer.neighbours.shape[1] else _inhibit_globally(layer, rules)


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

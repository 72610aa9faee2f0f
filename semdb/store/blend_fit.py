"""Fitting the blend's weights to the learned lines."""

import math
from collections.abc import Callable

import numpy as np

from semdb.store.backoff import UNKNOWN, BackoffIndex, Floats, with_ends
from semdb.store.blend import MEMORY, USUAL, Evidence, Weights, histories, is_share
from semdb.store.trie import Trie

SAMPLE = 8000  # tokens that a fit looks at
TOO_FEW = 500  # tokens below which a fit would follow chance, so that the usual weights stay
# Even in noisy data a line that was learned once keeps a fifth of the weight, so that teaching shows at once.
_HIGHEST = {"discount line": 0.7, "doubt line": 0.5}


def fit(index: BackoffIndex, trie: Trie) -> Weights:
    """Find the weights that best predict a sample of the trie's tokens, each from all of the others."""
    parent, token, count = with_ends(trie)
    passed = np.cumsum(count)
    if not len(passed) or passed[-1] < TOO_FEW:
        return Weights()
    size = min(SAMPLE, int(passed[-1]))
    spread = (np.arange(size) + np.random.default_rng(0).random(size)) / size
    sample = passed.searchsorted(spread * passed[-1])
    before = histories(parent, token, sample, MEMORY)
    evidence = Evidence(index, before, index.line_nodes[parent[sample]])
    own = evidence.counts(token[sample])
    lost = evidence.leave_out(own)

    before.sort(axis=0)
    rows, places = np.nonzero(np.diff(before, axis=0, prepend=UNKNOWN))
    held = before[rows, places]  # each distinct token that a place's line already holds
    is_own = held == token[sample][places]
    held_counts = evidence.counts(held, places) - lost[:, places] * is_own
    repeats = np.bincount(places, is_own, size)
    counts = np.array([own - lost, [np.bincount(places, row, size) for row in held_counts]])
    kinds = np.array([own > lost, [np.bincount(places, row > 0, size) for row in held_counts]])

    def loss(weights: Weights) -> float:
        chance, chance_of_repeat = evidence.probability(weights, counts, kinds)
        scale = 1 + (weights.repeat - 1) * np.minimum(chance_of_repeat, 1)
        return float(-np.log(chance / scale).sum() - math.log(weights.repeat) * repeats.sum())

    return _minimise(loss)


def _minimise(loss: Callable[[Weights], float]) -> Weights:
    """Move one weight at a time, on a log or log-odds scale, with a mild pull towards the usual weights."""
    usual = np.array(list(USUAL.values()))
    shares = np.array([*map(is_share, USUAL)])
    highest = np.array([_HIGHEST.get(name, np.inf) for name in USUAL])
    start = np.log(usual / (1 - usual * shares))

    def weights_at(point: Floats) -> Weights:
        odds = np.exp(point)
        values = np.minimum(odds / (1 + odds * shares), highest)
        return Weights({name: float(f"{value:.4g}") for name, value in zip(USUAL, values, strict=True)})

    def cost(point: Floats) -> float:
        return loss(weights_at(point)) + float(np.square(point - start).sum()) / 4

    point, least = start, cost(start)
    for step in (1.0, 1.0, 0.5, 0.25):
        for axis in np.eye(len(start))[::-1]:
            for move in (step * axis, -step * axis):
                came_from = point
                while (tried := cost(point + move)) < least:
                    point, least = point + move, tried
                if point is not came_from:
                    break
    return weights_at(point)

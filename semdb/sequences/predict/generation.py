"""Drawing whole traces from a model."""

from __future__ import annotations

from typing import Any

import numpy as np

from semdb.checks import whole
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.predict.predictor import SequencePredictor


def generator(seed: Any) -> np.random.Generator:
    """A source of random numbers, from a whole number, from None or from another such source."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole("the seed", seed) % 2**64)


def draw(
    predictor: SequencePredictor, prefix: list[str], random: np.random.Generator, longest: int, start: bool
) -> list[str]:
    """A trace that begins with the prefix, drawn token by token up to its end or `longest` more tokens."""
    trace, tokens = list(prefix), predictor.alphabetical  # so that a seed draws the same in any order of learning
    for _ in range(longest):
        cumulative = predictor.distribution(trace, start)[tokens].cumsum()
        drawn = cumulative.searchsorted(random.random() * cumulative[-1], "right")
        token = tokens.item(drawn) if cumulative[-1] else BOUNDARY
        if token == BOUNDARY:
            break
        trace.append(predictor.words[token])
    return trace

"""Drawing whole traces from a model."""

from __future__ import annotations

from typing import Any

import numpy as np

from semdb.checks import whole
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.predict.predictor import SequencePredictor


def generator(seed: Any) -> np.random.Generator:
    """A source of random numbers, from a whole number, from None or from another such source."""
    is_number = not (seed is None or isinstance(seed, np.random.Generator))
    return np.random.default_rng(whole("the seed", seed) % 2**64 if is_number else seed)


def draw(
    predictor: SequencePredictor, prefix: list[str], random: np.random.Generator, longest: int, start: bool
) -> list[str]:
    """A trace that begins with the prefix, drawn token by token up to its end or `longest` more tokens."""
    trace = list(prefix)
    for _ in range(longest):
        passed = predictor.distribution(trace, start).cumsum()
        token = int(passed.searchsorted(random.random() * passed[-1], "right")) if passed[-1] else BOUNDARY
        if token == BOUNDARY:
            break
        trace.append(predictor.words[token])
    return trace

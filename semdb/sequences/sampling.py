"""Drawing whole sequences from a model."""

from __future__ import annotations

from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.lines import BOUNDARY
from semdb.sequences.predictor import SequencePredictor


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed % 2**64 if isinstance(seed, int) else seed)
    except (TypeError, ValueError):
        raise SemdbError(f"the seed must be a whole number, not {seed!r}") from None


def draw(
    predictor: SequencePredictor, prefix: list[str], random: np.random.Generator, longest: int, start: bool
) -> list[str]:
    line = list(prefix)
    for _ in range(longest):
        passed = predictor.odds(line, start).cumsum()
        token = int(passed.searchsorted(random.random() * passed[-1], "right")) if passed[-1] else BOUNDARY
        if token == BOUNDARY:
            break
        line.append(predictor.words[token])
    return line

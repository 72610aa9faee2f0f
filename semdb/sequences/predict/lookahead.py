"""Predicting more than one step ahead, by following the ways in which a trace may go on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdb.checks import whole
from semdb.sequences import tuning
from semdb.sequences.data.families import LONGEST
from semdb.sequences.predict.arrays import AttributeCounts
from semdb.sequences.predict.attributes import NONE_MET
from semdb.sequences.predict.predictor import SequencePredictor

MOST_STEPS = 1000


class _Path(NamedTuple):
    """One way in which the trace may have gone on, and the probability that it stands for."""

    words: list[str]
    weight: float
    met: AttributeCounts = NONE_MET  # the attributes of events that are still to come are not known


def predict_step(
    predictor: SequencePredictor,
    prefix: list[str],
    top: int | None,
    step: int,
    start: bool,
    met: AttributeCounts = NONE_MET,
) -> dict[str, float]:
    """The probabilities of the `top` words `step` positions on, in traces that go on so far."""
    if step == 1:
        return predictor.predict(prefix, top, start, met)
    *_, last = predict_steps(predictor, prefix, top, step, start, met)
    return last


def predict_steps(
    predictor: SequencePredictor,
    prefix: list[str],
    top: int | None,
    steps: int,
    start: bool,
    met: AttributeCounts = NONE_MET,
) -> Iterator[dict[str, float]]:
    """`predict_step` for each step in turn. It follows each likely path, and an even sample of the rest."""
    steps = whole("the number of steps", steps, 1, MOST_STEPS)
    top = None if top is None else whole("top", top, 1)
    paths = [_Path(prefix, 1.0, met)]
    for step in range(1, steps + 1):
        parts = (predictor.distribution(path.words, start, path.met) * path.weight for path in paths)
        distribution = sum(parts, np.zeros(1))
        goes_on = float(distribution[1:].sum())
        best = predictor.ranked(distribution, top).tolist()
        yield {predictor.words[token]: distribution.item(token) / goes_on for token in best}
        paths = list(_extended(predictor, paths, goes_on, start)) if step < steps and goes_on else []


def _extended(predictor: SequencePredictor, paths: list[_Path], goes_on: float, start: bool) -> Iterator[_Path]:
    """About LOOKAHEAD_PATHS paths that are one word longer.

    Each gets its share of that number. Those with less than one are drawn by systematic sampling: their shares are
    added up in alphabetical order, and the path at which the sum passes a whole number stands for one.
    """
    tokens, passed = predictor.alphabetical[1:], 0.5
    for path in paths:
        shares = predictor.distribution(path.words, start, path.met)[tokens]
        shares = shares * (path.weight * tuning.LOOKAHEAD_PATHS / goes_on)
        is_unlikely = shares < 1
        sums = passed + np.cumsum(shares * is_unlikely)
        shares[is_unlikely] = np.diff(np.floor(sums), prepend=0)[is_unlikely]
        passed = sums[-1] % 1
        for token, share in zip(tokens[shares > 0].tolist(), shares[shares > 0].tolist(), strict=True):
            yield _Path([*path.words[-LONGEST:], predictor.words[token]], share / tuning.LOOKAHEAD_PATHS)

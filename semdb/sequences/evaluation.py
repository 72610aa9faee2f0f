"""Accuracy on held-out lines, beside a first-order baseline."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from semdb.errors import SemdbError
from semdb.sequences.predictor import Predictor
from semdb.sequences.tokens import Tokens
from semdb.store.backoff import END, PLAIN, RUNS, Floats
from semdb.store.blend import MEMORY
from semdb.store.forecaster import Forecaster, likeliest

_BASELINE_DISCOUNT = 0.75


@dataclass(frozen=True)
class Accuracy:
    """The shares of tokens that were the first guess and among the first three, and the perplexity."""

    top_1: float
    top_3: float
    perplexity: float


@dataclass(frozen=True)
class Evaluation:
    """Of the `tokens` predicted, the `unknown` were never learned: they are misses, and have no perplexity."""

    model: Accuracy
    baseline: Accuracy
    tokens: int
    unknown: int


class _Tally:
    def __init__(self) -> None:
        self.first = self.among = 0
        self.surprise = 0.0

    def add(self, odds: Floats, token: int) -> None:
        self.surprise -= math.log(odds[token] / odds.sum())
        guesses = [guess for guess, _ in likeliest(odds, 3)]
        self.first += guesses[0] == token
        self.among += token in guesses

    def accuracy(self, tokens: int, known: int) -> Accuracy:
        return Accuracy(self.first / tokens, self.among / tokens, math.exp(self.surprise / known))


def evaluate(predictor: Predictor, lines: Iterable[Tokens]) -> Evaluation:
    """Predict every token after the first of each line from those before it."""
    forecaster = predictor.forecaster
    model, baseline = _Tally(), _Tally()
    tokens = known = 0
    for line in map(predictor.number, lines):
        path = forecaster.index.line_path(line)
        for place, token in enumerate(line[1:], 1):
            tokens += 1
            if predictor.knows(token):
                known += 1
                model.add(forecaster.odds(line[max(place - MEMORY, 0) : place], path[place])[:END], token)
                baseline.add(_first_order(forecaster, line[place - 1])[:END], token)
    if not tokens:
        raise SemdbError("there is nothing to predict: no sequence has a second token")
    if not known:
        raise SemdbError(f"the model has learned none of the {tokens:,} tokens to predict")
    return Evaluation(model.accuracy(tokens, known), baseline.accuracy(tokens, known), tokens, tokens - known)


def _first_order(forecaster: Forecaster, last: int) -> Floats:
    """What followed the last token, smoothed so that its perplexity is finite."""
    tokens, counts, _ = forecaster.index.followers(forecaster.index.child(RUNS, last), PLAIN)
    odds = forecaster.base * (_BASELINE_DISCOUNT * max(len(tokens), 1))
    odds[tokens] += counts - _BASELINE_DISCOUNT
    return odds

"""Accuracy on held-out lines, beside a first-order baseline."""

from dataclasses import dataclass

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.lines import BOUNDARY, Batch
from semdb.sequences.mixture import CHANCE, GOES_ON
from semdb.sequences.predictor import SequencePredictor, ranked
from semdb.sequences.recall import followers_of
from semdb.store.arrays import run_starts
from semdb.values.vectors import Floats, Ints

_BASELINE_DISCOUNT = 0.75
_RULED_OUT = 1e-9  # stands for the probability of what a stated rule forbids, so that the perplexity is finite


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


def evaluate(predictor: SequencePredictor, batch: Batch) -> Evaluation:
    """Predict every token after the first of each line from those before it."""
    symbols = batch.lines.tokens
    rows = np.flatnonzero((symbols[1:] != BOUNDARY) & (symbols[:-1] != BOUNDARY))
    if not (size := len(rows)):
        raise SemdbError("there is nothing to predict: no sequence has a second token")
    tokens = predictor.likeness.query(batch.words, symbols).tokens
    if not len(rows := rows[predictor.corpus.frequencies[tokens[rows + 1]] > 0]):
        raise SemdbError(f"the model has learned none of the {size:,} tokens to predict")
    actual, answers = tokens[rows + 1], predictor.answer(batch, top=3)

    def accuracy(guesses: Ints, chances: Floats) -> Accuracy:
        right, surprise = guesses == actual[:, None], -np.log(np.where(chances > 0, chances, _RULED_OUT))
        return Accuracy(int(right[:, 0].sum()) / size, int(right.sum()) / size, float(np.exp(surprise.mean())))

    chances = answers.chances[rows, CHANCE] / np.maximum(answers.chances[rows, GOES_ON], 1e-300)
    baseline = _first_order(predictor, tokens[rows], actual)
    return Evaluation(accuracy(answers.guesses[rows], chances), accuracy(*baseline), size, size - len(rows))


def _first_order(predictor: SequencePredictor, last: Ints, actual: Ints) -> tuple[Ints, Floats]:
    """What followed the last token, smoothed so that its perplexity is finite."""
    base = np.append(0, predictor.corpus.frequencies[1:] / predictor.corpus.size)
    common, order = ranked(base, 3), last.argsort()
    guesses, chances = np.zeros((len(last), 3), np.int64), np.zeros(len(last))
    for rows in np.split(order, run_starts(last[order])[1:]):
        tokens, counts = followers_of(predictor.corpus, int(last[rows[0]]))
        counts = np.maximum(counts - _BASELINE_DISCOUNT, 0)
        spread = _BASELINE_DISCOUNT * max(len(tokens), 1)
        tokens, places = np.unique(np.concatenate([tokens, common, actual[rows]]), return_inverse=True)
        odds = (np.bincount(places[: len(counts)], counts, len(tokens)) + spread * base[tokens]) / (
            counts.sum() + spread
        )
        best = tokens[np.argsort(-odds, kind="stable")[:3]]
        guesses[rows, : len(best)], chances[rows] = best, odds[places[-len(rows) :]]
    return guesses, chances

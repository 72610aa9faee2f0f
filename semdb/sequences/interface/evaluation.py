"""Accuracy on held-out traces, beside a first-order baseline."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from semdb.errors import SemdbError, counted
from semdb.sequences.data import updates
from semdb.sequences.data.followers import Followers, followers_by_step
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NO_CASES, Log, LogSource
from semdb.sequences.outlook.outlook import Past
from semdb.sequences.predict.likeness import plain_query
from semdb.sequences.predict.mixture import GOES_ON, PROBABILITY
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.stored.cases import moments
from semdb.sequences.stored.derived import past_of
from semdb.sequences.stored.edits import learned_of
from semdb.store.arrays import run_starts
from semdb.store.context import Context
from semdb.values.vectors import Floats, Ints

_BASELINE_DISCOUNT = 0.75  # the customary one of absolute discounting
_RULED_OUT = 1e-9  # stands for the probability of what a stated rule forbids, so that the perplexity is finite
_PREFIXES, _PREFIX_EVENTS = 10_000, 5_000_000


@dataclass(frozen=True)
class Accuracy:
    """The shares of tokens that were the first guess and among the first three, and the perplexity."""

    top_1: float
    top_3: float
    perplexity: float


@dataclass(frozen=True)
class OutlookAccuracy:
    """Means over prefixes: the rest's Damerau-Levenshtein similarity; right outcomes; absolute errors in seconds; and
    remaining times within their interval."""

    rest: float
    outcome: float
    next_error: float | None
    remaining_error: float | None
    covered: float | None


@dataclass(frozen=True)
class Evaluation:
    """Of the `tokens` predicted, the `unknown` were never learned: they are misses, and have no perplexity."""

    model: Accuracy
    baseline: Accuracy
    tokens: int
    unknown: int
    outlooks: tuple[OutlookAccuracy, ...] = ()  # for an event log: the model's and the baseline's


def evaluate_model(context: Context, log: Log) -> Evaluation:
    """Measure a context's model on a held-out log: its next tokens and, for cases, its outlooks."""
    learned = learned_of(context)
    result = evaluate(learned.predictor(context), log)
    if log.named_by != "case":
        return result
    cases = log.take(np.flatnonzero(~updates.look_open(learned.cases, log)))  # their ends are unknown
    if (cases.lengths < 2).all():
        return result
    pasts = past_of(context), past_of(context, last_only=True)
    return replace(result, outlooks=tuple(evaluate_outlooks(past, cases) for past in pasts))


def evaluate(predictor: SequencePredictor, log: Log) -> Evaluation:
    """Predict every token after the first of each trace from those before it and their attributes."""
    symbols = log.tokens
    rows = np.flatnonzero((symbols[1:] != BOUNDARY) & (symbols[:-1] != BOUNDARY))
    if not (size := len(rows)):
        raise SemdbError("there is nothing to predict: no sequence has a second token")
    tokens = predictor.likeness.query(log.words, symbols).tokens
    if not len(rows := rows[predictor.corpus.frequencies[tokens[rows + 1]] > 0]):
        raise SemdbError(f"the model has learned none of the {size:,} tokens to predict")
    actual, answers = tokens[rows + 1], predictor.answer(log, top=3, by_attributes=True)

    def accuracy(guesses: Ints, probabilities: Floats) -> Accuracy:
        right, surprise = guesses == actual[:, None], -np.log(np.where(probabilities > 0, probabilities, _RULED_OUT))
        return Accuracy(int(right[:, 0].sum()) / size, int(right.sum()) / size, float(np.exp(surprise.mean())))

    goes_on = np.maximum(answers.sums[rows, GOES_ON], 1e-300)
    guesses, probabilities = answers.guesses[rows, :3], answers.sums[rows, PROBABILITY] / goes_on
    baseline = _first_order(predictor, tokens[rows], actual)
    return Evaluation(accuracy(guesses, probabilities), accuracy(*baseline), size, size - len(rows))


def evaluate_outlooks(past: Past, cases: Log) -> OutlookAccuracy:
    """At a sample of the events that are not a case's last."""
    from rapidfuzz.distance import OSA

    tokens, starts = cases.tokens, cases.starts
    positions = np.flatnonzero((tokens[:-1] > 0) & (tokens[1:] > 0))
    most = min(_PREFIXES, _PREFIX_EVENTS // max(int(cases.lengths @ cases.lengths // cases.lengths.sum()), 1) + 100)
    positions = np.random.default_rng(0).permutation(positions)[:most]
    rows = starts.searchsorted(positions, "right") - 1
    found, ends = past.outlooks(cases.take(rows, positions - starts[rows] + 1)), starts[rows + 1] - 2
    suffixes = [[cases.words[x] for x in tokens[a + 1 : b + 1].tolist()] for a, b in zip(positions, ends, strict=True)]
    pairs = list(zip(found, suffixes, strict=True))
    similarity = fmean(OSA.normalized_similarity(outlook.rest, suffix) for outlook, suffix in pairs)
    right = fmean(outlook.outcome == suffix[-1] for outlook, suffix in pairs)
    wait, left = (cases.timestamps[later] - cases.timestamps[positions] for later in (positions + 1, ends))
    if found[0].remaining_seconds is None or not (timed := ~np.isnan(wait + left)).any():
        return OutlookAccuracy(similarity, right, None, None, None)
    soon, middle, low, high = np.array(
        [(x.next_seconds or 0, x.remaining_seconds, x.remaining_low, x.remaining_high) for x in found], float
    ).T
    errors = np.array([abs(soon - wait), abs(middle - left), (low <= left) & (left <= high)])[:, timed].mean(axis=1)
    return OutlookAccuracy(similarity, right, *errors.tolist())


def split_by_time(cases: Log, share: float) -> tuple[Log, Log, str]:
    """What was known when this share of the cases had begun, and the cases that began later; and a note of that.

    Without times, it is the first sequences and the rest. Cases that look open at the end are not tested.
    """
    begun = cases.timestamps[cases.starts[:-1]]
    if not 0 < (size := round(share * len(begun))) < len(begun):
        raise SemdbError(f"{counted(len(begun), 'sequence')} cannot be split so that both parts have some")
    if np.isnan(begun).any():
        parts = [cases.take(np.arange(*span)) for span in ((0, size), (size, len(begun)))]
        past, new = (
            replace(part.without_details(), source=LogSource(cases.source.columns)).with_details(part.names)
            for part in parts
        )
        return past, new, f"Learned the first {counted(size, 'sequence')}."
    cases = replace(cases, source=LogSource())  # a window of a raw log may be cut in two, so it is not yet finished
    moment = np.sort(begun)[size]
    sizes = np.add.reduceat(cases.timestamps[1:] < moment, cases.starts[:-1] - 1)
    later = (begun >= moment) & ~updates.look_open(NO_CASES, cases)
    if not (sizes.any() and later.any()):
        raise SemdbError("the log cannot be split by time, as no cases begin on one side; give a MODEL of other cases")
    before, after = cases.take(np.flatnonzero(sizes), sizes[sizes > 0]), cases.take(np.flatnonzero(later))
    return before, after, f"Learned what happened before {moments(moment[None])[0]}."


def _first_order(predictor: SequencePredictor, last: Ints, actual: Ints) -> tuple[Ints, Floats]:
    """What followed the last token, smoothed so that its perplexity is finite."""
    base = np.append(0, predictor.corpus.frequencies[1:] / predictor.corpus.size)
    common, order = predictor.ranked(base, 3), last.argsort()
    guesses, probabilities = np.zeros((len(last), 3), np.int64), np.zeros(len(last))
    for rows in np.split(order, run_starts(last[order])[1:]):
        steps = followers_by_step(predictor.corpus, plain_query(last[rows[:1]]))
        tokens, counts = next(steps, Followers.of(last[:0]))
        counts = np.maximum(counts - _BASELINE_DISCOUNT, 0)
        spread = _BASELINE_DISCOUNT * max(len(tokens), 1)
        tokens, inverse = np.unique(np.concatenate([tokens, common, actual[rows]]), return_inverse=True)
        smoothed = (np.bincount(inverse[: len(counts)], counts, len(tokens)) + spread * base[tokens]) / (
            counts.sum() + spread
        )
        best = tokens[np.argsort(-smoothed, kind="stable")[:3]]
        guesses[rows, : len(best)], probabilities[rows] = best, smoothed[inverse[-len(rows) :]]
    return guesses, probabilities

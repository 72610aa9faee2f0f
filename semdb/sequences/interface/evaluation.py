"""Evaluation: a model's accuracy on held-out traces, beside a first-order baseline."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from semdb.errors import SemdbError, counted
from semdb.sequences.data import updates
from semdb.sequences.data.followers import Followers, followers_by_step
from semdb.sequences.data.log import NO_CASES, Log, LogSource
from semdb.sequences.outlook.agreement import Agreement
from semdb.sequences.outlook.outlook import Outlook, Past
from semdb.sequences.outlook.precedents import followed_events
from semdb.sequences.predict.likeness import plain_query
from semdb.sequences.predict.mixture import GOES_ON, PROBABILITY
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.stored.agreement import agreement_of
from semdb.sequences.stored.case_policy import policy_of
from semdb.sequences.stored.cases import moments
from semdb.sequences.stored.derived import past_of
from semdb.sequences.stored.edits import learned_of
from semdb.store.arrays import run_starts
from semdb.store.context import Context
from semdb.values.vectors import Floats, Ints

_TOP = 3  # guesses that are judged
_BASELINE_DISCOUNT = 0.75  # the customary one of absolute discounting
_RULED_OUT = 1e-9  # stands for the probability of what a stated rule forbids, so that the perplexity is finite
# Outlooks are judged at so many prefixes at most, and at fewer if those would hold more than so many events.
_MOST_PREFIXES, _FEWEST_PREFIXES, _MOST_PREFIX_EVENTS = 10_000, 100, 5_000_000


@dataclass(frozen=True)
class Accuracy:
    """The shares of tokens that were the first guess and among the first three, and the perplexity."""

    top_1: float
    top_3: float
    perplexity: float


@dataclass(frozen=True)
class OutlookAccuracy:
    """How good the outlooks were, as means over prefixes. The last three are None without times."""

    rest: float  # its Damerau-Levenshtein similarity to what happened
    outcome: float  # the share that were right
    next_error: float | None  # absolute, in seconds
    remaining_error: float | None
    covered: float | None  # the share of remaining times that were within their interval


@dataclass(frozen=True)
class Evaluation:
    """The accuracy of a model and of a first-order baseline on some held-out traces.

    Of the `tokens` predicted, the `unknown` were never learned: they are misses, and have no perplexity.
    """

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
    # How the open cases end is not known.
    cases = log.take(np.flatnonzero(~updates.look_open(learned.cases, log, policy_of(context).endings)))
    if (cases.lengths < 2).all():
        return result
    ours = evaluate_outlooks(past_of(context), cases, agreement_of(context))
    return replace(result, outlooks=(ours, evaluate_outlooks(past_of(context, last_only=True), cases)))


def evaluate(predictor: SequencePredictor, log: Log) -> Evaluation:
    """Predict every token after the first of each trace, from those before it and their attributes."""
    positions = followed_events(log) + 1
    asked = len(positions)
    if not asked:
        raise SemdbError("there is nothing to predict: no sequence has a second token")
    tokens = predictor.likeness.query(log.words, log.tokens).tokens
    positions = positions[predictor.corpus.frequencies[tokens[positions]] > 0]
    if not len(positions):
        raise SemdbError(f"the model has learned none of the {asked:,} tokens to predict")
    actual = tokens[positions]

    def accuracy(guesses: Ints, probabilities: Floats) -> Accuracy:
        is_right = guesses == actual[:, None]
        surprises = -np.log(np.where(probabilities > 0, probabilities, _RULED_OUT))
        return Accuracy(int(is_right[:, 0].sum()) / asked, int(is_right.sum()) / asked, float(np.exp(surprises.mean())))

    answers = predictor.answer(log, _TOP, positions=positions, by_attributes=True)
    if_going_on = answers.sums[:, PROBABILITY] / np.maximum(answers.sums[:, GOES_ON], np.finfo(float).tiny)
    baseline = accuracy(*_first_order(predictor, tokens[positions - 1], actual))
    return Evaluation(accuracy(answers.guesses, if_going_on), baseline, asked, asked - len(positions))


def evaluate_outlooks(past: Past, cases: Log, agreement: Agreement | None = None) -> OutlookAccuracy:
    """Ask for the outlook at a sample of the events that are not a case's last, and compare it with what happened."""
    from rapidfuzz.distance import OSA

    usual_length = max(int(cases.lengths @ cases.lengths // cases.lengths.sum()), 1)  # of a random event's case
    size = min(_MOST_PREFIXES, _FEWEST_PREFIXES + _MOST_PREFIX_EVENTS // usual_length)
    positions = np.random.default_rng(0).permutation(followed_events(cases))[:size]
    rows = cases.starts.searchsorted(positions, "right") - 1
    ends = cases.starts[rows + 1] - 2
    outlooks = past.outlooks(cases.take(rows, lengths=positions - cases.starts[rows] + 1), agreement=agreement)

    similarities, rights = [], []
    for outlook, position, end in zip(outlooks, positions, ends, strict=True):
        suffix = [cases.words[token] for token in cases.tokens[position + 1 : end + 1].tolist()]
        similarities.append(OSA.normalized_similarity(outlook.rest, suffix))
        rights.append(outlook.outcome == suffix[-1])
    waits = cases.timestamps[positions + 1] - cases.timestamps[positions]
    remaining = cases.timestamps[ends] - cases.timestamps[positions]
    return OutlookAccuracy(fmean(similarities), fmean(rights), *_time_errors(outlooks, waits, remaining))


def _time_errors(
    outlooks: list[Outlook], waits: Floats, remaining: Floats
) -> tuple[float, float, float] | tuple[None, None, None]:
    """The last three figures of `OutlookAccuracy`, given the true seconds to the next event and to the end."""
    is_timed = ~np.isnan(waits + remaining)
    if outlooks[0].remaining_seconds is None or not is_timed.any():
        return None, None, None
    said = [(x.next_seconds or 0, x.remaining_seconds, x.remaining_low, x.remaining_high) for x in outlooks]
    said_waits, said_remaining, lows, highs = np.array(said, float)[is_timed].T
    waits, remaining = waits[is_timed], remaining[is_timed]
    return (
        float(abs(said_waits - waits).mean()),
        float(abs(said_remaining - remaining).mean()),
        float(((lows <= remaining) & (remaining <= highs)).mean()),
    )


def split_by_time(cases: Log, share: float) -> tuple[Log, Log, str]:
    """Split a log into what was known when this share of the cases had begun, and the cases that began later.

    The third result says where the split is. Without times, it is after the first sequences. Cases that look open at
    the end of the log are left out of the later part.
    """
    begun = cases.timestamps[cases.starts[:-1]]
    size = round(share * len(cases))
    if not 0 < size < len(cases):
        raise SemdbError(f"{counted(len(cases), 'sequence')} cannot be split so that both parts have some")
    if np.isnan(begun).any():
        first, rest = _untimed(cases.take(range(size))), _untimed(cases.take(range(size, len(cases))))
        return first, rest, f"Learned the first {counted(size, 'sequence')}."
    looks_open = np.zeros(len(cases), bool) if cases.source.window else updates.look_open(NO_CASES, cases)
    cases = replace(cases, source=LogSource())  # a window of a raw log may be cut in two, so it is not yet finished
    moment = np.sort(begun)[size]
    known_events = np.add.reduceat(cases.timestamps[1:] < moment, cases.starts[:-1] - 1)  # of each case
    earlier = np.flatnonzero(known_events)
    later = np.flatnonzero((begun >= moment) & ~looks_open)
    if not (len(earlier) and len(later)):
        raise SemdbError("the log cannot be split by time, as no cases begin on one side; give a MODEL of other cases")
    about = f"Learned what happened before {moments(moment[None])[0]}."
    return cases.take(earlier, known_events[earlier]), cases.take(later), about


def _untimed(cases: Log) -> Log:
    """Only the traces of some cases, and their names."""
    return replace(cases.without_details(), source=LogSource(cases.source.columns)).with_details(cases.names)


def _first_order(predictor: SequencePredictor, last: Ints, actual: Ints) -> tuple[Ints, Floats]:
    """The baseline's guesses after each `last` token, and its probability of each `actual` one.

    It counts what followed the last token, with absolute discounting so that its perplexity is finite.
    """
    overall = np.append(0, predictor.corpus.frequencies[1:] / predictor.corpus.size)
    commonest = predictor.ranked(overall, _TOP)
    guesses, probabilities = np.zeros((len(last), _TOP), np.int64), np.zeros(len(last))
    order = last.argsort()
    for rows in np.split(order, run_starts(last[order])[1:]):  # those with one last token
        steps = followers_by_step(predictor.corpus, plain_query(last[rows[:1]]))
        followers = next(steps, Followers.of(last[:0]))
        discounted = np.maximum(followers.counts - _BASELINE_DISCOUNT, 0)
        freed = _BASELINE_DISCOUNT * max(len(followers.tokens), 1)
        # Only these tokens can be a guess or be asked about.
        tokens = np.unique(np.concatenate([followers.tokens, commonest, actual[rows]]))
        smoothed = freed * overall[tokens]
        smoothed[tokens.searchsorted(followers.tokens)] += discounted
        smoothed /= discounted.sum() + freed
        best = predictor.best_first(tokens, smoothed)[:_TOP]
        guesses[rows, : len(best)] = best
        probabilities[rows] = smoothed[tokens.searchsorted(actual[rows])]
    return guesses, probabilities

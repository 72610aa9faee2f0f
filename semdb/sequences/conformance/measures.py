"""What can be measured of traces against a model. The kinds of evidence are built from these measures.

A *step* is an event of a trace, or its end. An array of steps has an entry for each position of a log but the first.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.conformance.clock import present
from semdb.sequences.conformance.invariants.profiles import Events
from semdb.sequences.conformance.repairs import Repair, Repairer
from semdb.sequences.conformance.sets import NearestSets, SetCounts, trace_token_pairs
from semdb.sequences.conformance.windows import UsualRuns
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.predict.likeness import CodeLikeness
from semdb.sequences.predict.mixture import PROBABILITY, SURPRISE
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints


class Grouping(NamedTuple):
    """How a model's raw log was put into cases. Both are None for a model of anything else."""

    session: str | None = None
    window: str | None = None

    @property
    def is_raw(self) -> bool:
        """Whether the model is of a raw log, so that its events are templates."""
        return any(self)

    @property
    def has_windows(self) -> bool:
        """Whether each case is a stretch of the whole log, with the lines of any tasks."""
        return self.is_raw and not self.session


class Measurer:
    """What measuring needs of one model: its predictor, and tables of its learned traces."""

    def __init__(self, predictor: SequencePredictor, large_sample: Log, small_sample: Log, grouping: Grouping) -> None:
        """The samples are of the model's variants."""
        self.predictor = predictor
        self._frequencies = predictor.corpus.frequencies
        self._small_sample = small_sample
        self.has_few_words = np.count_nonzero(self._frequencies[1:]) <= tuning.MOST_WORDS_FOR_REPAIRS
        sample = self.in_model_tokens(large_sample)
        self.set_counts = SetCounts(sample, len(self._frequencies))
        self._usual_runs = UsualRuns(sample) if grouping.has_windows else None
        can_repair = self._can_repair(sample) and not grouping.has_windows  # a window has no one right order
        self.repairer = Repairer(predictor, sample) if can_repair else None

    def _can_repair(self, sample: Log) -> bool:
        """In sparse data a repair helps a new trace far more than a learned one, so those could set no threshold."""
        if not self.has_few_words or isinstance(self.predictor.likeness, CodeLikeness):
            return False
        has_unique_word = np.logical_or.reduceat(self._frequencies[sample.tokens] == 1, sample.starts[:-1])
        return bool(sample.counts @ has_unique_word <= tuning.SPARSE_SHARE * sample.counts.sum() + 1)

    @cached_property
    def nearest_sets(self) -> NearestSets:
        """What finds the nearest learned set of events. It is only affordable if the model `has_few_words`."""
        return NearestSets(self.in_model_tokens(self._small_sample), self._frequencies)

    def in_model_tokens(self, log: Log) -> Log:
        """A log's traces in the model's own tokens: with an encoder the nearest, and UNKNOWN where there is none."""
        tokens = self.predictor.likeness.query(log.words, log.tokens).tokens
        tokens = np.where(self._frequencies[tokens] > 0, tokens, np.int32(UNKNOWN))  # a forgotten word keeps its token
        return Log(self.predictor.corpus.lexicon.words, tokens, log.starts, log.counts, log.numbers)

    def is_new(self, log: Log, leave_one_out: bool) -> Flags:
        """For each step, whether its event is in no other learned trace, and in none of the user's if-then rules."""
        traces = self.in_model_tokens(log)
        elsewhere = self._frequencies[traces.tokens[1:]]
        if leave_one_out:
            _, inverse, in_own_trace = np.unique(trace_token_pairs(traces), return_inverse=True, return_counts=True)
            elsewhere = elsewhere - in_own_trace[inverse]
        stated = {"", *(word for rule in self.predictor.stated for word in rule.consequent.counts)}
        is_stated = np.array([word in stated for word in log.words])
        is_new: Flags = (elsewhere <= 0) & ~is_stated[log.tokens[1:]]
        return is_new

    def predict_steps(
        self, log: Log, leave_one_out: bool, obeying: bool = True, known: list[Floats] | None = None
    ) -> Floats:
        """A row for each step: its probability, and its surprise, which is how much likelier its event is in general.

        The user's own if-then rules count if `obeying`. `known` has the rows of each trace's first steps. A step of a
        window that is not worth judging has a probability of NaN, and no surprise.
        """
        is_wanted = self._are_worth_judging(log, leave_one_out, obeying)
        steps = np.full((len(is_wanted), 2), [np.nan, 0.0])
        if known:
            [rows] = gather(log.starts[:-1] - 1, np.array(list(map(len, known))), np.arange(len(steps)))
            steps[rows], is_wanted[rows] = np.concatenate(known), False
        positions = np.flatnonzero(is_wanted) + 1
        answers = self.predictor.answer(
            log, leave_one_out=leave_one_out, loosely=True, obeying=obeying, positions=positions
        )
        steps[positions - 1] = answers.sums[:, [PROBABILITY, SURPRISE]]
        if self._usual_runs is not None:  # where a window is cut is chance, so its start and end are no surprise
            is_at_edge = (log.tokens[:-1] == BOUNDARY) | (log.tokens[1:] == BOUNDARY)
            steps[is_at_edge & ~self._may_meet_users_rule(log, obeying), 1] = 0
        return steps

    def _are_worth_judging(self, log: Log, leave_one_out: bool, obeying: bool) -> Flags:
        """Every step, except in windows. There a new message is weighed apart, and a usual run of lines is passed."""
        if self._usual_runs is None:
            return np.ones(len(log.tokens) - 1, np.bool_)
        is_new = self.is_new(log, leave_one_out)
        follows_new = np.append(False, is_new[:-1])
        is_passed = is_new | follows_new | self._usual_runs.are_usual(self.in_model_tokens(log), leave_one_out)
        is_wanted: Flags = ~is_passed | self._may_meet_users_rule(log, obeying)
        return is_wanted

    def _may_meet_users_rule(self, log: Log, obeying: bool) -> Flags:
        """For each step, whether one of the user's if-then rules ends with the word before it."""
        patterns = [ending.pattern for rule in self.predictor.stated if obeying for ending in rule.conditions]
        last_words = {pattern[-1] if pattern else "" for pattern in patterns}
        may_meet: Flags = np.array([word in last_words for word in log.words])[log.tokens[:-1]]
        return may_meet


class OddestSteps(NamedTuple):
    """The most surprising step of each trace, and whether a small fault would explain the trace."""

    positions: Ints  # within the trace, from 0
    log_surprises: Floats
    fault_odds: Floats  # as logs
    repairs: dict[int, Repair]  # by row, for the traces that one makes likelier


class Traces:
    """A log that is being judged, with its measures. Each is worked out when some evidence first asks for it.

    With `leave_one_out`, the traces are among those learned, and each is measured against the others. Unless
    `finished` they may go on, so their ends do not count.
    """

    def __init__(
        self,
        measurer: Measurer,
        log: Log,
        leave_one_out: bool,
        finished: bool,
        predicted: Floats | None = None,
        now: float | Floats | None = None,
    ) -> None:
        """`predicted` is what `Measurer.predict_steps` gives, if that is known. `now` is as `present` takes it."""
        self.log, self.leave_one_out, self.finished = log, leave_one_out, finished
        self._measurer, self._predictor = measurer, measurer.predictor
        self._predicted, self._now = predicted, now
        self.first_steps: Ints = log.starts[:-1] - 1  # of each trace

    def words(self, row: int) -> list[str]:
        """The events of one trace."""
        return [self.log.words[token] for token in self.log.trace(row)]

    def steps_of(self, row: int) -> slice:
        """Where one trace lies in an array of steps."""
        return slice(self.log.starts[row] - 1, self.log.starts[row + 1] - 1)

    def sums(self, steps: Floats | Flags) -> Floats:
        """For each trace, the sum of some measure of its steps."""
        sums: Floats = np.add.reduceat(steps, self.first_steps, dtype=float)
        return sums

    @cached_property
    def in_model_tokens(self) -> Log:
        """The same traces in the model's own tokens."""
        return self._measurer.in_model_tokens(self.log)

    @cached_property
    def as_read(self) -> Log:
        """The same traces, with each word replaced by the learned one that an encoder takes it for."""
        return self.log.with_words(["", *self._predictor.likeness.read_as(self.log.words[1:])])

    @cached_property
    def events(self) -> Events:
        """The events with their times and attributes."""
        return Events(self.as_read)

    @cached_property
    def now(self) -> Floats:
        """The present moment for each case, or NaN."""
        return present(self.log, self._now)

    # Measures of each step

    @cached_property
    def rows(self) -> Ints:
        """The trace that it is in."""
        return np.arange(len(self.log)).repeat(np.diff(self.log.starts))

    @cached_property
    def offsets(self) -> Ints:
        """How many steps of that trace come before it."""
        return np.arange(len(self.rows)) - self.first_steps[self.rows]

    @cached_property
    def has_happened(self) -> Flags:
        """Whether it is an event, or the end of a finished trace."""
        has_happened: Flags = (self.log.tokens[1:] != BOUNDARY) | self.finished
        return has_happened

    @property
    def probabilities(self) -> Floats:
        """Its probability, given the steps before it."""
        return self._predictions()[:, 0]

    @property
    def surprises(self) -> Floats:
        """How many times likelier its event is in general than just there."""
        return self._predictions()[:, 1]

    def _predictions(self) -> Floats:
        if self._predicted is None:
            self._predicted = self._measurer.predict_steps(self.log, self.leave_one_out)
        return self._predicted

    @cached_property
    def is_new(self) -> Flags:
        """Whether its event is in no other learned trace, and in none of the user's if-then rules."""
        return self._measurer.is_new(self.log, self.leave_one_out)

    # Measures of each trace

    @cached_property
    def with_same_set(self) -> Floats:
        """How many other learned traces have just its set of events."""
        return np.maximum(self._measurer.set_counts.of(self.in_model_tokens) - self.leave_one_out, 0)

    @cached_property
    def set_distances(self) -> Floats:
        """The Jaccard distance from its set of events to the nearest learned one."""
        rows = np.flatnonzero(self.with_same_set == 0)
        distances = np.zeros(len(self.log))
        distances[rows] = self._measurer.nearest_sets.distances(self.in_model_tokens.take(rows), self.leave_one_out)
        return distances

    @cached_property
    def oddest(self) -> OddestSteps:
        """Its oddest step. An open trace is not repaired, since that needs to know how it goes on."""
        log_surprises = np.log(np.maximum(self.surprises * self.has_happened, tuning.LEAST_SURPRISE))
        ranked = np.lexsort((-log_surprises, self.rows))  # the steps of each trace, the oddest first
        oddest = ranked[self.first_steps]
        odds = np.zeros(len(self.log))
        repairs: dict[int, Repair] = {}
        if self.finished and self._measurer.repairer:
            tried = ranked[(self.offsets < tuning.STEPS_REPAIRED) & (log_surprises[ranked] > 0)]
            odds, repairs = self._repaired(self._measurer.repairer, tried)
        return OddestSteps(oddest - self.first_steps, log_surprises[oddest], odds, repairs)

    def _repaired(self, repairer: Repairer, steps: Ints) -> tuple[Floats, dict[int, Repair]]:
        """Try repairs at some steps. Give each trace's log odds of a fault, and its likeliest repair if that helps."""
        odds = np.full(len(self.log), tuning.NO_REPAIR_ODDS)
        if not len(steps):
            return odds, {}
        rows = self.rows[steps]
        found = repairer.repairs(self.in_model_tokens, rows, steps + 1, self.leave_one_out)
        np.logaddexp.at(odds, rows, found.odds)
        helping = np.flatnonzero(found.odds > 0)
        likeliest_last = helping[found.odds[helping].argsort(kind="stable")]
        return odds, {rows.item(number): found.at(number) for number in likeliest_last.tolist()}

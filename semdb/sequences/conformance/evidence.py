"""The kinds of evidence that a trace is unusual. Each is one class: its measure, its share of the rate and its reason.

To add a kind, subclass `Evidence` and put the class in `EVIDENCE`, at the end of this file. docs/architecture.md has
a short example, and `Traces` in `measures.py` has the measures to build on.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from semdb.caching import cached_property
from semdb.rules import Wording
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.invariants.checker import Checker
from semdb.sequences.conformance.invariants.constraints import EventKind, Found, Invariant, Kind, TraceKind, held_text
from semdb.sequences.conformance.invariants.written import rule_text
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.messages import Wordlist
from semdb.sequences.conformance.repairs import are_likeliest
from semdb.sequences.conformance.thresholds import Budget, median
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.data.lexicon import UNKNOWN
from semdb.sequences.data.log import Flags
from semdb.sequences.tuning import Allowance
from semdb.values.vectors import Floats

_JUST_ABOVE = 1e-6  # so that a measure that equals its threshold does not pass it
_MOST_NAMED = 3  # new events, or broken invariants, of one trace


class Task(NamedTuple):
    """What a scorer is asked to do."""

    rate: float  # of false alarms
    leave_one_out: bool  # the traces are among those learned, and each is judged by the others
    finished: bool  # or else they may go on
    invariants: list[Invariant]  # those in force

    @property
    def budget(self) -> Budget:
        """The false alarms that are accepted. Among learned traces, `Step` ranks best and takes most of the rate."""
        if self.leave_one_out:
            return Budget(self.rate * tuning.LEAVE_ONE_OUT_OTHERS, is_exact=True)
        return Budget(self.rate)


class Flagged(NamedTuple):
    """A trace that some evidence has flagged, as one kind of evidence sees it."""

    traces: Traces
    row: int
    score: float  # by this kind, which may be below its threshold
    named: list[Finding]  # what has been found by the kinds that name the fault


class Evidence(ABC):
    """One kind of evidence that a trace is unusual.

    A kind gives its `name`, `allowance`, `measure` and `findings`. The threshold is then calibrated on the learned
    traces, and a trace's score is its measure as a multiple of that threshold.
    """

    name: str  # the `kind` of its findings
    allowance: Allowance  # its share of the false-alarm rate
    names_the_fault = False  # whether its finding says just what is wrong. Vaguer ones are then left out
    needs_details = False  # whether it reads times or attributes, and so judges each case and not each variant

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        self.calibration, self.task = calibration, task
        self.threshold = self.calibrate()

    @abstractmethod
    def measure(self, traces: Traces) -> Floats:
        """A number for each trace, which rises from 0 the more unusual it is. A negative one flags nothing.

        A score is this divided by the threshold. So if all learned traces may have 0, give the `allowance` a `floor`.
        """

    @abstractmethod
    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        """What is wrong with a flagged trace, asked only if it `is_worth_telling`. Most kinds yield one finding."""

    def learned(self) -> Traces:
        """The learned traces that set the threshold."""
        if self.needs_details:
            return self.calibration.cases(self.task.finished)
        return self.calibration.small_sample(self.task.finished)

    def calibrate(self) -> float:
        """The threshold, which as many learned traces pass as the allowance says."""
        return self._rank() + _JUST_ABOVE

    def _rank(self) -> float:
        learned = self.learned()
        return self.task.budget.threshold(self.allowance, self.measure(learned), learned.log.counts)

    def scores(self, traces: Traces) -> Floats:
        """For each trace, 0 if it is typical, and more than 1 if it is above the threshold."""
        return np.maximum(self.measure(traces) / self.threshold, 0)

    def ranking(self, scores: Floats) -> Floats:
        """What its scores count for in traces that nothing flags. Most kinds say little below their thresholds."""
        return np.zeros(len(scores))

    def is_worth_telling(self, flagged: Flagged) -> bool:
        """Whether its findings are wanted for a trace that this or another kind has flagged."""
        return flagged.score > 1 and (self.names_the_fault or not flagged.named)


class Novelty(Evidence):
    """More events that were never learned than the learned traces had. In text, new words are normal.

    In a raw log where new messages are normal, their number says little, so `NewMessage` stands in.
    """

    name = "novelty"
    allowance = tuning.NOVELTY
    names_the_fault = True

    def measure(self, traces: Traces) -> Floats:
        return traces.sums(traces.is_new)

    def learned(self) -> Traces:
        return self.calibration.large_sample(self.task.finished)

    def calibrate(self) -> float:
        most = self._rank()
        return np.inf if most and self.calibration.has_messages else most + 0.5  # halfway to the next whole number

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        is_new = traces.is_new[traces.steps_of(row)]
        new = list(dict.fromkeys(compress(traces.words(row), is_new)))
        text = f"never seen: {', '.join(map(repr, new[:_MOST_NAMED]))}"
        if len(new) > _MOST_NAMED:
            text += f" and {len(new) - _MOST_NAMED} more"
        place = int(is_new.argmax()) + 1
        yield Finding(self.name, flagged.score, text, tuple(new[:_MOST_NAMED]), place, {"new": new})


class NewMessage(Evidence):
    """A raw log's new message that has a high level, or is unlike all those learned.

    Its threshold does not rise with the one-off lines of the learned log, so that they cannot hide a new error.
    """

    name = "new message"
    allowance = tuning.NOVELTY
    names_the_fault = True

    @cached_property
    def _wordlist(self) -> Wordlist:
        return Wordlist(self.calibration.measurer.predictor.corpus.vocabulary)

    def calibrate(self) -> float:
        is_needed = self.calibration.has_messages and Novelty(self.calibration, self.task).threshold == np.inf
        return self.task.budget.strictness if is_needed else np.inf

    def _weights(self, traces: Traces, steps: slice = slice(None)) -> Floats:
        """The weight of each of these steps, which is 0 for a known message."""
        tokens, places = np.unique(traces.log.tokens[1:][steps] * traces.is_new[steps], return_inverse=True)
        weights = [self._wordlist.weight(traces.log.words[token], traces.leave_one_out) for token in tokens.tolist()]
        return np.array(weights)[places]

    def measure(self, traces: Traces) -> Floats:
        if self.threshold == np.inf:
            return np.zeros(len(traces.log))
        return np.maximum.reduceat(self._weights(traces), traces.first_steps)

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        at = int(self._weights(flagged.traces, flagged.traces.steps_of(flagged.row)).argmax())
        message = flagged.traces.words(flagged.row)[at]
        yield Finding(self.name, flagged.score, f"never seen: {message!r}", (message,), at + 1, {"new": [message]})


class RareSet(Evidence):
    """A set of events that hardly any learned trace had. An open trace's set is not yet known.

    Its measure is a count, and the lower the rarer. A threshold of -1 means that new sets are normal.
    """

    name = "rare set"
    allowance = tuning.RARE_SET

    def measure(self, traces: Traces) -> Floats:
        return traces.with_same_set

    def learned(self) -> Traces:
        return self.calibration.large_sample(self.task.finished)

    @cached_property
    def _compared_with(self) -> float:
        """The number of learned traces that a trace is compared with."""
        return float(self.learned().log.counts.sum()) - self.task.leave_one_out

    def calibrate(self) -> float:
        """The highest count at which so few learned traces would be flagged as the allowance says."""
        if not self.task.finished:
            return -1
        learned, budget = self.learned(), self.task.budget
        tolerated = budget.tolerated_outliers(self.allowance, learned.log.counts.sum())
        highest = min(int(tuning.RARE_SET_SHARE * budget.rate * self._compared_with), tuning.RARE_SET_MOST)
        for count in range(highest, -1, -1):
            flagged = learned.log.counts @ (self.measure(learned) <= count)
            if flagged <= (tolerated if count else tolerated * tuning.NEW_SET_FACTOR):
                return count
        return -1

    def scores(self, traces: Traces) -> Floats:
        if self.threshold < 0:
            return np.zeros(len(traces.log))
        counts = self.measure(traces)
        return np.where(counts <= self.threshold, 1 + tuning.NEW_SET_SCORE / (1 + counts), 0)

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        seen = self.measure(flagged.traces).item(flagged.row)
        text = f"its set of events was seen in {seen:.0f} of {self._compared_with:,.0f} sequences"
        yield Finding(self.name, flagged.score, text, details={"seen": seen, "of": self._compared_with})


class FarSet(Evidence):
    """A set of events that is far from every learned one. It stands in for `RareSet` where new sets are normal."""

    name = "far set"
    allowance = tuning.FAR_SET

    def measure(self, traces: Traces) -> Floats:
        return traces.set_distances

    def calibrate(self) -> float:
        is_possible = self.task.finished and self.calibration.measurer.has_few_words
        if is_possible and RareSet(self.calibration, self.task).threshold < 0:
            return super().calibrate()
        return np.inf

    def scores(self, traces: Traces) -> Floats:
        if self.threshold == np.inf:
            return np.zeros(len(traces.log))
        beyond = self.measure(traces) - self.threshold
        return np.where(beyond > 0, 1 + beyond, 0)

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        likeness = 1 - self.measure(flagged.traces).item(flagged.row)
        text = f"its set of events is at most {likeness:.0%} like any learned one"
        yield Finding(self.name, flagged.score, text, details={"likeness": likeness})


class Step(Evidence):
    """One step that is very unlikely where it stands, above all if a small repair makes the trace likely."""

    name = "step"

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        self.allowance = tuning.STEP if task.finished else tuning.OPEN_STEP
        if task.leave_one_out:
            self.allowance = tuning.LEARNED_STEP
        learned = calibration.small_sample(task.finished)
        self._typical = median(self.measure(learned), learned.log.counts)
        self._predictor = calibration.measurer.predictor
        super().__init__(calibration, task)

    def measure(self, traces: Traces) -> Floats:
        return traces.oddest.fault_odds + tuning.SURPRISE_WEIGHT * traces.oddest.log_surprises

    def calibrate(self) -> float:
        learned, budget = self.learned(), Budget(self.task.rate)
        rank = budget.threshold(self.allowance, self.measure(learned), learned.log.counts)
        if self.task.leave_one_out:  # a rank among these very traces is exact, so it needs no margin
            margin = _JUST_ABOVE
        else:
            margin = tuning.STEP_MARGIN * (rank - self._typical) * budget.strictness
        return max(rank + margin, self._typical + tuning.LEAST_STEP_RANGE)

    def scores(self, traces: Traces) -> Floats:
        return np.maximum((self.measure(traces) - self._typical) / (self.threshold - self._typical), 0)

    def ranking(self, scores: Floats) -> Floats:
        return scores

    def is_worth_telling(self, flagged: Flagged) -> bool:
        """Where nothing names the fault, the oddest step shows where to look, even if it is below its threshold."""
        traces, row = flagged.traces, flagged.row
        is_new = traces.is_new[traces.first_steps[row] + traces.oddest.positions[row]]
        if is_new and any(finding.kind in (Novelty.name, NewMessage.name) for finding in flagged.named):
            return False
        return flagged.score > 1 or not flagged.named

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        trace, position = traces.words(row), traces.oddest.positions.item(row)
        text, tokens = _step_in_words(trace, position), trace[max(position - 1, 0) : position + 1]
        details: dict[str, Any] = {"probability": traces.probabilities.item(traces.first_steps[row] + position)}

        stated = self._predictor.rule_for(trace[:position], True)
        if (expected := self._expected(trace, position)) is not None:
            source = f", by your rule {stated.name!r}" if stated else ""
            text += f" (expected {repr(expected) if expected else 'the end'}{source})"
            details["expected"] = expected
        repair = traces.oddest.repairs.get(row)
        if stated:
            details["rule"] = stated.name
        elif repair and min(repair.tokens) > 0:  # a new event has no word in the model
            concerned = [self._predictor.words[token] for token in repair.tokens]
            text += f", as if {' and '.join(map(repr, concerned))} had been {repair.fault}"
            details[repair.fault] = concerned
            tokens += concerned
        yield Finding(self.name, flagged.score, text, tuple(dict.fromkeys(tokens)), position + 1, details)

    def _expected(self, trace: list[str], position: int) -> str | None:
        """The likeliest event at a position, or "" for the end. A learned trace expects its own, which is skipped."""
        words, probabilities = self._predictor.words, self._predictor.distribution(trace[:position], True)
        [actual] = self._predictor.likeness.read_as([trace[position]]) if position < len(trace) else [""]
        if (token := self._predictor.token(actual)) != UNKNOWN:
            probabilities[token] = 0
        likeliest = (words[token] for token in np.flatnonzero(are_likeliest(probabilities)).tolist())
        return min((word for word in likeliest if word != actual), default=None)


def _step_in_words(trace: list[str], position: int) -> str:
    if not trace:
        return "is empty"
    if position == len(trace):
        return f"ends after {trace[-1]!r}"
    if position == 0:
        return f"starts with {trace[0]!r}"
    return f"has {trace[position]!r} after {trace[position - 1]!r} at place {position + 1}"


class Order(Evidence):
    """A larger share of unlikely steps than is usual. An open trace is measured at its worst so far."""

    name = "order"
    allowance = tuning.ORDER

    @cached_property
    def _usual_share(self) -> float:
        learned = self.calibration.small_sample(finished=True)
        weights = learned.log.weights()
        return float(weights @ self._is_unlikely(learned) / weights.sum())

    def _is_unlikely(self, traces: Traces) -> Flags:
        return (traces.probabilities < tuning.UNLIKELY_STEP) & traces.has_happened

    def measure(self, traces: Traces) -> Floats:
        is_unlikely = self._is_unlikely(traces)
        running = is_unlikely.cumsum()
        in_earlier_traces = (running - is_unlikely)[traces.first_steps]
        unlikely, steps = running - in_earlier_traces[traces.rows], traces.offsets + 1  # of its trace, up to each step
        excess: Floats = (unlikely - self._usual_share * steps) / (steps + tuning.ORDER_SMOOTHING)
        at_ends: Floats = excess[traces.first_steps + traces.log.lengths]
        return at_ends if traces.finished else np.maximum.reduceat(excess, traces.first_steps)

    def calibrate(self) -> float:
        return max(self._rank(), tuning.LEAST_ORDER_THRESHOLD) + _JUST_ABOVE

    def ranking(self, scores: Floats) -> Floats:
        return np.minimum(scores, 1) ** tuning.ORDER_RANKING_POWER

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        own = flagged.traces.steps_of(flagged.row)
        has_happened = flagged.traces.has_happened[own]
        steps = int(has_happened.sum())
        unlikely = int((flagged.traces.probabilities[own][has_happened] < tuning.UNLIKELY_STEP).sum())
        text = f"{unlikely:,} of its {steps:,} steps are unlikely, where {self._usual_share:.0%} is usual"
        details = {"unlikely": unlikely, "steps": steps, "usual": self._usual_share}
        yield Finding(self.name, flagged.score, text, details=details)


class Breach(NamedTuple):
    """An invariant that one trace breaks."""

    invariant: Invariant
    position: int = 0  # in the log, for an invariant on single events


class BrokenInvariants(Evidence):
    """The number of invariants that a trace breaks.

    Any is too many. This evidence's share of the rate was spent by `Candidates`, in choosing which to enforce.
    """

    name = "invariant"
    names_the_fault = True
    checks: type[Kind]

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        super().__init__(calibration, task)
        of_its_kinds = [each for each in task.invariants if isinstance(each.consequent.kind, self.checks)]
        self._invariants = [each for each in of_its_kinds if task.finished or not each.consequent.kind.needs_end]
        self._checker = Checker([invariant.consequent for invariant in self._invariants])
        self._checked = WeakKeyDictionary[Traces, dict[int, list[Breach]]]()

    @abstractmethod
    def _check(self, traces: Traces) -> dict[int, list[Breach]]:
        """The breaches of each row that has any."""

    def _breaches(self, traces: Traces) -> dict[int, list[Breach]]:
        if traces not in self._checked:
            self._checked[traces] = self._check(traces) if self._invariants else {}
        return self._checked[traces]

    def calibrate(self) -> float:
        return 0.5

    def measure(self, traces: Traces) -> Floats:
        counts = np.zeros(len(traces.log))
        for row, breaches in self._breaches(traces).items():
            counts[row] = len(breaches)
        return counts

    def _finding(self, invariant: Invariant, found: Found | None, place: int | None = None) -> Finding:
        """The stronger the invariant, and the further past its bound the trace is, the higher the score."""
        excess = float(np.log(max(found.ratio, 1))) if found else 0
        score = 1 + (min(invariant.strength, tuning.MOST_STRENGTH) + excess) / tuning.STRENGTH_PER_POINT
        details: dict[str, Any] = {"rule": rule_text([invariant])}
        remarks = []
        if found:
            details["found"] = found.value
            remarks.append(found.text)
        if invariant.is_written:
            remarks.append("your rule")
        else:
            details |= {"support": invariant.support, "exceptions": invariant.exceptions}
            remarks.append(held_text(invariant.support, invariant.exceptions))
        text = f"breaks: {invariant.text(Wording(quote=repr))} ({'; '.join(remarks)})"
        return Finding(self.name, score, text, tuple(invariant.consequent.events), place, details)


class TraceInvariants(BrokenInvariants):
    """Broken invariants on the order and the counts of events. The strongest few are told."""

    allowance = tuning.TRACE_INVARIANTS
    checks = TraceKind

    def _check(self, traces: Traces) -> dict[int, list[Breach]]:
        breaches = defaultdict(list)
        rows, numbers = self._checker.broken_by_traces(traces.as_read)
        each_breach = list(map(Breach, self._invariants)) if len(rows) else []
        for row, number in zip(rows.tolist(), numbers.tolist(), strict=True):
            breaches[row].append(each_breach[number])
        return breaches

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        log = flagged.traces.as_read
        trace = [log.words[token] for token in log.trace(flagged.row)]
        broken = [breach.invariant for breach in self._breaches(flagged.traces)[flagged.row]]
        for invariant in sorted(broken, key=lambda invariant: -invariant.strength)[:_MOST_NAMED]:
            kind, event, other = invariant.consequent
            assert isinstance(kind, TraceKind)
            yield self._finding(invariant, kind.found(trace, event, other))


class EventInvariants(BrokenInvariants):
    """Broken invariants on times and attributes. Each is told once, at the first event that breaks it."""

    allowance = tuning.EVENT_INVARIANTS
    needs_details = True
    checks = EventKind

    def _check(self, traces: Traces) -> dict[int, list[Breach]]:
        positions, numbers = self._checker.broken_by_events(traces.events)
        rows = traces.events.rows(positions)
        first: dict[int, dict[int, Breach]] = defaultdict(dict)
        for row, position, number in zip(rows.tolist(), positions.tolist(), numbers.tolist(), strict=True):
            first[row].setdefault(number, Breach(self._invariants[number], position))
        return {row: list(breaches.values()) for row, breaches in first.items()}

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        for invariant, position in self._breaches(traces)[row]:
            kind, _, other = invariant.consequent
            assert isinstance(kind, EventKind)
            place = position - traces.log.starts.item(row) + 1
            yield self._finding(invariant, kind.found(traces.events, position, other), place)


# In the order in which a reason tells them. Those of `deadlines.py` follow.
EVIDENCE: list[type[Evidence]] = [Novelty, NewMessage, RareSet, FarSet, Step, Order, TraceInvariants, EventInvariants]

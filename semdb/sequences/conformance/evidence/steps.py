"""The evidence of steps that are unlikely where they stand."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import JUST_ABOVE, Evidence, Flagged, Task
from semdb.sequences.conformance.evidence.novelty import Novelty
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.repairs import are_likeliest
from semdb.sequences.conformance.thresholds import Budget, median
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.data.lexicon import UNKNOWN
from semdb.sequences.data.log import Flags
from semdb.values.vectors import Floats


class Step(Evidence):
    """One step that is very unlikely where it stands, above all if a small repair makes the trace likely."""

    name = "step"

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        self.allowance = tuning.STEP if task.finished else tuning.OPEN_STEP
        if task.leave_one_out:
            self.allowance = tuning.LEARNED_STEP
        learned = calibration.small_sample(task.finished)
        if calibration.grouping.has_windows and not _has_regular_order(learned):
            self.allowance = self.allowance._replace(floor=tuning.IRREGULAR_STEP_FLOOR)
        self._typical = median(self.measure(learned), learned.log.counts)
        self._predictor = calibration.measurer.predictor
        super().__init__(calibration, task)

    def measure(self, traces: Traces) -> Floats:
        return traces.oddest.fault_odds + tuning.SURPRISE_WEIGHT * traces.oddest.log_surprises

    def calibrate(self) -> float:
        learned, budget = self.learned(), Budget(self.task.rate)
        rank = budget.threshold(self.allowance, self.measure(learned), learned.log.counts)
        if self.task.leave_one_out:  # a rank among these very traces is exact, so it needs no margin
            margin = JUST_ABOVE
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
        oddest = traces.first_steps[row] + traces.oddest.positions[row]
        if np.isnan(traces.probabilities[oddest]):  # it was not worth judging
            return False
        if traces.is_new[oddest] and any(finding.kind == Novelty.name for finding in flagged.named):
            return False
        return flagged.score > 1 or not flagged.named

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        trace, position = traces.words(row), traces.oddest.positions.item(row)
        text, tokens = self._step_in_words(trace, position), trace[max(position - 1, 0) : position + 1]
        details: dict[str, Any] = {"probability": traces.probabilities.item(traces.first_steps[row] + position)}

        stated = self._predictor.rule_for(trace[:position], True)
        if (expected := self._expected(trace, position)) is not None:
            source = f", by your rule {self.quote(stated.name)}" if stated else ""
            text += f" (expected {self.quote(expected) if expected else 'the end'}{source})"
            details["expected"] = expected
        repair = traces.oddest.repairs.get(row)
        if stated:
            details["rule"] = stated.name
        elif repair and min(repair.tokens) > 0:  # a new event has no word in the model
            concerned = [self._predictor.words[token] for token in repair.tokens]
            text += f", as if {' and '.join(map(self.quote, concerned))} had been {repair.fault}"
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

    def _step_in_words(self, trace: list[str], position: int) -> str:
        if not trace:
            return "is empty"
        if position == len(trace):
            return f"ends after {self.quote(trace[-1])}"
        if position == 0:
            return f"starts with {self.quote(trace[0])}"
        return f"has {self.quote(trace[position])} after {self.quote(trace[position - 1])} at place {position + 1}"


def _has_regular_order(windows: Traces) -> bool:
    """Whether few learned windows have an unlikely step. Where many do, one more is the chance of interleaving."""
    has_unlikely_step = windows.sums(windows.probabilities < tuning.UNLIKELY_STEP) > 0
    return bool(np.average(has_unlikely_step, weights=windows.log.counts) <= tuning.IRREGULAR_WINDOWS_SHARE)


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
        smoothing = tuning.WINDOW_ORDER_SMOOTHING if self.calibration.grouping.has_windows else tuning.ORDER_SMOOTHING
        excess: Floats = (unlikely - self._usual_share * steps) / (steps + smoothing)
        at_ends: Floats = excess[traces.first_steps + traces.log.lengths]
        return at_ends if traces.finished else np.maximum.reduceat(excess, traces.first_steps)

    def calibrate(self) -> float:
        return max(self._rank(), tuning.LEAST_ORDER_THRESHOLD) + JUST_ABOVE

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

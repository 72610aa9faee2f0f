"""What every kind of evidence shares: its task, its calibration and its scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdb.rules import in_quotes
from semdb.sequences import tuning
from semdb.sequences.conformance.alerts import shortly_quoted
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.invariants.constraints import Invariant
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.thresholds import Budget
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.tuning import Allowance
from semdb.values.vectors import Floats

JUST_ABOVE = 1e-6  # so that a measure that equals its threshold does not pass it
MOST_NAMED = 3  # new events, or broken invariants, of one trace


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

    @classmethod
    def applies_to(cls, calibration: CalibrationSet) -> bool:
        """Whether this kind has anything to say of such a model's traces."""
        return True

    def quote(self, event: str) -> str:
        """An event as a reason names it. A raw log's template is kept short."""
        return shortly_quoted(event) if self.calibration.grouping.is_raw else in_quotes(event)

    @abstractmethod
    def measure(self, traces: Traces) -> Floats:
        """A number for each trace, which rises from 0 the more unusual it is. A negative one flags nothing."""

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
        return self._rank() + JUST_ABOVE

    def _rank(self) -> float:
        learned = self.learned()
        return self.task.budget.threshold(self.allowance, self.measure(learned), learned.log.counts)

    def scores(self, traces: Traces) -> Floats:
        """For each trace, 0 if it is typical, and more than 1 if it is above the threshold."""
        measures = self.measure(traces)
        if self.threshold <= JUST_ABOVE:  # the learned traces all have 0, so they give no scale to divide by
            return np.where(measures > self.threshold, 1 + measures, 0)
        return np.maximum(measures / self.threshold, 0)

    def ranking(self, scores: Floats) -> Floats:
        """What its scores count for in traces that nothing flags. Most kinds say little below their thresholds."""
        return np.zeros(len(scores))

    def is_worth_telling(self, flagged: Flagged) -> bool:
        """Whether its findings are wanted for a trace that this or another kind has flagged."""
        return flagged.score > 1 and (self.names_the_fault or not flagged.named)

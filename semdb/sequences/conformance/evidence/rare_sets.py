"""The evidence of a trace's set of events, whatever their order."""

from collections.abc import Iterator

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import Evidence, Flagged
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.thresholds import median
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.data.log import Flags
from semdb.values.vectors import Floats


class RareSet(Evidence):
    """A set of events that hardly any learned trace had. An open trace's set is not yet known.

    Its measure is a count, and the lower the rarer. A threshold of -1 means that new sets are normal.
    """

    name = "rare set"
    allowance = tuning.RARE_SET

    def measure(self, traces: Traces) -> Floats:
        return np.where(_is_left_to_messages(self.calibration, traces), np.inf, traces.with_same_set)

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

    @classmethod
    def applies_to(cls, calibration: CalibrationSet) -> bool:
        """Which few messages fall into a short window is chance, so only long windows are compared."""
        if not calibration.grouping.has_windows:
            return True
        windows = calibration.small_sample(finished=True).log
        return median(windows.lengths.astype(float), windows.counts) >= tuning.LINES_OF_A_LONG_WINDOW

    def measure(self, traces: Traces) -> Floats:
        return np.where(_is_left_to_messages(self.calibration, traces), 0, traces.set_distances)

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


def _is_left_to_messages(calibration: CalibrationSet, traces: Traces) -> Flags | bool:
    """Whether each trace is a window with a new message. Its set is new for that alone, so the message is weighed."""
    return calibration.grouping.has_windows and traces.sums(traces.is_new) > 0

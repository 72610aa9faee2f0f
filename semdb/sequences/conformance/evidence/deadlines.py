"""The evidence that time alone can bring: a wait that has passed its bound, and the user's `breaks` clauses."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import Evidence, Flagged, Task
from semdb.sequences.conformance.evidence.breaches import Breach, BrokenInvariants
from semdb.sequences.conformance.invariants.constraints import Found
from semdb.sequences.conformance.invariants.kinds import WaitBound
from semdb.sequences.conformance.invariants.profiles import ANY
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.repairs import are_likeliest
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.conformance.windows import window_ends
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.data.strays import longest_waits
from semdb.tabular.durations import duration_text
from semdb.values.vectors import Floats


class Overdue(BrokenInvariants):
    """An open case that has been silent for longer than the bound on the wait before its likeliest next event.

    Another event may come in that one's place. So a learned bound counts only where cases hardly ever end, and once
    the silence is longer than any learned wait after the same event.
    """

    allowance = tuning.EVENT_INVARIANTS
    needs_details = True
    checks = WaitBound

    @cached_property
    def least_silence(self) -> float:
        """The seconds before which no case is overdue."""
        bounds = [] if self.task.finished else [invariant.consequent.other for invariant in self._invariants]
        return float(min(bounds, default=math.inf))

    @cached_property
    def _longest_wait_after(self) -> dict[str, float]:
        cases = self.learned().log
        longest = np.nan_to_num(longest_waits(cases))
        return dict(zip(cases.words, longest.tolist(), strict=True))

    def _check(self, traces: Traces) -> dict[int, list[Breach]]:
        silences, breaches = self._silences(traces), {}
        expected = cache(self._expected)
        for row in np.flatnonzero(silences >= self.least_silence).tolist():
            trace = tuple(traces.words(row))
            event, ends = expected(trace)
            is_unheard_of = ends <= self.task.rate and silences[row] > self._longest_wait_after.get(trace[-1], 0)
            passed = [
                Breach(each)
                for each in self._invariants
                if each.consequent.event in (event, ANY) and silences[row] >= each.consequent.other
            ]
            if event and (passed := [each for each in passed if is_unheard_of or each.invariant.is_written]):
                breaches[row] = passed
        return breaches

    def _silences(self, traces: Traces) -> Floats:
        """The seconds since each case's last event. A window waits only until it is over."""
        if traces not in self._known_silences:
            window = self.calibration.grouping.window
            now = np.minimum(traces.now, window_ends(traces.log, window)) if window else traces.now
            self._known_silences[traces] = now - traces.log.timestamps[traces.log.starts[1:] - 2]
        return self._known_silences[traces]

    @cached_property
    def _known_silences(self) -> WeakKeyDictionary[Traces, Floats]:
        return WeakKeyDictionary()

    def _expected(self, trace: tuple[str, ...]) -> tuple[str, float]:
        """The likeliest next event, which is "" for the end, and the probability of the end."""
        predictor = self.calibration.measurer.predictor
        probabilities = predictor.distribution(list(trace), True)
        likeliest = np.flatnonzero(are_likeliest(probabilities)).tolist()
        return min(predictor.words[token] for token in likeliest), float(probabilities[BOUNDARY])

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        end = traces.log.starts.item(row + 1) - 1
        silence = self._silences(traces).item(row)
        for invariant, _ in self._breaches(traces)[row]:
            ratio = silence / max(invariant.consequent.other, 1e-3)
            found = Found(silence, f"still waiting after {duration_text(silence)}", ratio)
            yield self._finding(invariant, found, end - traces.log.starts.item(row) + 1)


Broken = dict[int, dict[str, int | None]]  # by the row of a case, each label with the place of its event, if known


class Clauses(Protocol):
    """A user's `breaks` clauses. `stored/breaks.py` runs them."""

    reads_the_clock: bool  # so that a case may come to break one without any new event

    def broken(self, log: Log, finished: bool, now: Floats) -> Broken:
        """The labels that they give, by the row of each case that has any."""


class BrokenClauses(Evidence):
    """The number of labels that the user's `breaks` clauses give a case. Each weighs as a written invariant does."""

    name = "clause"
    names_the_fault = True
    needs_details = True

    def __init__(self, calibration: CalibrationSet, task: Task, clauses: Clauses) -> None:
        super().__init__(calibration, task)
        self._clauses = clauses
        self._labels = WeakKeyDictionary[Traces, Broken]()

    def calibrate(self) -> float:
        return 0.5

    def measure(self, traces: Traces) -> Floats:
        self._labels[traces] = broken = self._clauses.broken(traces.log, traces.finished, traces.now)
        counts = np.zeros(len(traces.log))
        counts[list(broken)] = list(map(len, broken.values()))
        return counts

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        score = 1 + tuning.MOST_STRENGTH / tuning.STRENGTH_PER_POINT
        for label, place in self._labels[flagged.traces][flagged.row].items():
            yield Finding(self.name, score, f"breaks: {label} (your rule)", (), place, {"label": label})

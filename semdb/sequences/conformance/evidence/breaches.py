"""The evidence of broken invariants."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from semdb.rules import Wording
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import MOST_NAMED, Evidence, Flagged, Task
from semdb.sequences.conformance.invariants.checker import Checker
from semdb.sequences.conformance.invariants.constraints import EventKind, Found, Invariant, Kind, TraceKind, held_text
from semdb.sequences.conformance.invariants.written import rule_text
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.conformance.windows import is_kept_across_edges
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats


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
        text = f"breaks: {invariant.text(Wording(quote=self.quote))} ({'; '.join(remarks)})"
        return Finding(self.name, score, text, tuple(invariant.consequent.events), place, details)


class TraceInvariants(BrokenInvariants):
    """Broken invariants on the order and the counts of events. The strongest few are told."""

    allowance = tuning.TRACE_INVARIANTS
    checks = TraceKind

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        super().__init__(calibration, task)
        self.needs_details = calibration.grouping.has_windows  # it reads the lines around a window

    def _check(self, traces: Traces) -> dict[int, list[Breach]]:
        breaches = defaultdict(list)
        rows, numbers = self._checker.broken_by_traces(traces.as_read)
        each_breach = list(map(Breach, self._invariants)) if len(rows) else []
        for row, number in zip(rows.tolist(), numbers.tolist(), strict=True):
            breaches[row].append(each_breach[number])
        if self.needs_details:
            return {row: _within_window(each, traces.log, row) for row, each in breaches.items()}
        return breaches

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        log = flagged.traces.as_read
        trace = [log.words[token] for token in log.trace(flagged.row)]
        broken = [breach.invariant for breach in self._breaches(flagged.traces)[flagged.row]]
        for invariant in sorted(broken, key=lambda invariant: -invariant.strength)[:MOST_NAMED]:
            kind, event, other = invariant.consequent
            assert isinstance(kind, TraceKind)
            yield self._finding(invariant, kind.found(trace, event, other))


def _within_window(breaches: list[Breach], windows: Log, row: int) -> list[Breach]:
    """The breaches of a window, without those of learned invariants on two lines that its edge has parted."""
    learned = [breach.invariant.consequent for breach in breaches if not breach.invariant.is_written]
    parted = [each for each in learned if is_kept_across_edges(windows, row, each.kind.op, each.event, each.other)]
    pairs = [{each.event, each.other} for each in parted]
    parted += [each for each in learned if each.kind.op == "as-often-as" and {each.event, each.other} in pairs]
    return [breach for breach in breaches if breach.invariant.consequent not in parted]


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

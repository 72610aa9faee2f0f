"""The evidence of a raw log's messages that were never learned."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import Evidence, Flagged, Task
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.messages import MessageWeigher
from semdb.sequences.conformance.verdicts import Finding
from semdb.values.vectors import Floats

_MOST_REMEMBERED = 10_000  # weights, as a live log may never end


class _Line(NamedTuple):
    """A line with a new message that is worth an alert."""

    score: float
    place: int  # in its trace, from 1
    message: str
    cause: str  # "failure", "unlike", "crowd" or "any"


class NewMessage(Evidence):
    """A raw log's new message. It stands in for `Novelty`, since the number of new messages says little.

    If the learned log had hardly any one-off lines, every new message is unusual. Otherwise a message is weighed, by
    a threshold that those lines do not raise, so that they cannot hide a new error. Many new messages close together
    are a *crowd*, as at a restart: its beginning is unusual, and after that only what tells of a failure.
    """

    name = "new message"
    allowance = tuning.NOVELTY
    names_the_fault = True
    needs_details = True  # it reads the lines before a window

    def __init__(self, calibration: CalibrationSet, task: Task) -> None:
        super().__init__(calibration, task)
        self._corpus = calibration.measurer.predictor.corpus
        self._weight = lru_cache(_MOST_REMEMBERED)(MessageWeigher(self._corpus.vocabulary).weight)
        learned = calibration.large_sample(task.finished)
        self._has_one_offs = task.budget.threshold(self.allowance, learned.sums(learned.is_new), learned.log.counts) > 0
        self._found = WeakKeyDictionary[Traces, dict[int, list[_Line]]]()

    @classmethod
    def applies_to(cls, calibration: CalibrationSet) -> bool:
        return calibration.grouping.is_raw

    def calibrate(self) -> float:
        return self.task.budget.strictness

    def measure(self, traces: Traces) -> Floats:
        rows = np.unique(traces.rows[traces.is_new]).tolist()
        self._found[traces] = found = {row: self._lines_worth_an_alert(traces, row) for row in rows}
        scores = np.zeros(len(traces.log))
        scores[rows] = [lines[0].score if lines else 0 for lines in found.values()]
        return scores

    def scores(self, traces: Traces) -> Floats:
        return self.measure(traces)

    def _lines_worth_an_alert(self, traces: Traces, row: int) -> list[_Line]:
        """The first such line of each message in a trace, with the gravest first."""
        log, start = traces.log, traces.log.starts.item(row)
        places = np.flatnonzero(traces.is_new[traces.steps_of(row)]) + 1
        is_near_start = places[0] <= tuning.CROWD_SPAN
        earlier = first.earlier if is_near_start and (first := log.raw_line(start)) else ()
        recent = deque((at, x) for at, x in enumerate(earlier, 1 - len(earlier)) if not self._corpus.knows(x))
        lines: dict[str, _Line] = {}
        for place, token in zip(places.tolist(), log.tokens[start + places - 1].tolist(), strict=True):
            while recent and recent[0][0] < place - tuning.CROWD_SPAN:
                recent.popleft()
            message = log.words[token]
            if message not in lines and (line := self._weighed(message, place, {x for _, x in recent})).score > 1:
                lines[message] = line
            recent.append((place, message))
        return sorted(lines.values(), key=lambda line: -line.score)

    def _weighed(self, message: str, place: int, recent: set[str]) -> _Line:
        """`recent` has the new messages among the lines just before this one."""
        weight = self._weight(message)
        score = weight.score / self.threshold
        if not self._has_one_offs:
            return _Line(tuning.ANY_MESSAGE_SCORE + score, place, message, "failure" if weight.tells_failure else "any")
        if weight.tells_failure:
            return _Line(score, place, message, "failure")
        if len(recent) >= tuning.CROWD:
            return _Line(0, place, message, "crowd")
        if score <= 1 and len(recent | {message}) == tuning.CROWD:
            return _Line(tuning.CROWD_SCORE / self.threshold, place, message, "crowd")
        return _Line(score, place, message, "unlike")

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        for score, place, message, cause in self._found[flagged.traces][flagged.row]:
            text = f"never seen: {self.quote(message)}"
            if cause == "crowd":
                text += ", in a crowd of new messages"
            yield Finding(self.name, score, text, (message,), place, {"new": [message], "cause": cause})

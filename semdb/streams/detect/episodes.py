"""Episodes: the stretches in which a column of numbers was unusual. They are kept out of what counts as normal.

An episode is not an incident. Incidents are what users are told, and depend on their threshold. Episodes follow from
the evidence alone, so that the threshold changes no score.
"""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.marks import MAINTENANCE, NORMAL, MarkedSpan
from semdb.values.vectors import Ints

FIRST_ROW, LAST_ROW, IS_PRECEDENT = range(3)  # the columns of `Episodes.as_array`

_MOST_EPISODES = 256


@dataclass
class _Episode:
    """One stretch of unusual rows, by their numbers and by their times."""

    first_row: int
    last_row: int
    since: float
    until: float
    is_over: bool = False
    is_maintenance: bool = False

    @property
    def is_precedent(self) -> bool:
        """Whether it makes a later episode that is like it less unusual."""
        return self.is_over and not self.is_maintenance


class Episodes:
    """A column's episodes, oldest first. `is_open` says that the latest is still going on."""

    def __init__(self, state: list[list[Any]]) -> None:
        self._episodes = [_Episode(*fields) for fields in state]
        self.is_open = self._is_latest_open()

    def add(self, row: int, time: float, evidence: float, mark: str) -> None:
        """Take a row. Only rows that are unusual or marked need be given, and all rows while an episode is open."""
        current = self._episodes[-1] if self.is_open else None
        if current and (row > current.last_row + tuning.CALM_ROWS or mark == NORMAL):
            current.is_over = True
            current = None

        is_unusual = not mark and evidence >= (tuning.CALM if current else 1)
        if is_unusual or mark == MAINTENANCE:
            current = current or self._begin(row, time)
            current.last_row = row
            current.until = time
            current.is_maintenance |= mark == MAINTENANCE
            # What has lasted so long, or as long as all before it, is the new normal.
            if is_unusual and row - current.first_row >= min(tuning.NEW_NORMAL_ROWS, current.first_row):
                self._episodes.pop()
        self.is_open = self._is_latest_open()

    def mark(self, span: MarkedSpan) -> None:
        """Forget the episodes in a span that is marked as normal. Those in maintenance are no longer precedents."""
        if span.mark == NORMAL:
            self._episodes = [each for each in self._episodes if not span.overlaps(each.since, each.until)]
        else:
            for episode in self._episodes:
                episode.is_maintenance |= span.overlaps(episode.since, episode.until)
        self.is_open = self._is_latest_open()

    def unrest(self, row: int) -> float:
        """The share by which more votes are needed at this row. Where trouble is common, it is less unusual."""
        ages = [row - episode.last_row for episode in self._episodes if episode.is_precedent]
        return tuning.FOR_EACH_EPISODE * sum(math.exp(-age / tuning.EPISODE_ROWS) for age in ages)

    def as_array(self) -> Ints:
        """The episodes for a kernel, with a row for each."""
        rows = [(episode.first_row, episode.last_row, episode.is_precedent) for episode in self._episodes]
        return np.array(rows, np.int64).reshape(-1, 3)

    def to_state(self) -> list[list[Any]]:
        """The episodes as JSON values, which the constructor takes."""
        return [list(astuple(episode)) for episode in self._episodes]

    def _begin(self, row: int, time: float) -> _Episode:
        latest = self._episodes[1 - _MOST_EPISODES :]
        self._episodes = [episode for episode in latest if episode.last_row > row - tuning.MEMORY]
        self._episodes.append(_Episode(row, row, time, time))
        return self._episodes[-1]

    def _is_latest_open(self) -> bool:
        return bool(self._episodes) and not self._episodes[-1].is_over

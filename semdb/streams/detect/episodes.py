"""The stretches in which a column of numbers was unusual. They are kept out of what counts as normal."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from semdb.streams.detect import tuning
from semdb.values.vectors import Ints

NORMAL, MAINTENANCE = MARKS = "normal", "maintenance"
_MOST = 256


@dataclass
class _Episode:
    start: int  # rows
    end: int
    since: float  # times
    until: float
    is_over: bool = False
    is_maintenance: bool = False


class Episodes:
    """They follow from the evidence alone, so that the threshold of alarms changes no score."""

    def __init__(self, state: list[list[Any]]) -> None:
        self._keep([_Episode(*fields) for fields in state])

    def _keep(self, episodes: list[_Episode]) -> None:
        self._all, self.is_open = episodes, bool(episodes) and not episodes[-1].is_over

    def add(self, row: int, time: float, evidence: float, mark: str) -> None:
        """It need be told only of rows that are unusual or marked, and of all while one is open."""
        last = self._all[-1] if self.is_open else None
        if last and (row > last.end + tuning.CALM_ROWS or mark == NORMAL):
            last.is_over, last = True, None
        if mark == MAINTENANCE or (not mark and evidence >= (tuning.CALM if last else 1)):
            if not last:
                last = _Episode(row, row, time, time)
                self._all = [*(old for old in self._all[1 - _MOST :] if old.end > row - tuning.MEMORY), last]
            last.end, last.until = row, time
            last.is_maintenance |= mark == MAINTENANCE
            if not mark and row - last.start >= min(tuning.NEW_NORMAL_ROWS, last.start):
                self._all.pop()
        self._keep(self._all)

    def mark(self, mark: str, since: float, until: float) -> None:
        """Take in what the user says of a span that is past."""
        marked = [old for old in self._all if old.since <= until and since <= old.until]
        for episode in marked:
            episode.is_maintenance = True
        self._keep([old for old in self._all if mark != NORMAL or old not in marked])

    def unrest(self, row: int) -> float:
        """Where trouble is common, it is less unusual."""
        ages = [row - each.end for each in self._all if each.is_over and not each.is_maintenance]
        return tuning.FOR_EACH_EPISODE * sum(math.exp(-age / tuning.EPISODE_ROWS) for age in ages)

    def as_array(self) -> Ints:
        spans = [(each.start, each.end, each.is_over and not each.is_maintenance) for each in self._all]
        return np.array(spans, np.int64).reshape(-1, 3)

    def to_state(self) -> list[list[Any]]:
        return [list(astuple(episode)) for episode in self._all]

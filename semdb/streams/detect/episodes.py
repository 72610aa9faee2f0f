"""Episodes: the stretches in which a column of numbers was unusual. They are kept out of what counts as normal.

An episode becomes normal only by lasting, by coming on a cycle, by being marked so, or as a burst (see `bursts`).
It is not an incident. Incidents are what users are told, and depend on their settings. Episodes follow from the
evidence alone, so that those settings change no score.
"""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from semdb.archive import State
from semdb.streams.detect import tuning
from semdb.streams.detect.cycles import turns_of_cycle
from semdb.streams.detect.marks import MAINTENANCE, NORMAL, MarkedSpan
from semdb.values.vectors import Ints

FIRST_ROW, LAST_ROW = range(2)  # the columns of `Episodes.rows`


@dataclass
class Episode:
    """One stretch of unusual rows, by their numbers and by their times."""

    first_row: int
    last_row: int
    since: float
    until: float
    is_over: bool = False
    tick: int = 0  # as `first_row`, but it also counts the rows that were missing
    base: float = 0.0  # the scaled value before it
    height: float = 0.0  # the furthest that it went from there; 0 for maintenance

    @property
    def length(self) -> int:
        """Its number of rows."""
        return self.last_row - self.first_row + 1


class Episodes:
    """A column's episodes, oldest first.

    `current` is the one that is going on, if any. `rows` holds the first and last row of each, for the kernels,
    with a few rows before it, in which the fault may have begun unnoticed.
    """

    def __init__(self, episodes: list[list[Any]], occurrences: list[list[float]]) -> None:
        self._keep([Episode(*fields) for fields in episodes])
        self._occurrences = occurrences  # the tick and height of the latest, even of those that are now normal

    def begin(self, row: int, time: float, tick: int, base: float) -> None:
        """Begin an episode, and forget those that the memory no longer holds."""
        remembered = [each for each in self._episodes if each.last_row > row - tuning.MEMORY]
        self._keep([*remembered, Episode(row, row, time, time, tick=tick, base=base)])

    def add_past(self, rows: range, time: float) -> None:
        """Add an episode that is already over."""
        self._keep([*self._episodes, Episode(rows[0], rows[-1], time, time, is_over=True, tick=rows[0])])

    def extend(self, current: Episode, row: int, time: float, value: float, mark: str) -> None:
        """Add an unusual row, or one of maintenance, to the current episode."""
        current.last_row = self.rows[-1, LAST_ROW] = row
        current.until = time
        if mark != MAINTENANCE:
            current.height = max(current.height, value - current.base, key=abs)

    def adopt_if_lasting(self, current: Episode) -> bool:
        """Learn the current episode as normal if it has lasted long, or as long as all before it. Say if it was."""
        if current.length <= min(tuning.NEW_NORMAL_ROWS, current.first_row):
            return False
        self.forget_latest()
        return True

    def forget_latest(self) -> None:
        """Learn the latest episode as normal."""
        self._keep(self._episodes[:-1])

    def end(self, current: Episode, rows_an_hour: float) -> float:
        """End the current episode. If it completes a cycle, learn every turn as normal and return the period, or 0."""
        current.is_over = True
        self.current = None
        self._occurrences = [*self._occurrences[-tuning.MOST_OCCURRENCES :], [current.tick, current.height]]
        turns = turns_of_cycle(self._occurrences, slack=1, hour=rows_an_hour)
        if not turns:
            return 0.0
        self._keep([each for each in self._episodes if each.tick not in turns])
        return (turns[0] - turns[-1]) / (len(turns) - 1)

    def octaves_beside(self, episode: Episode) -> int:
        """In how many octaves, or doublings, lie the heights of the latest episodes on the same side as this one."""
        since = episode.tick - tuning.NEAR_MEMORY
        heights = [height for tick, height in self._occurrences if tick > since and height * episode.height > 0]
        octaves = {math.floor(math.log2(height / episode.height) + 0.5) for height in heights}
        return len(octaves)

    def greatest_height_in(self, span: MarkedSpan) -> float:
        """The size of the largest episode in a span, or 0."""
        return max((abs(each.height) for each in self._episodes if span.overlaps(each.since, each.until)), default=0.0)

    def mark(self, span: MarkedSpan) -> None:
        """Forget the episodes in a span that is marked as normal. Those in maintenance can be no turns of a cycle."""
        if span.mark == NORMAL:
            self._keep([each for each in self._episodes if not span.overlaps(each.since, each.until)])
        marked = {each.tick for each in self._episodes if span.overlaps(each.since, each.until)}
        self._occurrences = [each for each in self._occurrences if each[0] not in marked]

    def to_state(self) -> State:
        """The arguments of the constructor, as JSON values."""
        return {"episodes": [list(astuple(each)) for each in self._episodes], "occurrences": self._occurrences}

    def _keep(self, episodes: list[Episode]) -> None:
        self._episodes = episodes
        self.current = episodes[-1] if episodes and not episodes[-1].is_over else None
        rows = [(each.first_row - tuning.LEAD_ROWS, each.last_row) for each in episodes]
        self.rows: Ints = np.array(rows, np.int64).reshape(-1, 2)

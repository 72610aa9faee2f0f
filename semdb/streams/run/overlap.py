"""Which rows of one stream were seen before, told by their times and fingerprints."""

import math
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

_RECENT_ROWS = 256  # of each key, at 12 bytes each
_MOST_TIED = 65_536  # rows that share the latest time are kept too
_FEWEST_TIMES = 4  # earlier times that show an overlap; fewer are late rows


@dataclass(slots=True)
class RecentRows:
    """A stream's latest rows, in the order of arrival. A missing time is NaN."""

    times: "array[float]" = field(default_factory=lambda: array("d"))
    fingerprints: "array[int]" = field(default_factory=lambda: array("I"))
    horizon: float = -math.inf  # rows up to this time may have been forgotten

    def add(self, times: list[float], fingerprints: list[int]) -> None:
        self.times.extend(times)
        self.fingerprints.extend(fingerprints)
        if (extra := len(self.times) - _RECENT_ROWS) > 0 and self.times[extra - 1] == self.times[-1]:
            extra = max(self.times.index(self.times[-1]), len(self.times) - _MOST_TIED)
        if extra > 0:
            self.horizon = max(self.horizon, *self.times[:extra])
            del self.times[:extra], self.fingerprints[:extra]

    @property
    def latest(self) -> float:
        """After two late rows running, the clock was set back."""
        known = [time for time in self.times if not math.isnan(time)]
        return max(known[-2:], default=self.horizon)


class Overlap:
    """Follows a stream's rows in a new input until they are past its history.

    `may_restart` says whether the clock can have gone from one time back to another, as a counter of rows does.
    """

    def __init__(self, history: RecentRows, may_restart: Callable[[float, float], bool]) -> None:
        self._history, self._latest, self._may_restart = history, history.latest, may_restart
        self._unmatched = Counter(history.fingerprints)
        self.is_proven = False  # some row is just as it was seen
        self.is_over = self._has_begun = False
        self.differing = 0  # rows passed over for their times alone, though recent enough to compare

    def seen(self, times: list[float], fingerprints: list[int]) -> list[bool]:
        """Say of each of the next rows whether it was seen."""
        if count := self._repeated_exactly(fingerprints):
            self.is_proven = self.is_over = True
            return [place < count for place in range(len(times))]
        matched = list(map(self._take, fingerprints))
        end = max((place + 1 for place, found in enumerate(matched) if found), default=0)
        last = self._history.fingerprints[-1:]
        if not last or self._unmatched[last[0]]:  # the last row seen is still to come, or has been revised
            while end < len(times) and not times[end] > self._latest:
                end += 1
        self.is_over = end < len(times)
        if not (self._has_begun or self.is_proven) and self._are_new(times[:end], sum(matched)):
            self.is_over = True
            return [False] * len(times)
        self._has_begun, self.is_proven = True, self.is_proven or any(matched)
        others = [place for place in range(end) if not matched[place] and times[place] > self._history.horizon]
        added = self._added(others, times, matched)
        self.differing += len(others) - len(added)
        return [place < end and place not in added for place in range(len(times))]

    def _repeated_exactly(self, fingerprints: list[int]) -> int:
        """The most rows that end just as the history does. This tells equal rows apart by their order."""
        recent = self._history.fingerprints.tolist()
        if self._has_begun or not recent:
            return 0
        ends = [place for place, fingerprint in enumerate(fingerprints, 1) if fingerprint == recent[-1]]
        for end in reversed(ends[: self._unmatched[recent[-1]]]):
            if fingerprints[max(end - len(recent), 0) : end] == recent[-end:]:
                return end
        return 0

    def _take(self, fingerprint: int) -> bool:
        if found := self._unmatched.get(fingerprint, 0) > 0:
            self._unmatched[fingerprint] -= 1
        return found

    def _are_new(self, times: list[float], matches: int) -> bool:
        """Of the rows that begin an input, and are no later than the history."""
        times = [time for time in times if not math.isnan(time)]
        recent = [time for time in times if time > self._history.horizon]
        if not times:
            return not matches
        if self._may_restart(self._latest, times[0]) and 2 * matches < len(recent):
            return True
        if matches or not (self.is_over or len(recent) == len(times)):
            return False
        # An export on a shifted grid has about as many rows as were seen in the same span, and late rows are fewer.
        span = {time for time in self._history.times if time >= times[0]}
        return len(set(times)) < max(_FEWEST_TIMES, len(span) / 2 * self.is_over)

    def _added(self, others: list[int], times: list[float], matched: list[bool]) -> set[int]:
        """A few rows at times that had none, among rows seen before, reached the export late."""
        known = set(self._history.times)
        earliest = min((time for time in known if not math.isnan(time)), default=math.inf)
        added = {place for place in others if times[place] not in known and times[place] > earliest}
        return added if _FEWEST_TIMES * len(added) <= sum(matched) else set()

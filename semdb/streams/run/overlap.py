"""Which rows of one stream were seen before, told by their times and fingerprints."""

import math
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

_RECENT_ROWS = 256  # of each key, at 12 bytes each
_MOST_TIED = 65_536  # rows that share the latest time are kept too
_FEWEST_TIMES = 4  # earlier times that show an overlap; fewer are late rows
_MATCHES_A_LATE_ROW = 4  # with fewer, rows at new times among those seen before are a shifted grid


@dataclass(slots=True)
class RecentRows:
    """A stream's latest rows, in the order of arrival. A missing time is NaN."""

    times: "array[float]" = field(default_factory=lambda: array("d"))
    fingerprints: "array[int]" = field(default_factory=lambda: array("I"))
    horizon: float = -math.inf  # rows up to this time may have been forgotten

    def add(self, times: list[float], fingerprints: list[int]) -> None:
        """Add rows, and forget the oldest."""
        self.times.extend(times)
        self.fingerprints.extend(fingerprints)
        forgotten = len(self.times) - _RECENT_ROWS
        if forgotten > 0 and self.times[forgotten - 1] == self.times[-1]:
            forgotten = max(self.times.index(self.times[-1]), len(self.times) - _MOST_TIED)
        if forgotten > 0:
            self.horizon = max(self.horizon, *self.times[:forgotten])
            del self.times[:forgotten], self.fingerprints[:forgotten]

    @property
    def latest(self) -> float:
        """The stream's latest time. One late row does not count, but after two running the clock was set back."""
        return max(_known(self.times)[-2:], default=self.horizon)


class Overlap:
    """Follows a stream's rows in a new input, until they are past those that were seen before.

    `may_restart` says whether the clock can have gone from one time back to another, as a counter of rows does.
    `others_overlap` says that the input is already known to repeat rows of other streams.
    """

    def __init__(self, recent: RecentRows, may_restart: Callable[[float, float], bool], others_overlap: bool) -> None:
        self._recent = recent
        self._latest = recent.latest
        self._may_restart = may_restart
        self._others_overlap = others_overlap
        self._unmatched = Counter(recent.fingerprints)
        self._has_begun = False  # some rows have been taken as seen
        self.is_proven = False  # some row is just as it was seen
        self.is_over = False  # all further rows are new
        self.differing = 0  # rows passed over for their times alone, though recent enough to compare

    def seen(self, times: list[float], fingerprints: list[int]) -> list[bool]:
        """Say of each of the next rows whether it was seen."""
        if repeated := self._repeated_exactly(fingerprints):
            self.is_proven = self.is_over = True
            return [index < repeated for index in range(len(times))]

        matched = list(map(self._match, fingerprints))
        end = self._end_of_overlap(times, matched)
        self.is_over = end < len(times)
        if not self._has_begun and self._are_new(times[:end], sum(matched)):
            self.is_over = True
            return [False] * len(times)
        self._has_begun = True
        self.is_proven |= any(matched)

        unmatched = [index for index in range(end) if not matched[index] and times[index] > self._recent.horizon]
        late = self._reached_the_export_late(unmatched, times, sum(matched))
        self.differing += len(unmatched) - len(late)
        return [index < end and index not in late for index in range(len(times))]

    def _repeated_exactly(self, fingerprints: list[int]) -> int:
        """The most first rows that end just as the recent rows do. This tells equal rows apart by their order."""
        recent = self._recent.fingerprints.tolist()
        if self._has_begun or not recent:
            return 0
        ends = [count for count, fingerprint in enumerate(fingerprints, 1) if fingerprint == recent[-1]]
        for end in reversed(ends[: self._unmatched[recent[-1]]]):
            if fingerprints[max(end - len(recent), 0) : end] == recent[-end:]:
                return end
        return 0

    def _match(self, fingerprint: int) -> bool:
        """Pair a row with a recent one, if any is left that is the same."""
        is_left = self._unmatched.get(fingerprint, 0) > 0
        if is_left:
            self._unmatched[fingerprint] -= 1
        return is_left

    def _end_of_overlap(self, times: list[float], matched: list[bool]) -> int:
        """The number of first rows that may have been seen: up to the last match, or else up to the latest time."""
        end = max((count for count, is_matched in enumerate(matched, 1) if is_matched), default=0)
        recent = self._recent.fingerprints
        if not recent or self._unmatched[recent[-1]]:  # the last row seen is still to come, or has been revised
            while end < len(times) and not times[end] > self._latest:
                end += 1
        return end

    def _are_new(self, times: list[float], matches: int) -> bool:
        """Whether the rows that begin an input are new, although they are no later than those seen before."""
        times = _known(times)
        if not times:
            return not matches
        comparable = [time for time in times if time > self._recent.horizon]
        if self._others_overlap and not comparable:
            return False
        if self._may_restart(self._latest, times[0]) and 2 * matches < len(comparable):
            return True
        if matches or not (self.is_over or len(comparable) == len(times)):
            return False
        # An export on a shifted grid has about as many rows as were seen in the same span, and late rows are fewer.
        seen_in_span = {time for time in self._recent.times if time >= times[0]} if self.is_over else ()
        return len(set(times)) < max(_FEWEST_TIMES, len(seen_in_span) / 2)

    def _reached_the_export_late(self, unmatched: list[int], times: list[float], matches: int) -> set[int]:
        """Those of the unmatched rows that are new: a few, at times that had none, among rows seen before."""
        seen_times = set(_known(self._recent.times))
        earliest = min(seen_times, default=math.inf)
        late = {index for index in unmatched if times[index] not in seen_times and times[index] > earliest}
        return late if _MATCHES_A_LATE_ROW * len(late) <= matches else set()


def _known(times: "array[float] | list[float]") -> list[float]:
    return [time for time in times if not math.isnan(time)]

"""Pulses: short spikes or dips that come on a cycle, such as a heartbeat or a nightly job. Each turn is a *beat*.

They may be too rare for the forecaster to learn. A beat that is due is no fault, and one that does not come is.
Times here are in ticks, which count the rows and the missing rows. Values are scaled.
"""

import math
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Self

from semdb.archive import State
from semdb.streams.detect import tuning
from semdb.streams.detect.cycles import tolerance_of


@dataclass
class _Pulse:
    """One pulse, and what has been seen of the beat that is due."""

    due: float
    period: float
    length: int  # of a beat
    height: float  # of a beat, from the value before it; negative for a dip
    is_sure: bool  # or else its turns may have been chance, until one more comes when it is due
    misses: int = 0  # running
    base: float | None = None  # the value before the beat was due; None until then
    came_at: int | None = None

    def share_of_height(self, value: float) -> float:
        """How far a value has gone from the base towards the top of a beat."""
        return 0.0 if self.base is None else (value - self.base) / self.height


class Pulses:
    """A column's pulses. They are found among its episodes, and among its *outliers*, which may long have been normal.

    A value that is not from `low` to `high` is for `add_outlier`. Rows before the tick `next_due` need not be observed.
    """

    def __init__(self) -> None:
        self.known: list[_Pulse] = []
        self._outliers: list[list[float]] = []  # the first tick, last tick and height of each run
        self._irregularity = 0.0  # the fading share of the gaps between them that differed from the gap before
        self.low, self.high = -math.inf, math.inf
        self.next_due = -math.inf
        self.is_on_beat = False  # the latest row is part of a beat that was due
        self.missed_value: float | None = None  # the top of the beat that the latest row shows to be missing

    def set_floor(self, low: float, high: float) -> None:
        """Take the range of the middle 80% of the values, from which beats stand out."""
        margin = tuning.OUTLIER_MARGIN * (high - low)
        self.low, self.high = low - margin, high + margin

    def add_outlier(self, tick: int, value: float, before: float) -> None:
        """Take a value that stands out. Runs of such values that are alike and exactly spaced are a pulse."""
        runs = self._outliers
        if runs and runs[-1][1] == tick - 1:
            runs[-1][1] = tick
            return
        self._outliers = runs = [*runs[1 - tuning.OTHER_TURNS :], [tick, tick, value - before]]
        gaps = [later[0] - earlier[0] for earlier, later in pairwise(runs)]
        if len(gaps) > 1:
            self._irregularity += ((abs(gaps[-1] - gaps[-2]) > 1) - self._irregularity) / tuning.IRREGULARITY_BEATS
        if len(runs) < tuning.OTHER_TURNS or self._irregularity > tuning.MOST_IRREGULARITY:
            return
        if max(gaps) - min(gaps) <= 1 and min(gaps) > tuning.SHORTEST_LAG:
            first, last, height = runs[-2]
            if all(tuning.BEAT_LEAST_SHARE * height**2 < each * height for *_, each in runs):
                self.add(tick, sum(gaps) / len(gaps), int(last - first) + 1, height, is_sure=True)

    def add(self, tick: int, period: float, length: int, height: float, is_sure: bool) -> None:
        """Expect more beats like the one that began at this tick, unless they are expected already."""
        tolerance = tolerance_of(period, length)
        is_known = any(abs(math.remainder(pulse.due - tick, period)) <= tolerance for pulse in self.known)
        if length <= tuning.BEAT_MOST_ROWS and not is_known:
            pulse = _Pulse(tick + period, period, length, height, is_sure)
            self.known = [*self.known[1 - tuning.MOST_PULSES :], pulse]
            self.next_due = -math.inf

    def is_due(self, tick: int) -> bool:
        """Whether a beat that has not yet come is due at this very tick."""
        return any(round(pulse.due) == tick and pulse.came_at is None for pulse in self.known)

    def observe(self, tick: int, value: float, before: float, leeway: int, follows_gap: bool) -> None:
        """Take a value and the one before it. A beat may be `leeway` ticks more out of time than is usual."""
        self.is_on_beat, self.missed_value = False, None
        self.next_due = math.inf
        for pulse in self.known:
            tolerance = tolerance_of(pulse.period, 1 + leeway)
            if tick >= pulse.due - tolerance:
                self._follow(pulse, tick, value, before, tolerance, follows_gap)
            self.next_due = min(self.next_due, pulse.due - tolerance)
        self.known = [pulse for pulse in self.known if pulse.misses < tuning.MOST_MISSES]
        if self.is_on_beat or self.missed_value is not None:  # the next row must clear them
            self.next_due = tick

    def _follow(
        self, pulse: _Pulse, tick: int, value: float, before: float, tolerance: float, follows_gap: bool
    ) -> None:
        """Take a row of the time in which a beat is due."""
        if pulse.base is None:
            pulse.base = before
        share = pulse.share_of_height(value)
        if pulse.came_at is None and (share > tuning.BEAT_LEAST_SHARE or follows_gap):  # it may have been in the gap
            pulse.came_at = round(pulse.due) if follows_gap else tick

        if pulse.came_at is not None:
            echo_rows = min(tuning.BEAT_ECHO_ROWS, pulse.period / 8)
            if tick <= pulse.came_at + pulse.length + echo_rows:
                self.is_on_beat |= -tuning.BEAT_LEAST_SHARE < share < tuning.ALIKE_SIZE
                return
            pulse.due, pulse.misses, pulse.is_sure = pulse.came_at, 0, True
        elif tick >= pulse.due + tolerance + pulse.length - 1:
            if pulse.is_sure:
                self.missed_value = pulse.base + pulse.height
            pulse.misses += 1 if pulse.is_sure else tuning.MOST_MISSES
        else:
            return
        pulse.due += pulse.period * max(math.ceil((tick - pulse.due) / pulse.period), 1)
        pulse.base = pulse.came_at = None

    def to_state(self) -> State:
        """Return all that has been learned, as JSON values."""
        return {
            "pulses": [list(astuple(pulse)) for pulse in self.known],
            "outliers": [list(run) for run in self._outliers],
            "irregularity": self._irregularity,
            "floor": [self.low, self.high],
            "next_due": self.next_due,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what `to_state` gave."""
        pulses = cls()
        pulses.known = [_Pulse(*fields) for fields in state["pulses"]]
        pulses._outliers = [list(run) for run in state["outliers"]]
        pulses._irregularity = state["irregularity"]
        pulses.low, pulses.high = state["floor"]
        pulses.next_due = state["next_due"]
        return pulses

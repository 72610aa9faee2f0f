"""The present moment of a log or of a stream of events, which tells how long a case has been silent."""

import math
import time

import numpy as np

from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats

HELD_BACK = 60  # seconds for which a program may hold back its output


def latest_time(log: Log) -> float:
    """The time that a log has reached, or NaN if it has no times."""
    return float(np.fmax.reduce(log.timestamps)) if log.has_details else math.nan


def present(log: Log, now: float | Floats | None = None) -> Floats:
    """For each case, the present moment: `now`, or else the log's latest time. It is never before the case's own."""
    lasts = log.timestamps[log.starts[1:] - 2] if log.has_details else np.full(len(log), np.nan)
    moments: Floats = np.fmax(lasts, latest_time(log) if now is None else now)
    return moments


class StreamClock:
    """The time that a stream has reached. It runs on in real time while events do not move it.

    Any one time may be mistyped, so the clock needs two witnesses. When an event follows one of another case, it moves
    on to the earlier of their times. It never goes back to an earlier event's time.
    """

    def __init__(self) -> None:
        self.is_set = False  # until then it only counts real seconds, from 0
        self._reached, self._reached_at = 0.0, time.monotonic()
        self._witness: tuple[str, float] | None = None  # the latest case and time, which nothing has borne out yet

    def now(self) -> float:
        """The time, in seconds."""
        return self._reached + time.monotonic() - self._reached_at

    def surely_now(self) -> float:
        """The time up to which all events must have arrived, or NaN if the clock is not set."""
        return max(self._reached, self.now() - HELD_BACK) if self.is_set else math.nan

    def hear(self, case: str, timestamp: float) -> None:
        """Take the time of an event, which is NaN if it has none."""
        if math.isnan(timestamp):
            return
        if self._witness and case != self._witness[0]:
            if timestamp == self._witness[1]:  # one line of a raw log may be in two cases, and is still one witness
                return
            self._move_to(min(timestamp, self._witness[1]))
        self._witness = case, timestamp

    def _move_to(self, timestamp: float) -> None:
        if timestamp > self._reached or not self.is_set:
            self.is_set, self._reached, self._reached_at = True, timestamp, time.monotonic()

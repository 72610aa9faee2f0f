"""The clock of a stream of events, which tells how long a case has been silent."""

import math
import time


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

"""Finds the keys that have fallen silent, as the other keys' rows or the wall clock show.

A detector learns of its own silence only from the row that ends it. This finds a silence while it lasts. It goes a row
at a time and is saved with the state, so that neither batches nor runs change what it finds.
"""

import math
from dataclasses import asdict, astuple, dataclass
from time import monotonic
from typing import NamedTuple, Self

from semdb.archive import State
from semdb.streams.detect.clock import GAP, LATE
from semdb.streams.run.rows import Key


class Silence(NamedTuple):
    """A key that has had no row for too long."""

    start: float  # by the key's own clock
    key: Key


@dataclass(slots=True)
class _LastRow:
    """What is known of a key from its latest row. Times are by the key's own clock, but for `shared_time`."""

    is_reported: bool  # as silent, since that row
    time: float
    sound_time: float = -math.inf  # of the latest row that was no leap
    lead: float = 0.0  # of the key's clock over the shared one
    shared_time: float = -math.inf  # when the row came
    silent_after: float = math.inf
    timeout: float = math.inf  # infinite while the key is too young to have one


@dataclass(slots=True)
class _Turns:
    """Counts turns, which are runs of rows with one key, to tell whether the keys are interleaved."""

    key: Key = None  # whose turn it is
    length: int = 0  # of that turn
    count: int = 0  # of the turns before it
    single_count: int = 0  # of those that had one row

    def add(self, key: Key) -> None:
        """Count a row."""
        if key != self.key:
            if self.length:
                self.count += 1
            if self.length == 1:
                self.single_count += 1
            self.key = key
            self.length = 0
        self.length += 1

    def are_interleaved(self) -> bool:
        """Even between the rows of a frequent key, those of a rare one stand alone, which is half of the turns."""
        return 3 * self.single_count >= self.count > 0


class Silences:
    """Follows every key's latest row, and reports each silence once.

    The keys share a clock that only their ordinary steps move, so a mistaken time silences no other key.
    A key's timeout runs from when its last row came, so it does not matter how far its own clock is off.
    """

    def __init__(self) -> None:
        self._last_rows: dict[Key, _LastRow] = {}
        self._turns = _Turns()
        self._shared_time = -math.inf  # until some key is old enough to have a timeout
        self._next_due = -math.inf  # no silence starts before this shared time
        self._started_at = monotonic()
        self._arrived_at: dict[Key, float] = {}  # by the wall clock

    def hear(self, key: Key, time: float, timing: str, silent_after: float | None) -> bool:
        """Take a row, and what its detector made of its time. Return whether the key had been reported as silent."""
        self._turns.add(key)
        last = self._last_rows.get(key)
        if last is None:
            last = self._last_rows[key] = _LastRow(is_reported=False, time=time)
        if self._shared_time == -math.inf and silent_after is not None:
            self._shared_time = time

        if timing != GAP and abs(time - last.time) < last.timeout < math.inf:  # an ordinary step
            last.sound_time = time
            self._shared_time = max(self._shared_time, time - last.lead)
        else:
            last.lead = max(time - self._shared_time, 0.0) if self._shared_time > -math.inf else 0.0
        last.time = time
        last.shared_time = self._shared_time
        self._arrived_at[key] = monotonic()

        if silent_after is not None:
            last.silent_after = silent_after
            if timing != LATE:
                last.timeout = silent_after - time
            self._next_due = min(self._next_due, self._shared_time + last.timeout)
        was_reported = last.is_reported
        last.is_reported = False
        return was_reported

    def postpone(self, key: Key, silent_after: float | None) -> None:
        """Move a key's timeout, as a newly marked span may have put its silence off."""
        last = self._last_rows.get(key)
        if last and last.timeout < math.inf and silent_after is not None:
            last.timeout += silent_after - last.silent_after
            last.silent_after = silent_after

    def after_row(self) -> list[Silence]:
        """Report the keys whose timeouts have passed on the shared clock. That holds only if keys are interleaved."""
        now = self._shared_time
        if now < self._next_due or not self._turns.are_interleaved():
            return []
        due = {key: last.shared_time + last.timeout for key, last in self._unreported() if last.timeout < math.inf}
        self._next_due = min((time for time in due.values() if time > now), default=math.inf)
        return self._report([key for key, time in due.items() if time <= now])

    def after_input(self) -> list[Silence]:
        """Report the keys that stopped early. Where each key's rows stand together, only the end shows that."""
        if self._turns.are_interleaved():
            return []
        end = max((last.sound_time for last in self._last_rows.values()), default=-math.inf)
        return self._report([key for key, last in self._unreported() if last.silent_after <= end])

    def while_idle(self, per_second: float) -> list[Silence]:
        """Report the keys whose timeouts have passed on the wall clock. A second is `per_second` units of time."""
        now = monotonic()
        keys = []
        for key, last in self._unreported():
            seconds = now - self._arrived_at.get(key, self._started_at)
            if seconds * per_second >= last.timeout:
                keys.append(key)
        return self._report(keys)

    def _unreported(self) -> list[tuple[Key, _LastRow]]:
        return [(key, last) for key, last in self._last_rows.items() if not last.is_reported]

    def _report(self, keys: list[Key]) -> list[Silence]:
        for key in keys:
            self._last_rows[key].is_reported = True
        silences = [Silence(self._last_rows[key].silent_after, key) for key in keys]
        return sorted(silences, key=lambda silence: silence.start)

    def to_state(self) -> State:
        """Return all but what the wall clock said, as JSON values."""
        return {
            "last_rows": [[key, *astuple(last)] for key, last in self._last_rows.items()],
            "shared_time": self._shared_time,
            "turns": asdict(self._turns),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what `to_state` gave."""
        silences = cls()
        for key, is_reported, *times in state["last_rows"]:
            silences._last_rows[key] = _LastRow(bool(is_reported), *map(float, times))
        silences._shared_time = float(state["shared_time"])
        turns = state["turns"]
        silences._turns = _Turns(turns["key"], int(turns["length"]), int(turns["count"]), int(turns["single_count"]))
        return silences

"""Finds the keys that have fallen silent, as the other keys' rows or the wall clock show.

A detector learns of its own silence only from the row that ends it. This finds a silence while it lasts. It goes a row
at a time and is saved with the state, so that neither batches nor runs change what it finds.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from fnmatch import fnmatchcase
from time import time as wall_time
from typing import NamedTuple, Self

from semdb.archive import State
from semdb.streams.detect.clock import GAP, LATE
from semdb.streams.run.rows import Key

_ZONES_APART = 15 * 3600  # seconds; local times may be so far from the wall clock, and still be of the present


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
    arrived_at: float = math.inf  # by the wall clock; infinite if that is unknown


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
    A key that matches one of the patterns in `retiring` is not reported. It is kept for `take_gone`.
    """

    def __init__(self, retiring: Sequence[str]) -> None:
        self._retiring = retiring
        self._last_rows: dict[Key, _LastRow] = {}
        self._turns = _Turns()
        self._shared_time = -math.inf  # until some key is old enough to have a timeout
        self._next_due = -math.inf  # no silence starts before this shared time
        self._started_at = wall_time()
        self._gone: set[Key] = set()

    def hear(self, key: Key, time: float, timing: str, silent_after: float | None) -> float | None:
        """Take a row, and what its detector made of its time. Return the start of any reported silence that it ends."""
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
        last.arrived_at = wall_time()
        reported = last.silent_after if last.is_reported else None
        last.is_reported = False
        self._gone.discard(key)

        if silent_after is not None:
            last.silent_after = silent_after
            if timing != LATE:
                last.timeout = silent_after - time
            self._next_due = min(self._next_due, self._shared_time + last.timeout)
        return reported

    def postpone(self, key: Key, silent_after: float | None) -> None:
        """Move a key's timeout, as a newly marked span may have put its silence off."""
        last = self._last_rows.get(key)
        if last and not last.is_reported and last.timeout < math.inf and silent_after is not None:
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
        """Report the keys whose timeouts have passed on the wall clock. A second is `per_second` units of time.

        The wait is counted from the start of the run at the earliest, as a backlog may still be on its way.
        """
        now = wall_time()
        keys = []
        for key, last in self._unreported():
            since = max(last.arrived_at, self._started_at) if last.arrived_at < math.inf else self._started_at
            if (now - since) * per_second >= last.timeout:
                keys.append(key)
        return self._report(keys)

    def after_empty_run(self, per_second: float) -> list[Silence]:
        """Report the keys whose timeouts have passed on the wall clock since earlier runs had their rows.

        Rows that were already old when they came are history, from which nothing more is expected.
        """
        if not per_second:  # the times are counts, of which the wall clock says nothing
            return []
        now = wall_time()
        keys = []
        for key, last in self._unreported():
            if last.arrived_at == math.inf:  # the wait can be counted only from now
                last.arrived_at = now
            seconds = last.timeout / per_second
            was_recent = last.arrived_at - last.time / per_second < _ZONES_APART + seconds
            if was_recent and now - last.arrived_at >= seconds:
                keys.append(key)
        return self._report(keys)

    def take_gone(self) -> list[tuple[Silence, bool]]:
        """Forget the silent keys that may be retired. Return each one's silence, and whether that was reported."""
        if not self._gone:
            return []
        # A key that never grew old enough for a timeout goes with the others, if it has been silent as long as they.
        timeout = max(self._last_rows[key].timeout for key in self._gone)
        gone = []
        for key, last in list(self._last_rows.items()):
            died_young = last.timeout == math.inf and last.shared_time + timeout < self._shared_time
            if key in self._gone or (died_young and self._may_retire(key)):
                del self._last_rows[key]
                gone.append((Silence(last.time if died_young else last.silent_after, key), last.is_reported))
        self._gone.clear()
        return gone

    def _may_retire(self, key: Key) -> bool:
        return key is not None and any(key == pattern or fnmatchcase(key, pattern) for pattern in self._retiring)

    def _unreported(self) -> list[tuple[Key, _LastRow]]:
        return [(key, last) for key, last in self._last_rows.items() if not last.is_reported]

    def _report(self, keys: list[Key]) -> list[Silence]:
        self._gone.update(filter(self._may_retire, keys))
        keys = [key for key in keys if key not in self._gone]
        for key in keys:
            self._last_rows[key].is_reported = True
        silences = [Silence(self._last_rows[key].silent_after, key) for key in keys]
        return sorted(silences, key=lambda silence: silence.start)

    def to_state(self) -> State:
        """Return all that is known of the keys, as JSON values."""
        return {
            "last_rows": [[key, *astuple(last)] for key, last in self._last_rows.items()],
            "shared_time": self._shared_time,
            "turns": asdict(self._turns),
        }

    @classmethod
    def from_state(cls, state: State, retiring: Sequence[str]) -> Self:
        """Rebuild what `to_state` gave."""
        silences = cls(retiring)
        for key, is_reported, *times in state["last_rows"]:
            silences._last_rows[key] = _LastRow(bool(is_reported), *map(float, times))
        reported = [key for key, last in silences._last_rows.items() if last.is_reported]
        silences._gone.update(filter(silences._may_retire, reported))
        silences._shared_time = float(state["shared_time"])
        turns = state["turns"]
        silences._turns = _Turns(turns["key"], int(turns["length"]), int(turns["count"]), int(turns["single_count"]))
        return silences

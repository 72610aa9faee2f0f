"""Keys that have fallen silent, as the other keys' rows or the wall clock show.

It goes a row at a time and is saved with the state, so that neither batches nor runs change what it finds.
"""

import math
import time
from dataclasses import astuple, dataclass

from semdb.archive import State
from semdb.streams.run.progress import Key

Silence = tuple[float, Key]  # when it started, by the key's own clock


@dataclass(slots=True)
class _LastRow:
    is_told: bool
    time: float
    sound_time: float = -math.inf  # of the latest row that was no leap
    lead: float = 0.0  # of the key's clock over the shared one
    shared_time: float = -math.inf  # when it came
    silent_after: float = math.inf
    timeout: float = math.inf  # infinite while the key is too young to have one


class Silences:
    """The keys share a clock that only their ordinary steps move, so a mistaken time silences no other key.

    A key's timeout runs from when its last row came, so it does not matter how far its own clock is off.
    """

    def __init__(self, state: State | None = None) -> None:
        state = state or {"keys": [], "now": -math.inf, "key": None, "runs": [0, 0, 0]}
        self._last = {key: _LastRow(bool(is_told), *map(float, times)) for key, is_told, *times in state["keys"]}
        self._now, self._next_due = float(state["now"]), -math.inf  # none is due earlier
        self._key: Key = state["key"]
        self._run_length, self._runs, self._single_runs = map(int, state["runs"])  # of rows with one key
        self._started_at, self._arrived_at = time.monotonic(), dict[Key, float]()

    def to_state(self) -> State:
        return {
            "keys": [[key, *astuple(last)] for key, last in self._last.items()],
            "now": self._now,
            "key": self._key,
            "runs": [self._run_length, self._runs, self._single_runs],
        }

    def hear(self, key: Key, moment: float, timing: str, silent_after: float | None) -> bool:
        """Take a row, and what its detector made of its time. Say whether the key had been reported silent."""
        if key != self._key:
            self._runs += self._run_length > 0
            self._single_runs += self._run_length == 1
            self._key, self._run_length = key, 0
        self._run_length += 1
        last = self._last.get(key) or self._last.setdefault(key, _LastRow(False, moment))
        if self._now == -math.inf and silent_after is not None:
            self._now = moment
        if timing == "gap" or not abs(moment - last.time) < last.timeout < math.inf:
            last.lead = max(moment - self._now, 0.0) if self._now > -math.inf else 0.0
        else:
            last.sound_time, self._now = moment, max(self._now, moment - last.lead)
        last.time, last.shared_time, self._arrived_at[key] = moment, self._now, time.monotonic()
        if silent_after is not None:
            last.silent_after = silent_after
            last.timeout = last.timeout if timing == "late" else silent_after - moment
            self._next_due = min(self._next_due, self._now + last.timeout)
        was_told, last.is_told = last.is_told, False
        return was_told

    def postpone(self, key: Key, silent_after: float | None) -> None:
        """A marked span may have put a key's silence off."""
        if silent_after is not None and (last := self._last.get(key)) and last.timeout < math.inf:
            last.timeout, last.silent_after = last.timeout + (silent_after - last.silent_after), silent_after

    def after_row(self) -> list[Silence]:
        if self._now < self._next_due or not self._keys_take_turns():
            return []
        due = {key: last.shared_time + last.timeout for key, last in self._untold() if last.timeout < math.inf}
        self._next_due = min((moment for moment in due.values() if moment > self._now), default=math.inf)
        return self._tell([key for key, moment in due.items() if moment <= self._now])

    def after_input(self) -> list[Silence]:
        """Where each key's rows stand together, only the end shows that no more are to come."""
        end = max((last.sound_time for last in self._last.values()), default=-math.inf)
        return self._tell(
            [key for key, last in self._untold() if last.silent_after <= end and not self._keys_take_turns()]
        )

    def while_idle(self, per_second: float) -> list[Silence]:
        """`per_second` is the count of the stream's units of time in a second."""
        now, arrived_at, started_at = time.monotonic(), self._arrived_at, self._started_at
        return self._tell(
            [
                key
                for key, last in self._untold()
                if (now - arrived_at.get(key, started_at)) * per_second >= last.timeout
            ]
        )

    def _keys_take_turns(self) -> bool:
        """Between the rows of a frequent key, those of a rare one stand alone: half of the runs."""
        return 3 * self._single_runs >= self._runs > 0

    def _untold(self) -> list[tuple[Key, _LastRow]]:
        return [(key, last) for key, last in self._last.items() if not last.is_told]

    def _tell(self, keys: list[Key]) -> list[Silence]:
        for key in keys:
            self._last[key].is_told = True
        return sorted(((self._last[key].silent_after, key) for key in keys), key=lambda silence: silence[0])

"""The starts and ends of a file's incidents, in order, with the silences of keys that have no row to tell of them."""

import math
import time
from collections.abc import Sequence

from semdb.streams.detectors import Detectors
from semdb.streams.incidents import SILENT, IncidentChange
from semdb.streams.progress import Key
from semdb.streams.rows import AlarmRow, Row
from semdb.streams.stamps import Timestamps


class Alarms:
    def __init__(self, detectors: Detectors, stamps: Timestamps | None) -> None:
        self._detectors, self._stamps = detectors, stamps
        self._now, self._arrived_at = -math.inf, 0.0
        self._key: Key = None
        self._rows = self._turns = 0

    def of_rows(self, rows: Sequence[Row], is_last: bool) -> list[AlarmRow]:
        """A silence stands before the first row that is later than its start, however the rows came in batches."""
        found: list[tuple[tuple[float, int, str], AlarmRow]] = []
        heard: dict[Key, tuple[float, float]] = {}
        for row in rows:
            self._turns, self._key = self._turns + (row.key != self._key), row.key
            if row.time is not None:
                if row.time > self._now and not _leaps(row):
                    self._now = row.time
                heard[row.key] = row.time, self._now
            for change in row.reading.changes:
                if change.time is None:
                    found.append(((self._now, 1, ""), AlarmRow(row.timestamp, row.key, change)))
                else:
                    place = (change.time, 0, row.key or "") if change.time <= self._now else (self._now, 1, "")
                    found.append((place, self._between_rows(row.key, change)))
        if rows:
            self._rows, self._arrived_at = self._rows + len(rows), time.monotonic()
        keys_take_turns = 2 * self._turns > self._rows
        if keys_take_turns:
            for key, (own_time, now) in heard.items():
                self._detectors.allow_for_lag(key, own_time, now)
        if is_last or keys_take_turns:  # if series stand one after another, a key's rows may yet come
            for key, change in self._detectors.silences(self._now):
                found.append(((change.time or 0.0, 0, key or ""), self._between_rows(key, change)))
        return [alarm for _, alarm in sorted(found, key=lambda pair: pair[0])]

    def while_idle(self) -> list[AlarmRow]:
        """The stream's clock runs on from its last row, so neither its zone nor a steady lag matters."""
        if not (self._stamps and self._stamps.per_second and self._rows):
            return []
        now = self._now + (time.monotonic() - self._arrived_at) * self._stamps.per_second
        return [self._between_rows(key, change) for key, change in self._detectors.silences(now)]

    def _between_rows(self, key: Key, change: IncidentChange) -> AlarmRow:
        assert self._stamps and change.time is not None
        return AlarmRow(self._stamps.spelled(change.time), key, change)


def _leaps(row: Row) -> bool:
    """Its time may be a mistake, so it alone must not make the other keys silent."""
    return row.reading.timing == "gap" or any(change.reason == SILENT for change in row.reading.changes)

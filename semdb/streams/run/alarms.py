"""Puts the starts and ends of a file's incidents in order, with the silences of keys that have no row to show them."""

from collections.abc import Sequence

from semdb.streams.detect.incidents import SILENT, silence_end, silence_start
from semdb.streams.run.rows import AlarmRow, Row
from semdb.streams.run.silences import Silence, Silences
from semdb.streams.run.timestamps import Timestamps


class Alarms:
    """Merges what each key's detector reports with what `Silences` finds, so that no silence is reported twice."""

    def __init__(self, silences: Silences, timestamps: Timestamps | None) -> None:
        self._silences = silences
        self._timestamps = timestamps

    def of_rows(self, rows: Sequence[Row], silent_afters: Sequence[float | None], is_last: bool) -> list[AlarmRow]:
        """Return the starts and ends that go with a batch of rows. A silence stands before the row that shows it."""
        alarms: list[AlarmRow] = []
        for (timestamp, time, key, _, reading), silent_after in zip(rows, silent_afters, strict=True):
            changes = reading.changes
            if time is not None:
                was_reported = self._silences.hear(key, time, reading.timing, silent_after)
                if changes and changes[0].time is not None:  # the row breaks a silence, whose start comes first
                    if not was_reported:
                        alarms += self._starts([Silence(changes[0].time, key)])
                    changes = changes[1:]
                if was_reported and not (changes and changes[0].reason == SILENT):  # the rows were only slow to arrive
                    changes = (silence_end(), *changes)
                if silences := self._silences.after_row():
                    alarms += self._starts(silences)
            for change in changes:
                alarms.append(AlarmRow(timestamp, key, change))
        if is_last:
            alarms += self._starts(self._silences.after_input())
        return alarms

    def while_idle(self) -> list[AlarmRow]:
        """Return the starts of the silences that the wall clock shows."""
        if not self._timestamps:
            return []
        return self._starts(self._silences.while_idle(self._timestamps.per_second))

    def _starts(self, silences: list[Silence]) -> list[AlarmRow]:
        if not self._timestamps:
            return []
        return [AlarmRow(self._timestamps.spelled(start), key, silence_start(start)) for start, key in silences]

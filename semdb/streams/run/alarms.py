"""The starts and ends of a file's incidents, in order, with the silences of keys that have no row to tell of them."""

from collections.abc import Sequence

from semdb.streams.detect.incidents import SILENCE_END, SILENT, silence_at
from semdb.streams.run.rows import AlarmRow, Row
from semdb.streams.run.silences import Silence, Silences
from semdb.streams.run.timestamps import Timestamps


class Alarms:
    def __init__(self, silences: Silences, stamps: Timestamps | None) -> None:
        self._silences, self._stamps = silences, stamps

    def of_rows(self, rows: Sequence[Row], silent_afters: Sequence[float | None], is_last: bool) -> list[AlarmRow]:
        """A silence stands before the row that shows it."""
        found, silences = list[AlarmRow](), self._silences
        for (timestamp, moment, key, _, reading), silent_after in zip(rows, silent_afters, strict=True):
            changes = reading.changes
            if moment is not None:
                was_told = silences.hear(key, moment, reading.timing, silent_after)
                if changes and changes[0].time is not None:  # the row breaks a silence
                    found += [] if was_told else self._starts([(changes[0].time, key)])
                    changes = changes[1:]
                if was_told and not (changes and changes[0].reason == SILENT):  # the rows were only slow to arrive
                    changes = (SILENCE_END, *changes)
                if started := silences.after_row():
                    found += self._starts(started)
            for change in changes:
                found.append(AlarmRow(timestamp, key, change))
        return found + self._starts(silences.after_input()) if is_last else found

    def while_idle(self) -> list[AlarmRow]:
        return self._starts(self._silences.while_idle(self._stamps.per_second)) if self._stamps else []

    def _starts(self, silences: list[Silence]) -> list[AlarmRow]:
        stamps = self._stamps
        return [AlarmRow(stamps.spelled(start), key, silence_at(start)) for start, key in silences if stamps]

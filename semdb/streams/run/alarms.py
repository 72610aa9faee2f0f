"""Puts the changes of a file's incidents in order, with the silences of keys that have no row to show them."""

import hashlib
import json
from collections.abc import Sequence

from semdb.streams.detect.incidents import SILENT, IncidentChange, silence_end, silence_start
from semdb.streams.run.rows import AlarmRow, Key, Row
from semdb.streams.run.silences import Silence, Silences
from semdb.streams.run.timestamps import TimeScale

RETIRED = "retired"  # the reason of the end of an incident whose key has gone for good


def incident_id(origin: str, key: Key, column: str | None, since: float) -> str:
    """The id that all lines of one incident share, in any run. `origin` tells a file from the others of its run."""
    return hashlib.sha256(json.dumps([origin, key, column, float(since)]).encode()).hexdigest()[:16]


class Alarms:
    """Merges what each key's detector reports with what `Silences` finds, so that no silence is reported twice.

    `scale` is that of the file's times.
    """

    def __init__(self, silences: Silences, scale: TimeScale) -> None:
        self._silences = silences
        self.scale = scale

    def of_rows(self, rows: Sequence[Row], silent_afters: Sequence[float | None], is_last: bool) -> list[AlarmRow]:
        """Return the changes that go with a batch of rows. A silence stands before the row that shows it."""
        alarms: list[AlarmRow] = []
        for (timestamp, time, key, _, reading), silent_after in zip(rows, silent_afters, strict=True):
            changes = reading.changes
            if time is not None:
                reported = self._silences.hear(key, time, reading.timing, silent_after)
                if changes and changes[0].time is not None:  # the row breaks a silence, whose start comes first
                    if reported is None:
                        alarms += self._starts([Silence(changes[0].time, key)])
                    changes = changes[1:]
                if reported is not None:
                    changes = _with_end_of_silence(changes, reported)
                if silences := self._silences.after_row():
                    alarms += self._starts(silences)
            for change in changes:
                alarms.append(AlarmRow(timestamp, key, change))
        if is_last:
            alarms += self._starts(self._silences.after_input())
        return alarms

    def while_idle(self) -> list[AlarmRow]:
        """Return the starts of the silences that the wall clock shows while a pipe brings no row."""
        return self._starts(self._silences.while_idle(self.scale.per_second))

    def after_empty_run(self) -> list[AlarmRow]:
        """Return the starts of the silences that the wall clock shows when a run has had no new row."""
        return self._starts(self._silences.after_empty_run(self.scale.per_second))

    def of_retiring(self, gone: Silence, is_reported: bool, open_incidents: list[IncidentChange]) -> list[AlarmRow]:
        """Return the ends of all the incidents of a key that is retired."""
        ends = [*open_incidents, silence_end(gone.start)] if is_reported else open_incidents
        return [AlarmRow(self.scale.spelled(gone.start), gone.key, end._replace(reason=RETIRED)) for end in ends]

    def _starts(self, silences: list[Silence]) -> list[AlarmRow]:
        return [AlarmRow(self.scale.spelled(start), key, silence_start(start)) for start, key in silences]


def _with_end_of_silence(changes: tuple[IncidentChange, ...], since: float) -> tuple[IncidentChange, ...]:
    """A row's changes, led by the end of a reported silence. Its detector saw none if the rows were only slow."""
    if changes and changes[0].reason == SILENT:
        return changes[0]._replace(since=since), *changes[1:]
    return silence_end(since), *changes

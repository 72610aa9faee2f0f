"""What there is to say about a file once it has been watched."""

from collections import Counter, deque
from collections.abc import Iterable

from semdb.errors import counted, listed
from semdb.streams.detect.incidents import START
from semdb.streams.detect.tuning import WARM_UP
from semdb.streams.run.columns import ColumnRoles
from semdb.streams.run.rows import AlarmRow, Row

_ALARMS_SHOWN = 10
_BAD_CELLS, _BAD_ROWS = "bad cells, taken as missing", "bad rows, passed over"
_REMARKS = {
    "missing": "rows with a missing value: {count:,}, first at {first}",
    "gap": "gaps in time: {count:,}, first before {first}",
    "repeated": "repeated timestamps: {count:,}, first at {first}; if the rows are of several streams, use --key",
    "late": "timestamps out of order: {count:,}, first at {first}; rows are taken as they come, oldest first",
}


class Summary:
    """Counts rows, alarms and irregular rows, and keeps the latest alarms."""

    def __init__(self) -> None:
        self.columns: ColumnRoles | None = None
        self.rows = self.alarms = self.skipped = self.differing = 0
        self.waits = False  # the last line had no line end
        self._bad: Counter[str | None] = Counter()  # the cells of each column; for None, whole rows
        self._first_bad: dict[str | None, str] = {}
        self.was_sorted = False  # the rows stood newest first, or shuffled
        self.latest_alarms: deque[AlarmRow] = deque(maxlen=_ALARMS_SHOWN)
        self.irregular: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add_bad(self, column: str | None, error: str) -> int:
        """Count a bad cell, or with no column a bad row. Give the count so far."""
        self._bad[column] += 1
        self._first_bad.setdefault(column, error)
        return self._bad[column]

    def add(self, rows: Iterable[Row], alarms: Iterable[AlarmRow]) -> None:
        for alarm in alarms:
            if alarm.change.kind == START:
                self.alarms += 1
                self.latest_alarms.append(alarm)
        for row in rows:
            self.rows += 1
            if row.reading.timing:
                self._count(row.reading.timing, row)
            if None in row.values:
                self._count("missing", row)

    def bad_cell_lines(self) -> list[str]:
        return [
            f"{_BAD_CELLS if column else _BAD_ROWS}: {count:,}, first at {self._first_bad[column]}"
            for column, count in self._bad.items()
        ]

    def lines(self, name: str) -> list[str]:
        waits = ["the last line has no line end, so it waits for the next run"] * self.waits
        if self.columns is None:
            return [f"{name}: {line}" for line in waits or ["there are no rows yet"]]
        watched = listed(self.columns.values)
        watched += f" for each {self.columns.key}" if self.columns.key else ""
        lines = [f"{counted(self.alarms, 'alarm')} in {counted(self.rows, 'row')} of {watched}"]
        if self.alarms > _ALARMS_SHOWN:
            lines[0] += f"; the last {_ALARMS_SHOWN}:"
        for timestamp, key, change in self.latest_alarms:
            stream = "" if key is None else f"{key}  "
            column = "" if change.column is None else f"{change.column}: "
            lines.append(f"{timestamp}  {stream}{change.anomaly_score:.2f}  {column}{change.reason}")
        lines += self.bad_cell_lines()
        for kind, count in self.irregular.items():
            lines.append(_REMARKS[kind].format(count=count, first=self._first[kind]))
        lines += ["the rows did not stand oldest first, so they were sorted by time"] * self.was_sorted
        if self.skipped:
            lines.append(f"passed over {counted(self.skipped, 'row')} that the saved state had seen")
            lines[-1] += f"; {self.differing:,} of them by time alone, as the rest differs" * bool(self.differing)
        elif 0 < self.rows <= WARM_UP and not self.alarms:
            lines.append(f"a stream's first {WARM_UP} rows are only learned from")
        return [f"{name}: {lines[0]}", *(f"  {line}" for line in lines[1:] + waits)]

    def _count(self, kind: str, row: Row) -> None:
        self.irregular[kind] += 1
        self._first.setdefault(kind, row.timestamp)

"""What there is to say about a file once it has been watched."""

from collections import Counter, deque
from collections.abc import Iterable

from semdb.errors import counted, listed
from semdb.streams.detect.clock import GAP, LATE, REPEATED
from semdb.streams.detect.incidents import ALARMS, END, WORSE
from semdb.streams.detect.model import A_CYCLE, NEW_NORMAL
from semdb.streams.detect.tuning import WARM_UP
from semdb.streams.run.columns import ColumnRoles
from semdb.streams.run.rows import AlarmRow, Row

_ALARMS_SHOWN = 10
_MISSING = "missing"
_IRREGULARITIES = {
    _MISSING: "rows with a missing value: {count:,}, first at {first}",
    GAP: "gaps in time: {count:,}, first before {first}",
    REPEATED: "repeated timestamps: {count:,}, first at {first}; if the rows are of several streams, use --key",
    LATE: "timestamps out of order: {count:,}, first at {first}; rows are taken as they come, oldest first",
}
_WAITS = "the last line has no line end, so it waits for the next run"


class Summary:
    """Counts a source's rows, alarms and irregular rows in this run, and keeps its latest alarms."""

    def __init__(self) -> None:
        self.columns: ColumnRoles | None = None  # until the source has a row
        self.rows = 0
        self.alarms = 0
        self.latest_alarms: deque[AlarmRow] = deque(maxlen=_ALARMS_SHOWN)
        self.latest_adoptions: deque[AlarmRow] = deque(maxlen=_ALARMS_SHOWN)  # of something unusual as normal
        self.retired: list[str] = []  # keys
        self.skipped = 0  # rows that the saved state had seen
        self.differing = 0  # those of them that were known by their times alone
        self.waits = False  # the last line had no line end
        self.was_sorted = False  # the rows stood newest first, or shuffled
        self.irregular: Counter[str] = Counter()
        self._first_irregular: dict[str, str] = {}  # its timestamp
        self._bad: Counter[str | None] = Counter()  # the cells of each column; for None, whole rows
        self._first_bad: dict[str | None, str] = {}  # its error

    def add(self, rows: Iterable[Row], alarms: Iterable[AlarmRow]) -> None:
        """Count some rows, and the alarms that go with them."""
        for alarm in alarms:
            if alarm.change.kind in ALARMS:
                self.alarms += 1
                self.latest_alarms.append(alarm)
            elif alarm.change.reason in (NEW_NORMAL, A_CYCLE):
                self.latest_adoptions.append(alarm)
        for row in rows:
            self.rows += 1
            if row.reading.timing:
                self._add_irregular(row.reading.timing, row)
            if None in row.values:
                self._add_irregular(_MISSING, row)

    def add_bad(self, column: str | None, error: str) -> int:
        """Count a bad cell, or with no column a bad row. Return the count so far."""
        self._bad[column] += 1
        self._first_bad.setdefault(column, error)
        return self._bad[column]

    def bad_cell_lines(self) -> list[str]:
        """Return a line for each column that had bad cells, and one for bad rows."""
        lines = []
        for column, count in self._bad.items():
            what = "bad cells, taken as missing" if column else "bad rows, passed over"
            lines.append(f"{what}: {count:,}, first at {self._first_bad[column]}")
        return lines

    def lines(self, name: str) -> list[str]:
        """Return the whole summary, of the source with this name."""
        if self.columns is None:
            no_rows = "no row came" if self.alarms else "there are no rows yet"
            headline = _WAITS if self.waits else no_rows
            return [f"{name}: {headline}", *(f"  {_alarm_line(alarm)}" for alarm in self.latest_alarms)]
        details = [
            *map(_alarm_line, [*self.latest_alarms, *self.latest_adoptions]),
            *self.bad_cell_lines(),
            *self._remarks(),
        ]
        return [f"{name}: {self._headline(self.columns)}", *(f"  {line}" for line in details)]

    def _headline(self, columns: ColumnRoles) -> str:
        headline = f"{counted(self.alarms, 'alarm')} in {counted(self.rows, 'row')} of {listed(columns.values)}"
        if columns.key:
            headline += f" for each {columns.key}"
        if self.alarms > _ALARMS_SHOWN:
            headline += f"; the last {_ALARMS_SHOWN}:"
        return headline

    def _remarks(self) -> list[str]:
        remarks = [
            _IRREGULARITIES[kind].format(count=count, first=self._first_irregular[kind])
            for kind, count in self.irregular.items()
        ]
        if self.retired:
            remarks.append(f"retired {counted(len(self.retired), 'key')}: {listed(self.retired)}")
        if self.was_sorted:
            remarks.append("the rows did not stand oldest first, so they were sorted by time")
        if self.skipped:
            remarks.append(f"passed over {counted(self.skipped, 'row')} that the saved state had seen")
            if self.differing:
                remarks[-1] += f"; {self.differing:,} of them by time alone, as the rest differs"
        elif 0 < self.rows <= WARM_UP and not self.alarms:
            remarks.append(f"a stream's first {WARM_UP} rows are only learned from")
        if self.waits:
            remarks.append(_WAITS)
        return remarks

    def _add_irregular(self, kind: str, row: Row) -> None:
        self.irregular[kind] += 1
        self._first_irregular.setdefault(kind, row.timestamp)


def _alarm_line(alarm: AlarmRow) -> str:
    change = alarm.change
    key = "" if alarm.key is None else f"{alarm.key}  "
    column = "" if change.column is None else f"{change.column}: "
    score = "" if change.kind == END else f"{change.anomaly_score:.2f}  "
    worse = ", and much worse" if change.kind == WORSE else ""
    return f"{alarm.timestamp}  {key}{score}{column}{change.reason}{worse}"

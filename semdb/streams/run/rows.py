"""What watching gives: a result for each row, and a line for each start and end of an incident."""

from typing import NamedTuple

from semdb.streams.detect.incidents import IncidentChange
from semdb.streams.detector import Reading, Value


class Row(NamedTuple):
    """A row of input, and what its detector made of it."""

    timestamp: str  # as the file spells it; the row's number if it has no times
    time: float | None  # seconds since 1970, or the bare number in the file
    key: str | None
    values: list[Value]  # one for each of `Source.columns.values`
    reading: Reading


class AlarmRow(NamedTuple):
    timestamp: str
    key: str | None
    change: IncidentChange

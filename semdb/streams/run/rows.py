"""What watching gives: a result for each row, and one for each change of an incident."""

from typing import NamedTuple

from semdb.streams.detect.incidents import IncidentChange
from semdb.streams.detect.inputs import Value
from semdb.streams.detector import Reading

Key = str | None  # which of a file's streams a row belongs to; None if the file is one stream


class Row(NamedTuple):
    """A row of input, and what its detector made of it."""

    timestamp: str  # as the file spells it; the row's number if it has no times
    time: float | None  # seconds since 1970, or the bare number in the file
    key: Key
    values: list[Value]  # one for each of `Source.columns.values`
    reading: Reading


class AlarmRow(NamedTuple):
    """A change of an incident, with when it was and in which stream."""

    timestamp: str
    key: Key
    change: IncidentChange

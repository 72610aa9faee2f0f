"""A log as invariants see it: how often and where each event occurs, and each event's time and attributes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.data.log import Flags, Log
from semdb.values.vectors import Floats, Ints

ANY = ""  # in place of an event, it stands for every event; users write it `*`
NEVER = np.iinfo(np.int32).max  # the first position of an event that does not occur
_TRACES_AT_ONCE = 1024  # to keep a large log's memory down
_ALL = slice(None)


class Profile:
    """How often some events occur in some traces, and where they do so first and last.

    Each property is an array with a row for each trace and a column for each event. For the trace "a b a":

        event   count   first   last
        a       2       0       2
        b       1       1       1
        c       0       NEVER   -1
        ANY     3       0       2
    """

    def __init__(self, tables: list[Ints], rows: Ints | slice = _ALL, columns: Ints | slice = _ALL) -> None:
        """The `tables` are the counts, first and last positions. Their column 0 is ANY."""
        self._count, self._first, self._last = tables
        self._rows, self._columns = rows, columns

    @classmethod
    def in_parts(cls, log: Log, events: list[str]) -> Iterator[Profile]:
        """The profiles of a log's traces, a part of them at a time. The `events` begin with ANY."""
        columns = {event: column for column, event in enumerate(events)}
        column_of = np.array([columns.get(word, 0) for word in log.words])
        for row in range(0, len(log), _TRACES_AT_ONCE):
            starts = log.starts[row : row + _TRACES_AT_ONCE + 1]
            yield cls(_tables(column_of[log.tokens[starts[0] : starts[-1]]], starts - starts[0], len(events)))

    @classmethod
    def whole(cls, log: Log, events: list[str]) -> Profile:
        """The profile of all of a log's traces, of which there must be some."""
        parts = [(part.count, part.first, part.last) for part in cls.in_parts(log, events)]
        return cls([np.concatenate(tables) for tables in zip(*parts, strict=True)])

    def select(self, columns: Ints | slice, rows: Ints | slice = _ALL) -> Profile:
        """The profile of some of the events and traces, numbered as in the whole. It copies nothing until read."""
        return Profile([self._count, self._first, self._last], rows, columns)

    def __len__(self) -> int:
        return len(self.length)

    @property
    def count(self) -> Ints:
        """How often the event occurs."""
        return self._count[:, self._columns][self._rows]

    @property
    def occurs(self) -> Flags:
        """Whether it occurs at all."""
        return self.count > 0

    @property
    def first(self) -> Ints:
        """Its first position, counted from 0, or NEVER."""
        return self._first[:, self._columns][self._rows]

    @property
    def last(self) -> Ints:
        """Its last position, or -1."""
        return self._last[:, self._columns][self._rows]

    @property
    def length(self) -> Ints:
        """The number of events in the trace, as one column."""
        return self._count[:, :1][self._rows]


def _tables(columns: Ints, starts: Ints, width: int) -> list[Ints]:
    """The tables of a profile, given the column of the event at each position, and where each trace starts."""
    sizes = np.diff(starts)
    cells = np.arange(len(sizes)).repeat(sizes) * width + columns
    positions = (np.arange(len(columns)) - starts[:-1].repeat(sizes)).astype(np.int32)
    count = np.bincount(cells, minlength=len(sizes) * width).astype(np.int32)
    first = np.full(len(count), NEVER, np.int32)
    last = np.full(len(count), -1, np.int32)
    np.minimum.at(first, cells, positions)
    np.maximum.at(last, cells, positions)
    lengths = sizes - 1  # a trace's end is no event
    count[::width], first[::width], last[::width] = lengths, 0, lengths - 1
    return [table.reshape(-1, width) for table in (count, first, last)]


class Events:
    """The events of a log of cases, found by name, for the invariants on times and attributes."""

    def __init__(self, cases: Log) -> None:
        self.cases = cases
        self._cases_by_value: dict[str, Ints] = {}

    @cached_property
    def waits(self) -> Floats:
        """For each position, the seconds since the event before it, or NaN."""
        return self.cases.waits()

    @cached_property
    def positions(self) -> dict[str, Ints]:
        """The positions of each event that occurs, and of ANY."""
        order = np.argsort(self.cases.tokens, kind="stable")
        edges = self.cases.tokens[order].searchsorted(np.arange(len(self.cases.words) + 1)).tolist()
        found = {word: order[edges[token] : edges[token + 1]] for token, word in enumerate(self.cases.words)}
        found[ANY] = order[edges[1] :]
        return {word: positions for word, positions in found.items() if len(positions)}

    def rows(self, positions: Ints) -> Ints:
        """The case that each position lies in."""
        return self.cases.starts.searchsorted(positions, "right") - 1

    @cached_property
    def long_case(self) -> float:
        """The seconds that nearly all cases take less than, from first event to last. Some must have times."""
        times, starts = self.cases.timestamps, self.cases.starts
        return float(np.nanquantile(times[starts[1:] - 2] - times[starts[:-1]], tuning.LONG_CASE_QUANTILE))

    def share_at_one_time(self, event: str, other: str) -> float:
        """The share of an event's occurrences that have the very time of the other event, in the same case."""
        if event not in self.positions or other not in self.positions:
            return 0.0
        return float(np.isin(self._moments[self.positions[event]], self._moments[self.positions[other]]).mean())

    @cached_property
    def _moments(self) -> Ints:
        """A number for each position, which the events of one case and one time share."""
        return np.cumsum(self.waits != 0)

    def cases_by_value(self, attribute: str, event: str = ANY) -> Ints:
        """For each value of an attribute, the number of cases in which an event has it. The missing value has 0."""
        if event == ANY and attribute in self._cases_by_value:
            return self._cases_by_value[attribute]
        values, codes = self.cases.attributes[attribute]
        positions = self.positions[event]
        positions = positions[codes[positions] > 0]
        pairs = np.unique(self.rows(positions).astype(np.int64) * len(values) + codes[positions])
        counts = np.bincount(pairs % len(values), minlength=len(values))
        if event == ANY:
            self._cases_by_value[attribute] = counts
        return counts

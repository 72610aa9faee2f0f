"""`Log`, the one holder of traces: those of a file, those asked about, and those that a model has learned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import chain, count, pairwise, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.sequences.data.hashing import trace_hashes
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.raw_lines import JoinedLines, RawLine, RawLines
from semdb.sequences.data.spans import SpanTable
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings

MOST_TOKENS = 2_000_000_000  # positions are 32-bit
NEGLIGIBLE = 1e-9  # what is left of a count such as 0.1 + 0.2 - 0.3
_OPENING = -2  # no token

Flags = NDArray[np.bool_]
Statuses = NDArray[np.uint8]  # each a `Status`
Attribute = tuple[list[str], Ints]  # its values, of which the first is "" for none; and which one each position has
# What happened, when, and its attributes; for an event of a raw log, also its line.
Event = tuple[str, float, dict[str, str]] | tuple[str, float, dict[str, str], RawLine]


class LogSource(NamedTuple):
    """How a log was read."""

    columns: Mapping[str, str] = {}  # of a table: those that were used as case, event and time
    grouping: LogSettings | None = None  # of raw log lines: how they were put into cases
    other_columns: Sequence[str] = ()  # of a table, if its attributes were sought among them
    has_named_attributes: bool = False  # by the user

    @property
    def window(self) -> str | None:
        """The number of lines or the period by which a raw log was cut into cases, if it was."""
        return self.grouping.window if self.grouping else None


class Status(IntEnum):
    """Whether a case has ended. Snapshots hold these numbers."""

    FINISHED = 0  # it was said to have ended, or has no times to judge by
    OPEN = 1
    SEEMS_ENDED = 2  # a guess, which later data may change


@dataclass(frozen=True, eq=False)
class Log:
    """Traces of events in flat arrays, with optional names, times and attributes. It never changes.

    `tokens` holds the traces one after another, with BOUNDARY before the first and after each, and a *position* is
    an index into it. The traces "a b" and "b" are:

        words    ["", "a", "b"]
        tokens   [0, 1, 2, 0, 2, 0]
        starts   [1, 4, 6]

    So the trace in row n is `tokens[starts[n] : starts[n + 1]]`, with its end. It stands for `counts[n]` traces, and
    a count below 0 is a change that forgets. `numbers[n]` is its line, in a file or among a model's `line` rules, or
    0 if it has none yet. Timestamps and attributes have an entry for each position.

    A log of *variants* has each distinct trace once; `distinct` makes one.
    """

    words: list[str]
    tokens: Ints
    starts: Ints
    counts: Floats
    numbers: Ints
    source: LogSource = field(default=LogSource())
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # These are None where they were not given, so that a large text takes no room for them.
    _names: list[str] | None = None
    _timestamps: Floats | None = None
    _statuses: Statuses | None = None
    _raw_lines: tuple[RawLines, Ints] | None = None  # with the index of each position's line, or -1

    @classmethod
    def of(cls, traces: Iterable[Sequence[str]]) -> Log:
        """The log of some lists of words, as lines 1, 2, 3 and so on."""
        token_of = defaultdict[str | None, int](count().__next__)  # None comes first, so it is BOUNDARY
        traces_and_ends = chain.from_iterable(zip(traces, repeat([None])))
        words = chain([None], chain.from_iterable(traces_and_ends))
        tokens = np.fromiter(map(token_of.__getitem__, words), np.int32)
        if "" in token_of:
            raise SemdbError("a token cannot be empty")
        starts = _starts_in(tokens)
        numbers = np.arange(1, len(starts), dtype=np.int32)
        return cls([str(word or "") for word in token_of], tokens, starts, np.ones(len(numbers)), numbers)

    @classmethod
    def of_tokens(
        cls, words: list[str], tokens: Ints, counts: Floats | None = None, numbers: Ints | None = None
    ) -> Log:
        """The log of an array of tokens. By default each trace counts once and has no line number."""
        starts = _starts_in(tokens)
        counts = np.ones(len(starts) - 1) if counts is None else counts
        numbers = np.zeros(len(counts), np.int32) if numbers is None else numbers.astype(np.int32, copy=False)
        return cls(words, tokens.astype(np.int32, copy=False), starts, counts, numbers)

    @classmethod
    def of_events(cls, names: list[str], cases: Sequence[Sequence[Event]]) -> Log:
        """The log of some named cases, each a list of events."""
        gap: Event = ("", np.nan, {})
        events = [gap, *(event for case in cases for event in (*case, gap))]
        attributes = {}
        for name in dict.fromkeys(name for event in events for name in event[2]):
            values = Lexicon()
            attributes[name] = values.words, values.add([event[2].get(name, "") for event in events])
        timestamps = np.array([event[1] for event in events], float)
        log = cls.of([event[0] for event in case] for case in cases)
        if lines := [event[3] for event in events if len(event) == 4]:
            has_line = np.array([len(event) == 4 for event in events])
            log = replace(log, _raw_lines=(lines, np.where(has_line, has_line.cumsum() - 1, -1)))
        return log.with_details(names=names, timestamps=timestamps, attributes=attributes)

    @classmethod
    def empty(cls, words: list[str]) -> Log:
        """A log with these words and no traces."""
        return cls(words, *_NO_TRACES)

    @classmethod
    def joined(cls, logs: Sequence[Log]) -> Log:
        """The traces of one or more logs in turn. Logs that share one list of words keep their tokens."""
        logs = [log for log in logs if len(log)] or logs[:1]
        if len(logs) == 1:
            return logs[0]
        words, tokens = _joined_column([(log.words, log.tokens) for log in logs])
        counts, numbers = np.concatenate([log.counts for log in logs]), np.concatenate([log.numbers for log in logs])
        whole = cls.of_tokens(words, tokens, counts, numbers)
        if any(log._names is not None for log in logs):
            whole = whole.with_details(names=[name for log in logs for name in log.names])
        if any(log._statuses is not None for log in logs):
            whole = whole.with_details(statuses=np.concatenate([log.statuses for log in logs]))
        if any(log.has_raw_lines for log in logs):
            whole = replace(whole, _raw_lines=_joined_raw_lines(logs))
        if not any(log.has_details for log in logs):
            return whole
        attribute_names = dict.fromkeys(name for log in logs for name in log.attributes)
        return whole.with_details(
            timestamps=_end_to_end([log.timestamps for log in logs]),
            attributes={name: _joined_column([log.attribute(name) for log in logs]) for name in attribute_names},
        )

    # What it holds

    def __len__(self) -> int:
        """The number of rows, whatever their counts."""
        return len(self.counts)

    @property
    def has_details(self) -> bool:
        """Whether it was given times or attributes."""
        return self._timestamps is not None or bool(self.attributes)

    @property
    def has_raw_lines(self) -> bool:
        """Whether it carries the lines of a raw log as they were written."""
        return self._raw_lines is not None

    @property
    def has_cases(self) -> bool:
        """Whether its traces are cases that may go on in another file, so that a model keeps them one by one."""
        if self.has_details:
            return True
        return self._names is not None and not self.source.window and self.named_by == "case"

    @property
    def named_by(self) -> str:
        """What the `names` are: "case" or "line"."""
        return "case" if self.source.columns or self.source.grouping or self.has_details else "line"

    @cached_property
    def names(self) -> list[str]:
        """The name of each trace: its case, or else its line number."""
        return list(map(str, self.numbers.tolist())) if self._names is None else self._names

    @cached_property
    def timestamps(self) -> Floats:
        """For each position, seconds since 1970, or NaN where that is not known."""
        return np.full(len(self.tokens), np.nan) if self._timestamps is None else self._timestamps

    @property
    def statuses(self) -> Statuses:
        """For each trace, its `Status`."""
        return np.zeros(len(self), np.uint8) if self._statuses is None else self._statuses

    @property
    def is_open(self) -> Flags:
        """For each trace, whether it is taken not to have ended yet."""
        return np.equal(self.statuses, Status.OPEN)

    @property
    def lengths(self) -> Ints:
        """The number of events in each trace."""
        return np.diff(self.starts) - 1

    @cached_property
    def lines(self) -> list[list[str]]:
        """All the traces as lists of words, which is what `Log.of` takes."""
        return list(self.spelled())

    def spelled(self) -> Iterator[list[str]]:
        """Each trace in turn, as a list of words."""
        for start, end in pairwise(self.starts.data):
            yield list(map(self.words.__getitem__, self.tokens[start : end - 1].tolist()))

    def trace(self, row: int) -> list[int]:
        """The tokens of one trace, without its end."""
        return list(self.tokens[self.starts[row] : self.starts[row + 1] - 1].tolist())

    def attribute(self, name: str) -> Attribute:
        """An attribute, which has no value anywhere if the log lacks it."""
        return self.attributes.get(name) or ([""], np.zeros(len(self.tokens), np.int32))

    def raw_line(self, position: int) -> RawLine | None:
        """The line that the event at a position was read from, if the log carries it."""
        if self._raw_lines is None:
            return None
        lines, indexes = self._raw_lines
        return lines[index] if (index := indexes.item(position)) >= 0 else None

    def size(self) -> float:
        """How many events are learned or forgotten with it."""
        return float(abs(self.counts) @ self.lengths)

    def weights(self) -> Floats:
        """For each position but the first, the count of its trace."""
        return self.counts.repeat(np.diff(self.starts))

    def waits(self) -> Floats:
        """For each position, the seconds since the event before it, or NaN."""
        return np.diff(self.timestamps, prepend=np.nan)

    def open_ends(self) -> Ints:
        """The position after the last event of each open trace. BOUNDARY stands there, but is not known to follow."""
        return self.starts[1:][self.is_open] - 1

    def first_with(self, word: str) -> int:
        """The row of the first trace that holds a word."""
        position = (self.tokens == self.words.index(word)).argmax()
        return int(self.starts.searchsorted(position, "right")) - 1

    def hashes(self) -> NDArray[np.uint64]:
        """A 64-bit hash of each trace's words in their order, the same in every log, process and release.

        It ignores counts, names, times and the numbering of tokens. So a sample that is chosen by it depends on the
        variants alone, and not on the order or the files in which they came.
        """
        return self._hashes

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        return trace_hashes(self.words, self.tokens, self.starts)

    # The same traces, otherwise described

    def with_words(self, words: list[str]) -> Log:
        """The same tokens, standing for other words."""
        return replace(self, words=words)

    def with_counts(self, counts: Floats) -> Log:
        """The same traces, counted otherwise."""
        return replace(self, counts=counts)

    def with_details(
        self,
        names: list[str] | None = None,
        timestamps: Floats | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        statuses: Statuses | None = None,
    ) -> Log:
        """The same traces, with whichever of these are given in place of its own."""
        return replace(
            self,
            attributes=self.attributes if attributes is None else attributes,
            _names=self._names if names is None else names,
            _timestamps=self._timestamps if timestamps is None else timestamps,
            _statuses=self._statuses if statuses is None else statuses,
        )

    def with_raw_lines(self, lines: RawLines, indexes: Ints) -> Log:
        """The same traces, with the lines that they were read from. `indexes` has that of each event, in turn."""
        of_positions = np.full(len(self.tokens), -1)
        of_positions[self.tokens != BOUNDARY] = indexes
        return replace(self, _raw_lines=(lines, of_positions))

    def without_raw_lines(self) -> Log:
        """The same traces, as a model may keep them."""
        return replace(self, _raw_lines=None) if self.has_raw_lines else self

    def without_details(self) -> Log:
        """Only the traces, their counts and their line numbers."""
        return Log(self.words, self.tokens, self.starts, self.counts, self.numbers)

    def translated(self, words: list[str], tokens: Ints) -> Log:
        """Only the traces and their counts, in a model's `words`. `tokens` gives its token for each word here."""
        return Log(words, _mapped(self.tokens, tokens), self.starts, self.counts, np.zeros(len(self), np.int32))

    def forgotten(self) -> Log:
        """The change that takes these traces back."""
        return Log(self.words, self.tokens, self.starts, -self.counts, np.zeros(len(self), np.int32))

    def compact(self) -> Log:
        """The same traces, with only the words that they hold."""
        return self._with_words_in(np.flatnonzero(np.bincount(self.tokens)))

    def as_first_met(self) -> Log:
        """The same traces, with only the words that they hold, numbered in the order that they occur."""
        return self._with_words_in(_first_met(self.tokens))

    def alphabetical(self) -> Log:
        """The same traces, with only the words that they hold, numbered in the order of their text.

        Ties that are broken by these tokens do not depend on the order in which the traces came.
        """
        used = np.flatnonzero(np.bincount(self.tokens)).tolist()
        return self._with_words_in(np.array(sorted(used, key=self.words.__getitem__)))

    def tidy(self) -> Log:
        """The same cases in the one form that a model keeps: it holds no text that they do not use.

        Words and values are numbered as first met, and attributes are in the order of their names.
        """
        attributes = {
            name: _renumbered(values, codes, _first_met(codes))
            for name, (values, codes) in sorted(self.attributes.items())
            if codes.any()
        }
        is_timed = self._timestamps is not None and not np.isnan(self._timestamps).all()
        return replace(
            self.as_first_met(),
            numbers=np.zeros(len(self), np.int32),
            source=LogSource(),
            attributes=attributes,
            _names=self.names,
            _timestamps=self._timestamps if is_timed else None,
        )

    def _with_words_in(self, order: Ints) -> Log:
        words, tokens = _renumbered(self.words, self.tokens, order)
        return replace(self, words=words, tokens=tokens)

    # Some of the traces

    def take(self, rows: Ints | Sequence[int], lengths: Ints | None = None) -> Log:
        """The traces in these rows, whole or cut to their first `lengths` events."""
        rows = np.asarray(rows, np.int64)
        starts = self.starts[rows].astype(np.int64)
        if lengths is None and not (self.has_details or self.has_raw_lines):
            # No array of positions is needed, which would double the memory.
            [tokens] = gather(starts, self.starts[rows + 1] - starts, self.tokens)
            return self._of_rows(rows, np.append(np.int32(BOUNDARY), tokens))
        lengths = (self.lengths[rows] if lengths is None else lengths).astype(np.int64)
        [positions] = gather(starts, lengths, np.arange(len(self.tokens)))
        return self.at(positions, lengths, rows)

    def at(self, positions: Ints, lengths: Ints, rows: Ints) -> Log:
        """The traces made of the events at these positions, so many in each. They are named as `rows` are."""
        positions = np.insert(positions, np.append(0, lengths.cumsum()), 0)  # position 0 is a boundary
        raw_lines = self._raw_lines and (self._raw_lines[0], self._raw_lines[1][positions])
        return replace(self._of_rows(rows, self.tokens[positions]), _raw_lines=raw_lines).with_details(
            timestamps=None if self._timestamps is None else self._timestamps[positions],
            attributes={name: (values, codes[positions]) for name, (values, codes) in self.attributes.items()},
        )

    def _of_rows(self, rows: Ints, tokens: Ints) -> Log:
        return Log(
            self.words,
            tokens,
            _starts_in(tokens),
            self.counts[rows],
            self.numbers[rows],
            self.source,
            _names=None if self._names is None else [self._names[row] for row in rows.tolist()],
            _statuses=None if self._statuses is None else self._statuses[rows],
        )

    def without_empty(self) -> Log:
        """Only the traces that have an event."""
        lengths = self.lengths
        return self if lengths.all() else self.take(np.flatnonzero(lengths))

    def distinct(self) -> tuple[Log, Ints]:
        """The variants, as first met and with their counts summed; and the row that each trace went to."""
        table = SpanTable(np.int32, len(self.tokens) + 1, len(self))
        table.number(np.array([_OPENING], np.int32), np.array([0]), np.array([1]))  # keeps position 0 free
        bounds = self.starts.astype(np.int64)
        rows = table.number(self.tokens, bounds[:-1], bounds[1:]) - 1
        table.items[0] = BOUNDARY
        starts = table.bounds[1:].astype(np.int32)
        numbers = np.zeros(len(starts) - 1, np.int32)
        numbered = np.flatnonzero(self.numbers)
        numbers[rows[numbered]] = self.numbers[numbered]
        counts = np.bincount(rows, self.counts, len(numbers)).astype(float)
        return Log(self.words, table.items, starts, counts, numbers), rows


def _starts_in(tokens: Ints) -> Ints:
    if len(tokens) > MOST_TOKENS:
        raise SemdbError(f"a model holds at most {MOST_TOKENS:,} tokens, counting the end of each line as one")
    return np.flatnonzero(tokens == BOUNDARY).astype(np.int32) + 1


def _mapped(tokens: Ints, mapping: Ints) -> Ints:
    """`mapping[tokens]`, with no copy of a large array if that would change nothing."""
    return tokens if np.array_equal(mapping, np.arange(len(mapping))) else mapping[tokens]


def _first_met(codes: Ints) -> Ints:
    """The distinct codes, in the order that they occur."""
    first_positions = np.full(int(codes.max()) + 1, len(codes))
    np.minimum.at(first_positions, codes, np.arange(len(codes)))
    used = np.flatnonzero(first_positions < len(codes))
    return used[first_positions[used].argsort()]


def _renumbered(texts: list[str], codes: Ints, order: Ints) -> Attribute:
    """The tokens or an attribute of a log, where the codes in `order` become 0, 1, 2 and so on."""
    new_codes = np.zeros(len(texts), np.int32)
    new_codes[order] = np.arange(len(order))
    return [texts[code] for code in order.tolist()], _mapped(codes, new_codes).astype(np.int32, copy=False)


def _end_to_end(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Join arrays that have an entry for each position. The end of one log is the opening boundary of the next."""
    return np.concatenate([arrays[0][:1], *(array[1:] for array in arrays)])


def _joined_raw_lines(logs: Sequence[Log]) -> tuple[RawLines, Ints]:
    """Join the raw lines of several logs, of which some may have none."""
    parts, indexes, before = list[RawLines](), [], 0
    for log in logs:
        lines, own = log._raw_lines or ([], np.full(len(log.tokens), -1))
        parts.append(lines)
        indexes.append(np.where(own < 0, own, own + before))
        before += len(lines)
    return JoinedLines(parts), _end_to_end(indexes)


def _joined_column(columns: list[Attribute]) -> Attribute:
    """Join the tokens, or one attribute, of several logs, under one numbering of their texts."""
    shared = columns[0][0]
    if all(texts is shared for texts, _ in columns):
        return shared, _end_to_end([codes for _, codes in columns])
    lexicon = Lexicon()
    return lexicon.words, _end_to_end([lexicon.add(texts)[codes] for texts, codes in columns])


_NO_TRACES = np.zeros(1, np.int32), np.ones(1, np.int32), np.empty(0), np.empty(0, np.int32)
NO_CASES = Log.of_events([], [])

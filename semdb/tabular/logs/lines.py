"""A raw log as events: each line's template and time, and the cases that it belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.tabular.durations import parse_duration
from semdb.tabular.logs.failures import is_error
from semdb.tabular.logs.first_edition import first_edition_messages
from semdb.tabular.logs.masking import hidden, mask
from semdb.tabular.logs.messages import COLOUR, messages
from semdb.tabular.logs.openings import Flags, Openings
from semdb.tabular.logs.records import PlainLines, Records, with_second_lines
from semdb.tabular.logs.stamps import LogTimes, Span
from semdb.tabular.logs.templates import Templates
from semdb.tabular.options import LogFields, ReadOptions
from semdb.tabular.request import Request
from semdb.values.vectors import Floats, Ints

EDITION = 2  # of the way that lines are worded as templates. A model keeps to its own, and those of 0.2.0 have 1.
NO_SESSION = "no session, "  # begins the name of the case of an error that names none
_LINE_BREAK = re.compile(r"\n(?![ \t])")  # that ends a record
_BLOCK = 1 << 18  # characters masked at once, so that the arrays stay in the cache
_MOST_REMEMBERED = 20_000  # masked lines, and new templates: a live log may never end


class LogSettings(NamedTuple):
    """How lines are put into cases. With both, a case is one session within one window."""

    session: str | None = None  # a regex; its first group if it has one, else the whole match, names the case
    window: str | None = None  # a duration such as "5m", or a number of lines
    fields: LogFields = LogFields()
    are_fields_settled: bool = False  # they are a model's, so that none is left to find
    edition: int = EDITION
    near: Span | None = None  # the times of the log's other parts, which give a year to times that have none
    years_moved: int = 0  # by which a model's times with no year must move, as this part has 29 February

    def checked(self) -> "LogSettings":
        if self.session is None and self.window is None:
            raise SemdbError("say how the lines form cases, with --session REGEX or --window 5m")
        if self.session is not None:
            _check_pattern("the session pattern", self.session)
        for pattern in self.fields.masks:
            _check_pattern("the mask", pattern)
        if self.window is not None and not any(_window(self.window)):
            raise SemdbError(f"the window {quoted(self.window)} must be more than 0")
        return self


class LogEvents(NamedTuple):
    """One entry for each line and case; a line that names two cases belongs to both."""

    cases: list[str]
    templates: list[str]
    times: Floats  # seconds since 1970 UTC; NaN where a line has none
    line_numbers: list[int]
    passed_over: int  # lines that name no session, and are no errors


class _Lines(NamedTuple):
    """What a pass over some lines finds."""

    masked: list[str]  # each distinct masked line
    forms: Ints  # which of those each line has
    times: Floats
    event_rows: Ints
    sessions: list[str]  # those that the lines name, line after line
    session_counts: list[int]


class LogReader:
    """Reads a file at once, or a pipe block by block. A line that fits no `known` template gets a new one.

    New templates are mined from one call's lines together, so learn from as much as possible in one call.
    """

    def __init__(self, settings: LogSettings, known: Iterable[str] = (), options: ReadOptions | None = None) -> None:
        self.settings, self._options = settings.checked(), options or ReadOptions()
        self._session = None if settings.session is None else re.compile(settings.session)
        self._window_lines, self._window_seconds = _window(settings.window) if settings.window else (0, 0.0)
        self._known = list(known)
        self._found: Templates | None = None  # those known and the new ones, from when the fields are settled
        self._remembered: dict[str, str] = {}
        self._start("")

    @property
    def found(self) -> LogSettings:
        """The settings, with what the lines have told of their fields and their year."""
        times = self._times
        return self.settings._replace(fields=self._records.fields, near=times.near, years_moved=times.years_moved)

    def _start(self, name: str) -> None:
        self._name, self._lines_read, self._last_time = name, 0, np.nan
        request, near, is_first_edition = Request(name, self._options), self.settings.near, self.settings.edition == 1
        self._times = LogTimes(request, near, is_first_edition)
        self._records = Records(self.settings.fields, self.settings.are_fields_settled, request)
        self._openings = Openings(is_first_edition)

    def read(self, text: str, name: str) -> LogEvents:
        """The events of these whole lines. Lines are numbered on from the last call, unless `name` is another."""
        if name != self._name:
            self._start(name)
        if not text:
            return LogEvents([], [], np.empty(0), [], 0)
        masked, forms, times, rows, names, counts = self._scan(text)
        first, self._lines_read = self._lines_read + 1, self._lines_read + len(forms)
        cases = windows = self._windows(rows + first, times[rows])
        passed_over = 0
        if self._session:
            is_event, sizes = np.zeros(len(forms), np.bool_), np.array(counts)[rows]
            is_event[rows] = True
            cases = list(compress(names, is_event.repeat(counts).tolist()))
            if self.settings.edition > 1 and len(errors := _errors(masked, forms[rows], sizes == 0)):
                lone = self._lone_cases(rows[errors] + first, times[rows[errors]])
                cases = np.insert(np.array(cases, object), sizes.cumsum()[errors], lone).tolist()
                sizes[errors] = 1
            rows, passed_over = rows.repeat(sizes), int((sizes == 0).sum())
            if windows:
                turns = np.arange(len(sizes)).repeat(sizes).tolist()
                cases = [f"{case} {windows[turn]}" for case, turn in zip(cases, turns, strict=True)]
        return LogEvents(cases, self._templates(masked, forms[rows]), times[rows], (rows + first).tolist(), passed_over)

    def templates_of(self, text: str) -> tuple[dict[int, str], Floats]:
        """The template of each line that is an event, by its row from 0, whatever case it belongs to; and the times."""
        masked, forms, times, rows, _, _ = self._scan(text)
        return dict(zip(rows.tolist(), self._templates(masked, forms[rows]), strict=True)), times[rows]

    def _scan(self, text: str) -> _Lines:
        numbers = defaultdict[str, int](count().__next__)
        blocks, names, counts = list[tuple[Ints, Floats, Flags, Flags]](), list[str](), list[int]()
        for block in _blocks(text):
            if self.settings.edition == 1:
                plain, masked = PlainLines(block), mask(block).split("\n")
            else:
                block = with_second_lines(block)
                plain = self._records.plain(block)
                masked = self._records.masked(plain.text).split("\n")
            forms = np.fromiter(map(numbers.__getitem__, masked), np.intp, len(masked))
            blocks.append(self._line_for_line(plain, forms))
            if self._session:
                named = _sessions(self._session, block.split("\n"))
                names += chain.from_iterable(named)  # flat, as a million lists keep the garbage collector busy
                counts += map(len, named)
        forms, times, is_timed, is_whole = map(np.concatenate, zip(*blocks, strict=True))
        rows = self._openings.record_rows(list(numbers), forms, is_timed, is_whole)
        times = self._times.dated(times)
        if self.settings.edition > 1:
            times[rows] = self._filled(times[rows])
        return _Lines(list(numbers), forms, times, rows, names, counts)

    def _filled(self, times: Floats) -> Floats:
        """The times of some records, where one that has none gets that of the record above, or else the first time."""
        times = np.append(self._last_time, times)
        if len(timed := np.flatnonzero(~np.isnan(times))):
            times = times[np.maximum.accumulate(np.where(np.isnan(times), timed[0], np.arange(len(times))))]
        self._last_time = times[-1]
        return times[1:]

    def _line_for_line(self, plain: PlainLines, forms: Ints) -> tuple[Ints, Floats, Flags, Flags]:
        """For each line of a block: its form, its time, whether its own text has a time, and whether it is a record."""
        is_whole = np.zeros(len(forms), np.bool_)
        if plain.rows is None:
            times = self._times.read(plain.text)
            return forms, times, ~np.isnan(times), is_whole
        is_whole[list(plain.whole)] = True
        is_timed = is_whole if is_whole.all() else self._times.found_in(plain.text)
        return forms[plain.rows], self._times.read(plain.stamps), is_timed[plain.rows], is_whole[plain.rows]

    def _windows(self, lines: Ints, times: Floats) -> list[str]:
        """The name of each event's window, from its line's number or its time. Without windows there are none."""
        if size := self._window_lines:
            starts, places = np.unique((lines - 1) // size * size, return_inverse=True)
            names = [f"lines {start + 1}-{start + size}" for start in starts.tolist()]
        elif self._window_seconds and len(lines):
            if np.isnan(times := self._filled(times)).any():
                raise SemdbError(
                    f"{self._name}:{lines[0]}: found no time to make windows of {self.settings.window} by; "
                    "give a number of lines instead, as in --window 100"
                )
            starts, places = np.unique(times // self._window_seconds * self._window_seconds, return_inverse=True)
            names = self._time_names(starts.astype(float))
        else:
            return []
        return _picked(names, places)

    def _lone_cases(self, lines: Ints, times: Floats) -> list[str]:
        """The cases of errors that name no session. Unlike a line's number, its time is the same in a rotated file."""
        places = [f"line {line}" for line in lines.tolist()] if np.isnan(times).any() else self._time_names(times)
        return [NO_SESSION + place for place in places]

    def _time_names(self, times: Floats) -> list[str]:
        epoch = datetime(1970, 1, 1)
        return [(epoch + timedelta(seconds=time)).isoformat() for time in self._times.as_written(times).tolist()]

    def _templates(self, masked: list[str], forms: Ints) -> list[str]:
        """The template of each event. `forms` says which of the `masked` lines it has."""
        is_first_edition = self.settings.edition == 1
        if self._found is None or self._found.new_count > _MOST_REMEMBERED:
            self._found, self._remembered = Templates(self._known, self._records.fields.kept, is_first_edition), {}
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered = {}
        used = compress(masked, np.bincount(forms, minlength=len(masked)).tolist())
        unseen = [line for line in used if line not in self._remembered]
        # A case's name varies even if it has no digit.
        unnamed = [hidden(self._session, line) for line in unseen] if self._session else unseen
        texts = first_edition_messages(unnamed, self._found.knows) if is_first_edition else messages(unnamed)
        self._remembered.update(zip(unseen, map(self._found.of(set(texts)).__getitem__, texts), strict=True))
        return _picked(list(map(self._remembered.get, masked)), forms)


def _errors(masked: list[str], forms: Ints, is_candidate: Flags) -> Ints:
    """Which of the candidates are errors. `forms` says which of the `masked` lines each has."""
    distinct = np.unique(forms[is_candidate]).tolist()
    are_errors = map(is_error, messages(masked[form] for form in distinct))
    return np.flatnonzero(is_candidate & np.isin(forms, list(compress(distinct, are_errors))))


def _picked(texts: Sequence[str | None], places: Ints) -> list[str]:
    picked: list[str] = np.array(texts, object)[places].tolist()
    return picked


def _check_pattern(title: str, pattern: str) -> None:
    try:
        if re.compile(pattern).fullmatch(""):
            raise SemdbError(f"{title} {quoted(pattern)} matches an empty text")
    except (re.error, OverflowError, RecursionError) as error:
        raise SemdbError(f"{title} {quoted(pattern)} is not a regex: {error}") from None


def _window(text: str) -> tuple[int, float]:
    """In lines, or else in seconds."""
    return (int(text), 0.0) if re.fullmatch(r"[0-9]{1,15}", text) else (0, parse_duration(text))


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, without colours or the last line break."""
    start = int(text.startswith("\ufeff"))
    text = text if "\n" in text else text.replace("\r", "\n")
    while True:
        end = found.end() if (found := _LINE_BREAK.search(text, start + _BLOCK)) else len(text)
        block = text[start:end].removesuffix("\n").replace("\xa0", " ")
        block = block.replace("\r\n", "\n").removesuffix("\r") if "\r" in block else block
        yield COLOUR.sub("", block) if "\x1b" in block else block
        if (start := end) == len(text):
            return


def _sessions(pattern: re.Pattern[str], lines: list[str]) -> list[list[str]]:
    """The distinct names in each line."""
    found = list(map(pattern.findall, lines))
    if pattern.groups > 1:  # as in `job (\d+)|task (\d+)`: the first group that took part
        found = [[next(filter(None, groups), "") for groups in each] for each in found]
    return [
        each if not each or (len(each) == 1 and each[0]) else list(dict.fromkeys(filter(None, each))) for each in found
    ]

"""Sequences from files: lines of tokens, lines of characters, and event logs."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.files import TABLES, PathLike, decode, read_text, shown_name
from semdb.formats.cell_times import is_time
from semdb.formats.csv_layout import fold
from semdb.formats.csv_reader import CsvTable, open_csv
from semdb.sequences.lines import BOUNDARY, Batch, Lines
from semdb.sequences.spans import SpanTable
from semdb.values.vectors import Ints

Progress = Callable[[Iterable[Any]], Iterable[Any]]  # wraps a long loop, as tqdm does

# The usual names of an event log's columns, likeliest first. Those with colons are from the XES standard.
CASE_NAMES = (
    "case",
    "case id",
    "caseid",
    "case:concept:name",
    "trace",
    "trace id",
    "session",
    "session id",
    "sessionid",
)
EVENT_NAMES = (
    "activity",
    "activity name",
    "concept:name",
    "event",
    "event name",
    "action",
    "activity id",
    "activityid",
)
TIME_NAMES = ("timestamp", "time:timestamp", "datetime", "start time", "start timestamp")
RULE_FILES = (".sw", ".swc", ".semdb")
_LINE_END = re.compile(r"\r\n?|\n")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_AT_ONCE = 1 << 19  # characters, so that the work stays in the processor's cache


@dataclass
class Sequences:
    """The sequences of a file. `names` holds each one's case, or its line number."""

    batch: Batch
    _names: list[str] | Ints
    columns: dict[str, str]  # for an event log, the columns that were used as case, event and time

    @functools.cached_property
    def lines(self) -> list[list[str]]:
        return list(self.batch.spelled())

    @functools.cached_property
    def names(self) -> list[str]:
        return self._names if isinstance(self._names, list) else list(map(str, self._names.tolist()))

    @property
    def named_by(self) -> str:
        return "case" if self.columns else "line"


def read_sequences(
    path: PathLike,
    *,
    characters: bool = False,
    case: str | None = None,
    event: str | None = None,
    time: str | None = None,
    day_first: bool | None = None,
    progress: Progress = iter,
    content: bytes | None = None,
) -> Sequences:
    """Read a file, or standard input for "-". If its `content` is given, the file is not opened.

    It is an event log if a column is named or its name ends in .csv or .tsv. Columns that are not named are
    found by their usual names, and `time=""` keeps the rows' own order. Any other file holds one sequence a
    line, of tokens between spaces or of `characters`.
    """
    name = shown_name(path)
    if Path(path).suffix.lower() in RULE_FILES:
        raise SemdbError(f"{name} holds rules or a model; sequences are lines of text, or an event log in CSV")
    named = [column for column in (case, event, time) if column is not None]
    if characters and named:
        raise SemdbError("an event log cannot be read by characters")
    if named or (Path(path).suffix.lower() in TABLES and not characters):
        with open_csv(path, expect=[column for column in named if column], content=content) as table:
            found = _read_log(table, case, event, time, day_first, progress)
    else:
        found = _read_lines(read_text(path) if content is None else decode(content, name), name, characters)
    if not len(found.batch.lines.counts):
        raise SemdbError(f"{name} holds no sequences")
    return found


def _read_lines(text: str, name: str, characters: bool) -> Sequences:
    if "\0" in text:
        raise SemdbError(f"{name} holds binary data, not sequences")
    if characters:
        numbered = [(number, line) for number, line in enumerate(_LINE_END.split(text), 1) if line.strip()]
        return Sequences(Batch.of(line for _, line in numbered), [str(number) for number, _ in numbered], {})
    if first := re.search(r"\S[^\r\n]{0,9999}", text):
        headings = {fold(cell.strip('" ')) for cell in re.split("[,;\t]", first[0])}
        if headings.intersection(CASE_NAMES) and headings.intersection(EVENT_NAMES):
            raise SemdbError(f"{name} begins like an event log; name its columns with --case and --event")
    return _read_words(_LINE_END.sub("\n", text) if "\r" in text else text)


def _read_words(text: str) -> Sequences:
    """Split as `str.split` does. A line's end is numbered with the words, and comes first, so it is BOUNDARY."""
    table = SpanTable(np.uint8, len(text) * (1 if text.isascii() else 4) + 1)
    tokens, size, start = np.zeros(len(text) + 2, np.int32), 1, 0
    numbers, passed = [], 0
    while start < len(text):
        end = text.find("\n", start + _AT_ONCE) + 1 or len(text)
        part = f"\n{text[start:end].removesuffix(chr(10))}\n"
        data = np.frombuffer((part if part.isascii() else _OTHER_SPACE.sub(" ", part)).encode(), np.uint8)
        is_end, is_word = data == 10, ~((data - 9 < 5) | (data - 28 < 5))
        begins, finishes = is_end.copy(), is_end.copy()
        begins[1:] |= is_word[1:] > is_word[:-1]
        finishes[:-1] |= is_word[:-1] > is_word[1:]
        found = table.number(data, np.flatnonzero(begins), np.flatnonzero(finishes) + 1)
        ends = np.flatnonzero(found == BOUNDARY)
        filled = np.diff(ends) > 1
        found = found[1:] if filled.all() else np.delete(found, np.append(0, ends[1:][~filled]))
        tokens[size : size + len(found)] = found
        numbers.append((np.flatnonzero(filled) + passed + 1).astype(np.int32))
        size, start, passed = size + len(found), end, passed + len(filled)
    words = np.insert(table.items, table.bounds[1:-1], 32)[1:].tobytes().decode().split(" ")
    return Sequences(Batch(words, Lines.of(tokens[:size])), np.concatenate([np.empty(0, np.int32), *numbers]), {})


def _read_log(
    table: CsvTable,
    case: str | None,
    event: str | None,
    time: str | None,
    day_first: bool | None,
    progress: Progress,
) -> Sequences:
    columns = {
        "case": _column(table, case, CASE_NAMES, "case"),
        "event": _column(table, event, EVENT_NAMES, "event"),
    }
    if columns["case"] == columns["event"]:
        raise SemdbError(f"{table.name}: the case and the event must be different columns")
    clock = _time_column(table, time, columns.values())
    if clock is not None:
        columns["time"] = clock
        read_time = table.times(clock, day_first, fix="give --day-first or --month-first")

    cases: dict[str, list[tuple[float, str]]] = defaultdict(list)
    cells = itemgetter(*columns.values())
    for row in progress(table):
        if row == table.header:  # exports that were joined end to end
            continue
        used = cells(row)
        moment = table.line if clock is None else read_time(row[clock])
        if not all(used) or math.isnan(moment):
            role = next((role for role, column in columns.items() if not row[column]), "time")
            raise table.error(f"this row has no {role} in column '{table.header[columns[role]]}'")
        cases[used[0]].append((moment, used[1]))

    for events in cases.values():
        events.sort(key=itemgetter(0))  # events of one moment keep their order
    names = sorted(cases, key=lambda name: (cases[name][0][0], name))
    tidy = functools.cache(lambda event: " ".join(event.split()))  # doubled and no-break spaces look like one
    lines = [[tidy(event) for _, event in cases[name]] for name in names]
    return Sequences(Batch.of(lines), names, {role: table.header[column] for role, column in columns.items()})


def _column(table: CsvTable, given: str | None, usual: tuple[str, ...], role: str) -> int:
    found = table.find(*usual) if given is None else table.column(given)
    if found is None:
        raise SemdbError(
            f"{table.name}: which column holds the {role}? Name one of {', '.join(table.header)} with --{role}"
        )
    return found


def _time_column(table: CsvTable, given: str | None, taken: Iterable[int]) -> int | None:
    if given is not None:
        return table.column(given) if given else None
    if (usual := table.find(*TIME_NAMES)) is not None:
        return usual
    timely = [
        column
        for column, heading in enumerate(table.header)
        if column not in taken
        and (fold(heading) in ("time", "date") or any(is_time(row[column]) for row in table.sample[:10]))
    ]
    if len(timely) > 1:
        choices = ", ".join(table.header[column] for column in timely)
        raise SemdbError(f"{table.name}: which column orders the events? Name one of {choices} with --time")
    return timely[0] if timely else None

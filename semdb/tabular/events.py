"""An event log: a row for each thing that happened, put in order by case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, listed, quoted
from semdb.progress import progress
from semdb.tabular.attributes import is_amount, is_telling, likely_attributes, value_reader
from semdb.tabular.columns import JOINT, is_numeric, named
from semdb.tabular.headings import CALENDAR, CASES, EVENTS, SORTING, TIMES, fold, says_clock, says_time
from semdb.tabular.options import ReadOptions, as_names
from semdb.tabular.order import in_order
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import TimeColumn, find_time, has_clock
from semdb.tabular.times import DAY, NUMBER
from semdb.values.vectors import Floats, Ints

Names = str | Iterable[str] | None
_ROWS_AT_ONCE = 10_000


class EventLog(NamedTuple):
    """`events` are places in `words`, case after case. Cases are in the order of their first times."""

    cases: list[str]
    sizes: Ints
    events: Ints
    words: list[str]
    columns: dict[str, str]  # those that were used, by their parts
    times: Floats | None  # in seconds, if they are moments and not mere numbers
    attributes: dict[str, tuple[list[str], Ints]]  # each one's values, from "", and each event's place among them


def _roles(sheet: Sheet, options: ReadOptions, case: Names, event: Names, time: Names) -> dict[str, list[int]]:
    roles = {"case": _role(sheet, case, CASES, "case"), "event": _role(sheet, event, EVENTS, "event")}
    if roles["case"] == roles["event"]:
        raise SemdbError(f"{sheet.name}: the case and the event must be different columns")
    free = [at for at in range(len(sheet.header)) if at not in roles["case"] + roles["event"]]
    return roles | {"time": _time(sheet, free, roles["case"], options) if time is None else named(sheet, time)}


def _in_seconds(times: Floats, clock: TimeColumn) -> Floats | None:
    """Bare numbers are moments only if they are Unix times, in seconds or thousandths."""
    if clock.reader.kind != NUMBER:
        return times
    return next((times / unit for unit in (1, 1e3) if 1e8 < times.min() / unit <= times.max() / unit < 1e10), None)


def _known_columns(sheet: Sheet, attributes: Mapping[str, bool]) -> dict[str, int]:
    found = {name: sheet.header.index(name) if name in sheet.header else sheet.find(fold(name)) for name in attributes}
    return {name: at for name, at in found.items() if at is not None}


def arriving_events(
    sheet: Sheet, options: ReadOptions, case: Names, event: Names, time: Names, attributes: Mapping[str, bool]
) -> Iterator[list[tuple[str, tuple[str, float, dict[str, str]]]]]:
    """The rows that have come, each as its case and then its event, time and attributes."""
    roles = _roles(sheet, options, case, event, time)
    clock = TimeColumn(sheet, roles["time"], options) if roles["time"] else None
    readers = {x: (at, value_reader(sheet, at, attributes[x])) for x, at in _known_columns(sheet, attributes).items()}
    source = iter(sheet)
    while True:
        rows, lines = list[list[str]](), list[int]()
        for row in source:
            if row != sheet.headings:
                rows.append(row)
                lines.append(sheet.line)
            if rows and (sheet.caught_up() or len(rows) == _ROWS_AT_ONCE):
                break
        if not rows:
            return
        (cases, groups), (words, events) = (
            _numbered(sheet, role, [(at, [row[at] for row in rows]) for at in roles[role]], lines)
            for role in ("case", "event")
        )
        times = _in_seconds(clock.seconds(clock.of_rows(rows), lines), clock) if clock else None
        moments = [np.nan] * len(rows) if times is None else times.tolist()
        yield [
            (cases[group], (words[word], moment, {name: read(row[at]) for name, (at, read) in readers.items()}))
            for row, group, word, moment in zip(rows, groups.tolist(), events.tolist(), moments, strict=True)
        ]


def read_events(
    sheet: Sheet,
    options: ReadOptions,
    case: Names,
    event: Names,
    time: Names,
    order: str | None,
    newest_first: bool | None,
    attributes: Names | Mapping[str, bool] = None,
) -> EventLog:
    """`attributes` are found if None. As a mapping they are a model's, each with whether it is kept as bands."""
    roles = _roles(sheet, options, case, event, time)
    free = [at for at in range(len(sheet.header)) if at not in roles["case"] + roles["event"]]
    usual = sheet.find(*SORTING) if order is None and (time is None or roles["time"]) else None
    is_usual = usual is not None and usual in free and usual not in roles["time"] and is_numeric(sheet, usual)
    roles["order"] = [usual] if is_usual and usual is not None else named(sheet, order or ())
    taken = [at for columns in roles.values() for at in columns]
    if isinstance(attributes, Mapping):
        others = _known_columns(sheet, attributes)
    elif attributes is None:
        spare = likely_attributes(sheet, [at for at in free if at not in taken]) if roles["time"] else []
        others = {sheet.header[at]: at for at in spare}
    else:
        others = {sheet.header[at]: at for at in named(sheet, attributes)}
    cells, lines = _read(sheet, list(dict.fromkeys([*taken, *others.values()])))
    if not lines:
        raise SemdbError(f"{sheet.name} holds no sequences")
    (cases, groups), (words, events) = (
        _numbered(sheet, role, [(at, cells[at]) for at in roles[role]], lines) for role in ("case", "event")
    )

    ranks = None
    for at in roles["order"]:
        number, ranks = sheet.numbers(at), np.empty(len(lines))
        for row, (sheet.line, cell) in enumerate(zip(lines, cells[at], strict=True)):
            ranks[row] = number(cell)
    firsts, moments = np.arange(len(cases), dtype=float), None
    if roles["time"]:
        clock = TimeColumn(sheet, roles["time"], options)
        times = clock.seconds(clock.texts([cells[at] for at in clock.columns]), lines)
        if len(missing := np.flatnonzero(np.isnan(times))):
            cause = f"this row has no time in column {quoted(clock.name)}; --time '' keeps the rows' order"
            raise sheet.error(cause, lines[missing[0]])
        try:
            rows, times = in_order(
                groups, times, clock.reader, ranks, newest_first, time is not None or says_time(clock.name)
            )
        except SemdbError as error:
            raise SemdbError(f"{sheet.name}: the column {quoted(clock.name)} {error}") from None
        if time is None and len(clock.columns) > 1 and _may_be_duration(sheet, *clock.columns[:2]):
            _refuse_reordered_days(clock, rows, groups, times)
        firsts = times[np.searchsorted(groups[rows], np.arange(len(cases)))]
        moments = _in_seconds(times, clock)
    else:
        turn = np.arange(len(lines)) * (-1 if newest_first else 1)
        rows = np.lexsort((turn, *([] if ranks is None else [ranks]), groups))
    by_start = np.lexsort((np.array(cases, object).argsort().argsort(), firsts))
    rows = rows[turn := by_start.argsort()[groups[rows]].argsort(kind="stable")]
    used = {role: " and ".join(sheet.header[at] for at in columns) for role, columns in roles.items() if columns}
    held: dict[str, tuple[list[str], Ints]] = {}
    for name, at in others.items():
        distinct = defaultdict[str, int](count().__next__)
        places = np.fromiter(map(distinct.__getitem__, cells[at]), np.int32, len(lines))
        banded = attributes[name] if isinstance(attributes, Mapping) else is_amount(sheet, at, distinct)
        values = list(map(value_reader(sheet, at, banded), distinct))
        if attributes is not None or is_telling(values, len(cases)):
            numbers = {value: number for number, value in enumerate(dict.fromkeys(["", *values]))}
            held["time of event" if name == "time" else name] = (
                list(numbers),
                np.array([*map(numbers.get, values)], np.int32)[places[rows]],
            )
    used |= {"attributes": ", ".join(held)} if held else {}
    names, sizes = [cases[at] for at in by_start.tolist()], np.bincount(groups)[by_start]
    return EventLog(names, sizes, events[rows], words, used, None if moments is None else moments[turn], held)


def _time(sheet: Sheet, free: list[int], case: list[int], options: ReadOptions) -> list[int]:
    """A time that stays the same through each case is the case's own, so another is better."""
    found = find_time(sheet, free, options)
    cases, moments = ({tuple(row[at] for at in columns) for row in sheet.sample} for columns in (case, case + found))
    if found and len(cases) == len(moments) < len(sheet.sample) and fold(sheet.header[found[0]]) not in TIMES:
        return find_time(sheet, [at for at in free if at not in found], options) or found
    return found


def _may_be_duration(sheet: Sheet, date: int, clock: int) -> bool:
    """Small numbers under `time` may be minutes spent."""
    heading, is_long = sheet.headings[clock], any(len(row[clock]) > 2 for row in sheet.sample)
    is_clock = fold(heading) in CALENDAR or (says_clock(heading, sheet.headings[date]) and is_long)
    return not (is_clock or has_clock(sheet, date))


def _refuse_reordered_days(clock: TimeColumn, rows: Ints, groups: Ints, times: Floats) -> None:
    """Rows that stand in the order of their dates are not moved by a column that may be a duration."""
    as_given, days = groups.argsort(kind="stable"), np.empty(len(rows))
    days[rows] = times // DAY
    if (rows != as_given).any() and (days[rows] == days[as_given]).all():
        date, doubted = (quoted(clock.sheet.header[at]) for at in clock.columns[:2])
        raise SemdbError(
            f"{clock.sheet.name}: the column {doubted} contradicts the order of the rows, "
            f"and may not be a time of day; give --time {date}, and to sort by it also --time {doubted}"
        )


def _role(sheet: Sheet, given: Names, usual: tuple[str, ...], role: str) -> list[int]:
    if as_names(given):
        return named(sheet, as_names(given))
    if (found := sheet.find(*usual)) is None:
        raise SemdbError(
            f"{sheet.name}: which column holds the {role}? Name one of {listed(sheet.header)} with --{role}"
        )
    return [found]


def _read(sheet: Sheet, columns: list[int]) -> tuple[dict[int, list[str]], list[int]]:
    """These columns, and the line of each row."""
    cells: list[str] = []
    lines, wanted, header = [], itemgetter(*columns), sheet.headings
    for row in progress(sheet, "reading", "rows"):
        if row != header:  # exports that were joined end to end repeat it
            cells += wanted(row)
            lines.append(sheet.line)
    return {column: cells[at :: len(columns)] for at, column in enumerate(columns)}, lines


def _numbered(
    sheet: Sheet, role: str, columns: list[tuple[int, list[str]]], lines: list[int]
) -> tuple[list[str], Ints]:
    """The distinct names, and each row's place among them."""
    cells = (
        columns[0][1]
        if len(columns) == 1
        else [JOINT.join(filter(None, row)) for row in zip(*(c for _, c in columns), strict=True)]
    )
    numbers = defaultdict[str, int](count().__next__)
    places = np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
    if "" in numbers:
        raise sheet.error(
            f"this row has no {role} in column {quoted(sheet.header[columns[0][0]])}", lines[cells.index("")]
        )
    if role == "case":
        return list(numbers), places
    tidy = defaultdict[str, int](count().__next__)  # doubled and no-break spaces look like one
    merged = np.array([tidy[" ".join(name.split())] for name in numbers], np.int32)
    return list(tidy), merged[places]

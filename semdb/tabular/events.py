"""An event log: a row for each thing that happened, put in order by case."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, listed, quoted
from semdb.progress import progress
from semdb.tabular.columns import JOINT, is_numeric, named
from semdb.tabular.headings import CALENDAR, CASES, EVENTS, SORTING, TIMES, fold, says_clock, says_time
from semdb.tabular.options import ReadOptions, as_names
from semdb.tabular.order import in_order
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import TimeColumn, find_time, has_clock
from semdb.tabular.times import DAY
from semdb.values.vectors import Floats, Ints

Names = str | Iterable[str] | None


class EventLog(NamedTuple):
    """`events` are places in `words`, case after case. Cases are in the order of their first times."""

    cases: list[str]
    sizes: Ints
    events: Ints
    words: list[str]
    columns: dict[str, str]  # those that were used, by their parts


def read_events(
    sheet: Sheet,
    options: ReadOptions,
    case: Names,
    event: Names,
    time: Names,
    order: str | None,
    newest_first: bool | None,
) -> EventLog:
    roles = {"case": _role(sheet, case, CASES, "case"), "event": _role(sheet, event, EVENTS, "event")}
    if roles["case"] == roles["event"]:
        raise SemdbError(f"{sheet.name}: the case and the event must be different columns")
    free = [at for at in range(len(sheet.header)) if at not in roles["case"] + roles["event"]]
    roles["time"] = _time(sheet, free, roles["case"], options) if time is None else named(sheet, time)
    usual = sheet.find(*SORTING) if order is None and (time is None or roles["time"]) else None
    is_usual = usual is not None and usual in free and usual not in roles["time"] and is_numeric(sheet, usual)
    roles["order"] = [usual] if is_usual and usual is not None else named(sheet, order or ())
    cells, lines = _read(sheet, [at for columns in roles.values() for at in columns])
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
    firsts = np.arange(len(cases), dtype=float)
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
    else:
        turn = np.arange(len(lines)) * (-1 if newest_first else 1)
        rows = np.lexsort((turn, *([] if ranks is None else [ranks]), groups))
    by_start = np.lexsort((np.array(cases, object).argsort().argsort(), firsts))
    rows = rows[by_start.argsort()[groups[rows]].argsort(kind="stable")]
    used = {role: " and ".join(sheet.header[at] for at in columns) for role, columns in roles.items() if columns}
    return EventLog([cases[at] for at in by_start.tolist()], np.bincount(groups)[by_start], events[rows], words, used)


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

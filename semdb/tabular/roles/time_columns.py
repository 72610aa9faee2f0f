"""Finding the column, or the columns, that say when each row happened."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, permutations

import numpy as np

from semdb.errors import SemdbError, listed, quoted
from semdb.tabular.headings import (
    CALENDAR,
    COUNTERS,
    TIMES,
    fold,
    says_clock,
    says_date,
    says_id,
    says_other_time,
    says_time,
)
from semdb.tabular.numbers import MISSING, BadCell, is_number
from semdb.tabular.options import FOR_TIMES, ReadOptions
from semdb.tabular.roles.columns import is_calendar, rises, sampled
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_shapes import ZEROS
from semdb.tabular.times import (
    CLOCK,
    DAY_NUMBERS,
    LOCAL,
    TimeReader,
    all_compact,
    are_day_numbers,
    fits_format,
    is_unix_time,
    kind_of,
)
from semdb.values.vectors import Floats

_PARTS = list(CALENDAR)[:6]
_NUMERIC_CLOCK = re.compile(r"(?:[01]?\d|2[0-4])(?:\.?[0-5]\d){0,2}")
_COUNTS = re.compile(r"\b(?:s|ms|secs?|seconds?)\b")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])\d\d?[/.-] ?\d\d?(?![\d:])")
_STARTS = re.compile(r"\b(?:start|begin|from\b)")
_ENDS = re.compile(r"\b(?:end|complet|finish|stop|until|till|to\b)")
_AFTER_CLOCK = re.compile(r"[ap]\.?m\.?", re.I), re.compile(r"Z|(?:UTC|GMT)?[-+]\d\d:\d\d|UTC|CES?T|[ECMP][SD]T")


class TimeColumn:
    """One column of times, or several that make one: a date and a clock, or a year, a month and so on."""

    def __init__(self, sheet: Sheet, columns: Sequence[int], options: ReadOptions | None = None) -> None:
        """`options` overrule those of the sheet."""
        options = options or sheet.options
        self.sheet, self.columns = sheet, list(columns)
        self.name = " and ".join(sheet.header[column] for column in columns)
        self.reader = TimeReader(
            options.day_first,
            lambda: self.texts(sheet.cells(*columns)),
            options.time_format,
            may_be_days=may_hold_days(sheet, columns[0]),
            decimal=options.decimal,
        )
        self._joins_days = len(columns) > 1 and (may_hold_days(sheet, columns[0]) or options.time_format == DAY_NUMBERS)
        self._marks = ["", *(" " * (len(columns) - 1))]
        if len(columns) > 1 and [fold(sheet.header[column]) for column in columns[:2]] == _PARTS[:2]:
            self._marks = ["", "-", "-", " ", ":", ":"]

    def texts(self, cells: Sequence[Sequence[str]]) -> list[str]:
        """Each row's time as one text, from a list of cells for each column."""
        if len(cells) == 1:
            return list(cells[0])
        width = 2 * (self._marks[1] == "-")
        if not width:  # a spreadsheet gives a date the clock 00:00, and drops the first 0 of 0930
            clocks = ["0" + cell if len(cell) % 2 and cell.isdecimal() else cell for cell in cells[1]]
            days = map(_as_date, cells[0]) if self._joins_days else cells[0]
            cells = [[cell.removesuffix(" 00:00:00") for cell in days], clocks, *cells[2:]]
        clock = ":00" * (width and len(cells) == 4)
        return [
            "".join(mark + cell.zfill(width) for mark, cell in zip(self._marks, row, strict=False)).strip() + clock
            if row[0].casefold() not in MISSING
            else ""
            for row in zip(*cells, strict=True)
        ]

    def of_rows(self, rows: Sequence[Sequence[str]]) -> list[str]:
        return self.texts([[row[column] for row in rows] for column in self.columns])

    def seconds(self, texts: list[str], lines: Sequence[int]) -> Floats:
        try:
            return self.reader(texts)
        except BadCell as error:
            raise self.sheet.cell_error(self.columns, error, lines[error.place]) from error


def may_hold_days(sheet: Sheet, column: int) -> bool:
    """Might its numbers be a spreadsheet's days? Under `time` they may count seconds, so need more to show it."""
    heading, cells = sheet.headings[column], sampled(sheet, column)
    if not are_day_numbers(cells):
        return False
    has_fractions = any(len(cell) > len("45663.5") for cell in cells) and len({cell[:5] for cell in cells}) < len(
        set(cells)
    )
    return (
        says_date(heading)
        or fold(heading) == "day"
        or (says_time(heading) and has_fractions and not _COUNTS.search(fold(heading)))
    )


@functools.lru_cache(maxsize=4096)
def _as_date(cell: str) -> str:
    return (
        str(np.datetime64(int(TimeReader(format=DAY_NUMBERS)([cell])[0]), "s"))[:10]
        if are_day_numbers([cell])
        else cell
    )


def check_time_options(sheet: Sheet, time: Sequence[int]) -> None:
    """An option on how to read times is refused if there are none. If they have no need of it, the user is told.

    That is no error, since one command may read several files, of which only some need it.
    """
    if not time:
        sheet.options.refuse(FOR_TIMES, f"{sheet.name} is read with no column of times (--time names one)")
        return
    day_first, cells = sheet.options.day_first, sampled(sheet, time[0])
    if day_first is not None and cells and (sheet.options.time_format or not any(map(_DAY_AND_MONTH.search, cells))):
        sheet.tell(f"--{'day' if day_first else 'month'}-first makes no difference to times such as {quoted(cells[0])}")


def find_time(sheet: Sheet, free: Collection[int], options: ReadOptions, counters: bool = False) -> list[int]:
    """The columns of the rows' time, or none. With `counters`, a column that numbers the rows will do."""
    if sheet.declared:
        return list(sheet.declared.time)
    if (own := [at for at in free if at not in sheet.inherited]) != list(free) and (
        found := find_time(sheet, own, options)
    ):
        return found
    found = _find_time(sheet, [at for at in free if not says_other_time(sheet.headings[at])], options, counters)
    if 0 < len(found) < 3 and _kind(sheet, found[-1]) and all(":" in cell for cell in sampled(sheet, found[-1])):
        for spelling in _AFTER_CLOCK:
            fitting = (at for at in free if (cells := sampled(sheet, at)) and all(map(spelling.fullmatch, cells)))
            found += [at for at in fitting if len(set(sheet.cells(at)[0])) > 1][:1]
    return found


def _find_time(sheet: Sheet, free: list[int], options: ReadOptions, counters: bool) -> list[int]:
    spelling = None if options.time_format == DAY_NUMBERS else options.time_format  # other numbers may look like days
    if fitting := [
        [at] for at in free if spelling and any(fits_format(cell, spelling) for cell in sampled(sheet, at)[:3])
    ]:
        return _choose(sheet, fitting, options) if len(fitting) > 1 else fitting[0]
    kinds = {at: kind for at in free if (kind := _kind(sheet, at))}
    clocks, dates = ([at for at, kind in kinds.items() if (kind == CLOCK) == wanted] for wanted in (True, False))
    found = [[date, *_clock_of(sheet, date, free, clocks, steady=counters)] for date in dates]
    if parts := _calendar_parts(sheet, free):
        found = found or [parts + clocks[:1] * (len(parts) == 3)]
    found = found or [[at] for at in clocks if fold(sheet.header[at]) in TIMES or rises(sampled(sheet, at))]
    if len(found) > 1:
        return _choose(sheet, found, options)
    names = [fold(heading) for heading in sheet.headings]
    usual = [at for name in TIMES for at in free if names[at] == name and len(names) > 1]
    if (
        usual
        and not (found and set(usual) & set(found[0]))
        and (not found or all(map(is_number, sampled(sheet, usual[0]))))
    ):
        # Numbers under `time` may be a measurement, so a column of dates comes first.
        return found[0] if found and names[usual[0]] in ("time", "t") else usual[:1]
    if found:
        return found[0]
    numbers = [
        at
        for at in free
        if is_unix_time(sampled(sheet, at))
        and (says_time(names[at]) or names[at].endswith("ed") or (counters and not at))
    ]
    if counters and len(names) > 1:
        numbers += [
            at for at in free if names[at] in ("year", *COUNTERS) and rises(sampled(sheet, at)) and sheet.has_header
        ]
    return numbers[:1] if len(names) > 1 else []


def _clock_of(sheet: Sheet, date: int, free: list[int], clocks: list[int], steady: bool) -> list[int]:
    """The nearest column with the dates' times of day.

    One that may be a duration or a measurement needs dates that repeat and, if `steady`, to run one way in each.
    """
    if has_clock(sheet, date):
        return []
    for at in sorted(set(free) - {date}, key=lambda at: (at < date, abs(at - date))):
        heading, cells = sheet.headings[at], sampled(sheet, at)
        is_named = says_clock(heading, sheet.headings[date])
        if (at in clocks and (is_named or sheet.is_live)) or (fold(heading) == "hour" and is_calendar(sheet, at)):
            return [at]
        is_numbers = says_time(heading) and fold(heading) not in CALENDAR and all(map(_NUMERIC_CLOCK.fullmatch, cells))
        if at in clocks or (cells and is_numbers and (is_named or all("." in cell for cell in cells))):
            dates, texts = sheet.cells(date, at)
            rows = list(zip(dates, (text.zfill(8) for text in texts), strict=True))
            ways = Counter((a < b) - (a > b) for (day, a), (next_day, b) in pairwise(rows) if day == next_day)
            if len(set(dates)) < len(dates) and not (steady and min(ways[1], ways[-1]) * 4 > max(ways[1], ways[-1])):
                return [at]
    return []


def has_clock(sheet: Sheet, column: int) -> bool:
    return any(re.search(r"\d:\d", cell.removesuffix(" 00:00:00")) for cell in sampled(sheet, column))


def _kind(sheet: Sheet, column: int) -> str:
    """The kind of time that most of a column's first cells are."""
    cells, is_named = sampled(sheet, column)[:20], says_time(sheet.headings[column])
    if not cells or (says_id(sheet.headings[column]) and not is_named):
        return ""
    if all_compact(cells):
        return "compact" if len(sheet.header) > 1 and (is_named or not column) else ""
    if may_hold_days(sheet, column):
        return LOCAL
    shapes = {cell.translate(ZEROS) for cell in cells}
    if not is_named and shapes & {"0.0.00", "0.00.00", "00.0.00"}:  # versions
        return ""
    kind, count = Counter(map(kind_of, cells)).most_common(1)[0]
    return kind if 2 * count > len(cells) else ""


def _calendar_parts(sheet: Sheet, free: Collection[int]) -> list[int]:
    parts = []
    for name in _PARTS:
        column = sheet.find(name)
        if column not in free or column is None or not (is_calendar(sheet, column) or name == "month"):
            break
        parts.append(column)
    return parts if len(parts) > 1 else []


def end_of_interval(sheet: Sheet, start: list[int], free: Collection[int]) -> int | None:
    """The column of times that end what the column `start` begins, if there is just one."""
    if len(start) > 1 or not (kind := _kind(sheet, start[0])):
        return None
    others = [
        at for at in free if at not in start and _kind(sheet, at) == kind and _ENDS.search(fold(sheet.headings[at]))
    ]
    return others[0] if len(others) == 1 and not says_other_time(sheet.headings[others[0]]) else None


def _choose(sheet: Sheet, found: list[list[int]], options: ReadOptions) -> list[int]:
    """Of several times, the one with a usual name, or else the start of an interval."""
    for name in TIMES:
        if named := [columns for columns in found if sheet.find(name) == columns[0]]:
            return named[0]
    for columns, other in permutations(found, 2) if len(found) == 2 else ():
        if _STARTS.search(fold(sheet.headings[columns[0]])) and end_of_interval(sheet, columns, other) is not None:
            return columns
    with contextlib.suppress(BadCell):
        readers = [TimeColumn(sheet, columns, options) for columns in found]
        times = np.array([each.reader(each.of_rows(sheet.sample)) for each in readers])
        varied = [
            row
            for row in range(len(found))
            if len(np.unique(times[row])) * 2 > min(len(np.unique(each)) for each in times)
            and not np.isnan(times[row]).any()
        ]
        first = [row for row in varied if len(found) == 2 and not (times[row] > times).any()]
        if first and len(np.unique(times[first[0]])) * 2 > len(np.unique(times[1 - first[0]])):
            return found[first[0]]
    choices = listed(" and ".join(sheet.header[at] for at in columns) for columns in found)
    raise SemdbError(f"{sheet.name} has several columns of times; choose with --time: {choices}")

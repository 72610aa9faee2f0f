"""An event log: a row for each thing that happened, put in order by case."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, counted, listed, quoted
from semdb.progress import progress
from semdb.tabular.cells import listed_items
from semdb.tabular.headings import CALENDAR, CASES, EVENTS, SORTING, TIMES, fold, says_clock, says_time
from semdb.tabular.options import as_names
from semdb.tabular.roles.attributes import is_amount, possible_attributes, value_reader
from semdb.tabular.roles.columns import JOINT, is_numeric, named
from semdb.tabular.roles.hindsight import is_hindsight, variant_hashes
from semdb.tabular.roles.order import in_order
from semdb.tabular.roles.time_columns import TimeColumn, check_time_options, end_of_interval, find_time, has_clock
from semdb.tabular.sheet import Declared, Sheet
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
    other_columns: list[str]  # those among which the attributes were sought, if none were named


class EventColumns(NamedTuple):
    """The columns that make an event. Several may be joined to make one part."""

    case: list[int]
    event: list[int]
    time: list[int]
    is_time_named: bool  # by the user, so it is trusted
    end: int | None  # gives the time of an event that has no start
    unsaid: dict[int, str]  # as `Declared` has it

    @classmethod
    def of(cls, sheet: Sheet, case: Names, event: Names, time: Names) -> "EventColumns":
        """Each part is what the user named, or else what the source declares, or else what its heading suggests."""
        declared = sheet.declared or Declared([], [], [], {})
        cases = named(sheet, case or ()) or declared.case or _usual(sheet, CASES, "case")
        events = named(sheet, event or ()) or declared.event or _usual(sheet, EVENTS, "event")
        if cases == events:
            raise SemdbError(f"{sheet.name}: the case and the event must be different columns")
        free = [at for at in range(len(sheet.header)) if at not in cases + events]
        times = _time(sheet, free, cases) if time is None else named(sheet, time)
        check_time_options(sheet, times)
        end = end_of_interval(sheet, times, free) if times and time is None else None
        return cls(cases, events, times, time is not None, end, {} if as_names(event) else declared.unsaid)

    def by_part(self) -> dict[str, list[int]]:
        return {"case": self.case, "event": self.event, "time": self.time}

    def all(self) -> list[int]:
        return [*self.case, *self.event, *self.time, *([] if self.end is None else [self.end])]


class _Rows(NamedTuple):
    """Some rows of a log: the cells of the columns that are needed, and the line of each row."""

    cells: dict[int, list[str]]
    lines: list[int]


def _one_case_a_row(sheet: Sheet, columns: EventColumns, rows: _Rows) -> _Rows:
    """An event whose cell lists several cases belongs to each. One whose list is empty belongs to none."""
    cells = rows.cells[columns.case[0]]
    if len(columns.case) > 1 or "[" not in "".join(cells):
        return rows
    distinct = set(cells) - {""}
    are_bare = all(cell[0] == "[" for cell in distinct) and any("," in cell for cell in distinct)  # `[main]` is a name
    lists = {cell: listed_items(cell, are_bare) if cell else [] for cell in {*distinct, ""}}
    if all(items is None for cell, items in lists.items() if cell):
        return rows
    cases = [dict.fromkeys([cell] if (items := lists[cell]) is None else items) for cell in cells]
    if caseless := sum(not each for each in cases):
        sheet.tell(
            f"left out {counted(caseless, 'event')} with no case in column {quoted(sheet.header[columns.case[0]])}"
        )
    sources = [row for row, each in enumerate(cases) for _ in each]
    repeated = {at: [column[row] for row in sources] for at, column in rows.cells.items()}
    repeated[columns.case[0]] = list(chain.from_iterable(cases))
    return _Rows(repeated, [rows.lines[row] for row in sources])


def _times(clock: TimeColumn, end: int | None, rows: _Rows) -> Floats:
    """Each row's time. An instant may be recorded with an end and no start."""
    times = clock.seconds(clock.texts([rows.cells[at] for at in clock.columns]), rows.lines)
    if end is not None and len(missing := np.flatnonzero(np.isnan(times)).tolist()):
        times[missing] = clock.seconds([rows.cells[end][row] for row in missing], [rows.lines[row] for row in missing])
    return times


def _in_seconds(times: Floats, clock: TimeColumn) -> Floats | None:
    """Bare numbers are moments only if they are Unix times, in seconds or a finer unit."""
    if clock.reader.kind != NUMBER:
        return times
    units = (1, 1e3, 1e6, 1e9)
    return next((times / unit for unit in units if 1e8 < times.min() / unit <= times.max() / unit < 1e10), None)


def _known_columns(sheet: Sheet, attributes: Collection[str]) -> dict[str, int]:
    found = {name: sheet.header.index(name) if name in sheet.header else sheet.find(fold(name)) for name in attributes}
    return {name: at for name, at in found.items() if at is not None}


def arriving_events(
    sheet: Sheet, columns: EventColumns, attributes: Mapping[str, bool]
) -> Iterator[list[tuple[str, tuple[str, float, dict[str, str]]]]]:
    """The rows that have come, each as its case and then its event, time and attributes."""
    clock = TimeColumn(sheet, columns.time) if columns.time else None
    readers = {x: (at, value_reader(sheet, at, attributes[x])) for x, at in _known_columns(sheet, attributes).items()}
    needed, source = [*columns.all(), *(at for at, _ in readers.values())], iter(sheet)
    while (arrived := _read(sheet, _until_pause(sheet, source), needed)).lines:
        if not (rows := _one_case_a_row(sheet, columns, arrived)).lines:
            continue
        (cases, groups), (words, events) = (
            _numbered(sheet, "case", columns, rows),
            _numbered(sheet, "event", columns, rows),
        )
        times = _in_seconds(_times(clock, columns.end, rows), clock) if clock else None
        moments = [np.nan] * len(rows.lines) if times is None else times.tolist()
        yield [
            (
                cases[group],
                (words[word], moment, {name: read(rows.cells[at][row]) for name, (at, read) in readers.items()}),
            )
            for row, (group, word, moment) in enumerate(zip(groups.tolist(), events.tolist(), moments, strict=True))
        ]


def _until_pause(sheet: Sheet, source: Iterator[list[str]]) -> Iterator[list[str]]:
    given = 0
    for row in source:
        yield row
        given += row != sheet.headings
        if given and (sheet.caught_up() or given == _ROWS_AT_ONCE):
            return


def read_events(
    sheet: Sheet,
    columns: EventColumns,
    order: str | None,
    newest_first: bool | None,
    attributes: Names | Mapping[str, bool] = None,
    needed_too: Collection[str] = (),
) -> EventLog:
    """Read a whole log, and put each case's events in order.

    As a mapping, `attributes` are a model's, each with whether it is kept as bands. If they are None, every column
    that could be one is read, and so are those that are `needed_too`.
    """
    parts = columns.by_part() | {"order": _order_column(sheet, columns, order)}
    taken = [at for part in parts.values() for at in part]
    free = [at for at in range(len(sheet.header)) if at not in taken] if attributes is None and columns.time else []
    others = _attribute_columns(sheet, attributes, free, needed_too)
    needed = [*columns.all(), *parts["order"], *others.values()]
    rows = _one_case_a_row(sheet, columns, _read(sheet, progress(sheet, "reading", "rows"), needed))
    if not rows.lines:
        raise SemdbError(f"{sheet.name} holds no sequences")
    (cases, groups), (words, events) = _numbered(sheet, "case", columns, rows), _numbered(sheet, "event", columns, rows)

    ranks = _ranks(sheet, parts["order"][0], rows) if parts["order"] else None
    timed = _by_time(sheet, columns, rows, groups, ranks, newest_first) if columns.time else None
    if timed:
        in_turn, times, moments = timed
        firsts = times[np.searchsorted(groups[in_turn], np.arange(len(cases)))]
    else:
        places = np.arange(len(rows.lines)) * (-1 if newest_first else 1)
        in_turn = np.lexsort((places, *([] if ranks is None else [ranks]), groups))
        firsts, moments, parts["time"] = np.arange(len(cases), dtype=float), None, []
    by_start = np.lexsort((np.array(cases, object).argsort().argsort(), firsts))
    in_turn = in_turn[turn := by_start.argsort()[groups[in_turn]].argsort(kind="stable")]

    sizes = np.bincount(groups)[by_start]
    if attributes is None:
        unasked = {name: at for name, at in others.items() if name not in needed_too}
        for name in _made_in_hindsight(unasked, rows, in_turn, events[in_turn], sizes):
            sheet.tell(f"left out the column {quoted(name)}, as it gives away how a case goes on; --attribute keeps it")
            del others[name]
    held = _attribute_values(sheet, others, attributes, rows)
    used = {part: " and ".join(sheet.header[at] for at in found) for part, found in parts.items() if found}
    return EventLog(
        cases=[cases[at] for at in by_start.tolist()],
        sizes=sizes,
        events=events[in_turn],
        words=words,
        columns=used,
        times=None if moments is None else moments[turn],
        attributes={name: (values, codes[in_turn]) for name, (values, codes) in held.items()},
        other_columns=[_attribute_name(sheet.header[at]) for at in free],
    )


def _order_column(sheet: Sheet, columns: EventColumns, order: str | None) -> list[int]:
    """The column that orders events of one time, if there is one. A source that declares its order needs none."""
    if order is not None or sheet.declared or (columns.is_time_named and not columns.time):
        return named(sheet, order or ())
    usual = sheet.find(*SORTING)
    return [usual] if usual is not None and usual not in columns.all() and is_numeric(sheet, usual) else []


def _ranks(sheet: Sheet, column: int, rows: _Rows) -> Floats:
    number, ranks = sheet.numbers(column), np.empty(len(rows.lines))
    for row, (sheet.line, cell) in enumerate(zip(rows.lines, rows.cells[column], strict=True)):
        ranks[row] = number(cell)
    return ranks


def _by_time(
    sheet: Sheet,
    columns: EventColumns,
    rows: _Rows,
    groups: Ints,
    ranks: Floats | None,
    newest_first: bool | None,
) -> tuple[Ints, Floats, Floats | None] | None:
    """The rows by case and time; their times; and those in seconds, if they are moments. None keeps the rows' order."""
    clock, is_named = TimeColumn(sheet, columns.time), columns.is_time_named
    times = _times(clock, columns.end, rows)
    if len(missing := np.flatnonzero(np.isnan(times))):
        if sheet.declared and not is_named:
            sheet.tell(f"kept the order of the events and left out their times, as {len(missing):,} have none")
            return None
        cause = f"this row has no time in column {quoted(clock.name)}; --time '' keeps the rows' order"
        raise sheet.error(cause, rows.lines[missing[0]])
    if sheet.declared and newest_first is None:
        newest_first = False
    try:
        in_turn, times = in_order(groups, times, clock.reader, ranks, newest_first, is_named or says_time(clock.name))
    except SemdbError as error:
        raise SemdbError(f"{sheet.name}: the column {quoted(clock.name)} {error}") from None
    if not is_named and len(clock.columns) > 1 and _may_be_duration(sheet, *clock.columns[:2]):
        _refuse_reordered_days(clock, in_turn, groups, times)
    return in_turn, times, _in_seconds(times, clock)


def _attribute_columns(
    sheet: Sheet, attributes: Names | Mapping[str, bool], free: list[int], needed_too: Collection[str]
) -> dict[str, int]:
    if isinstance(attributes, Mapping):
        return _known_columns(sheet, attributes)
    if attributes is not None:
        return {sheet.header[at]: at for at in named(sheet, attributes)}
    possible = {sheet.header[at]: at for at in possible_attributes(sheet, free)}
    return possible | _known_columns(sheet, needed_too)


def _made_in_hindsight(columns: dict[str, int], rows: _Rows, in_turn: Ints, events: Ints, sizes: Ints) -> Iterator[str]:
    """The columns that were worked out from whole cases. `in_turn` has the row of each of the cases' `events`."""
    if not columns:
        return
    firsts, variants = sizes.cumsum() - sizes, variant_hashes(events, sizes)
    first_rows = in_turn[firsts].tolist()
    for name, at in columns.items():
        cells, numbers = rows.cells[at], defaultdict[str, int](count(1).__next__, {"": 0})
        values = np.array([numbers[cells[row]] for row in first_rows])
        if is_hindsight(values[values > 0], variants[values > 0], events[firsts][values > 0]):
            yield name


def _attribute_name(heading: str) -> str:
    return "time of event" if heading == "time" else heading


def _attribute_values(
    sheet: Sheet, columns: dict[str, int], attributes: Names | Mapping[str, bool], rows: _Rows
) -> dict[str, tuple[list[str], Ints]]:
    """Each attribute's values, from "", and each row's place among them."""
    held: dict[str, tuple[list[str], Ints]] = {}
    for name, at in columns.items():
        distinct = defaultdict[str, int](count().__next__)
        places = np.fromiter(map(distinct.__getitem__, rows.cells[at]), np.int32, len(rows.lines))
        banded = attributes[name] if isinstance(attributes, Mapping) else is_amount(sheet, at, distinct)
        values = list(map(str, map(value_reader(sheet, at, banded), distinct)))
        numbers = {value: number for number, value in enumerate(dict.fromkeys(["", *values]))}
        held[_attribute_name(name)] = list(numbers), np.array([*map(numbers.get, values)], np.int32)[places]
    return held


def _time(sheet: Sheet, free: list[int], case: list[int]) -> list[int]:
    """A time that stays the same through each case is the case's own, so another is better."""
    found = find_time(sheet, free, sheet.options)
    cases, moments = ({tuple(row[at] for at in columns) for row in sheet.sample} for columns in (case, case + found))
    if found and len(cases) == len(moments) < len(sheet.sample) and fold(sheet.header[found[0]]) not in TIMES:
        return find_time(sheet, [at for at in free if at not in found], sheet.options) or found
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


def _usual(sheet: Sheet, usual: tuple[str, ...], part: str) -> list[int]:
    if (found := sheet.find(*usual)) is None:
        raise SemdbError(
            f"{sheet.name}: which column holds the {part}? Name one of {listed(sheet.header)} with --{part}"
        )
    return [found]


def _read(sheet: Sheet, rows: Iterable[list[str]], columns: list[int]) -> _Rows:
    columns, cells = list(dict.fromkeys(columns)), list[str]()
    lines, wanted, header = [], itemgetter(*columns), sheet.headings
    for row in rows:
        if row != header:  # exports that were joined end to end repeat it
            cells += wanted(row)
            lines.append(sheet.line)
    return _Rows({column: cells[at :: len(columns)] for at, column in enumerate(columns)}, lines)


def _numbered(sheet: Sheet, part: str, columns: EventColumns, rows: _Rows) -> tuple[list[str], Ints]:
    """The distinct names of the cases or of the events, and each row's place among them."""
    joined = [rows.cells[at] for at in columns.by_part()[part]]
    for place, at in enumerate(columns.by_part()[part]):
        if unsaid := columns.unsaid.get(at):
            joined[place] = ["" if cell.casefold() == unsaid else cell for cell in joined[place]]
    cells = joined[0] if len(joined) == 1 else [JOINT.join(filter(None, row)) for row in zip(*joined, strict=True)]
    numbers = defaultdict[str, int](count().__next__)
    places = np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
    if "" in numbers:
        heading = quoted(sheet.header[columns.by_part()[part][0]])
        raise sheet.error(f"this row has no {part} in column {heading}", rows.lines[cells.index("")])
    if part == "case":
        return list(map(str, numbers)), places
    tidy = defaultdict[str, int](count().__next__)  # doubled and no-break spaces look like one
    merged = np.array([tidy[str(" ".join(name.split()))] for name in numbers], np.int32)
    return list(tidy), merged[places]

"""Finding which columns of a table hold the time, the key and the values."""

from dataclasses import dataclass

from semdb.errors import SemdbError
from semdb.formats.cell_numbers import MISSING, is_number
from semdb.formats.cell_times import is_time
from semdb.formats.csv_layout import fold, holds_data
from semdb.formats.csv_reader import CsvTable
from semdb.streams.settings import Settings

_TIME_NAMES = ("timestamp", "time stamp", "datetime", "date time", "time", "date", "ts", "epoch", "t")
_COUNTER_NAMES = ("", "#", "index", "row", "step")
_UNIX_TIMES = (1e9, 1e12, 1e15, 1e18)  # September 2001, in seconds and in each finer unit


@dataclass(frozen=True)
class Columns:
    """Column names, by their part. A date and a time of day may be two columns."""

    time: list[str]
    key: str | None
    values: list[str]
    categories: list[str]  # those of `values` that are not numbers


def choose_columns(table: CsvTable, settings: Settings) -> Columns:
    """Take the columns that `settings` names, and find the others from the first rows."""
    key = table.column(settings.key) if settings.key else None
    forced = [table.column(name) for name in settings.category]
    values = list(dict.fromkeys([*map(table.column, settings.value), *forced]))
    free = [column for column in range(len(table.header)) if column != key and column not in values]
    time = [table.column(settings.time)] if settings.time else _find_time(table, free)
    free = [column for column in free if column not in time]
    if not values:
        values = _find_values(table, free)
        if key is None and time:
            _refuse_mixed_streams(table, time, [column for column in free if column not in values])
    categories = [column for column in values if column in forced or _is_text(table, column)]
    names = table.header
    return Columns(
        [names[column] for column in time],
        None if key is None else names[key],
        [names[column] for column in values],
        [names[column] for column in categories],
    )


def _find_time(table: CsvTable, free: list[int]) -> list[int]:
    times = [column for column in free if any(map(is_time, _cells(table, column)[:3]))]
    if len(times) == 2:
        date, clock = sorted(times, key=lambda column: ":" in _cells(table, column)[0])
        if ":" not in _cells(table, date)[0] and ":" in _cells(table, clock)[0][:3]:
            return [date, clock]
    if len(times) == 1:
        return times
    for name in _TIME_NAMES if times else (*_TIME_NAMES, *_COUNTER_NAMES):
        for column in times or free:
            if fold(table.header[column]) == name and len(table.header) > 1:
                return [column]
    if times:
        raise SemdbError(f"{table.name} has several columns of times; choose with --time: {_names(table, times)}")
    return free[:1] if len(free) > 1 and _is_unix_time(_cells(table, free[0])) else []


def _is_unix_time(cells: list[str]) -> bool:
    whole = [int(part) for cell in cells if (part := cell.partition(".")[0][:20]).isdecimal()]
    rising = len(whole) == len(cells) > 0 and whole == sorted(whole)
    return rising and any(start <= whole[0] < 4 * start for start in _UNIX_TIMES)


def _find_values(table: CsvTable, free: list[int]) -> list[int]:
    named = [column for column in free if fold(table.header[column]) == "value"]
    numbers = [column for column in free if _cells(table, column) and not _is_text(table, column)]
    if found := named or numbers:
        return found
    if len(free) == 1:
        return free
    if not free:
        raise SemdbError(f"{table.name} has no column of values, only {', '.join(table.header)}")
    raise SemdbError(f"{table.name} shows no column of numbers; choose with --value: {_names(table, free)}")


def _refuse_mixed_streams(table: CsvTable, time: list[int], others: list[int]) -> None:
    """Rows that share their times and differ in a label are several streams, and nonsense if read as one."""
    moments = [tuple(row[column] for column in time) for row in table.sample]
    if len(set(moments)) > 0.6 * len(moments):
        return
    for column in others:
        labels = [row[column] for row in table.sample]
        if len(set(zip(moments, labels, strict=True))) == len(moments):
            name = table.header[column]
            raise SemdbError(
                f"{table.name} has a row for each '{name}' at each time; watch them apart with --key '{name}', "
                "or as one stream by naming its column with --value"
            )


def _is_text(table: CsvTable, column: int) -> bool:
    """Mostly words. Numbers with a unit, such as 12 kg, are no categories: reading them names the fault."""
    cells = _cells(table, column)
    return 2 * sum(map(_has_number, cells)) < len(cells)


def _has_number(cell: str) -> bool:
    return is_number(cell.strip("$€£¥% ").partition(" ")[0] or cell)


def refuse_second_header(table: CsvTable, columns: Columns) -> None:
    """A row of words above numbers is the real header or a row of units, and no category."""
    if len(table.sample) > 1 and not holds_data(table.sample[0]) and not columns.categories:
        words = [cell for cell in table.sample[0] if cell.casefold() not in MISSING]
        if len(words) == len(table.header) and holds_data(table.sample[1]):
            raise SemdbError(
                f"{table.name} has a second row of headings or units ({', '.join(words)}); "
                "remove one of the two, or name a column of the lower with --value"
            )


def _cells(table: CsvTable, column: int) -> list[str]:
    return [row[column] for row in table.sample if row[column].casefold() not in MISSING]


def _names(table: CsvTable, columns: list[int]) -> str:
    return ", ".join(table.header[column] for column in columns)

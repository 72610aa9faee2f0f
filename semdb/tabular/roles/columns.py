"""Which column is what: the measurements, and the labels that tell streams apart."""

import re
from collections.abc import Iterable
from itertools import combinations

from semdb.errors import SemdbError, listed, quoted
from semdb.tabular.cells import holds_data
from semdb.tabular.headings import CALENDAR, COUNTERS, fold, says_id, says_time
from semdb.tabular.numbers import MISSING, is_number, split_unit
from semdb.tabular.options import as_names
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import all_compact, is_unix_time

_LONGEST_NUMBER = 11  # digits; a longer whole number that never changes is an id
_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞)", re.I)
JOINT = " / "  # between the cells of columns that are joined


def find_values(sheet: Sheet, free: list[int]) -> list[int]:
    """The column named `value`, or else every column of measurements. The rows' own come before inherited ones."""
    free = [at for at in free if at not in sheet.inherited] or free
    named = [at for at in free if fold(sheet.header[at]) == "value"]
    numbers = [at for at in free if is_numeric(sheet, at)]
    measured = [at for at in numbers if not is_calendar(sheet, at) and not _is_id(sheet, at)]
    if sheet.is_live and sheet.sample:  # a column that has shown nothing yet may still do so
        measured = [at for at in free if at in measured or (sheet.headings[at] and not sampled(sheet, at))]
    is_report = len(sheet.header) == 1 and any(holds_data(re.split("[,;]", row[0])[1:]) for row in sheet.sample)
    if found := named or measured or (free if len(free) == 1 and not is_report else []):
        return found
    if not free:
        raise SemdbError(f"{sheet.name} has no column of values, only {listed(sheet.header)}")
    if is_report:
        raise SemdbError(f"{sheet.name} is more text than table; name the line of its headings with --header-row")
    choices = listed(sheet.header[at] for at in free)
    raise SemdbError(f"{sheet.name} shows no column of numbers to watch; choose with --value: {choices}")


def is_numeric(sheet: Sheet, column: int) -> bool:
    """Mostly numbers, with or without a unit."""
    cells = sampled(sheet, column) or [cell for cell in sheet.cells(column)[0] if cell.casefold() not in MISSING][:100]
    numbers = [cell for cell in cells if is_number(split_unit(cell)[0]) or _INFINITE.fullmatch(cell)]
    return 2 * len(numbers) >= len(cells) > 0


def is_text(sheet: Sheet, column: int) -> bool:
    return not is_numeric(sheet, column) and bool(sampled(sheet, column))


def is_calendar(sheet: Sheet, column: int) -> bool:
    most = CALENDAR.get(fold(sheet.headings[column]))
    return most is not None and all(
        cell.isdecimal() and len(cell) < 5 and int(cell) <= most for cell in sampled(sheet, column)
    )


def _is_id(sheet: Sheet, column: int) -> bool:
    """Or a second spelling of the time."""
    heading, cells = sheet.headings[column], sampled(sheet, column)
    if not cells or not all(cell.isdecimal() for cell in cells):
        return False
    is_code = all(len(cell) > _LONGEST_NUMBER for cell in cells) and len(set(cells)) * 2 <= len(cells)
    is_counter = sheet.has_header and fold(heading) in COUNTERS and rises(cells)
    return (
        says_id(heading)
        or is_code
        or is_counter
        or (says_time(heading) and (all_compact(cells) or is_unix_time(cells)))
    )


def refuse_mixed_streams(sheet: Sheet, time: list[int], labels: list[int]) -> None:
    """Rows that share their times and differ in a label are several streams, and nonsense if read as one."""
    if not labels:
        return
    columns = dict(zip([*time, *labels], sheet.cells(*time, *labels), strict=True))
    moments = list(zip(*map(columns.__getitem__, time), strict=True))
    count = len(set(moments))
    labels = [at for at in labels if 1 < len(set(columns[at])) <= max(len(moments) // 2, 2)]
    if count > 0.9 * len(moments):
        return
    most = len(set(zip(moments, *map(columns.__getitem__, labels), strict=True)))
    for keys in (keys for size in (1, 2, 3) for keys in combinations(labels[:12], size)):
        if len(set(zip(moments, *map(columns.__getitem__, keys), strict=True))) >= 0.98 * most > count / 0.9:
            names = [quoted(sheet.header[at]) for at in keys]
            raise SemdbError(
                f"{sheet.name} has a row for each {' and '.join(names)} at each time; watch them apart with "
                f"--key {' --key '.join(names)}, or as one stream by naming its column with --value"
            )


def named(sheet: Sheet, names: str | Iterable[str]) -> list[int]:
    return list(dict.fromkeys(map(sheet.column, as_names(names))))


def sampled(sheet: Sheet, column: int) -> list[str]:
    """The column's first cells that have a value."""
    return [row[column] for row in sheet.sample if row[column].casefold() not in MISSING and row != sheet.headings]


def rises(cells: list[str]) -> bool:
    keys = [cell.zfill(20) for cell in cells]
    return (
        bool(cells)
        and all(cell.replace(":", "").replace(".", "").isdecimal() for cell in cells)
        and keys in (sorted(keys), sorted(keys)[::-1])
    )

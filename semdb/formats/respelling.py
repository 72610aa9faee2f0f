"""A column of numbers or dates, as some locale spelled it, in the spelling that the operators read."""

import contextlib
import re
from datetime import datetime, timedelta

from semdb.errors import SemdbError
from semdb.tabular.numbers import MISSING, NumberReader, is_number
from semdb.tabular.options import ReadOptions
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import TimeReader, is_time
from semdb.values.numbers import parse_number

# Plain spaces and dots are no sign of a locale: they also group telephone numbers and network addresses.
_LOCAL_MARK = re.compile("[,'’−\xa0\u202f]")
_MONTH = r"[a-z]{3,9}\.?"
_DAYS = [
    r"\d\d?/\d\d?/(?:\d\d){1,2}",
    r"\d\d?[.-]\d\d?[.-]\d{4}",
    r"\d{4}[/.]\d\d?[/.]\d\d?",
    rf"\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}",
    rf"{_MONTH} \d\d?,? \d{{4}}",
]
_LOCAL_DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(,? \d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)?", re.IGNORECASE)


def standard_spellings(cells: list[str], table: Sheet, options: ReadOptions, numbers: bool) -> dict[str, str]:
    """New spellings for a column's distinct cells, if all are dates or `numbers`. A doubt is a SemdbError."""
    cells = [cell for cell in cells if cell.casefold() not in MISSING]
    separator = table.separator
    if cells and (
        _fits(cells[0], options.time_format) or (all(map(_LOCAL_DATE.fullmatch, cells)) and all(map(is_time, cells)))
    ):
        spelling = options.time_format if _fits(cells[0], options.time_format) else None
        seconds = (read := TimeReader(options.day_first, format=spelling))(cells).tolist()
        return {
            cell: _iso(time, read.has_clock if spelling else ":" in cell)
            for cell, time in zip(cells, seconds, strict=True)
        }
    joined = "".join(cells)
    if numbers and (_LOCAL_MARK.search(joined) or (separator == ";" and "." in joined)) and all(map(is_number, cells)):
        reader = NumberReader(other_cells=lambda: cells, prefer_point=separator != ";", usual_mark=table.usual_mark)
        negative = [reader(cell) < 0 for cell in cells]
        plain = [_plain(cell, minus, reader.decimal or ".") for cell, minus in zip(cells, negative, strict=True)]
        if all(parse_number(number) is not None for number in plain):
            return {cell: number for cell, number in zip(cells, plain, strict=True) if number != cell}
    return {}


def _fits(cell: str, spelling: str | None) -> bool:
    with contextlib.suppress(SemdbError):
        return bool(spelling and TimeReader(format=spelling)([cell]).size)
    return False


def _iso(seconds: float, with_clock: bool) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return str(moment if with_clock else moment.date())


def _plain(cell: str, negative: bool, decimal: str) -> str:
    """The same digits, so that 2,50 gives the label that 2.50 does."""
    digits, *exponent = re.split("([eE])", cell.replace("−", "-"))
    return "-" * negative + re.sub(f"[^0-9{decimal}]", "", digits).replace(",", ".") + "".join(exponent)

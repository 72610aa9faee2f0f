"""A column of numbers or dates, as some locale spelled it, in the spelling that the operators read."""

import re
from datetime import datetime, timedelta

from semdb.tabular.headings import says_date
from semdb.tabular.numbers import MISSING, Number, NumberReader, is_number
from semdb.tabular.options import ReadOptions
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import BARE_NUMBERS, DAY_NUMBERS, Moment, TimeReader, are_day_numbers, fits_format, is_time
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


def standard_spellings(cells: list[str], table: Sheet, column: int, is_key: bool) -> dict[str, str]:
    """New spellings for a column's distinct cells, if they are dates or numbers. A doubt is a SemdbError.

    A key is a name, so it is never taken for a number.
    """
    if not (cells := [cell for cell in cells if cell.casefold() not in MISSING]):
        return {}
    if dates := _from_day_numbers(cells, table, column) or _from_dates(cells, table.options):
        return dates
    return {} if is_key else _from_numbers([cell for cell in cells if type(cell) is not Number], table)


def _from_day_numbers(cells: list[str], table: Sheet, column: int) -> dict[str, str]:
    """Those of a spreadsheet, among dates or under a heading that says so."""
    if table.options.time_format == BARE_NUMBERS or not (is_time(cells[0]) or are_day_numbers(cells[:1])):
        return {}
    days = [cell for cell in cells if cell[:5].isdecimal()]
    if not are_day_numbers(days) or not all(is_time(cell) for cell in cells if not cell[:5].isdecimal()):
        return {}
    heading = table.headings[column]
    if not (len(days) < len(cells) or says_date(heading) or table.options.time_format == DAY_NUMBERS):
        return {}
    read = TimeReader(format=DAY_NUMBERS)
    seconds = read([day.replace(",", ".") for day in days]).tolist()
    return {day: _iso(time, read.has_clock) for day, time in zip(days, seconds, strict=True)}


def _from_dates(cells: list[str], options: ReadOptions) -> dict[str, str]:
    texts = [cell for cell in cells if type(cell) is not Moment]
    is_spelled = bool(texts) and options.time_format != DAY_NUMBERS and fits_format(texts[0], options.time_format)
    if not (is_spelled or (all(map(_LOCAL_DATE.fullmatch, texts)) and all(map(is_time, texts)))):
        return {}
    read = TimeReader(options.day_first, format=options.time_format if is_spelled else None)
    seconds = read(texts).tolist()
    return {
        text: _iso(time, read.has_clock if is_spelled else ":" in text)
        for text, time in zip(texts, seconds, strict=True)
    }


def _from_numbers(cells: list[str], table: Sheet) -> dict[str, str]:
    joined, decimal = "".join(cells), table.options.decimal
    points_may_group = (
        "." in joined
        and all(map(is_number, cells[:1]))
        and (decimal == "," or table.separator == ";" or table.usual_mark() == ",")
    )
    if not (_LOCAL_MARK.search(joined) or points_may_group) or not all(map(is_number, cells)):
        return {}
    read = NumberReader(decimal, lambda: cells, table.separator != ";", table.usual_mark)
    negative = [read(cell) < 0 for cell in cells]
    plain = [_plain(cell, minus, read.decimal or ".") for cell, minus in zip(cells, negative, strict=True)]
    if any(parse_number(number) is None for number in plain):
        return {}
    return {cell: number for cell, number in zip(cells, plain, strict=True) if number != cell}


def _iso(seconds: float, with_clock: bool) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return str(moment if with_clock else moment.date())


def _plain(cell: str, negative: bool, decimal: str) -> str:
    """The same digits, so that 2,50 gives the label that 2.50 does."""
    digits, *exponent = re.split("([eE])", cell.replace("−", "-"))
    return "-" * negative + re.sub(f"[^0-9{decimal}]", "", digits).replace(",", ".") + "".join(exponent)

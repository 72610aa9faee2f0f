"""The other columns of an event log, as attributes. An amount is kept as its band, such as `100 to 200`."""

import math
import re
from collections.abc import Callable, Collection

from semdb.tabular.headings import fold, says_id
from semdb.tabular.numbers import MISSING, BadCell, NumberReader, is_number
from semdb.tabular.roles.columns import is_numeric, sampled
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import is_time

MOST_FOUND = 8  # columns that are taken unasked
_MOST_VALUES, _FEW_NUMBERS = 200, 12
_NAMES_SOMEONE = re.compile("resource|user|org|code|group")
_BAND = re.compile(r"0|-?[0-9.e+-]+ to -?[0-9.e+-]+")


def likely_attributes(sheet: Sheet, free: list[int]) -> list[int]:
    """Those whose first cells repeat or are amounts, and are neither times nor free text."""
    found = []
    for at in free:
        cells = sampled(sheet, at)
        is_plain = not any(len(cell) > 60 or (is_time(cell) and not is_number(cell)) for cell in cells[:20])
        if cells and is_plain and (2 * len(set(cells)) <= len(cells) or is_amount(sheet, at, cells)):
            found.append(at)
    return found[:MOST_FOUND]


def is_amount(sheet: Sheet, column: int, values: Collection[str]) -> bool:
    heading = sheet.header[column]
    is_name = says_id(heading) or _NAMES_SOMEONE.search(fold(heading))
    return not is_name and len(set(values)) > _FEW_NUMBERS and is_numeric(sheet, column)


def is_telling(values: Collection[str], cases: int) -> bool:
    """One value says nothing, and nor do about as many as there are cases."""
    return 1 < len(set(values) - {""}) <= min(_MOST_VALUES, max(cases / 3, 2))


def are_bands(values: Collection[str]) -> bool:
    return any(" to " in value for value in values) and all(_BAND.fullmatch(value) for value in values if value)


def value_reader(sheet: Sheet, column: int, banded: bool) -> Callable[[str], str]:
    """A cell as an attribute's value, or "" for none."""
    number = sheet.numbers(column)

    def read(cell: str) -> str:
        if cell.casefold() in MISSING:
            return ""
        return (_band(number(cell)) if is_number(cell) else "") if banded else cell

    return read


def as_bands(values: list[str]) -> list[str]:
    """Of amounts that were too few to be taken for such. What is no amount has no band."""
    number = NumberReader(other_cells=lambda: values)

    def band(value: str) -> str:
        try:
            return value if not value or _BAND.fullmatch(value) else _band(number(value))
        except BadCell:
            return ""

    return list(map(band, values))


def _band(number: float) -> str:
    if not number or not math.isfinite(number):
        return "0" * (number == 0)
    scale = 10.0 ** math.floor(math.log10(abs(number)))
    first, last = (5, 10) if abs(number) >= 5 * scale else (2, 5) if abs(number) >= 2 * scale else (1, 2)
    low, high = first * scale, last * scale
    return f"{low:.12g} to {high:.12g}" if number > 0 else f"{-high:.12g} to {-low:.12g}"

"""The other columns of an event log, as attributes. An amount is kept as its band, such as `100 to 200`."""

import math
import re
from collections.abc import Callable, Collection

from semdb.tabular.headings import fold, says_id
from semdb.tabular.numbers import MISSING, BadCell, NumberReader, is_number
from semdb.tabular.roles.columns import is_numeric, sampled
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import is_time

_MOST_COLUMNS = 40  # that are tried unasked
_MOST_VALUES, _FEW_NUMBERS, _LONGEST_VALUE = 200, 12, 60
_NAMES_SOMEONE = re.compile("resource|user|org|code|group")
_BAND = re.compile(r"0|-?[0-9.e+-]+ to -?[0-9.e+-]+")


def possible_attributes(sheet: Sheet, free: list[int]) -> list[int]:
    """The columns whose first cells do not rule them out. The others are not worth reading."""
    distinct = {at: set(sampled(sheet, at)) for at in free[:_MOST_COLUMNS]}
    return [at for at, cells in distinct.items() if is_amount(sheet, at, cells) or are_categories(cells)]


def are_categories(values: Collection[str]) -> bool:
    """Whether these distinct values are few, and neither times nor free text. If not, no more values can help."""
    if len(set(values) - {""}) > _MOST_VALUES:
        return False
    return not any(len(value) > _LONGEST_VALUE or (is_time(value) and not is_number(value)) for value in values)


def is_amount(sheet: Sheet, column: int, values: Collection[str]) -> bool:
    """Whether a column with these values holds amounts, and not a few numbered categories."""
    return _may_be_amounts(sheet.header[column], values) and is_numeric(sheet, column)


def are_amounts(heading: str, values: Collection[str]) -> bool:
    """`is_amount` for the values of several files together, of which none may have had enough to tell."""
    return _may_be_amounts(heading, values) and 2 * sum(map(is_number, values)) >= len(values)


def _may_be_amounts(heading: str, values: Collection[str]) -> bool:
    is_name = says_id(heading) or _NAMES_SOMEONE.search(fold(heading))
    return not is_name and sum(value.casefold() not in MISSING for value in values) > _FEW_NUMBERS


def is_telling(values: Collection[str], cases: int) -> bool:
    """One value says nothing, and nor do about as many as there are cases."""
    return 1 < len(set(values) - {""}) <= max(cases / 3, 2)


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

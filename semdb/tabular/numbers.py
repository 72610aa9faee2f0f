"""Cells as numbers, however a spreadsheet's locale spelled them."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable

from semdb.errors import SemdbError, quoted

MISSING = frozenset(
    {"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "nil", "undefined"}
    | {"unavailable", "unknown", "missing", "no data", "not available", "#div/0!", "#value!", "#ref!", "#num!"}
)

_SPELLINGS = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d\d\d)+|[1-9]\d?(,\d\d)+,\d\d\d)(\.\d*)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d\d\d)+)(,\d*)?(e[+-]?\d+)?", re.I),
}
_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d\d\d(?!\d))")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_LONGEST = 400  # characters, which is more than a float can use
_DIGIT = re.compile(r"^[^e]*\d", re.I)
# A unit stands apart or is a well-known one, since 2xx and 3rd are labels.
_UNIT = re.compile(
    r"([-+−(]?) ?(?:([$€£¥₹]) ?(.*\d\)?)|(.*\d\)?)"
    r"(?:\s+((?:[^\W\d]|[%°$€£¥₹])(?:[^\s\d]|[23]\b){0,11})|([%‰$€£¥₹]|°[CF]?|[kKMGTmµn]?(?:s|i?B|Wh?|V|A|Hz|m|g|Pa))))"
)


class Number(str):
    """A cell that its source declares to be a number. Its mark is a point, whatever the text around it has.

    It keeps its spelling, so that 2.50 and very long integers in JSON keep their digits in a label.
    """

    __slots__ = ()


class BadCell(SemdbError):
    """Whoever knows the cell's line can say so. `place` is its index among the cells that were given."""

    def __init__(self, cause: str, place: int = 0) -> None:
        super().__init__(cause)
        self.place = place


class UnclearCell(BadCell):
    """It can be read in two ways, and an option must say which."""


class NumberReader:
    """Reads one column's cells as finite floats, and a missing value as NaN.

    A column has one decimal mark and one unit. When a cell such as 1,234 could have either mark, `other_cells` is
    searched for one that settles it, and then `usual_mark` gives that of the other columns. `fix` ends the message
    given when neither does. With `prefer_point`, 1.234 has a decimal point unless the other columns have commas.
    """

    def __init__(
        self,
        decimal: str | None = None,
        other_cells: Callable[[], Iterable[str]] = tuple,
        prefer_point: bool = True,
        usual_mark: Callable[[], str | None] = lambda: None,
        fix: str = "say which with --decimal point or --decimal comma",
    ) -> None:
        self.decimal = decimal
        self._other_cells = other_cells
        self._prefer_point = prefer_point
        self._usual_mark, self._fix = usual_mark, fix
        self._unit: str | None = None

    def __call__(self, cell: str) -> float:
        if type(cell) is Number or (self._unit == "" and (self.decimal == "." or "." not in cell)):
            try:
                if math.isfinite(number := float(cell)) and "_" not in cell:
                    return number
            except ValueError:
                pass
        if cell.casefold() in MISSING:
            return math.nan
        digits, unit = split_unit(cell)
        if not (readings := _readings(digits)):
            raise BadCell(f"{quoted(cell)} is not a number")
        if unit or any(readings.values()):  # 0 needs no unit
            if self._unit not in (None, unit):
                raise BadCell(f"{quoted(cell)} does not fit this column, whose unit is {self._unit or 'not written'}")
            self._unit = unit
        if len(readings) == 2 and readings["."] == readings[","]:
            return readings["."]
        self.decimal = self.decimal or self._find_decimal(digits, readings)
        if self.decimal not in readings:
            raise BadCell(f"{quoted(cell)} does not fit this column, whose decimal mark is '{self.decimal}'")
        return readings[self.decimal]

    def _find_decimal(self, cell: str, readings: dict[str, float]) -> str:
        if len(readings) == 1:
            return next(iter(readings))
        if self._prefer_point and "." in cell and self._usual_mark() != ",":
            return "."
        if mark := next(filter(None, map(shown_mark, self._other_cells())), None):
            return mark
        # Points are also what programs write, so they do not show that a neighbour's commas group thousands.
        if (mark := self._usual_mark()) and (mark in cell or mark == ","):
            return mark
        low, high = sorted(readings.values(), key=abs)
        raise UnclearCell(f"{quoted(cell)} could be {low:g} or {high:g}; {self._fix}")


def split_unit(cell: str) -> tuple[str, str]:
    """`20.5 °C` is 20.5 and °C."""
    if (
        len(cell) > _LONGEST
        or not (found := _UNIT.fullmatch(cell))
        or not is_number(digits := found[1] + (found[3] or found[4]))
    ):
        return cell, ""
    return digits, found[2] or found[5] or found[6]


def shown_mark(cell: str) -> str | None:
    """The decimal mark that a number must have, if only one fits it. A typed number says nothing of the text."""
    if type(cell) is Number:
        return None
    return next(iter(marks)) if len(marks := _readings(split_unit(cell)[0])) == 1 else None


def is_number(cell: str) -> bool:
    """Tell whether the cell is a number under either decimal mark."""
    return bool(_readings(cell))


@functools.lru_cache(maxsize=4096)
def _readings(cell: str) -> dict[str, float]:
    """Map each decimal mark under which the cell is a number to that number."""
    if len(cell) > _LONGEST:
        return {}
    text = _GROUPING.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(text) and _DIGIT.match(text):
            number = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
            if math.isfinite(number):
                readings[mark] = number
    return readings

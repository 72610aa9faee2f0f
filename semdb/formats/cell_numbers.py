"""Cells as numbers, however a spreadsheet's locale spelled them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

from semdb.errors import SemdbError

MISSING = frozenset({"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "nil"})

_SPELLINGS = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d\d\d)+|[1-9]\d?(,\d\d)+,\d\d\d)(\.\d*)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d\d\d)+)(,\d*)?(e[+-]?\d+)?", re.I),
}
_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d\d\d(?!\d))")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_DIGIT = re.compile(r"^[^e]*\d", re.I)


class NumberReader:
    """Reads one column's cells as finite floats, and a missing value as NaN.

    A column has one decimal mark. When a cell such as 1,234 could have either, `other_cells` is searched
    for one that settles it. `fix` ends the message given when none does.
    """

    def __init__(
        self,
        decimal: str | None = None,
        other_cells: Callable[[], Iterable[str]] = tuple,
        prefer_point: bool = True,
        fix: str = "write the numbers with no thousands separator and with a decimal point",
    ) -> None:
        self.decimal = decimal
        self._other_cells = other_cells
        self._prefer_point = prefer_point
        self._fix = fix

    def __call__(self, cell: str) -> float:
        if self.decimal == "." or "." not in cell:
            try:
                if math.isfinite(number := float(cell)) and "_" not in cell:
                    return number
            except ValueError:
                pass
        if cell.casefold() in MISSING:
            return math.nan
        readings = _readings(cell)
        if not readings:
            raise SemdbError(f"'{cell}' is not a number")
        if len(readings) == 2 and readings["."] == readings[","]:
            return readings["."]
        self.decimal = self.decimal or self._find_decimal(cell, readings)
        if self.decimal not in readings:
            raise SemdbError(f"'{cell}' does not fit this column, whose decimal mark is '{self.decimal}'")
        return readings[self.decimal]

    def _find_decimal(self, cell: str, readings: dict[str, float]) -> str:
        if len(readings) == 1:
            return next(iter(readings))
        if self._prefer_point and "." in cell:
            return "."
        for other in self._other_cells():
            if len(marks := _readings(other)) == 1:
                return next(iter(marks))
        low, high = sorted(readings.values(), key=abs)
        raise SemdbError(f"'{cell}' could be {low:g} or {high:g}; {self._fix}")


def is_number(cell: str) -> bool:
    """Tell whether the cell is a number under either decimal mark."""
    return bool(_readings(cell))


def _readings(cell: str) -> dict[str, float]:
    """Map each decimal mark under which the cell is a number to that number."""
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

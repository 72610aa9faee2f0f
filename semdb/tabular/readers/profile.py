"""What the columns of a table hold, and whether a row of words among them must be headings."""

import re
from collections import Counter

from semdb.tabular.cells import holds_data
from semdb.tabular.headings import TIMES, fold, says_time
from semdb.tabular.numbers import MISSING, is_number, split_unit
from semdb.tabular.times import is_time

_MOSTLY = 0.8  # of a column's cells are numbers, or times, if it is a column of them
_TIME_PATTERN = re.compile(r"(?i:yy|dd.mm|hh.mm)")
_UNIT = re.compile(r"[(\[].*[)\]]")


class Profile:
    """The columns of `times`, of `numbers` and of `text`, as some rows of data show them."""

    def __init__(self, rows: list[list[str]], all_rows: list[list[str]] | None = None) -> None:
        """`all_rows` are searched for words that come again, which are values and not headings."""
        self.width = Counter(map(len, rows)).most_common(1)[0][0]
        self.times, self.numbers, self.text = list[int](), list[int](), list[int]()
        for at in range(self.width):
            if cells := [cell for row in rows for cell in row[at : at + 1] if cell.casefold() not in MISSING]:
                most = _MOSTLY * len(cells)
                is_numbers = sum(is_number(split_unit(cell)[0]) for cell in cells) >= most
                (self.numbers if is_numbers else self.times if sum(map(is_time, cells)) >= most else self.text).append(
                    at
                )
        self.typed = self.times + self.numbers
        self._counts = Counter(place for row in all_rows or rows for place in enumerate(row))

    def is_repeated(self, column: int, cell: str) -> bool:
        return self._counts[column, cell] > 1

    def words(self, row: list[str]) -> list[str]:
        """The words that a row has where the others have numbers or times; or none, if it holds any data there."""
        cells = {at: row[at] for at in self.typed if at < len(row) and row[at].casefold() not in MISSING}
        if holds_data(split_unit(cell)[0] for cell in cells.values()):
            return []
        return [cell for at, cell in cells.items() if not self.is_repeated(at, cell)]

    def proves_headings(self, row: list[str], is_set_apart: bool = False) -> bool:
        """Must this row be names or units? A word such as `pending` among dates does not show it.

        It takes less if the row `is_set_apart` from what stands above it.
        """
        if not (words := self.words(row)):
            return False
        over_times = [row[at] for at in self.times if at < len(row) and row[at] in words]
        if any(fold(word) in TIMES or _TIME_PATTERN.search(word) for word in over_times):
            return True
        has_label = any(at < len(row) and row[at] and not _UNIT.fullmatch(row[at]) for at in self.text)
        if len(words) > len(over_times) and not has_label:  # units, or the names of a table that has no text
            return True
        is_named = len(set(words)) > 1 and any(map(says_time, over_times))
        return len(words) == len(self.typed) and (is_set_apart or is_named)

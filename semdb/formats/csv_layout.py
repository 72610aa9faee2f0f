"""Finding a table's separator and header in its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from semdb.formats.cell_numbers import is_number
from semdb.formats.cell_times import is_time

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, which is less likely to be part of a cell
_DECLARED = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\s*', re.I)
_REMARK = re.compile(r"#+ |```")

_Rows = list[tuple[int, list[str]]]  # the rows that hold something, each with the count of lines above it


@dataclass(frozen=True)
class Layout:
    separator: str
    lines_above: int
    rows: list[list[str]]  # the header, if there is one, and the rows below it


def find_layout(lines: list[str], expect: Collection[str] = ()) -> Layout:
    """Choose the separator that splits the most rows alike, then pass over the titles."""
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    if declared:
        lines = ["\n", *lines[1:]]
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))  # a wrong separator makes long cells
    splits = {mark: _split(lines, mark) for mark in (declared[1] if declared else _SEPARATORS)}
    separator = max(splits, key=lambda mark: _evenness(splits[mark]))
    rows = splits[separator]
    if not declared and _is_one_column(rows, separator):
        separator = "," if _evenness(splits[","]) == 0 else "\t"
        rows = splits[separator]
    rows = rows[_header_position(rows, expect) :]
    return Layout(separator, rows[0][0] if rows else 0, [row for _, row in rows])


def holds_data(row: list[str]) -> bool:
    """Tell a row with a number or a time in it from a row of names."""
    return any(is_number(cell) or is_time(cell) for cell in row)


def fold(name: str) -> str:
    """Reduce a column name to what matters: not its case, nor how its words are joined."""
    return re.sub(r"[\s_-]+", " ", name.strip()).casefold()


def _split(lines: list[str], separator: str) -> _Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, above = [], 0
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            rows.append((above, cells))
        above = reader.line_num
    return rows


def _evenness(rows: _Rows) -> int:
    return max(Counter(len(row) for _, row in rows if len(row) > 1).values(), default=0)


def _is_one_column(rows: _Rows, separator: str) -> bool:
    """A lone name above rows that only now and then hold the separator, or hold it as a decimal comma."""
    if not rows or len(rows[0][1]) > 1:
        return not rows
    split = [position for position, (_, row) in enumerate(rows) if len(row) > 1]
    if not split or all(is_number(separator.join(rows[position][1])) for position in split):
        return True
    return 2 * len(split) <= len(rows) - split[0] or (len(split) == 1 and len(rows) > 2)


def _header_position(rows: _Rows, expect: Collection[str]) -> int:
    if wanted := set(map(fold, expect)):
        for position, (_, row) in enumerate(rows):
            if wanted <= set(map(fold, row)):
                return position
    widths = [_width(row) for _, row in rows]
    for position, (_, row) in enumerate(rows[:-1]):
        below = Counter(widths[position + 1 :])
        usual = max(below, key=lambda width: (below[width], width))
        first_full = rows[widths.index(usual, position + 1)][1]
        is_title = widths[position] < usual and (widths[position] == 1 or not holds_data(first_full))
        is_remark = _REMARK.match(row[0]) and not holds_data(rows[position + 1][1])
        if not (is_title or is_remark or row[0].startswith("```")):
            return position
    return max(len(rows) - 1, 0)


def _width(row: list[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell)

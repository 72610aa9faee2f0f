"""Finding a table's separator and header in its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from semdb.files import LINE_END
from semdb.tabular.headings import find, says_time
from semdb.tabular.numbers import MISSING, is_number
from semdb.tabular.times import is_time

SAMPLE = 100  # rows
_SEPARATORS = "\t;,|"  # a tie goes to the earlier, which is less likely to be part of a cell
_DECLARED = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\s*', re.I)
_QUOTED = re.compile(rf'(?<![^{_SEPARATORS}\r\n]) *"(?:[^"]++|"")*+(?:" *(?![^{_SEPARATORS}\r\n])|\Z)')
_REMARK = re.compile(r"#+ |```")


class Record(NamedTuple):
    """A row that holds something, with the lines on which it begins and ends."""

    first: int
    last: int
    cells: list[str]


class Layout(NamedTuple):
    headings: list[str]  # the first row, if the table may have no header
    above: list[Record]  # titles, preambles and further rows of headings
    header: Record
    end: int  # the last line before the rows below the header


def find_separator(text: str) -> tuple[str, bool]:
    """The separator that splits the most rows alike, and whether the first line declared it."""
    if declared := _DECLARED.fullmatch(re.split("[\r\n]", text[:100])[0]):
        return declared[1], True
    lines = LINE_END.split(_QUOTED.sub("x", text), maxsplit=20 * SAMPLE)
    splits = {mark: list(islice(records(lines, mark, quoting=False), SAMPLE)) for mark in _SEPARATORS}
    separator = max(splits, key=lambda mark: _evenness(splits[mark]))
    if _is_one_column([record.cells for record in splits[separator]], separator):
        return "," if _evenness(splits[","]) == 0 else "\t", False
    return separator, False


def records(lines: Iterable[str], separator: str, quoting: bool = True) -> Iterable[Record]:
    csv.field_size_limit(2**31 - 1)  # a quote that does not end makes a long cell
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    )
    above = 0
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield Record(above + 1, reader.line_num, cells)
        above = reader.line_num


def holds_data(row: list[str]) -> bool:
    """Tell a row with a number or a time in it from a row of names."""
    return any(is_number(cell) or is_time(cell) for cell in row)


def find_layout(sample: list[Record], expect: Collection[str] = (), row_names: bool = False) -> Layout:
    """`expect` holds names that the user gave. With `row_names`, the rows may have a cell more than the header."""
    rows = [record.cells for record in sample]
    if row_names and _has_row_names(rows):
        return Layout(["", *rows[0]], [], sample[0], sample[0].last)
    block = _above_data(sample) or [_below_titles(sample)]
    named = (at for at, row in enumerate(rows) if all(find(row, [name]) is not None for name in expect))
    if expect and (position := next(named, None)) is not None:
        block, main = block if position in block else [position], position
    else:  # names are more varied than units and groups, and say which column is the time
        main = max(
            block, key=lambda at: (len(set(rows[at]) - {""}), any(map(says_time, rows[at])), len("".join(rows[at])))
        )
    headings, times = list(rows[main]), Counter(rows[main])
    for at, heading in enumerate(headings if len(block) > 1 else ()):
        if not heading or times[heading] > 1:
            headings[at] = " ".join(
                dict.fromkeys(filter(None, (_spanning(rows[row], at, row < main) for row in block)))
            )
    above = [record for at, record in enumerate(sample[: block[-1] + 1]) if at != main]
    return Layout(headings, above, sample[main], sample[block[-1]].last)


def _spanning(row: list[str], column: int, merged: bool) -> str:
    """A group's heading stands only over the first of its columns."""
    return next(filter(None, reversed(row[0 if merged else column : column + 1])), "")


def _evenness(rows: list[Record]) -> int:
    return max(Counter(len(row.cells) for row in rows if len(row.cells) > 1).values(), default=0)


def _is_one_column(rows: list[list[str]], separator: str) -> bool:
    """A lone name above rows that only now and then hold the separator, or hold it as a decimal comma."""
    if not rows or len(rows[0]) > 1:
        return not rows
    split = [position for position, row in enumerate(rows) if len(row) > 1]
    if not split or all(is_number(separator.join(rows[position])) for position in split):
        return True
    return 2 * len(split) <= len(rows) - split[0] or (len(split) == 1 and len(rows) > 2)


def _has_row_names(rows: list[list[str]]) -> bool:
    """R writes no heading over the names of its rows."""
    size, names = len(rows[0]), {row[0] for row in rows[1:]}
    return size > 1 and 0 < len(names) == len(rows) - 1 and all(len(row) == width(row) == size + 1 for row in rows[1:])


def _above_data(sample: list[Record]) -> list[int]:
    """The rows of headings that stand just above the data, if a column of times, or a first of numbers, shows where."""
    rows = [record.cells for record in sample]
    last = rows[len(rows) // 2 :]
    size = Counter(map(len, last)).most_common(1)[0][0]
    columns = [
        [cell for row in last for cell in row[at : at + 1] if cell.casefold() not in MISSING] for at in range(size)
    ]
    anchors = [(at, is_time) for at in range(size)] + [(0, is_number)]
    for column, fits in anchors:
        if columns[column] and sum(map(fits, columns[column])) >= 0.8 * len(columns[column]):
            break
    else:
        return []
    filled = sum(map(bool, columns))
    first = next(
        at
        for at, row in enumerate(rows)
        if len(row) > column and fits(row[column]) and (2 * len(row) > size or at >= len(rows) // 2)
    )

    def is_headings(at: int, least: float) -> bool:
        cells = [cell for cell in rows[at] if cell.casefold() not in MISSING]
        return len(cells) >= min(max(least, 2), filled) and not holds_data(cells) and not _REMARK.match(rows[at][0])

    if (
        not (block := [at for at in range(first) if is_headings(at, filled / 2)][-1:])
        or width(rows[block[0]]) > size + 1
    ):
        return []
    while block[0] and sample[block[0] - 1].last + 1 == sample[block[0]].first and is_headings(block[0] - 1, 2):
        if len(rows[block[0] - 1]) < len(rows[block[0]]):
            break
        block.insert(0, block[0] - 1)
    # Below a full row of headings, a row is data unless it has words where the data has numbers or times.
    typed = [at for at, cells in enumerate(columns) if len(set(cells)) > 1 and all(holds_data([x]) for x in cells)]
    typed = [at for at in typed if at or fits is is_time]
    while any(all(rows[above][1:]) for above in block[:-1]) and not any(
        "".join(rows[block[-1]][at : at + 1]).casefold() not in MISSING for at in typed
    ):
        block.pop()
    return block


def _below_titles(sample: list[Record]) -> int:
    rows = [record.cells for record in sample]
    widths = list(map(width, rows))
    for position in range(min(len(rows) - 2, SAMPLE // 4), 1, -1):  # a table of its own, and then an empty line
        apart = sample[position - 1].last + 1 < sample[position].first == sample[position + 1].first - 1
        size = len(rows[position])
        is_new = widths[position] == size > 1 and size not in map(len, rows[:position])
        if apart and is_new and not holds_data(rows[position]) and all(len(row) == size for row in rows[position:]):
            return position
    for position, row in enumerate(rows[:-1]):
        below = Counter(widths[position + 1 :])
        usual = max(below, key=lambda size: (below[size], size))
        first_full = rows[widths.index(usual, position + 1)]
        is_title = widths[position] < usual and (widths[position] == 1 or not holds_data(first_full))
        is_remark = _REMARK.match(row[0]) and not holds_data(rows[position + 1])
        if not (is_title or is_remark or row[0].startswith("```")):
            return position
    return len(rows) - 1


def width(row: list[str]) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell), default=0)

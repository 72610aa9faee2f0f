"""Finding a table's separator and header in its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

from semdb.files import LINE_END
from semdb.tabular.cells import holds_data
from semdb.tabular.headings import find, says_time
from semdb.tabular.numbers import MISSING, is_number
from semdb.tabular.readers.profile import Profile
from semdb.tabular.sheet import SAMPLE
from semdb.tabular.times import is_time

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, which is less likely to be part of a cell
_DECLARED = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\s*', re.I)
_QUOTED = re.compile(rf'(?<![^{_SEPARATORS}\r\n]) *"(?>(?:[^"]++|"")*)(?:" *(?![^{_SEPARATORS}\r\n])|\Z)')
_FEWEST_ROWS, _LONGEST_PREAMBLE = 2, 10  # rows that all hold data: the fewest of a table, and the most of a preamble
_ROWS_BELOW_UNITS = 3  # with numbers, that it takes to show a row of units
_REMARK = re.compile(r"#+(?: |$)|```")


class Record(NamedTuple):
    """A row that holds something, with the lines on which it begins and ends."""

    first: int
    last: int
    cells: list[str]


class Layout(NamedTuple):
    """Where a table's header stands."""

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


def find_layout(sample: list[Record], expect: Collection[str] = (), row_names: bool = False) -> Layout:
    """Find the header among a table's first records.

    `expect` holds names that the user gave. With `row_names`, the rows may have a cell more than the header.
    """
    rows = [record.cells for record in sample]
    if row_names and _has_row_names(rows):
        return Layout(["", *rows[0]], [], sample[0], sample[0].last)
    start = _annotations(rows)
    block = [start + at for at in _heading_rows(_first_table(sample[start:]))]
    named = (at for at, row in enumerate(rows) if all(find(row, [name]) is not None for name in expect))
    if expect and (position := next(named, None)) is not None:
        block, main = block if position in block else [position], position
    else:
        # Names are more varied than units and groups, and say which column is the time.
        main = max(block, key=lambda at: (len(set(rows[at]) - {""}), any(map(says_time, rows[at]))))
    block += [block[-1] + 1] * _is_bare_units(rows[block[-1] + 1 :])
    headings, times = list(rows[main]), Counter(rows[main])
    for at, heading in enumerate(headings if len(block) > 1 else ()):
        if not heading or times[heading] > 1:
            headings[at] = " ".join(
                dict.fromkeys(filter(None, (_spanning(rows[row], at, row < main) for row in block)))
            )
    above = [record for at, record in enumerate(sample[: block[-1] + 1]) if at != main]
    return Layout(headings, above, sample[main], sample[block[-1]].last)


def _heading_rows(sample: list[Record]) -> list[int]:
    """The first row that can be the header is the header, unless a row below it is proven to hold headings too."""
    top, block = _below_titles(sample), _above_data(sample)
    if not block or top >= block[-1]:
        return block or [top]
    rows = [record.cells for record in sample]
    profile = Profile(rows[max(len(rows) // 2, block[-1] + 1) :], rows)
    is_spaced = all(above.last + 1 < below.first for above, below in pairwise(sample))
    is_sparse = 3 * sum(map(bool, rows[top])) <= 2 * (profile.width - 1)
    is_doubtful = is_sparse or (holds_data(rows[top]) and len(profile.typed) > 1)

    def is_proven(at: int) -> bool:
        is_apart = sample[at - 1].last + 1 < sample[at].first and not is_spaced
        return profile.proves_headings(rows[at], is_apart or is_doubtful)

    last = max(filter(is_proven, range(top + 1, block[-1] + 1)), default=top)
    return [at for at in block if at <= last] or [last]


def _first_table(sample: list[Record]) -> list[Record]:
    """The records down to an empty line, if they are a table and another follows. Otherwise they are all.

    A few lines of names and values, such as `meter, 7`, are a preamble to a longer table.
    """
    end = next((at for at in range(1, len(sample)) if sample[at - 1].last + 1 < sample[at].first), 0)
    header, rows = sample[0].cells, [record.cells for record in sample[1:end]]
    if len(rows) < _FEWEST_ROWS or holds_data(header) or holds_data(sample[end].cells):
        return sample
    is_table = all(len(row) == len(header) and holds_data(row) for row in rows)
    is_preamble = width(header) <= 2 and 2 * end < len(sample) and not any(map(says_time, header))
    is_longer = len(rows) > _LONGEST_PREAMBLE
    return sample[:end] if is_table and (is_longer or not is_preamble) else sample


def _is_bare_units(rows: list[list[str]]) -> bool:
    """Of the rows below a header, is the first like `,,$`? It has no first cell, and holds text only over numbers."""
    if len(rows) <= _ROWS_BELOW_UNITS or rows[0][0] or not rows[1][0]:
        return False
    columns = (column for column in zip_longest(*rows[: _ROWS_BELOW_UNITS + 1], fillvalue="") if column[0])
    return all(not is_number(unit) and all(map(is_number, cells)) for unit, *cells in columns)


def _annotations(rows: list[list[str]]) -> int:
    """How many rows such as `#units` and `#datatype` stand at the top, above a row of names and then data."""
    count = next((at for at, row in enumerate(rows) if not row[0].startswith("#")), 0)
    return count if 1 < count < len(rows) - 1 and not holds_data(rows[count]) and holds_data(rows[count + 1]) else 0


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
    last = [row for row in last if len(row) >= size]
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
        return len(cells) >= min(max(least, 2), filled) and not holds_data(cells) and not is_remark(rows[at])

    if (
        not (block := [at for at in range(first) if is_headings(at, filled / 2)][-1:])
        or width(rows[block[0]]) > size + 1
    ):
        return []
    while block[0] and sample[block[0] - 1].last + 1 == sample[block[0]].first and is_headings(block[0] - 1, 2):
        if len(rows[block[0] - 1]) < len(rows[block[0]]):
            break
        block.insert(0, block[0] - 1)
    return block


def _below_titles(sample: list[Record]) -> int:
    """The first row that can be the header: it is no remark, and no narrower than the rows below it."""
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
        is_preamble = is_remark(row) and not holds_data(rows[position + 1])
        if not (is_title or is_preamble or row[0].startswith("```")):
            return position
    return len(rows) - 1


def is_remark(row: list[str]) -> bool:
    return (bool(_REMARK.match(row[0])) and row[0] != "#") or row[: width(row)] == ["#"]


def width(row: list[str]) -> int:
    """The count of its cells, up to the last that holds anything."""
    return max((position for position, cell in enumerate(row, 1) if cell), default=0)

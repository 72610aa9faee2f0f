"""Tells whether a table's first row holds headings, or is already data."""

from semdb.formats.headings import KEY_HEADING
from semdb.tabular.numbers import is_number
from semdb.tabular.sheet import Sheet

COMPARED_ROWS = 10_000  # enough to meet a rare operator again, and only milliseconds of reading


def looks_like_data(table: Sheet) -> bool:
    """Is the row that was taken for headings likely to be data?

    `country, 2023, 2024` is a row of headings, but `1, 2` and `a, b, 0.5` are likely to be edges. A row of words is
    data if its first cell, and most of its cells, occur again in their own columns. One such cell proves nothing, since
    a column headed `spam` may well hold `spam` and `ham`.
    """
    first = table.headings
    if is_number(first[0]) or (len(first) == 3 and is_number(first[2]) and not is_number(first[1])):
        return True
    if len(first) == 3:  # a triple whose operator occurs only once
        subjects, values = _columns(table, 0, 2)
        if len(set(subjects)) < len(subjects) and {first[0], first[2]} <= {*subjects, *values}:
            return True
    if first[0] not in _columns(table, 0)[0]:
        return False
    columns = _columns(table, *range(len(first)))
    return 2 * sum(cell in column for cell, column in zip(first, columns, strict=True)) > len(first)


def is_a_triple(table: Sheet) -> bool:
    """Is that row, like all the others, a fact of the form subject, operator, value?

    It is if its operator occurs again, and the facts form a graph, in which some values are also subjects. A table such
    as `employee, active, manager` may pass both tests, but it has one row for each subject, and neither of its outer
    headings is among its labels.
    """
    first = table.headings
    if len(first) != 3 or is_number(first[1]):
        return False
    subjects, operators, values = _columns(table, 0, 1, 2)
    if first[1] not in operators or {first[0], *subjects}.isdisjoint([first[2], *values]):
        return False
    return len(set(subjects)) < len(subjects) or not {first[0], first[2]}.isdisjoint(subjects + values)


def _columns(table: Sheet, *positions: int) -> list[list[str]]:
    """The filled cells at the top of these columns. There are none to compare if semdb wrote the headings."""
    if table.headings[0] == KEY_HEADING or not (top := next(table.parts(*positions, size=COMPARED_ROWS), None)):
        return [[] for _ in positions]
    return [list(filter(None, column)) for column in top]

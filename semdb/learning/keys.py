"""Tells a table whose first column names its rows from one that begins with a measurement."""

from collections.abc import Collection
from typing import Any

from semdb.formats.edges import Roles
from semdb.formats.first_row import is_a_triple
from semdb.tabular.headings import fold
from semdb.tabular.numbers import is_number
from semdb.tabular.options import split_options
from semdb.tabular.sources import Source


def rows_need_numbers(path: str, about: Collection[str], reading: dict[str, Any]) -> bool:
    """Would the first column, taken for the key, hide a target or a measurement, or merge rows?

    Rows of one key are rightly merged only where they list several values of one column, as in `person, friend`.
    """
    table = Source(path, split_options(reading)[0], note=lambda remark: None).sheet()
    if len(table.header) < 2 or Roles().edge_columns(table.header, table.name) or is_a_triple(table):
        return False
    if fold(table.header[0]) in map(fold, about):
        return True
    keys = [str(row[0]) for row in table if row[0]]
    has_fractions = all(map(is_number, keys)) and not all(key.isdigit() for key in keys)
    return has_fractions or (len(set(keys)) < len(keys) and (len(table.header) > 2 or is_number(keys[0])))

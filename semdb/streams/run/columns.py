"""Chooses the columns by which a table is watched: its time, its keys and its values."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from semdb.errors import SemdbError, listed, quoted
from semdb.streams.settings import Settings
from semdb.tabular.cells import holds_data
from semdb.tabular.headings import says_time
from semdb.tabular.options import as_names
from semdb.tabular.readers import prometheus
from semdb.tabular.readers.unfinished import UnfinishedLine
from semdb.tabular.roles import columns
from semdb.tabular.roles.time_columns import check_time_options, find_time
from semdb.tabular.sheet import Sheet

_WEB_PAGE = re.compile(r"<(?:!doctype )?html\b", re.I)


@dataclass(frozen=True)
class ColumnRoles:
    """The names of a table's columns, by their roles. Several may make one time, or one key."""

    time: list[str]
    keys: list[str]
    values: list[str]
    categories: list[str]  # those of `values` that are not numbers
    ignored: list[str] | None = None  # those that a later run is not to take up; None if it is to take up none

    @property
    def key(self) -> str | None:
        """The name of the key, as a heading or a message gives it."""
        return columns.JOINT.join(self.keys) or None


def refuse_other_text(sheet: Sheet, unfinished: UnfinishedLine | None, known_names: list[str]) -> None:
    """Refuse a table with no rows, unless its one line is a header. An error message must not pass for a new stream."""
    next(iter(sheet), None)  # raises a fault in the first row
    prometheus.refuse_within(unfinished.text if unfinished else "", sheet.name)
    has_begun = unfinished and holds_data(unfinished.cells(sheet) or [])
    has_known_name = sheet.find("value", *known_names) is not None
    looks_like_names = any(map(says_time, sheet.headings)) or all(map(str.isidentifier, sheet.headings))
    if not (has_begun or has_known_name or (len(sheet.header) > 1 and looks_like_names)):
        raise SemdbError(f"{sheet.name} has no rows, only the line {quoted(sheet.separator.join(sheet.headings))}")


def choose_columns(sheet: Sheet, settings: Settings) -> ColumnRoles:
    """Return the columns of a new stream: those that `settings` names, and the others as they are found."""
    if _WEB_PAGE.match([*sheet.titles, *sheet.headings][0]):
        raise SemdbError(f"{sheet.name} is a web page, not a table")
    keys = sheet.keys if settings.key is None else columns.named(sheet, settings.key or ())
    named_categories = columns.named(sheet, settings.category)
    values = columns.named(sheet, [*settings.value, *settings.category])
    free = [column for column in range(len(sheet.header)) if column not in keys + values]

    if settings.time is None:
        time = find_time(sheet, free, settings, counters=True)
    else:
        time = columns.named(sheet, settings.time)
    check_time_options(sheet, time)
    free = [column for column in free if column not in time]

    ignored = None
    if not values:
        values = columns.find_values(sheet, free)
        others = [column for column in free if column not in values]
        if time and not keys:
            columns.refuse_mixed_streams(sheet, time, others)
        ignored = _names(sheet, [column for column in others if columns.sampled(sheet, column)])
    categories = [column for column in values if column in named_categories or columns.is_text(sheet, column)]
    return ColumnRoles(
        _names(sheet, time), _names(sheet, keys), _names(sheet, values), _names(sheet, categories), ignored
    )


def resumed_columns(sheet: Sheet, settings: Settings, saved: ColumnRoles, saved_header: list[str]) -> ColumnRoles:
    """Return the columns of a saved state, and after them any that are newly named or have newly shown numbers."""
    if not sheet.has_header and len(sheet.header) == len(saved_header):
        sheet.header = sheet.headings = list(saved_header)  # `tail -f` starts below the header
    time_and_keys = {sheet.find(name) for name in [*saved.time, *saved.keys]}
    watched = {sheet.find(name) for name in saved.values} - {None}
    named_time_and_keys = columns.named(sheet, [*as_names(settings.time), *as_names(settings.key)])
    if None in time_and_keys or not watched or not time_and_keys.issuperset(named_time_and_keys):
        raise SemdbError(
            f"{sheet.name}: the saved state watches the columns {listed([*saved.time, *saved.values, *saved.keys])}; "
            "to watch others, start a new state file"
        )

    wanted = columns.named(sheet, [*settings.value, *settings.category])
    if not wanted and saved.ignored is not None:
        free = [
            column
            for column, name in enumerate(sheet.header)
            if column not in time_and_keys and name not in saved.ignored
        ]
        with contextlib.suppress(SemdbError):  # there may be none
            wanted = [column for column in columns.find_values(sheet, free) if columns.is_numeric(sheet, column)]
    new = [column for column in wanted if column not in watched]
    named_categories = columns.named(sheet, settings.category)
    new_categories = [column for column in new if column in named_categories or columns.is_text(sheet, column)]
    return replace(
        saved,
        values=[*saved.values, *_names(sheet, new)],
        categories=[*saved.categories, *_names(sheet, new_categories)],
    )


def _names(sheet: Sheet, indices: Iterable[int]) -> list[str]:
    return [sheet.header[index] for index in indices]

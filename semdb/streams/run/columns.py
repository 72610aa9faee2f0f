"""The columns that a stream is watched by."""

import contextlib
import re
from dataclasses import dataclass, replace

from semdb.archive import State
from semdb.errors import SemdbError, listed, quoted
from semdb.streams.settings import Settings
from semdb.tabular import columns, prometheus
from semdb.tabular.headings import says_time
from semdb.tabular.layout import holds_data
from semdb.tabular.options import as_names
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import find_time
from semdb.tabular.unfinished import UnfinishedLine

_WEB_PAGE = re.compile(r"<(?:!doctype )?html\b", re.I)


@dataclass(frozen=True)
class ColumnRoles:
    """Column names, by their part. Several may make one time, or one key."""

    time: list[str]
    keys: list[str]
    values: list[str]
    categories: list[str]  # those of `values` that are not numbers
    ignored: list[str] | None = None  # those not to take up later; None for all

    @property
    def key(self) -> str | None:
        return columns.JOINT.join(self.keys) or None

    def to_state(self) -> State:
        key = self.keys if len(self.keys) > 1 else self.key
        return {
            "time": self.time,
            "key": key,
            "values": self.values,
            "categories": self.categories,
            "ignored": self.ignored,
        }


def refuse_other_text(sheet: Sheet, unfinished: UnfinishedLine | None, known: list[str]) -> None:
    """Of a table with no rows. A header is a stream that has not begun, but an error page must not pass for one."""
    next(iter(sheet), None)  # raises a fault in the first row
    prometheus.refuse_within(unfinished.text if unfinished else "", sheet.name)
    has_begun = unfinished and holds_data(unfinished.cells(sheet) or [])
    is_header = sheet.find("value", *known) is not None or (
        len(sheet.header) > 1 and (any(map(says_time, sheet.headings)) or all(map(str.isidentifier, sheet.headings)))
    )
    if not (has_begun or is_header):
        raise SemdbError(f"{sheet.name} has no rows, only the line {quoted(sheet.separator.join(sheet.headings))}")


def choose_columns(sheet: Sheet, settings: Settings) -> ColumnRoles:
    """Take the columns that `settings` names, and find the others."""
    if _WEB_PAGE.match([*sheet.titles, *sheet.headings][0]):
        raise SemdbError(f"{sheet.name} is a web page, not a table")
    keys, forced = columns.named(sheet, settings.key or ()), columns.named(sheet, settings.category)
    keys = sheet.keys if settings.key is None else keys
    values = columns.named(sheet, [*settings.value, *settings.category])
    free = [column for column in range(len(sheet.header)) if column not in keys + values]
    time = (
        find_time(sheet, free, settings, counters=True)
        if settings.time is None
        else columns.named(sheet, settings.time)
    )
    free = [column for column in free if column not in time]
    is_found = not values
    if is_found:
        values = columns.find_values(sheet, free)
        if time and not keys:
            columns.refuse_mixed_streams(sheet, time, [column for column in free if column not in values])
    categories = [column for column in values if column in forced or columns.is_text(sheet, column)]
    names = [[sheet.header[column] for column in part] for part in (time, keys, values, categories)]
    ignored = [sheet.header[at] for at in free if at not in values and columns.sampled(sheet, at)]
    return replace(ColumnRoles(*names), ignored=ignored if is_found else None)


def resumed_columns(sheet: Sheet, settings: Settings, saved: State) -> ColumnRoles:
    """Those of a saved state, and after them any that are newly named or have newly shown numbers."""
    if not sheet.has_header and len(sheet.header) == len(saved["header"]):
        sheet.header = sheet.headings = list(saved["header"])  # `tail -f` starts below the header
    state = saved["columns"]
    ignored = state.get("ignored", saved["header"])
    kept = ColumnRoles(state["time"], as_names(state["key"]), state["values"], state["categories"], ignored)
    frame = {sheet.find(name) for name in [*kept.time, *kept.keys]}
    watched = {sheet.find(name) for name in kept.values} - {None}
    named_frame = columns.named(sheet, [*as_names(settings.time), *as_names(settings.key)])
    if None in frame or not watched or not frame.issuperset(named_frame):
        raise SemdbError(
            f"{sheet.name}: the saved state watches the columns {listed([*kept.time, *kept.values, *kept.keys])}; "
            "to watch others, start a new state file"
        )
    wanted = columns.named(sheet, [*settings.value, *settings.category])
    if not wanted and ignored is not None:
        free = [at for at, name in enumerate(sheet.header) if at not in frame and name not in ignored]
        with contextlib.suppress(SemdbError):
            wanted = [at for at in columns.find_values(sheet, free) if columns.is_numeric(sheet, at)]
    new = [at for at in wanted if at not in watched]
    labels = [at for at in new if at in columns.named(sheet, settings.category) or columns.is_text(sheet, at)]
    return replace(
        kept,
        values=[*kept.values, *(sheet.header[at] for at in new)],
        categories=[*kept.categories, *(sheet.header[at] for at in labels)],
    )

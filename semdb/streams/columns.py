"""The columns that a stream is watched by."""

from dataclasses import dataclass

from semdb.streams.settings import Settings
from semdb.tabular import columns
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import find_time


@dataclass(frozen=True)
class Columns:
    """Column names, by their part. Several may make one time, or one key."""

    time: list[str]
    keys: list[str]
    values: list[str]
    categories: list[str]  # those of `values` that are not numbers

    @property
    def key(self) -> str | None:
        return columns.JOINT.join(self.keys) or None


def choose_columns(sheet: Sheet, settings: Settings) -> Columns:
    """Take the columns that `settings` names, and find the others."""
    keys, forced = columns.named(sheet, settings.key or ()), columns.named(sheet, settings.category)
    values = columns.named(sheet, [*settings.value, *settings.category])
    free = [column for column in range(len(sheet.header)) if column not in keys + values]
    time = (
        find_time(sheet, free, settings, counters=True)
        if settings.time is None
        else columns.named(sheet, settings.time)
    )
    free = [column for column in free if column not in time]
    if not values:
        values = columns.find_values(sheet, free)
        if time and not keys:
            columns.refuse_mixed_streams(sheet, time, [column for column in free if column not in values])
    categories = [column for column in values if column in forced or columns.is_text(sheet, column)]
    return Columns(*([sheet.header[column] for column in part] for part in (time, keys, values, categories)))

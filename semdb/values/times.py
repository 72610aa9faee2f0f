"""Labels that are times or durations: reading them, and writing them back.

A time is an ISO 8601 date, with or without a clock and a zone. With no zone it counts as UTC, so the machine's own
zone plays no part. Either may stand behind a category, as in `date: 2024-01-31`. Both are exact to the microsecond.
"""

import re
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from semdb.values.durations import STARTS, read_duration
from semdb.values.labels import SEPARATOR, value_part

TIME, DURATION = "time", "duration"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Temporal = datetime | timedelta  # a `datetime` here always has a zone

_TIME = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8}(?=T\d{6}))"
    r"(?:(?P<joint>[T ])(?P<clock>\d\d:\d\d(?::\d\d)?|(?<=\d{8}T)\d{6})(?P<fraction>(?<=[\d:]{6})[.,]\d+)?"
    r"(?P<zone> ?(?:Z|UTC|GMT|(?P<offset>[+-]\d\d(?::?[0-5]\d)?)))?)?",
    re.ASCII | re.IGNORECASE,
)


class Spelling(NamedTuple):
    """How a time was written."""

    category: str  # with its separator
    joint: str  # between the date and the clock; empty for a date alone
    has_seconds: bool
    zone: str


def temporal(label: str) -> Temporal | None:
    """The time or the duration that a label spells, if it spells one."""
    text = label.rpartition(SEPARATOR)[2] if SEPARATOR in label else label
    if text[:1] not in STARTS or text.isdigit():
        return None
    if (found := _TIME.fullmatch(text)) is None:
        return read_duration(text)
    date, _, clock, fraction, _, offset = found.groups("")
    if fraction and len(clock) == len("12:00"):  # a fraction of a minute, which Python would take for one of a second
        return None
    try:
        return datetime.fromisoformat(f"{date}T{clock or '00'}{fraction}{offset or 'Z'}")
    except ValueError:
        return None


def spelling_of(label: str) -> Spelling:
    """Of a label that is a time."""
    found = _TIME.fullmatch(text := value_part(label))
    assert found is not None
    parts = found.groupdict("")
    return Spelling(label.removesuffix(text), parts["joint"], len(parts["clock"]) != len("12:00"), parts["zone"])


def time_label(moment: datetime | float, like: str = "1970-01-01T00:00:00") -> str:
    """A label for a time, or for seconds since 1970, that reads back exactly.

    It has the category, the zone and the spelling of the time `like`, with more of the clock if it needs more.
    """
    model, spelling = temporal(like), spelling_of(like)
    assert isinstance(model, datetime)
    if not isinstance(moment, datetime):
        moment = EPOCH + timedelta(seconds=moment)
    local = moment.astimezone(model.tzinfo)
    if not spelling.joint and local.time() == time():
        return f"{spelling.category}{local.date()}"
    if local.microsecond:
        places = "microseconds" if local.microsecond % 1000 else "milliseconds"
    else:
        places = "seconds" if local.second or spelling.has_seconds else "minutes"
    return spelling.category + local.replace(tzinfo=None).isoformat(spelling.joint or "T", places) + spelling.zone

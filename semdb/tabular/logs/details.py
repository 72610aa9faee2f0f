"""One record of a raw log as it is shown to a user: its level, its text and its fields, with no secret in them."""

import re
from typing import NamedTuple

from semdb.tabular.logs.lines import LogSettings
from semdb.tabular.logs.masking import with_masks
from semdb.tabular.logs.messages import COLOUR, LEVEL, messages
from semdb.tabular.logs.records import Records, with_second_lines
from semdb.tabular.logs.secrets import without_secrets
from semdb.tabular.options import ReadOptions
from semdb.tabular.request import Request

_LONGEST = 4000  # characters of a text
_LEVEL = re.compile(rf"(?P<letter>[VDIWEF]) |(?:\S+ ){{0,3}}?(?P<word>(?i:{LEVEL}))\b")
_SPELLINGS = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL"}
_SPELLINGS |= {"WARNING": "WARN", "ERR": "ERROR", "SEVERE": "ERROR", "CRIT": "CRITICAL"}
_BYTES = re.compile(r"\[(?:\d{1,3}, ?){7,}\d{1,3}\]")


class LineDetails(NamedTuple):
    """What a record says, beyond its template."""

    level: str  # as `level_of` spells it
    text: str  # as it was written, but on one line and without colours or secrets
    fields: dict[str, str]  # of a JSON or key=value line


def level_of(template: str) -> str:
    """The level of a template, or "". Each has one spelling, so `E`, `ERR` and `SEVERE` are all ERROR."""
    found = _LEVEL.match(template)
    level = (found["letter"] or found["word"]).upper() if found else ""
    return _SPELLINGS.get(level, level)


def text_of(record: str, settings: LogSettings) -> str:
    """A record's first line, with a message that stands on its second, and with `*` for secrets and masks."""
    line = _BYTES.sub(_decoded, _first_line(record))
    return without_secrets(with_masks(settings.fields.masks, line)[:_LONGEST])


def details(record: str, settings: LogSettings) -> LineDetails:
    """The details of a record, of which the first two lines are enough."""
    line = _first_line(record)
    records = Records(settings.fields, True, Request("", ReadOptions()))
    [message] = messages([records.masked(records.plain(line).text)])
    found = records.record(line)
    values = found.values if found else {}
    fields = {name: _masked_field(name, with_masks(settings.fields.masks, value)) for name, value in values.items()}
    return LineDetails(level_of(message), text_of(record, settings), fields)


def _first_line(record: str) -> str:
    return with_second_lines(COLOUR.sub("", record.replace("\r\n", "\n"))).partition("\n")[0].rstrip()


def _masked_field(name: str, text: str) -> str:
    is_secret = without_secrets(f"{name}=x").endswith("=*") and without_secrets(f"{name}={text}") != f"{name}={text}"
    return "*" if is_secret else without_secrets(text)


def _decoded(numbers: re.Match[str]) -> str:
    """Text that is written as its bytes may hold a secret too."""
    codes = list(map(int, numbers[0][1:-1].split(",")))
    is_text = all(code < 256 for code in codes) and 2 * sum(32 <= code < 127 for code in codes) > len(codes)
    return COLOUR.sub("", f'"{bytes(codes).decode(errors="replace")}"').replace("\n", " ") if is_text else numbers[0]

"""One record of a raw log as it is shown to a user: its text and its fields, with no secret in them."""

import re
from collections.abc import Callable

from semdb.tabular.logs.lines import LogSettings
from semdb.tabular.logs.masking import with_masks
from semdb.tabular.logs.messages import COLOUR
from semdb.tabular.logs.records import Records, with_second_lines
from semdb.tabular.logs.secrets import without_secrets
from semdb.tabular.options import ReadOptions
from semdb.tabular.request import Request

_NO_OPTIONS = Request("", ReadOptions())
_LONGEST = 4000  # characters of a text
_BYTES = re.compile(r"\[(?:\d{1,3}, ?){7,}\d{1,3}\]")


def text_of(record: str, settings: LogSettings) -> str:
    """A record's first line, with a message that stands on its second, and with `*` for secrets and masks."""
    line = _BYTES.sub(_decoded, _first_line(record))
    return without_secrets(with_masks(settings.fields.masks, line)[:_LONGEST])


def field_of(record: str, settings: LogSettings, is_wanted: Callable[[str], bool]) -> str:
    """The first field of a JSON or key=value record whose name `is_wanted`, masked as its text is. It may be ""."""
    found = Records(settings.fields, are_settled=True, request=_NO_OPTIONS).record(_first_line(record))
    name = next(filter(is_wanted, found.values), None) if found else None
    return _masked_field(name, with_masks(settings.fields.masks, found.values[name])) if found and name else ""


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

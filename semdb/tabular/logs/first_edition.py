"""Messages as 0.2.0 worded them, which are what the templates of its models fit."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from semdb.tabular.logs.messages import (
    LONGEST,
    OUTCOME,
    widened,
    with_wide_masks,
    without_header,
    without_time_and_host,
)
from semdb.tabular.logs.secrets import without_named_secrets, without_random_letters

_FIELD = re.compile(r'(?<![\w.@*])([\w.@*]+)(?:" ?: ?|=)(?:"((?:[^"\\]|\\.)*)"|([^\s,{}\[\]]*))')


def first_edition_messages(masked_lines: Iterable[str], is_known: Callable[[str], bool]) -> list[str]:
    """The message of each masked line. 0.2.0 masked no secrets, so they stay only in a message that `is_known`."""
    widen = cache(widened)
    found = (_message(line, widen) for line in masked_lines)
    return [message if is_known(message) else _without_secrets(message) for message in found]


def _without_secrets(message: str) -> str:
    return " ".join(map(without_random_letters, without_named_secrets(message).split(" ")))


def _message(line: str, widen: Callable[[str], str]) -> str:
    text, _ = without_time_and_host(_from_fields(line[: 20 * LONGEST]))
    return " ".join(filter(None, without_header(with_wide_masks(text, widen))))[:LONGEST].strip() or "*"


def _from_fields(line: str) -> str:
    """JSON and key=value lines have named parts. Beside a message, only fields that tell an outcome are kept."""
    if not (line.startswith('{"') or ("msg=" in line and "level=" in line)):
        return line
    fields = {key.lower(): text or bare for key, text, bare in _FIELD.findall(line)}
    levels = [fields.pop(key).upper() for key in ("level", "log.level", "levelname", "severity") if key in fields]
    said = [fields.pop(key) for key in ("event", "msg", "message") if key in fields]
    kept = [key for key, text in fields.items() if (OUTCOME.fullmatch(text) if said else "*" not in text)]
    return " ".join([*levels[:1], *said, *(f"{key}={fields[key]}" for key in sorted(kept))])

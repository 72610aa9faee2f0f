"""Structured log lines, in JSON or as key=value: which field holds what, and each record as a plain line."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import log2
from typing import Any, NamedTuple

from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.tabular.logs.masking import STATUSES, mask, protected
from semdb.tabular.logs.messages import LEVEL, OUTCOME
from semdb.tabular.logs.stamps import is_stamp
from semdb.tabular.options import LogFields

_FEW_VALUES = 12  # of a field that tells the outcome; a guess, above the statuses that one service gives
_FEWEST_TO_COLLAPSE = 20  # records; fewer may well all say the same

_PAIR = r'([\w.@-]+)=("(?>(?:[^"\\]|\\.)*)"|[^\s"]*+)'
_PAIRS = re.compile(_PAIR)
_RUN_OF_PAIRS = re.compile(rf"(?<!\S)(?>(?:{_PAIR}(?: +|$)){{2,}})")
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)  # numbers stay as they were written
_OBJECT = re.compile(r'\{ ?"')
_LEVEL = re.compile(rf"{LEVEL}|INFORMATION|VERBOSE", re.I)
_is_outcome = lru_cache(4096)(OUTCOME.fullmatch)
_REQUEST = re.compile(r"(?:[A-Z]{3,7} )?/")
_BYTES = set(map(str, range(1, 256)))
# A name in plain English settles what the values leave open.
_SAYS_MESSAGE = re.compile(r"msg|message|event", re.I)
_SAYS_TIME = re.compile(r"time|^\W?ts?$", re.I)
_SAYS_OUTCOME = re.compile(r"(?:status|state|result|outcome|level|priority|severity)(?:.?code)?$", re.I)
_SAYS_LEVEL = re.compile(r"(?:level|severity)(?:.?(?:name|text))?$", re.I)
_SAYS_ERROR = re.compile(r"err(?:or)?|exception", re.I)
NO_ERROR = re.compile(r'(rr(?:or)?\\?"? ?[=:] ?\\?"?)(0)\b')  # an error field that holds the number for none
FAILED_STATUS = re.compile(r'(tatus(?:.?[cC]ode)?\\?"? ?[=:] ?\\?"?)([45]\d\d)\b')  # of a web request

Values = dict[str, str]


class Record(NamedTuple):
    """A structured line. The names of nested fields are joined by dots."""

    prefix: str
    values: Values


def parse(line: str) -> Record | None:
    """The line's fields, if it ends in a JSON object or in several key=value pairs."""
    if not (line := line.rstrip())[:1].strip():  # it goes on from the line above
        return None
    if line.endswith("}") and (opening := _OBJECT.search(line, 0, 300)):
        try:
            found = _JSON.decode(line[opening.start() :])
            return Record(line[: opening.start()], _flat(found))
        except (ValueError, RecursionError):
            pass  # it only looks like JSON
    may_be_pairs = line.count("=") > 1 and (line.endswith('"') or "=" in line.rpartition(" ")[2])
    if may_be_pairs and (run := _RUN_OF_PAIRS.search(line)) and run.end() == len(line):
        pairs = _PAIRS.findall(run[0])
        return Record(line[: run.start()], {name: text.strip('"').replace('\\"', '"') for name, text in pairs})
    return None


def _flat(values: dict[str, Any]) -> Values:
    """An object's values as text. Of arrays, only text that is written as its bytes is kept."""
    if set(map(type, values.values())) == {str}:
        return values
    flat: Values = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": text for inner, text in _flat(value).items()}
        elif not isinstance(value, list):
            flat[name] = "" if value is None else str(value)
        elif value and all(isinstance(item, str) and item in _BYTES for item in value):
            flat[name] = bytes(map(int, value)).decode(errors="replace")
    return flat


def find_fields(records: Sequence[Record], named: LogFields, source: str) -> LogFields:
    """The fields that are `named`, and the others from what they hold in these records."""
    columns = defaultdict[str, list[str]](list)
    for record in records:
        for name, text in record.values.items():
            columns[name].append(text)
    for name in filter(None, (named.message, named.time)):
        if name not in columns:
            raise SemdbError(f"{source}: its first lines have no field {quoted(name)}{did_you_mean(name, columns)}")
    common = {name: texts for name, texts in columns.items() if 2 * len(texts) >= len(records)}
    time = named.time or _time_field(common)
    prose = {name: _prose(texts) for name, texts in common.items() if name != time}
    message = named.message or _message_field(prose)
    level = named.level or next((name for name, texts in common.items() if _has_own_levels(name, texts)), None)
    others = {name: texts for name, texts in columns.items() if name not in (message, level, time)}
    outcomes = [name for name, texts in others.items() if _tells_outcome(name, texts)]
    found = LogFields(message, level, time, tuple(sorted({*named.kept, *outcomes})), named.masks)
    _refuse_collapse(records, found, prose, source)
    return found


def _time_field(columns: dict[str, list[str]]) -> str | None:
    """Of the fields that hold times, the one that least often runs backwards."""

    def rank(name: str) -> tuple[int, bool, int]:
        texts = columns[name]
        falls = sum(later < earlier for earlier, later in pairwise(texts)) if len(set(texts)) > 1 else len(texts)
        return 10 * falls // len(texts), not _SAYS_TIME.search(name), -len(texts[0])

    timed = [name for name, texts in columns.items() if is_stamp(texts[0]) and is_stamp(texts[-1])]
    return min(timed, key=rank, default=None)


def _words(text: str) -> int:
    """How many plain words a text has, up to 6. It has none unless it reads as a phrase or a request."""
    parts = text.split(maxsplit=20)
    words = sum(part.rstrip(".,:!").isalpha() for part in parts)
    is_phrase = len(parts) > 1 and (5 * words >= 2 * len(parts) or _REQUEST.match(text))
    return min(words, 6) if is_phrase else 0


def _prose(texts: list[str]) -> float:
    """How much a field reads as messages: it has words, and they differ from line to line."""
    return sum(map(_words, texts)) / len(texts) * log2(1 + len(_forms(texts)))


def _forms(texts: list[str]) -> set[str]:
    return set(mask("\0".join(texts)).split("\0"))


def _message_field(prose: dict[str, float]) -> str | None:
    candidates = list(filter(_SAYS_MESSAGE.fullmatch, prose)) or [name for name in prose if prose[name] >= 1]
    return max(candidates, key=prose.__getitem__, default=None)


def _has_own_levels(name: str, texts: list[str]) -> bool:
    """Is this a field of levels with unusual names? A field of the usual ones is found in each record."""
    values = set(texts)
    are_names = len(values) <= _FEW_VALUES and all(map(str.isalpha, values))
    return bool(are_names and _SAYS_LEVEL.search(name) and not all(map(_LEVEL.fullmatch, values)))


def _tells_outcome(name: str, texts: list[str]) -> bool:
    values = set(texts) - {""}
    if not 0 < len(values) <= _FEW_VALUES or not all(re.fullmatch(r"\d{1,3}|[A-Za-z_-]+", text) for text in values):
        return False
    if all(map(_LEVEL.fullmatch, values)):
        return False  # the level is kept anyway
    is_status = values <= STATUSES and "200" in values and len(texts) >= _FEW_VALUES
    return bool(is_status or _SAYS_OUTCOME.search(name) or any(map(OUTCOME.fullmatch, values)))


def _refuse_collapse(records: Sequence[Record], fields: LogFields, prose: dict[str, float], source: str) -> None:
    """Raise an error if nearly all records would read alike, though a text that is left out differs."""
    lines = [mask(as_line(record, fields)) for record in records]
    commonest, count = Counter(lines).most_common(1)[0]
    if count < max(0.9 * len(lines), _FEWEST_TO_COLLAPSE):
        return
    alike = [record.values for record, line in zip(records, lines, strict=True) if line == commonest]
    for name in sorted(prose, key=prose.__getitem__, reverse=True):
        if prose[name] >= 2 and len(_forms([values.get(name, "") for values in alike])) > 2:
            raise SemdbError(
                f"{source}: nearly every line would become the same template, though the field {quoted(name)} "
                "differs; name it with --message-field or --keep-field"
            )


def _tells_error(name: str, text: str) -> bool:
    if not _SAYS_ERROR.fullmatch(name) or text.lower() in ("false", "null", "nil", "<nil>", "none"):
        return False
    return not NO_ERROR.search(f"{name}={text}")


def as_line(record: Record, fields: LogFields) -> str:
    """The prefix, the level, the message, and the fields that tell the outcome.

    A record with no message is told by its paths, and by its fields that have no digits.
    """
    values = dict(record.values)
    values.pop(fields.time or "", None)
    name = fields.message
    if name not in values:
        name = _message_field({name: _words(text) for name, text in values.items()})
    message = values.pop(name or "", "")
    level_name = fields.level or next((name for name, text in values.items() if _LEVEL.fullmatch(text)), "")
    level = values.pop(level_name, "").upper().replace("INFORMATION", "INFO")
    told = []
    for name, text in values.items():
        if not text:
            continue
        if name in fields.kept or (len(text) == 3 and FAILED_STATUS.search(f"{name}={text}")):
            told.append(f"{name.lower()}={protected(text)}")
        elif (text.isalpha() and _is_outcome(text)) or (
            not message and (_REQUEST.match(text) or not re.search(r"\d", text))
        ):
            told.append(f"{name.lower()}={text}")
        elif _tells_error(name, text):
            told.append(f"{name.lower()}=*")
    first_line = message.strip("\r\n").partition("\n")[0]
    parts = record.prefix.rstrip(), protected(level), first_line, *sorted(told)
    return " ".join(filter(None, parts)).replace("\n", " ") or "*"

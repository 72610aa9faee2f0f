"""Putting `*` for the numbers and ids in a block of lines, and keeping those that tell an outcome."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from http import HTTPStatus

import numpy as np

from semdb.tabular.logs.secrets import without_secrets

_STAND_INS = "".join(map(chr, range(0xE030, 0xE03A)))  # private characters, for the digits that `mask` is to leave
_HIDE, _SHOW = str.maketrans("0123456789", _STAND_INS), str.maketrans(_STAND_INS, "0123456789")
_IS_ALNUM = bytes(bytes([code]).isalnum() for code in range(256))

STATUSES = {str(status.value) for status in HTTPStatus}
METHODS = "GET", "POST", "PUT", "PATCH", "DELETE"

# Each has two groups: what leads up to a value, and the value. Each begins with plain text, which is quick to find.
# What follows a request's status tells of the size and the visitor, and is dropped.
_ANSWER = re.compile(r'(HTTP/[\d.]+\\?" )(\d{3})\b(?: [\d-]+(?: "[^"\n]*")*)?')
_STATUS = re.compile(r"(us(?<=tatus)(?:[ _]?[cC]ode)?(?:=|:? ))(\d{1,3})(?![\w.:/-])")
_EXIT_CODE = re.compile(r"(code(?:(?<=xit code):?|(?<=with code)) )(\d{1,3})(?![\w.:/-])")
# Some servers write a status apart from its request. It is then the first number in the line that could be one.
_BARE_REQUEST = re.compile(  # it begins with the slash, which is quicker to find than a method
    rf"""/(?<=[ "]/)(?:{"|".join(f"(?<={method} /)" for method in METHODS)}|(?<=[ A-Z] "/)|(?<=[ A-Z] \\"/))"""
    r"""\S*+(?! HTTP/[\d.]+\\?" (?:\d{3}|status))"""
)
_LONE_STATUS = re.compile(rf"( )(?=[1-5]\d\d\b)({'|'.join(sorted(STATUSES))})(?![\w.:/-]| ?(?:m?s|bytes)\b)")


def mask(text: str) -> str:
    """Put `*` for each run of letters and digits that has a digit.

    A regex would take most of a log's reading time. Here each byte is a bit of a long integer, and adding the digits'
    bits to the runs' bits carries from each digit to the end of its run. The other bit order carries to its start.
    """
    raw = text.encode(errors="replace")
    data = np.frombuffer(raw, np.uint8)
    in_run, masked = np.frombuffer(raw.translate(_IS_ALNUM), np.bool_), data - ord("0") < 10
    for order in ("little", "big"):
        runs, digits = (int.from_bytes(np.packbits(bits, bitorder=order).tobytes(), order) for bits in (in_run, masked))
        carried = (runs & ~(runs + digits)).to_bytes((len(raw) + 7) // 8, order)
        masked |= np.unpackbits(np.frombuffer(carried, np.uint8), count=len(raw), bitorder=order).view(np.bool_)
    marked = data - (data - ord("*")) * masked.view(np.uint8)
    marked[1:] |= (masked[1:] & masked[:-1]).view(np.uint8) * np.uint8(0xFF)  # a byte that UTF-8 never has
    return marked.tobytes().translate(None, b"\xff").decode()


@lru_cache(maxsize=4096)
def protected(value: str) -> str:
    """A value written so that its digits pass through `mask`, unless it is a secret. `revealed` undoes this."""
    return protected_number(without_secrets(value))


def protected_number(number: str) -> str:
    """`protected`, for what is known to be no secret."""
    return number.translate(_HIDE)


def revealed(text: str) -> str:
    """A masked text with its protected digits as digits again."""
    return text if text.isascii() else text.translate(_SHOW)


def protecting(pattern: re.Pattern[str], text: str, protect: Callable[[str], str] = protected) -> str:
    """The text with the pattern's second group protected, wherever it matches. `sub` would be twice as slow."""
    parts = pattern.split(text)
    parts[2::3] = map(protect, parts[2::3])
    return "".join(parts)


def with_statuses(text: str, in_doubt_too: bool = False) -> str:
    """Protect the numbers that tell an outcome: the status of a web request, or an exit code.

    With `in_doubt_too`, protect every number that could be a request's status, and not only the first in a line.
    """
    if "/" in text and _BARE_REQUEST.search(text):
        text = protecting(_LONE_STATUS, text) if in_doubt_too else "\n".join(map(_with_lone_status, text.split("\n")))
    if "/" in text:
        text = protecting(_ANSWER, text)
    return protecting(_EXIT_CODE, protecting(_STATUS, text))


def _with_lone_status(line: str) -> str:
    found = _BARE_REQUEST.search(line) and _LONE_STATUS.search(line)
    return f"{line[: found.start(2)]}{protected(found[2])}{line[found.end() :]}" if found else line


def field_pattern(name: str) -> re.Pattern[str]:
    """For `protecting`: finds the value of a field, as in `name=5`, `name: 5` and `"name": "5 a"`."""
    name = re.escape(name)
    return re.compile(rf'({name}(?<!\w{name})\\?"? ?(?:=|: ?)\\?"?+)((?<=")[^"\\\n]*|[^\s"\\,;&)}}\]]*)')


def with_masks(masks: Iterable[str], text: str) -> str:
    """Put `*` for what a user's patterns match in each line, or for a pattern's first group that takes part."""
    for pattern in map(re.compile, masks):
        text = "\n".join([hidden(pattern, line) if pattern.search(line) else line for line in text.split("\n")])
    return text


def hidden(pattern: re.Pattern[str], line: str) -> str:
    """The line with `*` for each match of the pattern, or for the first of its groups that takes part."""
    for found in reversed(list(pattern.finditer(line))):
        start, end = found.span(next((at for at, text in enumerate(found.groups(), 1) if text), 0))
        line = line[:start] + "*" + line[end:] if end > start else line
    return line

"""Telling a source's kind by how it begins, so that a pipe or an odd name makes no difference."""

import json
import re
from enum import Enum

from semdb.files import PARQUET, ZIP
from semdb.tabular.headings import CASES, EVENTS, find
from semdb.tabular.options import FOR_CELLS

LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"(?:[^"\\\n]|\\.)*"\s*:|(?<=\[)(?:"[^"\n]*"|[0-9.]+)\s*,)')
_XML = re.compile(r"\s*(?:<\?xml|(?>\s*<!--.*?-->)*\s*<(?:!DOCTYPE +)?(?:\w+:)?log[\s>])", re.DOTALL)
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xfe\xff"
_START = 10_000  # bytes or characters that are looked at
_FEWEST_ROWS, _MOST_ROWS = 3, 20


class Kind(Enum):
    """A kind of source: what messages call it, and the options that its reader uses."""

    TEXT = "text", ("separator", "encoding", "header_row", *FOR_CELLS)
    JSON = "JSON", ("encoding", "sheet", *FOR_CELLS)
    XES = "XES", ("encoding", *FOR_CELLS)
    WORKBOOK = "a workbook", ("header_row", "sheet", *FOR_CELLS)
    PARQUET = "Parquet", ("sheet", *FOR_CELLS)
    FRAME = "a table of typed columns", ("sheet", *FOR_CELLS)

    def __init__(self, title: str, options: tuple[str, ...]) -> None:
        self.title, self.options = title, options


def kind_of(data: bytes) -> Kind:
    """The kind of a source that begins with these bytes."""
    if data.startswith((ZIP, _OLD_WORKBOOK)):
        return Kind.WORKBOOK
    if data.startswith(PARQUET) and b"\0" in data:
        return Kind.PARQUET
    start = ascii_start(data)
    return Kind.XES if _XML.match(start) else Kind.JSON if LOOKS_LIKE_JSON.match(start) else Kind.TEXT


def ascii_start(data: bytes) -> str:
    """The start of a text, good only for its ASCII characters. Those tell its kind before it is decoded."""
    return data[: 2 * _START].replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS).decode("latin-1")


def has_row_a_line(data: bytes) -> bool:
    """Can the source be read some lines at a time? CSV and JSON lines can, but not one document of JSON."""
    if (kind := kind_of(data)) is Kind.JSON:
        first_line = data.lstrip(_BYTE_ORDER_MARKS).lstrip().partition(b"\n")[0]
        return is_json_object(first_line.decode("latin-1"))
    return kind is Kind.TEXT


def is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _first_lines(text: str) -> list[str]:
    return [line for line in text[:_START].splitlines()[:_MOST_ROWS] if line.strip()]


def has_event_headings(text: str) -> bool:
    """Does one of the first lines have the usual headings of a case and an event?"""
    rows = ([cell.strip('" ') for cell in re.split("[,;\t|]", line)] for line in _first_lines(text)[:5])
    return any(find(headings, CASES) is not None and find(headings, EVENTS) is not None for headings in rows)


def looks_like_table(text: str) -> bool:
    """It has the headings of an event log; or words stand over numbers, with as many separators in each row."""
    if has_event_headings(text):
        return True
    lines = _first_lines(text)
    for mark in ",;" if len(lines) >= _FEWEST_ROWS else "":
        rows = [line.split(mark) for line in lines[: -1 if len(text) > _START else None]]
        if len({len(row) for row in rows}) == 1 < len(rows[0]):
            counted = [[bool(re.fullmatch(r'[-\d .:/"TZ+]*\d[-\d .:/"TZ+]*', cell)) for cell in row] for row in rows]
            if not any(counted[0]) and any(map(all, zip(*counted[1:], strict=True))):
                return True
    return False

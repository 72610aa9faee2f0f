"""Telling structured data from plain text by how it begins, without the cost of importing its readers."""

import re

from semdb.files import ZIP
from semdb.tabular.headings import CASES, EVENTS, find

PARQUET, WORKBOOKS = b"PAR1", (ZIP, b"\xd0\xcf\x11\xe0")
XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|log[\s>])")
LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"(?:[^"\\\n]|\\.)*"\s*:|(?<=\[)(?:"[^"\n]*"|[0-9.]+)\s*,)')
_FEWEST_ROWS, _MOST_ROWS = 3, 20


def is_binary_or_xml(data: bytes) -> bool:
    return data.startswith(WORKBOOKS) or (data.startswith(PARQUET) and b"\0" in data) or bool(XML.match(data))


def _first_lines(text: str) -> list[str]:
    return [line for line in text[:10_000].splitlines()[:_MOST_ROWS] if line.strip()]


def has_event_headings(text: str) -> bool:
    rows = ([cell.strip('" ') for cell in re.split("[,;\t|]", line)] for line in _first_lines(text)[:5])
    return any(find(headings, CASES) is not None and find(headings, EVENTS) is not None for headings in rows)


def looks_like_table(text: str) -> bool:
    """It has the headings of an event log; or words stand over numbers, with as many separators in each row."""
    if has_event_headings(text):
        return True
    lines = _first_lines(text)
    for mark in ",;" if len(lines) >= _FEWEST_ROWS else "":
        rows = [line.split(mark) for line in lines[: -1 if len(text) > 10_000 else None]]
        if len({len(row) for row in rows}) == 1 < len(rows[0]):
            counted = [[bool(re.fullmatch(r'[-\d .:/"TZ+]*\d[-\d .:/"TZ+]*', cell)) for cell in row] for row in rows]
            if not any(counted[0]) and any(map(all, zip(*counted[1:], strict=True))):
                return True
    return False

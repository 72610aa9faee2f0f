"""The merged cells of an OpenDocument spreadsheet, which Calamine does not report."""

import io
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from semdb.files import ZIP

Place = tuple[int, int]  # a row and a column, from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(data: bytes, sheet: str) -> list[tuple[Place, Place]]:
    """The first and the last cell of each range that spans several rows, within its first column.

    A range ends above the next cell that shows a value of its own, because pandas writes spans that are too long.
    """
    if not data.startswith(ZIP) or "content.xml" not in (parts := zipfile.ZipFile(io.BytesIO(data))).namelist():
        return []
    content = parts.read("content.xml")
    if b"number-rows-spanned" not in content:
        return []
    bottoms: dict[Place, int] = {}  # the last row of each range, by its first cell
    latest: dict[int, Place] = {}  # the first cell of each column's latest range
    for (row, column), cell in _shown_cells(content, sheet):
        if len(cell) and (above := latest.pop(column, None)):
            bottoms[above] = min(bottoms[above], row - 1)
        if (span := _count(cell, "number-rows-spanned")) > 1:
            bottoms[row, column], latest[column] = row + span - 1, (row, column)
    return [((top, column), (bottom, column)) for (top, column), bottom in bottoms.items()]


def _shown_cells(content: bytes, sheet: str) -> Iterator[tuple[Place, ElementTree.Element]]:
    """The sheet's cells that no merged cell covers. A run of equal cells or rows is stored once, and given once."""
    row, is_wanted = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            row, is_wanted = 0, element.get(f"{_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element if is_wanted else ():
                if cell.tag == f"{_TABLE}table-cell":
                    yield (row, column), cell
                column += _count(cell, "number-columns-repeated")
            row += _count(element, "number-rows-repeated")
            element.clear()


def _count(element: ElementTree.Element, attribute: str) -> int:
    text = element.get(_TABLE + attribute, "")
    return int(text) if text.isdecimal() else 1

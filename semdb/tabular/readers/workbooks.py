"""A workbook's sheet as rows. Its cells keep their types, and its layout is found as that of CSV is."""

import io
import re
import zipfile
from collections import defaultdict
from datetime import date, datetime
from typing import Any, NamedTuple
from xml.etree import ElementTree

from semdb.errors import SemdbError, counted, listed, quoted
from semdb.files import MOST_UNPACKED, ZIP
from semdb.tabular.cells import holds_data, text_of
from semdb.tabular.readers.delimited import grid_sheet
from semdb.tabular.readers.ods import Place, merged_ranges
from semdb.tabular.request import Request
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import Moment

_MOST_REMARKS = 20  # lines
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)>\s*'  # a cell, with its place and its other attributes
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*"  # its formula
    rb"(<(?:\w+:)?(?:v|is)\b[^>]*>)?([^<]*)"  # and its result
)


class Page(NamedTuple):
    """One sheet of a workbook."""

    cells: Any  # as Calamine holds them
    merged: list[tuple[Place, Place]] | None  # the first and the last cell of each range, if Calamine knows them


def workbook_sheet(data: bytes, request: Request) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_expanding(data, request.name)
        page, merged = _chosen_page(CalamineWorkbook.from_filelike(io.BytesIO(data)), request)
        values = page.to_python(skip_empty_area=False)
        merged = merged_ranges(data, page.name) if merged is None else merged
        uncomputed = _uncomputed_formulas(data, page.name)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise SemdbError(f"{request.name} is not a table or a workbook that can be read: {error}") from error
    grid = [list(row) for row in zip(*map(_cells, zip(*values, strict=True)), strict=True)]
    for row, column in uncomputed:
        if row < len(grid) and column < len(grid[row]):
            grid[row][column] = ""
    if uncomputed:
        request.tell(
            f"left out {counted(len(uncomputed), 'formula')} with no stored result ({_ranges(uncomputed)}); "
            "open the workbook in a spreadsheet and save it, to have them worked out"
        )
    margin = next((at for at in range(len(grid[0]) if grid else 0) if any(row[at] for row in grid)), 0)
    grid = [row[margin:] for row in grid] if margin else grid
    sheet = grid_sheet(grid, request)
    for (top, left), (bottom, _) in merged:
        if sheet.first_line <= top + 1 <= len(grid) and 0 <= left - margin < len(
            grid[top]
        ):  # headings stay as they are
            for below in grid[top + 1 : bottom + 1]:
                if any(below):
                    below[left - margin] = grid[top][left - margin]
    return sheet.take_sample()


def _refuse_expanding(data: bytes, name: str) -> None:
    if data.startswith(ZIP) and any(
        part.file_size > MOST_UNPACKED for part in zipfile.ZipFile(io.BytesIO(data)).filelist
    ):
        raise SemdbError(f"{name} unpacks to over {MOST_UNPACKED >> 30} GB; save its sheet as CSV")


def _chosen_page(book: Any, request: Request) -> Page:
    """The sheet that the user named, or else the one that is shown and holds anything."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in sheets], request.options.sheet
    if wanted is not None:
        if not (found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]):
            raise SemdbError(f"{request.name} has no sheet {quoted(wanted)}; name one of {listed(names)} with --sheet")
        return _page(book, found[0])
    filled = {name: page for name in names if (page := _page(book, name)).cells.end}
    hidden = [sheet.name for sheet in sheets if sheet.name in filled and sheet.visible != SheetVisibleEnum.Visible]
    shown = [name for name in filled if name not in hidden]
    if not filled:
        raise SemdbError(f"{request.name} is empty")
    remarks = [name for name in shown if _holds_only_remarks(filled[name].cells)]
    if remarks and len(remarks) == len(shown) - 1:
        request.tell(f"passed over {listed(remarks)}, with no table in it; --sheet reads it")
        shown = [name for name in shown if name not in remarks]
    if len(shown) != 1:
        raise SemdbError(
            f"{request.name}: which sheet holds the rows? Name one of {listed(shown or hidden)} with --sheet"
        )
    if hidden:
        request.tell(f"passed over {counted(len(hidden), 'hidden sheet')}: {listed(hidden)}; --sheet reads one")
    return filled[shown[0]]


def _page(book: Any, name: str) -> Page:
    from python_calamine import MergedCellsNotSupported

    try:
        return Page(cells := book.get_sheet_by_name(name, load_merged_cells=True), cells.merged_cell_ranges)
    except MergedCellsNotSupported:  # in .ods
        return Page(book.get_sheet_by_name(name, load_merged_cells=False), None)


def _holds_only_remarks(page: Any) -> bool:
    """A few lines of words in one column, such as those of a sheet called `Read me`."""
    return (
        page.width == 1 and page.height <= _MOST_REMARKS and not holds_data(text_of(row[0]) for row in page.to_python())
    )


def _cells(column: tuple[Any, ...]) -> list[str]:
    """A column's cells. Calamine gives a time at midnight as a date, which among times needs its clock back."""
    types, cells = set(map(type, column)), list(map(text_of, column))
    if {datetime, date} <= types:
        cells = [f"{cell} 00:00:00" if type(value) is date else cell for value, cell in zip(column, cells, strict=True)]
    # Text with digits among times may be times that the spreadsheet did not know for such.
    if types & {datetime, date} and any(type(value) is str and any(map(str.isdigit, value)) for value in column):
        cells = [Moment(cell) if isinstance(value, date) else cell for value, cell in zip(column, cells, strict=True)]
    return cells


def _uncomputed_formulas(data: bytes, sheet: str) -> list[Place]:
    """The formulas that a script wrote and no spreadsheet has worked out. Calamine takes them for empty cells.

    Some writers store 0 for every result, and ask for all to be worked out on opening.
    """
    if not data.startswith(ZIP) or "xl/workbook.xml" not in (parts := zipfile.ZipFile(io.BytesIO(data))).namelist():
        return []
    book = parts.read("xl/workbook.xml")
    entry = next(each for each in ElementTree.fromstring(book).iterfind(".//{*}sheet") if each.get("name") == sheet)
    links = ElementTree.fromstring(parts.read("xl/_rels/workbook.xml.rels"))
    link_id = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(link.get("Target", "") for link in links if link.get("Id") == link_id)
    path = target.lstrip("/") if target.startswith("/") else f"xl/{target}"
    cells = parts.read(path) if path in parts.namelist() else b""
    formulas = _FORMULA.findall(cells) if b"f>" in cells else []
    all_zero = b'fullCalcOnLoad="1"' in book and all(result.strip() in (b"", b"0") for *_, result in formulas)
    return [
        (int(row) - 1, _column_number(letters.decode()))
        for letters, row, attributes, opening, result in formulas
        if all_zero or not (result.strip() or (opening and b"str" in attributes.lower()))  # a result may be empty text
    ]


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _column_letters(number: int) -> str:
    return (_column_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def _ranges(places: list[Place]) -> str:
    """Such as `C2 to C40, E2`."""
    rows = defaultdict[str, list[int]](list)
    for row, column in places:
        rows[_column_letters(column)].append(row + 1)
    return listed(f"{name}{found[0]}" + f" to {name}{found[-1]}" * (len(found) > 1) for name, found in rows.items())

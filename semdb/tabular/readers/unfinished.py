"""A last line with no line end, which its writer may not have finished."""

import contextlib
import csv

from semdb.errors import SemdbError
from semdb.files import decode
from semdb.tabular.guarding import unguard
from semdb.tabular.readers.kinds import has_row_a_line, is_json_object
from semdb.tabular.sheet import Sheet


class UnfinishedLine:
    """Takes that line off a table, and holds it as `text`. An only line stays, and so does one of whole JSON."""

    def __init__(self) -> None:
        self.text = ""

    def cut(self, data: bytes, encoding: str | None) -> bytes:
        """A file's bytes without that line. They are cut before they are decoded, as it may stop within a character."""
        if not has_row_a_line(data):
            return data
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if not end:
            return data
        if b"\0" in data[:100]:  # UTF-16 has two bytes to a unit, and its first two say in which order
            end += end % 2
            return data if self.is_whole(data[:2] + data[end : len(data) // 2 * 2], encoding) else data[:end]
        return data if self.is_whole(data[end:], encoding) else data[:end]

    def is_whole(self, last_line: bytes, encoding: str | None) -> bool:
        """Hold the line back, unless it is whole JSON."""
        text = "\ufffd"
        with contextlib.suppress(SemdbError):
            text = decode(last_line, "", encoding, lambda remark: None)
        return bool(self.cut_text(text))

    def cut_text(self, text: str) -> str:
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        if is_json_object(text[end:]):
            return text
        self.text = text[end:].strip(" \x1a")
        return text[:end]

    def cells(self, sheet: Sheet) -> list[str] | None:
        """The line as a row of the table, if it has all the cells of one."""
        if not (self.text and sheet.separator):
            return None
        try:
            row = next(csv.reader([self.text], delimiter=sheet.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
        width = len(sheet.header)
        return [unguard(cell.strip()) for cell in row[:width]] if len(row) >= width and not any(row[width:]) else None

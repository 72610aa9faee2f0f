"""A last line with no line end, which its writer may not have finished."""

import codecs
import contextlib
import csv
import json

from semdb.errors import SemdbError
from semdb.files import decode
from semdb.tabular.csv_writer import unguard
from semdb.tabular.sheet import Sheet
from semdb.tabular.sniffing import LOOKS_LIKE_JSON, is_binary_or_xml

_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class UnfinishedLine:
    """Takes that line off a table, and holds it as `text`. An only line stays, and so does one of whole JSON."""

    def __init__(self) -> None:
        self.text = ""

    def cut(self, data: bytes, name: str, encoding: str | None) -> bytes | str:
        if is_binary_or_xml(data):
            return data
        if data.startswith(_UTF_16) or b"\0" in data[:100]:
            text = decode(data[: len(data) // 2 * 2], name, encoding)
            return self.cut_text(text) if _after_last_line(text) and not LOOKS_LIKE_JSON.match(text) else text
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        first = data[: data.find(b"\n") + 1].decode("utf-8-sig", "replace")
        is_document = LOOKS_LIKE_JSON.match(data[:10_000].decode("utf-8-sig", "replace")) and not is_json_object(first)
        if not end or is_document:
            return data
        last = "\ufffd"
        with contextlib.suppress(SemdbError):  # it may stop within a character
            last = decode(data[end:], name, encoding, lambda note: None)
        return data if self.cut_text(last) else data[:end]

    def cut_text(self, text: str) -> str:
        end = _after_last_line(text)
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


def _after_last_line(text: str) -> int:
    return max(text.rfind("\n"), text.rfind("\r")) + 1


def is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False

"""Prints values and tables whole, as text or as data."""

import io
import json
import sys
from collections.abc import Iterable

from semdb.errors import harmless
from semdb.language.output import Output
from semdb.tabular.csv_writer import CsvWriter
from semdb.values import Sequence, Table, fresh, unescape
from semdb.values.display import markdown, value_table

TEXT, CSV, JSON, JSONL, MARKDOWN = FORMATS = ("text", "csv", "json", "jsonl", "markdown")
_RECEIPT = fresh("table")  # what the table operators give, once they have printed


class Printer(Output):
    def __init__(self, format: str = TEXT) -> None:
        self.format = format
        self.captured: list[str] | None = None  # takes the place of standard output
        self.captures_hints = False
        self._has_table = False
        self._last: str | None = None  # the kind of thing that was written last

    def begin(self) -> None:
        """A new entry starts."""
        self._has_table = False

    def more(self) -> None:
        self.hint("nothing was cut")

    def line(self, text: str) -> None:
        """What `print` and its kin write is no part of the data, so CSV and JSON leave it to standard error."""
        if self.format == TEXT:
            self.write(text)
        elif self.format == MARKDOWN:
            self._block("code", "\n".join(f"    {line}" for line in text.splitlines()))
        else:
            self.hint(text)

    def listing(self, lines: Iterable[str]) -> None:
        """A command's text, which is the same in any format."""
        for line in lines:
            self.write(line)

    def outline(self, lines: Iterable[str]) -> None:
        """A listing whose indents carry meaning."""
        self.listing(lines)

    def table(self, table: Table) -> None:
        self._has_table = True
        if self.format == TEXT:
            self.write(f"{table}\n")
        elif self.format == JSON:
            self.write(json.dumps(table.records(), ensure_ascii=False))
        elif self.format == JSONL:
            self.listing(json.dumps(record, ensure_ascii=False) for record in table.records())
        else:
            self._block(None, _csv(table) if self.format == CSV else markdown(table))

    def value(self, value: Sequence) -> None:
        if self.format == TEXT:
            self.write(str(value))
        elif self._has_table and value == _RECEIPT:
            return
        elif self.format == JSON:
            self.write(json.dumps([element.relabelled(unescape).to_dict() for element in value], ensure_ascii=False))
        else:
            self.table(value_table(value, positions=self.format != MARKDOWN))

    def hint(self, text: str) -> None:
        self._write_stderr(harmless(text))

    def _write_stderr(self, text: str) -> None:
        if self.captured is None:
            sys.stdout.flush()  # keep the order when both streams go to one place
            print(text, file=sys.stderr)
        elif self.captures_hints:
            self.captured.append(text)

    def note(self, text: str) -> None:
        """News that needs no attention."""
        self.hint(text)

    def error(self, text: str) -> None:
        self.hint(text)

    def write(self, text: str) -> None:
        if self.captured is None:
            print(text)
        else:
            self.captured.append(text)

    def _block(self, kind: str | None, text: str) -> None:
        """An empty line sets each block apart, though lines of one kind run together."""
        self.write(text if self._last is None or self._last == kind else f"\n{text}")
        self._last = kind or ""


def _csv(table: Table) -> str:
    text = io.StringIO(newline="")
    CsvWriter(text).write_all([table.headings, *table.exact_rows()])
    return text.getvalue().removesuffix("\n")

"""Prints values and tables whole, as text or as data."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from semdb.display.markdown import markdown
from semdb.errors import harmless
from semdb.language.output import Output
from semdb.tabular.writing import csv_lines, json_line
from semdb.values import Sequence, Table, fresh, unescape
from semdb.values.table import value_table

TEXT, CSV, JSON, JSONL, MARKDOWN = FORMATS = ("text", "csv", "json", "jsonl", "markdown")
_RECEIPT = fresh("table")  # what the table operators give, once they have printed


class Reply(NamedTuple):
    """All that one entry gives, for a program that expects one JSON document in return."""

    results: list[Any]  # values and tables
    text: list[str]
    failure: dict[str, Any]

    def data(self) -> Any:
        """A lone result stands for itself. Anything else is an object."""
        if len(self.results) == 1 and not (self.text or self.failure):
            return self.results[0]
        parts = {"results": self.results, "text": "\n".join(self.text)}
        return self.failure | {name: part for name, part in parts.items() if part}


class Printer(Output):
    """Prints what the console and `semdb run` give, in one of `FORMATS`, with nothing cut."""

    def __init__(self, format: str = TEXT) -> None:
        self.format = format
        self.captured: list[str] | None = None  # takes the place of standard output
        self.captures_hints = False
        self._reply: Reply | None = None
        self._has_table = False
        self._last: str | None = None  # the kind of thing that was written last

    def begin(self) -> None:
        """A new entry starts."""
        self._has_table = False

    @contextmanager
    def replying(self) -> Iterator[Reply]:
        """If the format is JSON, what would go to standard output goes into the reply."""
        reply = Reply([], [], {})
        self._reply = reply if self.format == JSON else None
        try:
            yield reply
        finally:
            self._reply = None

    def more(self) -> None:
        """Show what was cut from the last entry."""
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
        """Print a table."""
        self._has_table = True
        if self.format == TEXT:
            self.write(f"{table}\n")
        elif self.format == JSON:
            self._result(table.records())
        elif self.format == JSONL:
            self.listing(map(json_line, table.records()))
        else:
            self._block(None, _csv(table) if self.format == CSV else markdown(table.cells()))

    def value(self, value: Sequence) -> None:
        """Print a statement's value. As data, the receipt of a table that was just printed is left out."""
        if self.format == TEXT:
            self.write(str(value))
        elif self._is_receipt(value):
            return
        elif self.format == JSON:
            self._result([element.relabelled(unescape).to_dict() for element in value])
        else:
            self.table(value_table(value, positions=self.format != MARKDOWN))

    def hint(self, text: str) -> None:
        """Print a remark to standard error."""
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
        """Print an error to standard error."""
        self.hint(text)

    def write(self, text: str) -> None:
        """Print text as it is, with a line end."""
        if self._reply is not None:
            self._reply.text.append(text)
        elif self.captured is None:
            print(text)
        else:
            self.captured.append(text)

    def _result(self, data: list[Any]) -> None:
        if self._reply is None:
            self.write(json_line(data))
        else:
            self._reply.results.append(data)

    def _is_receipt(self, value: Sequence) -> bool:
        return self._has_table and value == _RECEIPT

    def _block(self, kind: str | None, text: str) -> None:
        """An empty line sets each block apart, though lines of one kind run together."""
        self.write(text if self._last is None or self._last == kind else f"\n{text}")
        self._last = kind or ""


def _csv(table: Table) -> str:
    return "".join(csv_lines([table.headings, *table.exact_rows()])).removesuffix("\n")

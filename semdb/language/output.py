"""Where printing operators and hints go."""

import sys

from semdb.errors import harmless
from semdb.files import note
from semdb.values.table import Table


class Output:
    """Prints plainly. The console and the CLI subclass it to page, cut or reformat."""

    limit: int | None = None  # on rows, where output is cut

    def line(self, text: str) -> None:
        print(harmless(text) if sys.stdout.isatty() else text)

    def table(self, table: Table) -> None:
        self.line(f"{table.fitted()}\n")

    def hint(self, text: str) -> None:
        note(text)


class TableCollector(Output):
    """Keeps the tables, and passes the rest on."""

    def __init__(self, usual: Output) -> None:
        self.tables: list[Table] = []
        self._usual = usual

    def line(self, text: str) -> None:
        self._usual.line(text)

    def table(self, table: Table) -> None:
        self.tables.append(table)

    def hint(self, text: str) -> None:
        self._usual.hint(text)

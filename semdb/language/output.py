"""Where printing operators and hints go."""

import sys

from semdb.values.table import Table


class Output:
    """Prints plainly. The console and the CLI subclass it to page, cut or reformat."""

    def line(self, text: str) -> None:
        print(text)

    def table(self, table: Table) -> None:
        self.line(f"{table}\n")

    def hint(self, text: str) -> None:
        print(text, file=sys.stderr)

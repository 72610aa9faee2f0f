"""The `%%sw` cell magic for Jupyter and IPython."""

import re
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.display import display
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from semdb.console.completion import ConsoleCompleter
from semdb.console.printer import TEXT, Printer
from semdb.console.session import Console
from semdb.database import Database
from semdb.errors import SemdbError
from semdb.values import Sequence, Table

_VARIABLE = "db"
_HEADER = re.compile(r"\s*%%sw\b(.*)\n")


class CellError(SemdbError):
    """It fails the cell, so that "Run All" stops there."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback."""
        return [str(self)]


class _NotebookPrinter(Printer):
    def table(self, table: Table) -> None:
        if self.format != TEXT:
            super().table(table)
        else:
            self._has_table = True
            display(table)  # type: ignore[no-untyped-call]

    def value(self, value: Sequence) -> None:
        if self.format != TEXT:
            super().value(value)
        elif not self._is_receipt(value):
            display(value)  # type: ignore[no-untyped-call]


@magics_class
class SwMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._variables: dict[str, Any] = shell.user_ns
        self._consoles: dict[str, Console] = {}  # by variable

    @no_var_expand
    @cell_magic
    def sw(self, line: str, cell: str) -> None:
        """Run the cell as the semdb console would, up to its first error.

        `%%sw` uses the Database in the variable `db`, and `%%sw NAME` that in NAME. It makes one if there is none.
        """
        name = line.strip() or _VARIABLE
        if not name.isidentifier():
            raise UsageError("only a variable's name may follow %%sw; statements start on the next line")
        if name not in self._variables:
            self._variables[name] = Database()
        if not isinstance(database := self._variables[name], Database):
            raise UsageError(f"`{name}` is not a semdb.Database; name another variable, as in `%%sw rules`")
        if name not in self._consoles or self._consoles[name].database is not database:
            self._consoles[name] = Console(database, _NotebookPrinter())
        console = self._consoles[name]
        console.finished = False  # `quit` ends only its own cell
        try:
            console.run(f"\n{cell}", "<cell>")  # the first line is the magic's
        except SemdbError as error:
            raise CellError(str(error)) from None

    @context_matcher(identifier="semdb")  # type: ignore[untyped-decorator]
    def complete(self, context: CompletionContext) -> dict[str, Any]:
        if not (header := _HEADER.match(context.full_text)) or not context.cursor_line:
            return {"completions": []}
        database = self._variables.get(header[1].strip() or _VARIABLE)
        completer = ConsoleCompleter(Console(database if isinstance(database, Database) else None))
        before = context.text_until_cursor
        above = context.full_text.split("\n")[: context.cursor_line]
        document = Document(context.full_text, sum(len(line) + 1 for line in above) + len(before))
        found = list(completer.get_completions(document, CompleteEvent(completion_requested=True)))
        start = min((completion.start_position for completion in found), default=0)
        fragment = before[len(before) + start :]
        texts = [fragment[: completion.start_position - start] + completion.text for completion in found]
        return {
            "completions": list(map(SimpleCompletion, texts)),
            "matched_fragment": fragment,
            "suppress": True,
            "ordered": True,
        }


def register(shell: Any) -> None:
    magics = SwMagics(shell)
    shell.register_magics(magics)
    shell.Completer.custom_matchers.append(magics.complete)

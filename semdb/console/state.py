"""`ConsoleState`: all that a command may read or change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from semdb.console.changes import Changes
from semdb.console.entries import ConsoleEntry, code_of
from semdb.console.history import EntryHistory
from semdb.console.interrupts import Interrupts
from semdb.console.printer import Printer
from semdb.console.trace_text import misses_line, trace_lines
from semdb.database import Database
from semdb.language.parser import node_of
from semdb.language.runner import read_program, run_program
from semdb.language.syntax import Block, Expression
from semdb.language.trace import KEPT, Tracer

TYPED = "<input>"


class ConsoleState:
    def __init__(self, database: Database | None = None, printer: Printer | None = None) -> None:
        self.database = database or Database()
        self.engine = self.database.engine
        self.printer = printer or Printer()
        self.history = EntryHistory()
        self.interrupts = Interrupts()
        self.changes = Changes(self.database, self.interrupts)
        self.ask: Callable[[str], str] | None = None  # set where someone is there to answer
        self.info = self.debug = self.timer = False
        self.last_statement: str | None = None
        self.known_files: set[str] = set()  # real paths that were loaded or saved, which `save` may replace unasked
        self.failed_load: str | None = None
        self.finished = False

    def run_statement(self, entry: ConsoleEntry, source: str = TYPED) -> None:
        """Echo a query's value. The echo is inside the transaction, so that Ctrl-C there also changes nothing."""
        if "--" not in entry.text or code_of(entry.text):
            self.last_statement = entry.text
        with self.changes.transaction(entry.text), self._tracing() if self.info or self.debug else nullcontext():
            program = read_program(self.engine, entry.text, source, entry.number, typed=True)
            value = run_program(self.engine, program)
            if value is not None and isinstance(node_of(program[-1]), Expression | Block):
                self.printer.value(value)

    def confirm(self, question: str) -> bool:
        """Only a terminal is asked."""
        return self.ask is None or self.ask(f"{question} [y/N] ").strip().lower() in ("y", "yes")

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        tracer = Tracer()
        with self.engine.tracing(tracer):
            yield
        if self.debug:
            for line in trace_lines(self.engine, tracer):
                self.printer.hint(f"debug: {line}")
        if self.info and tracer.whole.missed:
            self.printer.hint(f"info: {misses_line(tracer.whole, KEPT // 5)}")

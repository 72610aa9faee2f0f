"""`Console`: runs what is typed, one entry at a time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from semdb.console import file_commands, help_commands, model_commands, rule_commands, session_commands  # noqa: F401
from semdb.console.changes import Changes
from semdb.console.entries import Entry, code_of, entries
from semdb.console.explanation import explanation, misses
from semdb.console.hints import unknown_name_hints
from semdb.console.history import History
from semdb.console.interrupts import Interrupts
from semdb.console.printer import Printer
from semdb.console.registry import COMMANDS, Takes, find_command
from semdb.database import Database
from semdb.errors import SemdbError
from semdb.language.parser import node_of
from semdb.language.runner import read_program, run_program
from semdb.language.syntax import Block, Expression
from semdb.language.trace import KEPT, Tracer

TYPED = "<input>"


class Console:
    def __init__(self, database: Database | None = None, printer: Printer | None = None) -> None:
        self.database = database or Database()
        self.engine = self.database.engine
        self.printer = printer or Printer()
        self.history = History()
        self.interrupts = Interrupts()
        self.changes = Changes(self.database, self.interrupts)
        self.ask: Callable[[str], str] | None = None  # set where someone is there to answer
        self.info = self.debug = self.timer = False
        self.last_statement: str | None = None
        self.files: set[str] = set()  # real paths that were loaded or saved, which `save` may replace unasked
        self.failed_load: str | None = None
        self.finished = False

    def respond(self, typed: str, hints: bool = False) -> str:
        """All that one entry shows: what it printed, then its value or its error."""
        printer, shown = self.printer, list[str]()
        printer.captured, printer.captures_hints = shown, hints
        try:
            self.run(typed)
        except SemdbError as error:
            shown.append(str(error))
        finally:
            printer.captured = None
        return "\n".join(shown)

    def run(self, text: str, source: str = TYPED) -> None:
        """Execute each entry of a text, up to the first that fails."""
        for entry in entries(text.replace("\r\n", "\n").split("\n"), self.stands_alone):
            if not self.finished:
                self.interrupts.run(partial(self.execute, entry, source))

    def stands_alone(self, line: str) -> bool:
        """Is it a command whose brackets are only text?"""
        found = find_command(line, self.engine.context)
        return found is not None and found[0].takes != Takes.EXPRESSION

    def execute(self, entry: Entry, source: str = TYPED) -> None:
        found = find_command(entry.text, self.engine.context)
        if not found or found[0] is not COMMANDS["more"]:
            self.printer.begin()
        timed, start = self.timer, time.perf_counter()
        try:
            with self._listening(entry.text):
                if found:
                    found[0].run(self, found[1])
                else:
                    self.run_statement(entry, source)
        except KeyboardInterrupt:
            self.engine.store.drop_indexes()  # `predict` and its kin build them outside any transaction
            raise
        finally:
            self.history.entries.append(entry.text)
            if timed and self.timer:
                self.printer.hint(f"time: {_duration(time.perf_counter() - start)}")

    def load(self, path: str) -> None:
        """As the command, for a name that is to be taken just as it is."""
        with self._listening():
            file_commands.load_file(self, path)

    def run_statement(self, entry: Entry, source: str = TYPED) -> None:
        """Echo a query's value. The echo is inside the transaction, so that Ctrl-C there also changes nothing."""
        if "--" not in entry.text or code_of(entry.text):
            self.last_statement = entry.text
        with self.changes.making(entry.text), self._tracing() if self.info or self.debug else nullcontext():
            program = read_program(self.engine, entry.text, source, entry.number, typed=True)
            value = run_program(self.engine, program)
            if value is not None and isinstance(node_of(program[-1]), Expression | Block):
                self.printer.value(value)

    def confirm(self, question: str) -> bool:
        """Only a terminal is asked."""
        return self.ask is None or self.ask(f"{question} [y/N] ").strip().lower() in ("y", "yes")

    @contextmanager
    def _listening(self, typed: str = "") -> Iterator[None]:
        """Take what the engine prints, and afterwards explain the names that it did not know."""
        engine = self.engine
        usual, engine.output = engine.output, self.printer
        engine.unknown.clear()
        engine.notes.clear()
        try:
            yield
            for hint in unknown_name_hints(engine, typed, COMMANDS) if engine.unknown else ():
                self.printer.hint(hint)
            for note in engine.notes:
                self.printer.hint(f"hint: {note}")
        finally:
            engine.output = usual

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        tracer = Tracer()
        with self.engine.tracing(tracer):
            yield
        if self.debug:
            for line in explanation(self.engine, tracer):
                self.printer.hint(f"debug: {line}")
        if self.info and tracer.whole.missed:
            self.printer.hint(f"info: {misses(tracer.whole, KEPT // 5)}")


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"

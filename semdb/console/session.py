"""`Console`: runs what is typed, one entry at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from semdb.caching import cached_property
from semdb.console import (  # noqa: F401
    file_commands,
    help_commands,
    learning_commands,
    model_commands,
    rule_commands,
    session_commands,
)
from semdb.console.entries import ConsoleEntry, entries
from semdb.console.hints import unknown_name_hints
from semdb.console.label_hints import LabelHints, questions_in
from semdb.console.registry import CONSOLE_COMMANDS, Argument, ConsoleCommand, find_command
from semdb.console.state import TYPED, ConsoleState
from semdb.errors import SemdbError


class Console(ConsoleState):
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
        for entry in entries(text.replace("\r\n", "\n").split("\n"), self.is_one_line_command):
            if not self.finished:
                self.interrupts.run(partial(self.execute, entry, source))

    def is_one_line_command(self, line: str) -> bool:
        """Is it a command whose brackets are only text?"""
        found = find_command(line, self.engine.context)
        return found is not None and found[0].argument != Argument.EXPRESSION

    def execute(self, entry: ConsoleEntry, source: str = TYPED) -> None:
        found = find_command(entry.text, self.engine.context)
        if not found or found[0] is not CONSOLE_COMMANDS["more"]:
            self.printer.begin()
        timed, start = self.timer, time.perf_counter()
        try:
            self.database.turns.call(self._answer, entry, source, found)
        except KeyboardInterrupt:
            self.engine.store.drop_indexes()  # `predict` and its kin build them outside any transaction
            raise
        finally:
            self.history.entries.append(entry.text)
            if timed and self.timer:
                self.printer.hint(f"time: {_duration(time.perf_counter() - start)}")

    def _answer(self, entry: ConsoleEntry, source: str, command: tuple[ConsoleCommand, str] | None) -> None:
        with self._taking_output(entry.text):
            if command:
                command[0].run(self, command[1])
            else:
                self.run_statement(entry, source)
                self._hint_at_labels(entry.text)

    def load(self, path: str, **options: Any) -> None:
        """As the command, for a name that is to be taken just as it is."""
        with self.database.turns.taken(), self._taking_output():
            file_commands.load_file(self, path, **options)
            for question in questions_in(path):
                self._hint_at_labels(question)

    @cached_property
    def _label_hints(self) -> LabelHints:
        return LabelHints(self.engine)

    def _hint_at_labels(self, statement: str) -> None:
        for hint in self._label_hints.about(statement):
            self.printer.hint(hint)

    @contextmanager
    def _taking_output(self, typed: str = "") -> Iterator[None]:
        """Take what the engine prints, and afterwards explain the names that it did not know."""
        engine = self.engine
        usual, engine.output = engine.output, self.printer
        engine.unknown.clear()
        engine.notes.clear()
        try:
            yield
            for hint in unknown_name_hints(engine, typed, CONSOLE_COMMANDS) if engine.unknown else ():
                self.printer.hint(hint)
            for note in engine.notes:
                self.printer.hint(f"hint: {note}")
        finally:
            engine.output = usual


def internal_error(error: Exception) -> str:
    return f"semdb itself failed here, with {type(error).__name__}: {error}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"

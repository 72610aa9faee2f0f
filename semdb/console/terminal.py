"""The console at a terminal: the prompt, its keys, and Ctrl-C."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from semdb.console.completion import ConsoleCompleter
from semdb.console.entries import next_indent
from semdb.console.help_commands import WELCOME
from semdb.console.prompt_lexer import STYLE, ConsoleLexer
from semdb.console.session import Console, internal_error
from semdb.console.session_commands import quit_console
from semdb.errors import SemdbError

PROMPT = "sa: "
_RECALLED = 10_000  # entries of earlier runs that the arrow keys and Ctrl-R reach


class Terminal:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._output = create_output(always_prefer_tty=True)
        self._keeps_history = True
        self._completer = ConsoleCompleter(console)
        console.ask = self._ask

    def run(self, files: Iterable[tuple[str, dict[str, Any]]]) -> None:
        console = self._console
        console.printer.note(WELCOME)
        with console.interrupts:
            for file, options in files:
                self._guarded(partial(console.load, file, **options))
            self._guarded(console.history.load)
            session = self._session()
            while not console.finished and os.isatty(0):  # once the terminal has gone, nobody is left to ask
                self._completer.prepare()
                try:
                    self._guarded(partial(console.run, session.prompt()))
                except KeyboardInterrupt:
                    continue
                except EOFError:
                    self._guarded(partial(quit_console, console))
                self._save_history()

    def _session(self) -> PromptSession[str]:
        console = self._console
        return PromptSession(
            [("class:prompt", PROMPT)],
            multiline=True,
            prompt_continuation=lambda width, number, wraps: [("class:prompt", " " * width if wraps else "... ")],
            key_bindings=_keys(console),
            history=InMemoryHistory(console.history.entries[-_RECALLED:]),
            auto_suggest=AutoSuggestFromHistory(),
            search_ignore_case=True,
            completer=self._completer,
            reserve_space_for_menu=6,
            lexer=ConsoleLexer(console.engine),
            style=STYLE,
            enable_suspend=True,
            enable_open_in_editor=True,
            tempfile_suffix=".sw",
            output=self._output,
        )

    def _ask(self, question: str) -> str:
        """Ctrl-C answers no. So does Ctrl-D, so that a key held too long loses nothing."""
        try:
            return PromptSession[str](output=self._output).prompt(question)
        except (EOFError, KeyboardInterrupt):
            return ""

    def _guarded(self, action: Callable[[], None]) -> None:
        """Whatever goes wrong, the console and its rules stay."""
        printer = self._console.printer
        try:
            self._console.interrupts.run(action)
        except SemdbError as error:
            printer.error(str(error))
        except KeyboardInterrupt:
            printer.error("\nstopped; the rules are as they were before this statement")
        except BrokenPipeError:
            raise
        except Exception as error:
            printer.error(internal_error(error))

    def _save_history(self) -> None:
        try:
            if self._keeps_history:
                self._console.history.save()
        except SemdbError as error:
            self._keeps_history = False
            self._console.printer.hint(f"{error}; the history will not be kept")


def _keys(console: Console) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if indent := next_indent(buffer.text, console.is_one_line_command):
            buffer.cursor_position += buffer.document.get_end_of_line_position()
            buffer.insert_text(f"\n{indent}")
        else:
            buffer.validate_and_handle()

    @keys.add("tab", filter=~is_searching)
    def tab(event: KeyPressEvent) -> None:
        """The usual Tab is lost if it comes before the menu does, as it may over a slow line."""
        buffer = event.current_buffer
        if not (buffer.complete_state and buffer.complete_state.completions):
            found = buffer.completer.get_completions(buffer.document, CompleteEvent(completion_requested=True))
            buffer.complete_state = CompletionState(buffer.document, list(found))
        match buffer.complete_state.completions:
            case []:
                buffer.cancel_completion()
            case [only]:
                buffer.apply_completion(only)
            case _:
                buffer.complete_next()

    return keys

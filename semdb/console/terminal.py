"""The console at a terminal: the prompt, its keys, and Ctrl-C."""

import _thread
import os
import signal
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from semdb.console.completion import ConsoleCompleter
from semdb.console.entries import INDENT, awaits_body
from semdb.console.help_commands import WELCOME
from semdb.console.highlighting import STYLE, ConsoleLexer
from semdb.console.session import Console
from semdb.console.session_commands import leave
from semdb.errors import SemdbError

PROMPT = "sa: "
_RECALLED = 10_000  # entries of earlier runs that the arrow keys and Ctrl-R reach


class Terminal:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._output = create_output(always_prefer_tty=True)
        self._keeps_history = True
        console.ask = self._ask

    def run(self, files: Iterable[str]) -> None:
        console = self._console
        console.printer.note(WELCOME)
        for file in files:
            with self._guarded():
                console.load(file)
        with self._guarded():
            console.history.load()
        session = self._session()
        while not console.finished:
            try:
                typed = session.prompt()
            except KeyboardInterrupt:
                continue
            except EOFError:
                if not os.isatty(0):  # the terminal has gone, and nobody is left to ask
                    return
                with self._guarded():
                    leave(console)
                continue
            with self._guarded():
                console.run(typed)
            self._save_history()

    def _session(self) -> PromptSession[str]:
        console = self._console
        return PromptSession(
            [("class:prompt", PROMPT)],
            multiline=True,
            prompt_continuation=lambda width, number, wraps: [("class:prompt", " " * width if wraps else "... ")],
            key_bindings=_keys(),
            history=InMemoryHistory(console.history.entries[-_RECALLED:]),
            auto_suggest=AutoSuggestFromHistory(),
            search_ignore_case=True,
            completer=ConsoleCompleter(console),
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

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Whatever goes wrong, the console and its rules stay."""
        printer = self._console.printer
        with _one_interrupt():
            try:
                yield
            except SemdbError as error:
                printer.error(str(error))
            except KeyboardInterrupt:
                printer.error("\nstopped; the rules are as they were before this statement")
            except BrokenPipeError:
                raise
            except Exception as error:
                printer.error(f"semdb itself failed here, with {type(error).__name__}: {error}")

    def _save_history(self) -> None:
        try:
            if self._keeps_history:
                self._console.history.save()
        except SemdbError as error:
            self._keeps_history = False
            self._console.printer.hint(f"{error}; the history will not be kept")


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if awaits_body(buffer.text):
            buffer.cursor_position += buffer.document.get_end_of_line_position()
            buffer.insert_text(f"\n{INDENT}")
        else:
            buffer.validate_and_handle()

    return keys


@contextmanager
def _one_interrupt() -> Iterator[None]:
    """The first Ctrl-C stops the statement. A second would stop its rollback, and is ignored."""
    stopped = False
    retries: list[threading.Timer] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal stopped
        if any("importlib._bootstrap" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame)):
            retries.append(threading.Timer(0.05, _thread.interrupt_main))  # half an import could not be redone
            retries[-1].start()
        elif not stopped:
            stopped = True
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        stopped = True
        for retry in retries:
            retry.cancel()
        signal.signal(signal.SIGINT, usual)

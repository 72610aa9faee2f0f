"""The console itself"""

import math

from semdb.console.entries import ConsoleEntry
from semdb.console.printer import FORMATS
from semdb.console.registry import CONSOLE_COMMANDS, command, parse_on_off
from semdb.console.state import ConsoleState
from semdb.errors import SemdbError
from semdb.values.numbers import parse_number

_ON_OFF = ("on", "off")
_ENDLESS = 10**18  # steps; thousands of years


@command("undo")
def undo(console: ConsoleState) -> None:
    """Take back the last change, even a load or a reset."""
    typed = console.changes.undo().partition("\n")[0]
    console.printer.note(f"took back: {typed:.200}")


@command("reset")
def reset(console: ConsoleState) -> None:
    """Forget all contexts."""
    if console.confirm(f"{_unsaved(console)}Forget all contexts?"):
        console.changes.reset()
        console.known_files.clear()


@command(".")
def repeat(console: ConsoleState) -> None:
    """Repeat the last statement."""
    if console.last_statement is None:
        raise SemdbError("there is no statement to repeat")
    console.run_statement(ConsoleEntry(1, console.last_statement))


@command("history [N]")
def history(console: ConsoleState, count: str = "30") -> None:
    """Show the last N entries, or 30."""
    entries = console.history.entries
    console.printer.listing(entries[max(0, len(entries) - _number("history", count)) :])


@command("more")
def more(console: ConsoleState) -> None:
    """Page through the last output that was cut short."""
    console.printer.more()


@command("limit N|off", words=("off",))
def limit(console: ConsoleState, rows: str) -> None:
    """Cut tables at N rows, and other output in proportion."""
    console.printer.limit = None if rows == "off" else _number("limit", rows) or None


@command("format NAME", words=FORMATS)
def set_format(console: ConsoleState, name: str) -> None:
    """Print as text, csv, json, jsonl or markdown."""
    if name.lower() not in FORMATS:
        raise SemdbError(f"the formats are {', '.join(FORMATS)}")
    console.printer.format = name.lower()


@command("budget [STEPS|off]", words=("off",))
def budget(console: ConsoleState, steps: str = "") -> None:
    """Show or set how much work one statement may do.

    A step is about a tenth of a microsecond. `budget 1e9` allows a couple of minutes, and `off` removes the limit.
    """
    if steps:
        if (number := math.inf if steps == "off" else parse_number(steps.replace(",", ""))) is None:
            raise CONSOLE_COMMANDS["budget"].usage_error()
        console.database.budget = number
    allowed = console.database.budget
    text = f"a statement may take {f'{allowed:,}' if allowed < _ENDLESS else 'any number of'} steps"
    if steps:
        console.printer.note(text)
    else:
        console.printer.listing([text])


@command("timer on|off", "timing", words=_ON_OFF)
def timer(console: ConsoleState, setting: str) -> None:
    """Report how long each entry takes."""
    console.timer = parse_on_off("timer", setting)


@command("info on|off", words=_ON_OFF)
def info(console: ConsoleState, setting: str) -> None:
    """Report look-ups that find no rule."""
    console.info = parse_on_off("info", setting)


@command("debug on|off", words=_ON_OFF)
def debug(console: ConsoleState, setting: str) -> None:
    """Report the steps of every statement, as `why` does."""
    console.debug = parse_on_off("debug", setting)


@command("quit", "q", "exit")
def quit_console(console: ConsoleState, what: str = "sw") -> None:
    """Leave. So does Ctrl-D."""
    if what != "sw":  # `exit sw` ends a file, which may have been piped in
        raise CONSOLE_COMMANDS["quit"].usage_error()
    unsaved = _unsaved(console)
    console.finished = not unsaved or console.confirm(f"{unsaved}Leave anyway?")


def _unsaved(console: ConsoleState) -> str:
    names = console.changes.unsaved()
    return f"There is unsaved work in {', '.join(map(repr, names))}. " if names else ""


def _number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise CONSOLE_COMMANDS[name].usage_error()
    return int(text)

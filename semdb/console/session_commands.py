"""The console itself"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from semdb.console.entries import Entry
from semdb.console.printer import FORMATS
from semdb.console.registry import COMMANDS, command, switched_on
from semdb.errors import SemdbError
from semdb.values.numbers import parse_number

if TYPE_CHECKING:
    from semdb.console.session import Console

_ON_OFF = ("on", "off")
_ENDLESS = 10**18  # steps; thousands of years


@command("undo")
def undo(console: Console) -> None:
    """Take back the last change, even a load or a reset."""
    typed = console.changes.undo().partition("\n")[0]
    console.printer.note(f"took back: {typed:.200}")


@command("reset")
def reset(console: Console) -> None:
    """Forget all contexts."""
    if console.confirm(f"{_unsaved(console)}Forget all contexts?"):
        console.changes.reset()
        console.files.clear()


@command(".")
def repeat(console: Console) -> None:
    """Repeat the last statement."""
    if console.last_statement is None:
        raise SemdbError("there is no statement to repeat")
    console.run_statement(Entry(1, console.last_statement))


@command("history [N]")
def history(console: Console, count: str = "30") -> None:
    """Show the last N entries, or 30."""
    entries = console.history.entries
    console.printer.listing(entries[max(0, len(entries) - _number("history", count)) :])


@command("more")
def more(console: Console) -> None:
    """Page through the whole of what was just cut."""
    console.printer.more()


@command("limit N|off", words=("off",))
def limit(console: Console, rows: str) -> None:
    """Cut tables at N rows, and other output to match."""
    console.printer.limit = None if rows == "off" else _number("limit", rows) or None


@command("format NAME", words=FORMATS)
def set_format(console: Console, name: str) -> None:
    """Print as text, csv, json or markdown."""
    if name.lower() not in FORMATS:
        raise SemdbError(f"the formats are {', '.join(FORMATS)}")
    console.printer.format = name.lower()


@command("budget [STEPS|off]", words=("off",))
def budget(console: Console, steps: str = "") -> None:
    """Show or set how much work one statement may do.

    A step is about a tenth of a microsecond. `budget 1e9` allows a couple of minutes, and `off` any time.
    """
    if steps:
        if (number := math.inf if steps == "off" else parse_number(steps.replace(",", ""))) is None:
            raise COMMANDS["budget"].misused()
        console.database.budget = number
    allowed = console.database.budget
    console.printer.note(f"a statement may take {f'{allowed:,}' if allowed < _ENDLESS else 'any number of'} steps")


@command("timer on|off", "timing", words=_ON_OFF)
def timer(console: Console, setting: str) -> None:
    """Report how long each entry takes."""
    console.timer = switched_on("timer", setting)


@command("info on|off", words=_ON_OFF)
def info(console: Console, setting: str) -> None:
    """Report look-ups that find no rule."""
    console.info = switched_on("info", setting)


@command("debug on|off", words=_ON_OFF)
def debug(console: Console, setting: str) -> None:
    """Report the steps of every statement, as `why` does."""
    console.debug = switched_on("debug", setting)


@command("quit", "q", "exit")
def leave(console: Console, what: str = "sw") -> None:
    """Leave. So does Ctrl-D."""
    if what != "sw":  # `exit sw` ends a file, which may have been piped in
        raise COMMANDS["quit"].misused()
    unsaved = _unsaved(console)
    console.finished = not unsaved or console.confirm(f"{unsaved}Leave anyway?")


def _unsaved(console: Console) -> str:
    names = console.changes.unsaved()
    return f"There is unsaved work in {', '.join(map(repr, names))}. " if names else ""


def _number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise COMMANDS[name].misused()
    return int(text)

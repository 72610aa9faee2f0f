"""The console without a terminal: it reads lines, shows no prompt, and carries on after an error."""

import sys
from collections.abc import Iterator

from semdb.console.entries import entries
from semdb.console.session import Console
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, decode, read_text

_SOURCE = "<stdin>"


def run_piped(console: Console) -> bool:
    """Tell whether every entry succeeded."""
    succeeded = True
    for entry in entries(_lines(), console.is_one_line_command):
        try:
            console.execute(entry, _SOURCE)
        except SemdbError as error:
            is_placed = str(error).startswith(f"{_SOURCE}:")
            console.printer.error(str(error) if is_placed else f"{_SOURCE}:{entry.number}: {error}")
            succeeded = False
        sys.stdout.flush()
        if console.finished:
            break
    return succeeded


def _lines() -> Iterator[str]:
    """A pipe is read as it comes, since its writer may be waiting for an answer."""
    is_file = sys.stdin.buffer.seekable()
    for text in [read_text(STANDARD_INPUT)] if is_file else (decode(line, _SOURCE) for line in sys.stdin.buffer):
        yield from text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")

"""The console without a terminal: it reads lines, shows no prompt, and carries on after an error."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from semdb.console.entries import ConsoleEntry, entries
from semdb.console.printer import JSON, Reply
from semdb.console.session import Console, internal_error
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, decode, read_text
from semdb.language.errors import LanguageError
from semdb.language.parser import with_line_feeds
from semdb.tabular.writing import json_line

_SOURCE = "<stdin>"


def run_piped(console: Console, files: Iterable[tuple[str, dict[str, Any]]]) -> bool:
    """Load each file with its options, and answer each entry of standard input. Tell whether all succeeded."""
    printer = console.printer
    for file, options in files:
        with printer.replying() as reply:
            console.load(file, **options)
        if data := reply.data():  # it answers no entry
            printer.hint(json_line(data))
    succeeded = True
    for entry in entries(_lines(), console.is_one_line_command):
        was_json = printer.format == JSON
        with printer.replying() as reply:
            succeeded &= _execute(console, entry, reply)
        if was_json or printer.format == JSON:
            print(json_line(reply.data()))
        sys.stdout.flush()
        if console.finished:
            break
    return succeeded


def _execute(console: Console, entry: ConsoleEntry, reply: Reply) -> bool:
    try:
        console.execute(entry, _SOURCE)
    except OSError:  # standard output has failed, so nobody could be told
        raise
    except Exception as error:
        message = str(error) if isinstance(error, SemdbError) else internal_error(error)
        console.printer.error(message if message.startswith(f"{_SOURCE}:") else f"{_SOURCE}:{entry.number}: {message}")
        reply.failure.update(_failure(error, message, entry))
    return not reply.failure


def _failure(error: Exception, message: str, entry: ConsoleEntry) -> dict[str, Any]:
    if not isinstance(error, LanguageError):
        return {"error": message, "file": _SOURCE, "line": entry.number}
    line, start, _ = error.place.within_one_line()
    return {"error": error.cause, "file": line.file, "line": line.number, "column": start + 1}


def _lines() -> Iterator[str]:
    """A pipe is read as it comes, since its writer may be waiting for an answer."""
    if sys.stdin.buffer.seekable():
        yield from _split(read_text(STANDARD_INPUT))
    else:
        for number, data in enumerate(sys.stdin.buffer, 1):
            yield from _split(decode(data, f"{_SOURCE}:{number}"))


def _split(text: str) -> list[str]:
    return with_line_feeds(text).removesuffix("\n").split("\n")

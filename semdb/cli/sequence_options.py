"""What `learn`, `predict`, `score` and `evaluate` share: how DATA is read, and notes."""

import functools
import io
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import click

from semdb.errors import UnreadableToken
from semdb.files import STANDARD_INPUT, check_folder_of, locate, read_bytes, replacing, shown_name
from semdb.formats.csv_writer import CsvWriter
from semdb.progress import progress
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import Sequences, read_sequences
from semdb.values.labels import printable
from semdb.workers import workers

csv_option = click.option("-o", "--output", metavar="FILE", help="Write the CSV here, not to standard output.")
_OPTIONS = [
    click.option("--characters", is_flag=True, help="Take each character of a line as a token."),
    click.option("--case", metavar="COLUMN", help="The column of an event log that says whose event a row is."),
    click.option("--event", metavar="COLUMN", help="The column that says what happened."),
    click.option("--time", metavar="COLUMN", help="The column that orders the events; '' keeps the rows' order."),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
]


@dataclass
class Reader:
    """Reads DATA as the options say."""

    options: dict[str, Any]

    def __call__(self, path: str) -> Sequences:
        found = read_sequences(_located(path), progress=lambda rows: progress(rows, "reading", "rows"), **self.options)
        self._note_columns(found)
        return found

    def each(self, paths: list[str], jobs: int | None, scheduler: str | None) -> Iterator[Sequences]:
        """Several files in order, read side by side."""
        with workers(jobs if len(paths) > 1 else 1, scheduler) as (submit, count):
            if not submit:
                yield from map(self, paths)
                return
            task, waits = functools.partial(_read_content, self.options), deque[Callable[[], Sequences]]()
            for number, path in enumerate(paths, 1):
                waits.append(submit(task, located := _located(path), read_bytes(located)))
                while len(waits) > (2 * count if number < len(paths) else 0):
                    self._note_columns(found := waits.popleft()())
                    yield found

    def _note_columns(self, found: Sequences) -> None:
        if any(self.options[role] is None for role in found.columns) or (found.columns and "time" not in found.columns):
            columns = {**found.columns, "time": found.columns.get("time", "none, so the rows' order")}
            note("Columns: " + "; ".join(f"{role}: {column}" for role, column in columns.items()) + ".")


def _located(path: str) -> str:
    if (located := str(locate(path))) != path:
        note(f"Reading the bundled example {path}.")
    return located


def _read_content(options: dict[str, Any], path: str, content: bytes) -> Sequences:
    return read_sequences(path, content=content, **options)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how DATA is read. The command gets `read`, a `Reader`."""

    @functools.wraps(command)
    def with_reader(**given: Any) -> None:
        options = {name: given.pop(name) for name in ("characters", "case", "event", "time", "day_first")}
        if options["characters"] and any(options[name] is not None for name in ("case", "event", "time")):
            raise click.UsageError("--characters does not go with --case, --event or --time")
        command(read=Reader(options), **given)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_OPTIONS), with_reader)


def check_output(output: str | None, what: str, *inputs: str) -> None:
    """Refuse, before any long work, a place that cannot be written or that is also being read."""
    if not output or output == STANDARD_INPUT:
        return
    check_folder_of(output)
    for path in map(locate, inputs):
        if path != STANDARD_INPUT and Path(output).is_file() and Path(path).exists() and Path(output).samefile(path):
            raise click.UsageError(f"{what} would overwrite the data in {path}")


@contextmanager
def csv_output(output: str | None) -> Iterator[CsvWriter]:
    if output and output != STANDARD_INPUT:
        with replacing(output) as file:
            yield CsvWriter(file)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    yield CsvWriter(sys.stdout)
    sys.stdout.flush()


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def place_of(data: str, found: Sequences, name: str) -> str:
    file = shown_name(data)
    return f"{file}: case {name}" if found.columns else f"{file}:{name}"


@contextmanager
def naming_the_line(data: str, found: Sequences) -> Iterator[None]:
    """Say where the file first has a token that the encoder could not read."""
    try:
        yield
    except UnreadableToken as error:
        name = found.names[found.batch.first_with(error.token)]
        raise error.at(place_of(data, found, name)) from None


def note_if_foreign(model: SequenceModel, found: Sequences) -> None:
    """Data that is read otherwise than the model's was, by words for characters say, is mostly unknown."""
    tokens = model.read_as([token for line in islice(found.batch.spelled(), 1000) for token in line])
    if sum(map(model.learned.corpus.knows, tokens)) < len(tokens) / 2:
        note("Most of these tokens were never learned. Read the data with the options that `learn` was given.")

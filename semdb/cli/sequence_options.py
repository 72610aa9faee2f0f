"""What `learn`, `predict`, `score` and `evaluate` share: how DATA is read, and notes."""

import functools
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import click

from semdb.cli.table_options import log_options, options, table_options, time_option
from semdb.errors import UnreadableToken
from semdb.files import STANDARD_INPUT, note, read_bytes, replacing, shown_name
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import KEYWORDS, Sequences, read_sequences
from semdb.tabular.csv_writer import CsvWriter

csv_option = click.option("-o", "--output", metavar="FILE", help="Write the CSV here, not to standard output.")


@dataclass
class Reader:
    """Reads DATA as the options say."""

    options: dict[str, Any]

    def __call__(self, path: str) -> Sequences:
        found = read_sequences(path, **self.options)
        self._note_columns(found)
        return found

    def each(self, paths: list[str], jobs: int | None, scheduler: str | None) -> Iterator[Sequences]:
        """Several files in order, read side by side."""
        if len(paths) < 2 and not scheduler:
            yield from map(self, paths)
            return
        from semdb.workers import workers

        with workers(jobs, scheduler) as (submit, count):
            if not submit:
                yield from map(self, paths)
                return
            task, waits = functools.partial(_read_content, self.options), deque[Callable[[], Sequences]]()
            for number, path in enumerate(paths, 1):
                waits.append(submit(task, path, read_bytes(path)))
                while len(waits) > (2 * count if number < len(paths) else 0):
                    self._note_columns(found := waits.popleft()())
                    yield found

    def _note_columns(self, found: Sequences) -> None:
        if any(role not in self.options for role in found.columns) or (found.columns and "time" not in found.columns):
            columns = {**found.columns, "time": found.columns.get("time", "none, so the rows' order")}
            note("Columns: " + "; ".join(f"{role}: {column}" for role, column in columns.items()) + ".")


def _read_content(chosen: dict[str, Any], path: str, content: bytes) -> Sequences:
    return read_sequences(path, content=content, **chosen)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how DATA is read. The command gets `read`, a `Reader`."""

    @functools.wraps(command)
    def with_reader(**given: Any) -> None:
        chosen = {name: value for name in KEYWORDS if (value := given.pop(name)) is not None}
        if chosen.keys() & {"characters", "words"} and chosen.keys() & {"case", "event", "time"}:
            raise click.UsageError("--characters or --words does not go with --case, --event or --time")
        command(read=Reader(chosen), **given)

    return options(log_options, time_option, table_options)(with_reader)


@contextmanager
def csv_output(output: str | None) -> Iterator[CsvWriter]:
    if output and output != STANDARD_INPUT:
        with replacing(output) as file:
            yield CsvWriter(file)
        return
    yield CsvWriter(sys.stdout)
    sys.stdout.flush()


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

"""What `learn`, `predict`, `score` and `evaluate` share: how DATA is read, and notes."""

import functools
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any, TypeVar

import click

from semdb.cli.table_options import decimal_option, log_options, options, table_options, time_option
from semdb.errors import SemdbError, UnreadableToken, did_you_mean, printable
from semdb.files import (
    STANDARD_INPUT,
    check_output,
    is_parquet_folder,
    is_pipe,
    locate,
    note,
    read_bytes,
    shown_name,
)
from semdb.sequences.conformance.invariants import KINDS, SOURCE, in_force
from semdb.sequences.conformance.thresholds import RATE
from semdb.sequences.data.log import Log
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import KEYWORDS, Known, SequenceOptions, log_settings, read_sequences
from semdb.sequences.settings import PATTERN, THEN
from semdb.tabular.durations import parse_duration
from semdb.tabular.sources import LiveSource, Source, open_pipe

if TYPE_CHECKING:
    from semdb.sequences.interface.pipes import Arriving

Answer = TypeVar("Answer")
rate_option = click.option(
    "--rate",
    type=click.FloatRange(0, 1, max_open=True),
    help=f"The false-alarm rate that you accept, as a share of normal sequences.  [default: {RATE}]",
)
rules_option = click.option(
    "--rules", metavar="FILE", help="Also load this .sw file of your own invariants and checks."
)
parallel_options = options(
    click.option(
        "--jobs", type=click.IntRange(1), help="How many files to process at once.  [default: one for each core]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Process the files on the Dask cluster at this address."),
)


def duration(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """An option's callback, which gives seconds."""
    try:
        return None if text is None else parse_duration(text)
    except SemdbError as error:
        raise click.BadParameter(str(error)) from None


def load_model(path: str, rules: str | None, output: str | None, *data: str) -> SequenceModel:
    """With the user's `rules` loaded over it. The `output` may be none of the inputs."""
    check_output(output or STANDARD_INPUT, path := str(locate(path)), *data, *([locate(rules)] if rules else []))
    return with_rules(SequenceModel.load(path), rules)


def with_rules(model: SequenceModel, rules: str | None) -> SequenceModel:
    """A model, with the file of the user's `rules` loaded over it if there is one."""
    if rules:
        from semdb.sequences.stored.breaks import BreaksClauses
        from semdb.sequences.stored.case_views import BREAKS

        before = set((context := model.database.engine.context).operators())
        model.database.load(rules)
        if model.database.engine.context is not context:
            raise SemdbError(
                f"{rules} goes to another context, so its rules would not count; take out its |context> line"
            )
        clauses = BreaksClauses.of(model.database)
        used = {*KINDS, SOURCE, "main-pattern", "main-then", PATTERN, THEN, *(clauses.operators if clauses else ())}
        for op in set(context.operators()) - before - used:
            hint = did_you_mean(op, [*KINDS, BREAKS]) or "."
            note(f"{rules}: '{op}' is no kind of invariant, so it plays no part{hint}")
        events = dict.fromkeys(event for invariant in in_force(context, []) for event in invariant.consequent.events)
        for event in filterfalse(model.learned.corpus.knows, events):
            note(f"{rules}: the model never saw '{printable(event)}'{did_you_mean(event, model.vocabulary) or '.'}")
    return model


@dataclass
class Reader:
    """Reads DATA as the options say, and as is `known` from a model."""

    options: dict[str, Any]
    known: Known = field(default_factory=Known)
    _piped: bytes | None = None  # all that a pipe held

    def __call__(self, path: str, content: bytes | None = None) -> Log:
        log = read_sequences(
            path, content=self._piped if content is None else content, known=self.known, **self.options
        )
        used = log.source.columns
        if any(role not in self.options for role in used) or (used and "time" not in used):
            columns = {**used, "time": used.get("time", "none, so the rows' order")}
            note("Columns: " + "; ".join(f"{role}: {column}" for role, column in columns.items()) + ".")
        return log

    @contextmanager
    def pipe(self, paths: Sequence[str]) -> Iterator["Arriving | None"]:
        """What arrives, if DATA is one pipe that has not ended at once."""
        if len(paths) > 1 or not is_pipe(paths[0]):
            yield None
            return
        from semdb.sequences.interface.pipes import arriving

        chosen = SequenceOptions(**self.options)
        is_text = bool(chosen.asks_for_lines or log_settings(chosen.session, chosen.window, self.known))
        with open_pipe(paths[0], chosen, is_text and not chosen.asks_for_table) as source:
            if isinstance(source, LiveSource):
                yield arriving(source, chosen, self.known)
            else:
                self._piped = source.data
                yield None

    def survey(self, paths: Sequence[str]) -> int:
        """Get to know these raw logs as one. Apart, each might word a message otherwise, or begin in another year.

        It gives the years by which the model's own times must move, if these logs are to join them.
        """
        chosen = SequenceOptions(**self.options)
        texts = (Source(path, chosen, note=lambda remark: None).text for path in paths if not is_pipe(path))
        settings = log_settings(chosen.session, chosen.window, self.known)
        assert settings
        from semdb.tabular.logs.lines import LogReader

        reader = LogReader(chosen.with_fields(settings), self.known.templates, chosen)
        found = reader.read("\n".join(texts), shown_name(paths[0]))
        self.known = self.known._replace(
            templates=list(dict.fromkeys([*self.known.templates, *found.templates])),
            fields=reader.found.fields,
            span=reader.found.near,
        )
        return reader.found.years_moved

    def each(self, paths: Sequence[str], jobs: int | None, scheduler: str | None) -> Iterator[Log]:
        """Several files in order, read side by side."""
        return _in_order(self, paths, jobs, scheduler)

    def answers(
        self,
        model: SequenceModel,
        task: Callable[[SequenceModel, str, Log], Answer],
        paths: Sequence[str],
        pipe: "Arriving | None",
        jobs: int | None,
        scheduler: str | None,
    ) -> Iterator[tuple[str, Answer]]:
        """A model's answer for each file, or for each block of a pipe's lines."""
        if pipe and pipe.lines:
            return ((paths[0], task(model, paths[0], log)) for log in pipe.lines)
        if len(paths) > 1 and self.known.may_lack_years:
            self.survey(paths)
        shared = _Shared(model)
        return zip(
            paths, _in_order(functools.partial(_answer, shared, task, self), paths, jobs, scheduler), strict=True
        )


class _Shared:
    """A model that is pickled once, and unpickled once in each worker."""

    def __init__(self, model: SequenceModel) -> None:
        self.model, self._pickled = model, b""

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self.model)
        return _unpickled, (self._pickled,)


@functools.lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> _Shared:
    return _Shared(pickle.loads(pickled))


def _answer(
    shared: _Shared, task: Callable[..., Answer], read: Reader, path: str, content: bytes | None = None
) -> Answer:
    return task(shared.model, path, read(path, content))


def _in_order(
    task: Callable[..., Answer], paths: Sequence[str], jobs: int | None, scheduler: str | None
) -> Iterator[Answer]:
    """The task takes a file's name and, on a worker, its content."""
    if (len(paths) < 2 and not scheduler) or any(map(is_parquet_folder, paths)):  # a folder has no content to send
        yield from map(task, paths)
        return
    from semdb.workers import workers

    with workers(jobs, scheduler) as executor:
        if not executor:
            yield from map(task, paths)
            return
        waits = deque[Callable[[], Answer]]()
        for number, path in enumerate(paths, 1):
            waits.append(executor.submit(task, path, read_bytes(path)))
            while len(waits) > (2 * executor.count if number < len(paths) else 0):
                yield waits.popleft()()


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how DATA is read. The command gets `read`, a `Reader`."""

    @functools.wraps(command)
    def with_reader(**given: Any) -> None:
        chosen = {name: value for name in KEYWORDS if (value := given.pop(name)) is not None}
        if chosen.keys() & {"characters", "words"} and chosen.keys() & {"case", "event", "time"}:
            raise click.UsageError("--characters or --words does not go with --case, --event or --time")
        command(read=Reader(chosen), **given)

    return options(log_options, time_option, table_options, decimal_option)(with_reader)


def place_of(data: str, log: Log, name: str) -> str:
    file = shown_name(data)
    return f"{file}: case {name}" if log.named_by == "case" else f"{file}:{name}"


@contextmanager
def naming_the_line(data: str, log: Log) -> Iterator[None]:
    """Say where the file first has a token that the encoder could not read."""
    try:
        yield
    except UnreadableToken as error:
        name = log.names[log.first_with(error.token)]
        raise error.at(place_of(data, log, name)) from None


def note_if_foreign(model: SequenceModel, log: Log) -> None:
    """Data that is read otherwise than the model's was, by words for characters say, is mostly unknown."""
    tokens = model.read_as([token for line in islice(log.spelled(), 1000) for token in line])
    if sum(map(model.learned.corpus.knows, tokens)) < len(tokens) / 2 and len(tokens) > 1:
        note("Most of these tokens were never learned. Read the data with the options that `learn` was given.")

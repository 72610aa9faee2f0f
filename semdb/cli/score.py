"""`semdb score`: a verdict for each sequence of some files or of a pipe."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

import click
import numpy as np

from semdb.cli.rows import row_options
from semdb.cli.sequence_options import (
    Reader,
    duration,
    load_model,
    naming_the_line,
    note_if_foreign,
    parallel_options,
    rate_option,
    reading_options,
    rules_option,
)
from semdb.errors import counted
from semdb.files import locate, note
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.continuing import whole_cases
from semdb.sequences.data.log import Log
from semdb.sequences.interface.arguments import moment
from semdb.sequences.interface.live_scorers import live_scorer
from semdb.sequences.interface.rows import verdict_row
from semdb.sequences.interface.silences import silences_of
from semdb.sequences.model import SequenceModel
from semdb.sequences.stored.breaks import BreaksClauses
from semdb.tabular.writing import RowWriter, is_jsonl

if TYPE_CHECKING:
    from semdb.sequences.conformance.live import LiveScorer
    from semdb.sequences.interface.pipes import Arriving
    from semdb.tabular.logs.lines import LogSettings

Scored = Iterable[tuple[str, Verdict]]


@click.command("score")
@click.argument("model_path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@row_options
@click.option(
    "--only-unusual", is_flag=True, help="Write only the unusual sequences. Those of a file come highest score first."
)
@click.option(
    "--learned",
    is_flag=True,
    help="DATA is the model's own training data, so score each sequence as if it had not been learned.",
)
@click.option(
    "--open", "still_open", is_flag=True, help="The cases may be unfinished, so score only what has happened so far."
)
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=duration,
    help="On a pipe, treat a case as ended after this long with no event, such as 10m.  [default: twice the "
    "longest learned wait]",
)
@click.option(
    "--now", metavar="TIME", help="The time at which to check a file's deadlines.  [default: the file's latest time]"
)
@rate_option
@rules_option
@parallel_options
@reading_options
def command(
    model_path: str,
    data: tuple[str, ...],
    output: str | None,
    format: str | None,
    only_unusual: bool,
    learned: bool,
    still_open: bool,
    timeout: float | None,
    now: str | None,
    rate: float | None,
    rules: str | None,
    jobs: int | None,
    scheduler: str | None,
    read: Reader,
) -> None:
    """Say how unusual each sequence of DATA is, and why.

    A score of 0 is typical of what the model learned, and one above 1 is unusual. When DATA is a pipe, a case is
    reported as soon as an event or a missed deadline makes it unusual, or else when it ends.
    """
    data = tuple(str(locate(path)) for path in data)
    model = load_model(model_path, rules, output, *data)
    read.known = model.known_for_scoring
    question = _Question(rate, learned, finished=not still_open, in_parts=len(data) > 1, now=moment(now))
    following = nullcontext() if learned else read.pipe(data)  # what was learned is judged whole
    with following as pipe, RowWriter(output, format, is_live=bool(pipe)) as rows:
        report = _Report(rows, only_unusual, names_files=len(data) > 1, with_findings=is_jsonl(output, format))
        if pipe and pipe.events:
            if now:
                raise click.UsageError("--now is for files; a pipe that is followed has its own clock")
            live = live_scorer(model.database, timeout, rate, pipe.grouping)
            write = functools.partial(report.write, data[0], "case", is_raw=bool(pipe.grouping))
            _follow(live, pipe, question.finished, write)
        else:
            task = functools.partial(_score_file, question=question)
            files = (file for _, file in read.answers(model, task, data, pipe, jobs, scheduler))
            for file in _with_whole_cases(model, files, question):
                scored = list(zip(file.names, file.verdicts, strict=True))
                if file.grouping and (silences := silences_of(model.learned.kept_cases, file.grouping)):
                    scored = silences.among(scored)
                if only_unusual:
                    scored.sort(key=lambda row: -row[1].score)
                report.write(file.path, file.named_by, scored, is_raw=bool(file.grouping))
    note(f"Unusual: {report.unusual:,} of {counted(report.total, 'sequence')}.")


class _Question(NamedTuple):
    """The options of `score_many`, and whether the data comes in several files."""

    rate: float | None
    learned: bool
    finished: bool
    in_parts: bool
    now: float | None

    def verdicts(self, model: SequenceModel, log: Log) -> list[Verdict]:
        return model.score_many(log, self.rate, self.learned, self.finished, self.now)

    def needs_all_files(self, model: SequenceModel) -> bool:
        """A part of a case was never learned, and the present moment is the latest time of all the files."""
        clauses = BreaksClauses.of(model.database)
        reads_the_clock = not self.finished or bool(clauses and clauses.reads_the_clock)
        return self.learned or (self.now is None and reads_the_clock)


class _ScoredFile(NamedTuple):
    """The verdicts of one file, or of one block of a pipe's lines."""

    path: str
    named_by: str
    names: list[str]
    verdicts: list[Verdict]  # none yet, if they must wait for the other files
    cases: Log | None = None  # where they may go on in another file
    grouping: "LogSettings | None" = None  # where they are cases of raw log lines


class _Report:
    """Writes a row for each verdict, and counts them."""

    def __init__(self, rows: RowWriter, only_unusual: bool, names_files: bool, with_findings: bool) -> None:
        self._rows = rows
        self._only_unusual = only_unusual
        self._names_files = names_files
        self._with_findings = with_findings
        self.total = self.unusual = 0
        self._latest = "", ""  # the file and the name of the last verdict

    def write(self, path: str, named_by: str, scored: Scored, is_raw: bool) -> None:
        source = {"file": path} if self._names_files else {}
        for name, verdict in scored:
            if not (is_raw and self._latest == (path, name)):  # on a pipe, a window may have several alerts
                self.total += 1
                self.unusual += verdict.unusual
            self._latest = path, name
            if verdict.unusual or not self._only_unusual:
                row = {**source, **verdict_row(named_by, name, verdict, is_raw)}
                if self._with_findings:
                    row["findings"] = [finding.as_json() for finding in verdict.findings]
                self._rows.write(row)
        self._rows.flush([*source, *verdict_row(named_by, "", Verdict(0, False), is_raw)])


def _score_file(model: SequenceModel, path: str, log: Log, question: _Question) -> _ScoredFile:
    """Judge one file, which a worker may do."""
    is_part = question.in_parts and log.has_cases
    must_wait = is_part and question.needs_all_files(model)
    with naming_the_line(path, log):
        note_if_foreign(model, log)
        verdicts = [] if must_wait else question.verdicts(model, log)
    return _ScoredFile(path, log.named_by, log.names, verdicts, log if is_part else None, log.source.grouping)


def _with_whole_cases(model: SequenceModel, files: Iterable[_ScoredFile], question: _Question) -> Iterator[_ScoredFile]:
    """The files, where a case that runs through several is judged whole, and stands under the one that begins it."""
    waiting, parts = [], []
    for file in files:
        if file.cases is None:
            yield file
        else:
            waiting.append(file)
            parts.append(file.cases)
    if not parts:
        return
    whole = whole_cases(parts)
    beginnings = whole.numbers.tolist()  # rows, counted through all the parts
    verdicts = dict(enumerate(verdict for file in waiting for verdict in file.verdicts))
    has_grown = whole.lengths != np.concatenate([part.lengths for part in parts])[beginnings]
    to_judge = whole.take(np.flatnonzero(has_grown | question.needs_all_files(model)))
    if len(to_judge):
        verdicts.update(zip(to_judge.numbers.tolist(), question.verdicts(model, to_judge), strict=True))
    is_beginning, first_row = set(beginnings), 0
    for file in waiting:
        named = [(name, verdicts[row]) for row, name in enumerate(file.names, first_row) if row in is_beginning]
        yield file._replace(names=[name for name, _ in named], verdicts=[verdict for _, verdict in named])
        first_row += len(file.names)


def _follow(live: "LiveScorer", pipe: "Arriving", finished: bool, write: Callable[[Scored], None]) -> None:
    """Judge the events of a pipe as they arrive."""
    pipe.idle(lambda: write(live.close_idle()))
    for arrived in pipe.events or ():
        write(live.add(arrived))
    write(live.close_all(finished))
    for line in live.followed.notes():
        note(line)

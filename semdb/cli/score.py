"""`semdb score`"""

import functools
import math
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext

import click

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
from semdb.sequences.data.log import Log
from semdb.sequences.interface.rows import verdict_row
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import log_settings
from semdb.tabular.durations import parse_duration
from semdb.tabular.writing import RowWriter, is_jsonl

_LEAST_SILENCE = 60  # seconds, as a program may hold back its output for a while
Scored = Iterable[tuple[str, Verdict]]


@click.command("score")
@click.argument("model_path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@row_options
@click.option("--only-unusual", is_flag=True, help="Write only the unusual sequences; of a file, highest score first.")
@click.option("--learned", is_flag=True, help="DATA is what the model learned: judge each by all the others.")
@click.option("--open", "still_open", is_flag=True, help="The cases may go on: judge what has happened so far.")
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=duration,
    help="On a pipe, a case that is silent so long, such as 10m, has ended.  [default: twice the longest learned wait]",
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
    rate: float | None,
    rules: str | None,
    jobs: int | None,
    scheduler: str | None,
    read: Reader,
) -> None:
    """Say how unusual each sequence of DATA is, and why.

    A score of 0 is typical of what the model learned, and one above 1 is unusual. From a pipe, a case is reported
    at the event that makes it unusual, or else when it has ended.
    """
    data = tuple(str(locate(path)) for path in data)
    model = load_model(model_path, rules, output, *data)
    read.known, counts = model.known, Counter[bool]()
    task = functools.partial(_scored, rate=rate, learned=learned, finished=not still_open)
    with_findings = is_jsonl(output, format)

    def write(scored: Scored, named_by: str, path: str) -> None:
        for name, verdict in scored:
            counts[verdict.unusual] += 1
            if verdict.unusual or not only_unusual:
                row = verdict_row(named_by, name, verdict)
                if with_findings:
                    row["findings"] = [finding.as_json() for finding in verdict.findings]
                rows.write({"file": path} | row if len(data) > 1 else row)
        rows.flush(["file"] * (len(data) > 1) + [named_by, "score", "unusual", "reason"])

    following = nullcontext() if learned else read.pipe(data)  # what was learned is judged whole
    with following as pipe, RowWriter(output, format, is_live=bool(pipe)) as rows:
        if pipe and pipe.events:
            log = log_settings(read.options.get("session"), read.options.get("window"), read.known)
            in_turn = bool(log and not log.session and str(log.window).isdecimal())  # each ends as the next begins
            if timeout is None:
                timeout = math.inf if in_turn else _silence(model, log and log.window)
            live = model.live_scorer(timeout, rate)
            pipe.idle(lambda: write(live.close_idle(), "case", data[0]))
            for arrived in pipe.events:
                write(live.add(arrived), "case", data[0])
                if in_turn and arrived:
                    write(live.close_before(arrived[-1][0]), "case", data[0])
            write(live.close_all(finished=not still_open), "case", data[0])
            for line in live.followed.notes():
                note(line)
        else:
            for path, (named_by, scored) in read.answers(model, task, data, pipe, jobs, scheduler):
                write(sorted(scored, key=lambda row: -row[1].score) if only_unusual else scored, named_by, path)
    note(f"Unusual: {counts[True]:,} of {counted(counts.total(), 'sequence')}.")


def _silence(model: SequenceModel, window: str | None) -> float:
    """The seconds of silence that end a case. A window's period is never cut short."""
    if window and not window.isdecimal():
        return parse_duration(window)
    return max(2 * wait, _LEAST_SILENCE) if (wait := model.longest_wait()) else math.inf


def _scored(
    model: SequenceModel, path: str, log: Log, rate: float | None, learned: bool, finished: bool
) -> tuple[str, Scored]:
    with naming_the_line(path, log):
        note_if_foreign(model, log)
        return log.named_by, list(zip(log.names, model.score_many(log, rate, learned, finished), strict=True))

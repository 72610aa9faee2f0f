"""`semdb watch`: anomaly scores and forecasts for streams."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from semdb.cli.rows import format_option
from semdb.cli.stream_options import stream_options
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, check_output, locate, note, shown_name, tables_at
from semdb.streams.settings import MOST_STEPS, Settings
from semdb.tabular.writing import is_jsonl

if TYPE_CHECKING:
    from semdb.streams.run.job import Sink


@click.command("watch")
@click.argument("paths", metavar="TABLE...", nargs=-1, required=True)
@stream_options
@click.option("--steps", type=click.IntRange(1, MOST_STEPS), default=1, help="Forecast this many rows ahead.")
@click.option(
    "-o", "--output", metavar="PATH", help="Write the results to this file or, for several inputs, to this folder."
)
@format_option
@click.option("--alarms", is_flag=True, help="Write a row only when an incident starts, gets much worse or ends.")
@click.option(
    "--notify",
    metavar="COMMAND",
    help="Send each of those changes to this command as JSON, and retry until it succeeds.",
)
@click.option(
    "--retire",
    metavar="KEY",
    multiple=True,
    help="Forget this key when it stops sending data, instead of raising an alarm. * is a wildcard. Can be repeated.",
)
@click.option("--plot", metavar="PAGE", help="At the end, also draw this run as an HTML page.")
@click.option("--state", metavar="FILE", help="Resume from this file, and save to it every minute and at the end.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), help="How many cores to use for many files or keys.  [default: all]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def command(
    paths: tuple[str, ...],
    output: str | None,
    format: str | None,
    alarms: bool,
    notify: str | None,
    plot: str | None,
    state: str | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Score each row of a stream for anomalies, and forecast the next.

    Each TABLE is a file such as CSV, JSON lines or the result of a Prometheus range query, a folder of such files, or -
    for standard input. As each row arrives, it is written out with its anomaly_score, alarm, expected value and
    forecast. A summary goes to standard error.

    \b
    semdb watch metrics.csv
    tail -n +1 -f metrics.csv | semdb watch - --state metrics.state --alarms
    semdb watch servers.csv --key host --value cpu --value memory
    """
    from semdb.streams.run.job import watch_files
    from semdb.streams.run.results import ResultFormat
    from semdb.streams.run.signals import Stopped
    from semdb.streams.run.sinks import OneStream, OwnFiles, targets_in
    from semdb.streams.run.source import Source

    def report(source: Source) -> None:
        if source.summary.rows or source.summary.alarms or (source.is_done and not source.error):
            for line in source.summary.lines(shown_name(source.name)):
                note(line)
        if source.error:
            click.echo(source.error, err=True)

    # Of several files, one that is missing is reported with the other failures, and stops nothing.
    paths = (str(locate(paths[0])),) if len(paths) == 1 else paths
    names = list(dict.fromkeys(name for path in paths for name in tables_at(path)))
    if STANDARD_INPUT in names and len(names) > 1:
        raise click.UsageError("standard input cannot be watched together with files")
    several = len(paths) > 1 or names[0] != paths[0]
    written = ResultFormat(is_jsonl(output, format), alarms)
    sink: Sink = OneStream(sys.stdout, several, report, written)
    kept = [*names, *filter(None, [state])]
    if output and output != STANDARD_INPUT:
        in_folder = several or (names != [STANDARD_INPUT] and (output.endswith(("/", os.sep)) or Path(output).is_dir()))
        targets = targets_in(Path(output), names, paths, written.is_json) if in_folder else {names[0]: Path(output)}
        for target in targets.values():
            check_output(target, *kept, new_folder=True)
        kept += map(str, targets.values())
        sink = OwnFiles(targets, report, written)
    else:
        check_output(STANDARD_INPUT, *kept)
    if state:
        check_output(state, *names)
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    with contextlib.ExitStack() as stack:
        if plot:
            check_output(plot, *kept)
            sink = stack.enter_context(_plotting(sink, plot, paths, settings.threshold))
        try:
            sources = watch_files(names, sink, settings, state, jobs, scheduler, notify)
        except Stopped as stop:
            sys.exit(128 + stop.signal_number)
    if failed := [source.name for source in sources if source.error]:
        if several:
            raise SemdbError(f"{len(failed)} of {len(sources)} files failed: {', '.join(failed)}")
        sys.exit(1)


@contextlib.contextmanager
def _plotting(sink: "Sink", plot: str, paths: tuple[str, ...], threshold: float) -> Iterator["Sink"]:
    """Record the rows on their way to `sink`, and draw them however the run ends."""
    from semdb.views.page import title_of
    from semdb.views.recording import Recording
    from semdb.views.stream import file_notes, recorded_page

    if plot == STANDARD_INPUT:
        raise click.UsageError("--plot needs the name of a file")
    recording = Recording(sink)
    try:
        yield recording
    finally:
        if recording.streams:
            page = recorded_page(recording, title_of(paths), threshold)
            page.save(plot)
            told = file_notes(recording)  # by the summaries
            note("\n".join([f"Drew {plot}.", *(line for line in page.notes if line not in told)]))
        else:
            click.echo(f"There were no rows to draw in {plot}.", err=True)

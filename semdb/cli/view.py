"""`semdb view`"""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from semdb.cli.sequence_options import rate_option
from semdb.cli.stream_options import stream_options
from semdb.cli.table_options import log_options
from semdb.files import STANDARD_INPUT, check_output, file_errors, locate, note, tables_at
from semdb.views import PAGES, view
from semdb.views.choosing import TUNE
from semdb.views.page import SIGNATURE


@click.command("view")
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@click.option("-o", "--output", metavar="PAGE", help="Where to write the page.  [default: FILE's name with .html]")
@click.option("--open", "show", is_flag=True, help="Open the page in the browser.")
@click.option("--page", type=click.Choice(PAGES), help="Which kind of page to make.  [default: chosen from the file]")
@click.option("--title", help="The page's heading.  [default: FILE's name]")
@click.option(
    "--around",
    metavar="LABEL",
    help="Open the page on this label or token. If the input is large, keep what is near it.",
)
@click.option("--score", metavar="DATA", help="On a model's page, list the unusual sequences of this file.")
@rate_option
@click.option("--passes", type=click.IntRange(1), help="How many times the htm page plays its input.")
@stream_options
@log_options
def command(paths: tuple[str, ...], output: str | None, show: bool, **given: Any) -> None:
    """Draw rules, a model, a stream or an HTM run as one HTML page.

    The page needs no other file and no network. Use - to read standard input, which is taken to be a stream unless
    --page says otherwise.

    \b
    semdb view family.sw             the rules as a graph to search
    semdb view model.sw              branches, the step table and the rule list
    semdb view metrics.csv           values, forecasts and alarms
    semdb view --page htm [FILE]     HTM step by step, on a tune or on FILE
    """
    if not paths and given["page"] != "htm":
        raise click.UsageError("give a FILE, or try `semdb view --page htm` or `semdb view family.sw`")
    if show and output == STANDARD_INPUT:
        raise click.UsageError("--open needs the page in a file")
    if STANDARD_INPUT in paths:
        if len(paths) > 1:
            raise click.UsageError("standard input cannot be viewed together with files")
        if given["score"] == STANDARD_INPUT:
            raise click.UsageError("standard input cannot be both viewed and scored")
        given["page"] = given["page"] or ("sequences" if given["score"] else "stream")
    target = _target(paths, output, given["page"])
    paths = tuple(str(locate(path)) for path in paths)
    check_output(target, *(name for path in paths for name in tables_at(path)))
    if given["score"] not in (None, STANDARD_INPUT):
        given["score"] = Path(locate(given["score"])).absolute()  # a pipe is read in another folder
        check_output(target, given["score"])
    with _readable_twice(paths) as names:
        page = view(*names, **{name: value for name, value in given.items() if value not in (None, ())})
    if target == STANDARD_INPUT:
        click.echo(page.html, nl=False)
    else:
        page.save(target)
        click.echo(target)
    for line in (f"The {page.kind} page of {page.title}: {page.summary}.", *page.notes):
        note(line)
    if show:
        click.launch(Path(target).resolve().as_uri())


def _target(paths: tuple[str, ...], output: str | None, page: str | None) -> str:
    if output:
        return output
    stem = (
        page if paths == (STANDARD_INPUT,) else Path((paths[0] if paths else TUNE).removesuffix(".gz")).absolute().stem
    )
    target = Path(f"{stem}.html")
    with file_errors("read", target):
        if target.is_file() and SIGNATURE.encode() not in target.read_bytes()[:1000]:
            raise click.UsageError(f"{target} is not a page that semdb made; say where to write with -o")
    return str(target)


@contextlib.contextmanager
def _readable_twice(paths: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """A file is looked at before it is read, which a pipe does not allow."""
    if len(paths) != 1 or not (paths[0] == STANDARD_INPUT or Path(paths[0]).is_fifo()):
        yield paths
        return
    with file_errors("read", paths[0]):
        pipe = click.open_file(paths[0], "rb")
    with pipe, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with Path(name := "standard input").open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield (name,)

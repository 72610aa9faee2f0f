"""`semdb predict`"""

import functools
import math
from collections.abc import Iterable

import click

from semdb.cli.rows import row_options
from semdb.cli.sequence_options import (
    Reader,
    duration,
    load_model,
    naming_the_line,
    note_if_foreign,
    parallel_options,
    reading_options,
)
from semdb.errors import SemdbError, quoted
from semdb.files import locate, note
from semdb.sequences.data.log import Log
from semdb.sequences.interface.arguments import attribute_values, moment, one_case
from semdb.sequences.interface.report import attribute_hints, guess_table, hints, outlook_lines, reasons, typed_tokens
from semdb.sequences.interface.rows import Question, Row
from semdb.sequences.model import SequenceModel
from semdb.sequences.predict.generation import generator
from semdb.sequences.predict.lookahead import MOST_STEPS
from semdb.tabular.writing import RowWriter, is_jsonl


def _named_values(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """The callback of --given."""
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"write an attribute and its value, such as tier=gold, not {quoted(text)}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


@click.command("predict", context_settings={"show_default": True})
@click.argument("model_path", metavar="MODEL")
@click.argument("tokens", metavar="[TOKEN]...", nargs=-1)
@click.option("--top", type=click.IntRange(1), help="How many guesses to give.  [default: 5, or 3 in a row]")
@click.option("--steps", type=click.IntRange(1, MOST_STEPS), help="Look this many steps ahead.")
@click.option("--examples", default=3, type=click.IntRange(0), help="How many learned lines to show.")
@click.option("--start/--no-start", default=True, help="With --no-start, the tokens may be the middle of a sequence.")
@click.option(
    "--given",
    metavar="ATTRIBUTE=VALUE",
    multiple=True,
    callback=_named_values,
    help="The case's latest value of an attribute. It may be repeated.",
)
@click.option("--all-rules", is_flag=True, help="Show every rule behind each guess, not only the main ones.")
@click.option(
    "--each", metavar="DATA", multiple=True, help="Write a row for each sequence of this file. It may be repeated."
)
@click.option("--rest", is_flag=True, help="Give the typical rest and the outcome, as is done for a log with times.")
@click.option("--chance", metavar="EVENT", multiple=True, help="Give the chance that this event still happens.")
@click.option(
    "--deadline", metavar="DURATION", callback=duration, help="Give the chance that a case takes longer in all."
)
@click.option("--now", metavar="TIME", help="Count from this time, or `now`, knowing that nothing has happened since.")
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Draw so many whole sequences that begin with the tokens."
)
@click.option("--seed", type=int, help="Make --sample repeatable.")
@row_options
@parallel_options
@reading_options
def command(
    model_path: str,
    tokens: tuple[str, ...],
    top: int | None,
    steps: int | None,
    examples: int,
    start: bool,
    given: dict[str, str],
    all_rules: bool,
    each: tuple[str, ...],
    rest: bool,
    chance: tuple[str, ...],
    deadline: float | None,
    now: str | None,
    sample: int | None,
    seed: int | None,
    output: str | None,
    format: str | None,
    jobs: int | None,
    scheduler: str | None,
    read: Reader,
) -> None:
    """Say what is likely to come after the tokens, and why. For an event log, also how a case will end, and when.

    With no tokens, say how a sequence is likely to begin. Put -- before a token that begins with a dash.
    """
    if each and (tokens or sample):
        raise click.UsageError("--each does not go with tokens or --sample")
    if given and (each or sample or not tokens):
        raise click.UsageError("--given goes with a case's tokens, and not with --each or --sample")
    if sample and (steps or rest or chance or now or deadline is not None):
        raise click.UsageError("--sample does not go with --steps, --rest, --chance, --deadline or --now")
    if seed is not None and not sample:
        raise click.UsageError("--seed is for --sample")
    if output and not (each or sample or format):
        raise click.UsageError("-o is for the rows that --each, --sample or --format writes")
    each = tuple(str(locate(path)) for path in each)
    model = load_model(model_path, None, output, *each)
    if not model.learned.corpus.size:
        raise SemdbError(f"{model_path} has learned no sequences")
    question = Question(top or 3, start, steps, rest, chance, deadline, moment(now))
    if each:
        read.known = model.known
        with read.pipe(each) as pipe, RowWriter(output, format, is_live=bool(pipe)) as rows:
            if pipe and pipe.events:
                answers: Iterable[tuple[str, list[Row]]] = (
                    (each[0], _rows(model, each[0], log, question))
                    for log in pipe.so_far(model.longest_wait() * 2 or math.inf)
                )
            else:
                answers = read.answers(model, functools.partial(_rows, question=question), each, pipe, jobs, scheduler)
            for path, answer in answers:
                for row in answer:
                    rows.write({"file": path} | row if len(each) > 1 else row)
                rows.flush()
        return
    likeness = model.predictor.likeness
    prefix = typed_tokens(likeness, tokens)
    attributes = attribute_values(model.database.engine.context, given)
    for hint in attribute_hints(model.learned.cases, attributes):
        note(hint)
    question = question._replace(rest=rest or bool(prefix and start and model.learned.cases.names))
    if sample:
        _sample(model, prefix, sample, seed, start, output, format)
    elif format:
        with RowWriter(output, format) as rows:
            rows.write(*model.prediction_rows(one_case(likeness.corpus, prefix, attributes), question))
    else:
        why = model.explain(prefix, top or 5, examples, start, attributes)
        for hint in hints(likeness, prefix, why):
            note(hint)
        table = (
            model.forecast_table([prefix], steps, top or 3, start, attributes) if steps else guess_table(why, all_rules)
        )
        lines = [table.fitted(), *reasons(likeness.corpus, why)]
        if question.wants_outlook(is_log=False):
            outlook = model.outlook(prefix, chance, deadline, question.now, start, attributes)
            lines += outlook_lines(likeness.corpus, outlook, why.ends)
        click.echo("\n".join(lines))


def _rows(model: SequenceModel, path: str, log: Log, question: Question) -> list[Row]:
    with naming_the_line(path, log):
        note_if_foreign(model, log)
        return list(model.prediction_rows(log, question))


def _sample(
    model: SequenceModel,
    prefix: list[str],
    count: int,
    seed: int | None,
    start: bool,
    output: str | None,
    format: str | None,
) -> None:
    """As lines of text; or as an event log or JSON, which `semdb learn` reads back whatever the tokens hold."""
    random = generator(seed)
    drawn = (model.generate(prefix, random, start=start) for _ in range(count))
    with RowWriter(output, format) as rows:
        for number, line in enumerate(drawn, 1):
            if format or is_jsonl(output, format) or str(output).lower().endswith(".csv"):
                for event in line:
                    rows.write({"case": number, "event": event})
            else:
                rows.write_text(model.joined(line))

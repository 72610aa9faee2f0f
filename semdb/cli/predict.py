"""`semdb predict`: what comes next and why, for typed tokens or for each sequence of a file."""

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
from semdb.sequences.predict.explanation import Explanation
from semdb.sequences.predict.generation import generator
from semdb.sequences.predict.lookahead import MOST_STEPS
from semdb.tabular.writing import RowWriter, is_jsonl

_TOP_IN_A_TABLE, _TOP_IN_A_ROW = 5, 3
_SILENCE_FACTOR = 2  # on a pipe, a case is dropped once it is silent for so many times the longest learned wait


def _named_values(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """The callback of --given."""
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"write an attribute and its value, such as tier=gold, not {quoted(text)}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


@click.command("predict", context_settings={"show_default": True})
@click.argument("model_path", metavar="MODEL")
@click.argument("tokens", metavar="[TOKEN]...", nargs=-1)
@click.option("--top", type=click.IntRange(1), help="How many predictions to give.  [default: 5, or 3 with --each]")
@click.option("--steps", type=click.IntRange(1, MOST_STEPS), help="Look this many steps ahead.")
@click.option("--examples", default=3, type=click.IntRange(0), help="How many matching learned sequences to show.")
@click.option(
    "--start/--no-start",
    default=True,
    help="Whether the tokens are the start of a sequence, or may come from its middle.",
)
@click.option(
    "--given",
    metavar="ATTRIBUTE=VALUE",
    multiple=True,
    callback=_named_values,
    help="The case's latest value of an attribute. Can be repeated.",
)
@click.option("--all-rules", is_flag=True, help="Show every rule behind each prediction, not only the main ones.")
@click.option("--queries", is_flag=True, help="Give the queries that list each rule's cases and its exceptions.")
@click.option(
    "--each",
    metavar="DATA",
    multiple=True,
    help="Predict for every sequence in this file, and write a row for each. Can be repeated.",
)
@click.option(
    "--rest",
    is_flag=True,
    help="Also predict the remaining events and the outcome. This is the default for a log with times.",
)
@click.option(
    "--chance",
    metavar="EVENT",
    multiple=True,
    help="Give the probability that this event is still to come. Can be repeated.",
)
@click.option(
    "--deadline",
    metavar="DURATION",
    callback=duration,
    help="Give the probability that the whole case takes longer than this.",
)
@click.option(
    "--now",
    metavar="TIME",
    help="Predict as of this time, or `now`, given that nothing has happened since the last event.",
)
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Draw N random whole sequences that begin with the tokens."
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
    queries: bool,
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
    """Say what is likely to come after the tokens, and why.

    For an event log, it also predicts how and when the case will end. With no tokens, it predicts how a sequence
    begins. Put -- before a token that begins with a dash.
    """
    if each and (tokens or sample):
        raise click.UsageError("--each does not go with tokens or --sample")
    if given and (each or sample or not tokens):
        raise click.UsageError("--given goes with a case's tokens, and not with --each or --sample")
    if sample and (steps or rest or chance or now or deadline is not None):
        raise click.UsageError("--sample does not go with --steps, --rest, --chance, --deadline or --now")
    if queries and (each or sample or steps):
        raise click.UsageError("--queries does not go with --each, --sample or --steps")
    if seed is not None and not sample:
        raise click.UsageError("--seed is for --sample")
    if output and not (each or sample or format):
        raise click.UsageError("-o is for the rows that --each, --sample or --format writes")
    each = tuple(str(locate(path)) for path in each)
    model = load_model(model_path, None, output, *each)
    if not model.learned.corpus.size:
        raise SemdbError(f"{model_path} has learned no sequences")
    question = Question(top or _TOP_IN_A_ROW, start, steps, rest, chance, deadline, moment(now))
    if each:
        _each(model, each, question, read, jobs, scheduler, output, format)
        return
    prefix = typed_tokens(model.predictor.likeness, tokens)
    if sample:
        _sample(model, prefix, sample, seed, start, output, format)
        return
    attributes = attribute_values(model.database.engine.context, given)
    for hint in attribute_hints(model.learned.cases, attributes):
        note(hint)
    if prefix and start and model.learned.cases.names:
        question = question._replace(rest=True)
    if queries:
        why = model.explain(prefix, top or _TOP_IN_A_TABLE, 0, start, attributes)
        _queries(model, prefix, attributes, question, why, all_rules, output, format)
    elif format:
        with RowWriter(output, format) as rows:
            rows.write(*model.prediction_rows(one_case(model.database.engine.context, prefix, attributes), question))
    else:
        why = model.explain(prefix, top or _TOP_IN_A_TABLE, examples, start, attributes)
        _report(model, prefix, attributes, question, why, all_rules)


def _report(
    model: SequenceModel,
    prefix: list[str],
    attributes: dict[str, str],
    question: Question,
    why: Explanation,
    all_rules: bool,
) -> None:
    """Print the answer for one prefix: the guesses with their rules, and any outlook."""
    likeness, start = model.predictor.likeness, question.start
    for hint in hints(likeness, prefix, why):
        note(hint)
    if question.steps:
        table = model.forecast_table([prefix], question.steps, question.top, start, attributes)
    else:
        table = guess_table(why, all_rules)
    lines = [table.fitted(), *reasons(likeness.corpus, why)]
    if question.wants_outlook(is_log=False):
        outlook = model.outlook(prefix, question.events, question.deadline, question.now, start, attributes)
        lines += outlook_lines(likeness.corpus, outlook, why.ends)
    click.echo("\n".join(lines))


def _queries(
    model: SequenceModel,
    prefix: list[str],
    attributes: dict[str, str],
    question: Question,
    why: Explanation,
    all_rules: bool,
    output: str | None,
    format: str | None,
) -> None:
    """Give the queries behind each rule that `_report` would print."""
    from semdb.sequences.interface.rule_queries import HEADINGS, RuleQueries, lines_of

    for hint in hints(model.predictor.likeness, prefix, why):
        note(hint)
    queries = RuleQueries(model.database.engine.context)
    rules = list(queries.of_prediction(why, all_rules))
    if question.wants_outlook(is_log=False):
        outlook = model.outlook(prefix, question.events, question.deadline, question.now, question.start, attributes)
        rules += queries.of_outlook(outlook)
    if format:
        with RowWriter(output, format) as rows:
            for rule in rules:
                rows.write(dict(zip(HEADINGS, rule.sources(), strict=True)))
    else:
        click.echo("\n".join(lines_of(rules)))


def _each(
    model: SequenceModel,
    paths: tuple[str, ...],
    question: Question,
    read: Reader,
    jobs: int | None,
    scheduler: str | None,
    output: str | None,
    format: str | None,
) -> None:
    """Write a row for each sequence of some files or, as its events arrive, for each case of a pipe."""
    read.known = model.known
    answers: Iterable[tuple[str, list[Row]]]
    with read.pipe(paths) as pipe, RowWriter(output, format, is_live=bool(pipe)) as rows:
        if pipe and pipe.events:
            timeout = _SILENCE_FACTOR * model.longest_wait() or math.inf
            answers = ((paths[0], _rows(model, paths[0], log, question)) for log in pipe.so_far(timeout))
        else:
            answers = read.answers(model, functools.partial(_rows, question=question), paths, pipe, jobs, scheduler)
        for path, answer in answers:
            for row in answer:
                rows.write({"file": path} | row if len(paths) > 1 else row)
            rows.flush()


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
    """Draw so many sequences, and write them as lines of text, or as an event log in CSV or JSON.

    `semdb learn` reads an event log back whatever its tokens hold.
    """
    random = generator(seed)
    drawn = (model.generate(prefix, random, start=start) for _ in range(count))
    is_log = format or is_jsonl(output, format) or str(output).lower().endswith(".csv")
    with RowWriter(output, format) as rows:
        for number, line in enumerate(drawn, 1):
            if is_log:
                for event in line:
                    rows.write({"case": number, "event": event})
            else:
                rows.write_text(model.joined(line))

"""Answers for many sequences as rows, which the commands write and data frames hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.checks import whole
from semdb.progress import progress
from semdb.sequences.predict.lookahead import predict_steps

if TYPE_CHECKING:
    from semdb.sequences.conformance.verdicts import Verdict
    from semdb.sequences.data.log import Log
    from semdb.sequences.outlook.outlook import Outlook
    from semdb.sequences.predict.predictor import SequencePredictor

Row = dict[str, Any]
_TIMES = "next_seconds", "remaining_seconds", "remaining_low", "remaining_high"


class Question(NamedTuple):
    """What to say of each sequence, besides its likeliest next tokens."""

    top: int = 3  # how many of those to give
    start: bool = True  # whether the sequences are given from their start
    steps: int | None = None  # how far ahead to look
    rest: bool = False  # whether to give an outlook; it is given in any case for an event log
    events: Sequence[str] = ()  # whose chances of still happening are wanted
    deadline: float | None = None  # in seconds
    now: float | None = None

    def wants_outlook(self, is_log: bool) -> bool:
        """Whether the answer needs an outlook. `is_log` says that the model and the data are event logs."""
        asks_about_time = self.deadline is not None or self.now is not None
        return (is_log and self.start) or self.rest or bool(self.events) or asks_about_time


def verdict_row(named_by: str, name: str, verdict: Verdict, is_raw: bool = False) -> Row:
    """The row of one trace's verdict. That of a raw log also has the line at fault."""
    row = {named_by: name, "score": verdict.score, "unusual": verdict.unusual, "reason": verdict.reason}
    return row | {"source_line": verdict.source_line, "text": verdict.text} if is_raw else row


def prediction_rows(
    predictor: SequencePredictor, log: Log, question: Question, outlooks: Sequence[Outlook] | None
) -> Iterator[Row]:
    """A row for each trace, with its likeliest next tokens and its outlook, if there is one."""
    top, start, steps = whole("top", question.top, 1), question.start, question.steps
    most = min(top, len(predictor.corpus.vocabulary))
    columns = [("next", "probability"), *((f"next_{rank}", f"probability_{rank}") for rank in range(2, most + 1))]
    met = predictor.attribute_rules.met_at(log, log.starts[1:] - 1, start)
    for number, trace in enumerate(progress(log.lines, "predicting")):
        met_here = met.at_rows(slice(number, number + 1))
        guesses = predictor.guesses(trace, top, start, met_here)
        row: Row = {log.named_by: log.names[number], "last": trace[-1] if trace else None, "ends": guesses.ends}
        best = iter(guesses.if_going_on().items())
        for word_column, probability_column in columns:
            row[word_column], row[probability_column] = next(best, (None, None))
        if steps:
            ahead = predict_steps(predictor, trace, top, steps, start, met_here)
            row |= {f"step-{step}": shares for step, shares in enumerate(ahead, 1)}
        yield row | _outlook_fields(outlooks[number], question) if outlooks else row


def _outlook_fields(outlook: Outlook, question: Question) -> Row:
    """The columns that an outlook adds to a row."""
    row: Row = {"rest": outlook.rest, "outcome": outlook.outcome, "outcomes": outlook.outcomes}
    row |= {f"chance of {event}": chance for event, chance in outlook.chances.items()}
    is_timed = outlook.remaining_seconds is not None or outlook.overdue
    if is_timed:
        row |= {name: getattr(outlook, name) for name in _TIMES}
    if outlook.overdue is not None:
        row["overdue"] = outlook.overdue
    if question.deadline is not None:
        row["late"] = outlook.late
    answers = ["rest", "next", "remaining"] if is_timed else ["rest"]
    for answer in answers:  # a case that has ended has one basis for all
        row[f"{answer}_rule"] = str(outlook.because.get(answer, outlook.because["rest"]))
    return row

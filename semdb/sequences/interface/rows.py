"""Answers for many sequences as rows, which the commands write and data frames hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.checks import whole
from semdb.progress import progress
from semdb.sequences import tuning

if TYPE_CHECKING:
    from semdb.sequences.conformance.scorer import Verdict
    from semdb.sequences.data.log import Log
    from semdb.sequences.outlook.outlook import Outlook
    from semdb.sequences.predict.predictor import SequencePredictor

Row = dict[str, Any]
_TIMES = "next_seconds", "remaining_seconds", "remaining_low", "remaining_high"


class Question(NamedTuple):
    """What to say of each sequence, besides its likeliest next tokens."""

    top: int = 3
    start: bool = True
    steps: int | None = None
    rest: bool = False  # it is given in any case if the model has a log's times or attributes
    events: Sequence[str] = ()
    deadline: float | None = None
    now: float | None = None

    def wants_outlook(self, is_log: bool) -> bool:
        """Whether the answer needs an outlook. `is_log` says that the model and the data are event logs."""
        return (
            bool((is_log and self.start) or self.rest or self.events)
            or self.deadline is not None
            or self.now is not None
        )


def verdict_row(named_by: str, name: str, verdict: Verdict) -> Row:
    """The row of one trace's verdict."""
    return {named_by: name, "score": verdict.score, "unusual": verdict.unusual, "reason": verdict.reason}


def prediction_rows(
    predictor: SequencePredictor, log: Log, question: Question, outlooks: Sequence[Outlook] | None
) -> Iterator[Row]:
    """A row for each trace, with its likeliest next tokens and its outlook, if there is one."""
    top, start, steps = whole("top", question.top, 1), question.start, question.steps
    ranks = ["", *(f"_{rank}" for rank in range(2, min(top, len(predictor.corpus.vocabulary)) + 1))]
    for name, trace, outlook in zip_longest(log.names, progress(log.lines, "predicting"), outlooks or ()):
        following = outlook.following if outlook and not predictor.rule_for(trace, start) else {}
        words, probabilities, ends, goes_on = predictor.guesses(
            trace, max(top, tuning.BLENDED_GUESSES) if following else top, start
        )
        guesses = [(word, probability / goes_on) for word, probability in zip(words, probabilities, strict=False)]
        guesses = blended(guesses, following) if following else guesses
        row: Row = {log.named_by: name, "last": trace[-1] if trace else None, "ends": ends}
        for rank, guess in zip_longest(ranks, guesses[: len(ranks)], fillvalue=None):
            row[f"next{rank}"], row[f"probability{rank}"] = guess or (None, None)
        if steps:
            row |= {f"step-{k}": cell for k, cell in enumerate(predictor.steps(trace, top, steps, start), 1)}
        yield row | _outlook_fields(outlook) if outlook else row


def blended(guesses: Iterable[tuple[str, float]], following: Mapping[str, float]) -> list[tuple[str, float]]:
    """The mean of what a case's events say comes next, and what followed under its rule on attributes. Best first."""
    probabilities = {word: probability / 2 for word, probability in guesses}
    for word, share in following.items():
        probabilities[word] = probabilities.get(word, 0) + share / 2
    return sorted(probabilities.items(), key=lambda guess: -guess[1])


def _outlook_fields(outlook: Outlook) -> Row:
    row: Row = {"rest": outlook.rest, "outcome": outlook.outcome, "outcomes": outlook.outcomes}
    row |= {f"chance of {event}": chance for event, chance in outlook.chances.items()}
    is_timed = outlook.remaining_seconds is not None
    if is_timed:
        row |= {name: getattr(outlook, name) for name in _TIMES}
    if outlook.late is not None:
        row["late"] = outlook.late
    for part in ("rest", "next", "remaining") if is_timed else ("rest",):
        row[f"{part}_rule"] = str(outlook.because.get(part) or outlook.because["rest"])
    return row

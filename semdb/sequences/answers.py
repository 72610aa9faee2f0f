"""Answers for many sequences as rows, which the commands write and data frames hold."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.progress import progress
from semdb.sequences.tokens import check_count

if TYPE_CHECKING:
    from semdb.sequences.model import SequenceModel
    from semdb.sequences.outlook import Outlook
    from semdb.sequences.reading import Sequences
    from semdb.sequences.scoring import Verdict

Row = dict[str, Any]
_TIMES = "next_seconds", "remaining_seconds", "remaining_low", "remaining_high"


class Question(NamedTuple):
    """What to say of each sequence, besides its likeliest next tokens."""

    top: int = 3
    start: bool = True
    steps: int | None = None
    rest: bool = False  # it is given for an event log in any case
    events: Sequence[str] = ()
    deadline: float | None = None
    now: float | None = None

    def wants_outlook(self, is_log: bool) -> bool:
        return bool((is_log and self.start) or self.rest or self.events) or (self.deadline, self.now) != (None, None)


def verdict_row(named_by: str, name: str, verdict: Verdict) -> Row:
    return {named_by: name, "score": verdict.score, "unusual": verdict.unusual, "reason": verdict.reason}


def prediction_rows(model: SequenceModel, found: Sequences, question: Question) -> Iterator[Row]:
    check_count("top", question.top)
    predictor, (top, start, steps, *_) = model.predictor, question
    ranks = ["", *(f"_{rank}" for rank in range(2, min(top, len(model.vocabulary)) + 1))]
    outlooks = None
    if question.wants_outlook(found.named_by == "case"):
        outlooks = iter(model.outlook_many(found, question.events, question.deadline, question.now))
    for name, line in zip(found.names, progress(found.lines, "predicting"), strict=True):
        words, chances, ends, goes_on = predictor.guesses(line, top, start)
        row: Row = {found.named_by: name, "last": line[-1] if line else None, "ends": ends}
        for number, rank in enumerate(ranks):
            is_guess = number < len(words)
            row[f"next{rank}"] = words[number] if is_guess else None
            row[f"probability{rank}"] = chances[number] / goes_on if is_guess else None
        if steps:
            row |= {f"step-{k}": cell for k, cell in enumerate(predictor.steps(line, top, steps, start), 1)}
        yield row | _outlook_fields(next(outlooks)) if outlooks else row


def _outlook_fields(outlook: Outlook) -> Row:
    row: Row = {"rest": outlook.rest, "outcome": outlook.outcome, "outcomes": outlook.outcomes}
    row |= {f"chance of {event}": chance for event, chance in outlook.chances.items()}
    is_timed = outlook.remaining_seconds is not None
    row |= {name: getattr(outlook, name) for name in _TIMES if is_timed}
    row |= {"late": outlook.late} if outlook.late is not None else {}
    for part in ("rest", "next", "remaining")[: 3 if is_timed else 1]:
        basis = outlook.because.get(part) or outlook.because["rest"]
        row[f"{part}_rule"] = (
            f"{basis.rule} ({basis.support:,} like it, as in {', '.join(basis.cases)})" if basis.support else basis.rule
        )
    return row


def ids_in(frame: Any, found: Sequences) -> list[Any] | None:
    """The cases' ids with the frame's own type, so that the answer can be joined to it."""
    name = next(
        (x for x in getattr(frame, "column_names", None) or frame.columns if str(x) == found.columns["case"]), None
    )
    if name is None:
        return None
    column = frame[name].unique()
    values = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
    by_text = {str(value).strip().removesuffix(".0" * isinstance(value, float)): value for value in values}
    return [by_text[name] for name in found.names] if by_text.keys() >= set(found.names) else None


def as_frame(rows: list[Row], like: Any, ids: list[Any] | None) -> Any:
    """A frame of the library that `like` is of. `ids` are the cases' names as it has them, if one column does."""
    columns = {name: [row[name] for row in rows] for name in rows[0]} | ({"case": ids} if ids else {})
    library = type(like).__module__.partition(".")[0]
    if library == "pandas":
        return sys.modules[library].DataFrame(columns)
    for name, cells in columns.items():  # the others have no column of dicts
        if isinstance(cells[0], dict):
            columns[name] = [[{"event": x, "probability": share} for x, share in cell.items()] for cell in cells]
    return sys.modules[library].table(columns) if library == "pyarrow" else sys.modules[library].DataFrame(columns)

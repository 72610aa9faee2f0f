"""The table of a raw log's templates, with their counts and an example of each."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.data.raw_lines import RawLine
from semdb.sequences.reading import Known, read_sequences
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learning import known_of
from semdb.store.context import Context
from semdb.values import Table

_ANY_WINDOW = "1000"  # lines; a log has to be cut into cases to be read, though its templates do not depend on how


def for_listing(known: Known) -> Known:
    """What is known of a log, so that it can be read as raw lines even if nothing says how they form cases."""
    return known if known.session or known.window else known._replace(window=_ANY_WINDOW)


def template_table_of(context: Context, log: PathLike | None, options: dict[str, Any]) -> Table:
    """The templates of a context's model, if it has learned any, and those of a log that is read by these options."""
    if log is None and options:
        raise SemdbError("these options say how a log is read, so name one")
    if log is None:
        return template_table([], learned_counts(context))
    learned = learned_counts(context) if learned_of(context).corpus.size or known_of(context).templates else None
    return template_table([read_sequences(log, known=for_listing(known_of(context)), **options)], learned)


def learned_counts(context: Context) -> Counter[str]:
    """How many events of each template a model has learned, those of its open cases included."""
    if not known_of(context).templates:
        raise SemdbError("this model has learned no raw log, so it has no templates")
    learned = learned_of(context)
    cases = learned.kept_cases
    return _counts(learned.corpus.variants) + _counts(cases.take(np.flatnonzero(cases.is_open)))


def template_table(logs: Iterable[Log], learned: Counter[str] | None) -> Table:
    """The templates of some logs, the commonest first, beside the counts that a model has `learned`.

    A model keeps no raw line, so only a template that is in the logs has an example.
    """
    counts, examples = Counter[str](), dict[str, RawLine]()
    for log in logs:
        if not log.has_raw_lines:
            raise SemdbError("only a raw log has templates, and this was read as an event log or as lines of tokens")
        counts += _counts(log)
        for token, position in zip(*np.unique(log.tokens, return_index=True), strict=True):
            if line := log.raw_line(position):
                examples.setdefault(log.words[token], line)
    columns = {"count": counts} if counts else {}
    columns |= {} if learned is None else {"learned": learned}
    templates = sorted({*counts, *(learned or ())}, key=lambda text: ([-each[text] for each in columns.values()], text))
    rows: list[list[float | str]] = [[*(each[text] for each in columns.values()), text] for text in templates]
    if examples:
        for row, line in zip(rows, map(examples.get, templates), strict=True):
            row += [line.text, line.place] if line else ["", ""]
    headings = [*columns, "template", *(["example", "source_line"] if examples else [])]
    return Table(headings, [list(map(str, row)) for row in rows], sources=[[*row] for row in rows])


def _counts(log: Log) -> Counter[str]:
    is_event = log.tokens != BOUNDARY
    totals = np.bincount(log.tokens[is_event], log.counts.repeat(log.lengths), len(log.words))
    return Counter({word: round(total) for word, total in zip(log.words, totals.tolist(), strict=True) if total})

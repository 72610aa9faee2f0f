"""Adding sequences to a model's context and taking them out, so that its lines and its cases agree."""

from dataclasses import replace

import numpy as np

from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.sequences.data import updates
from semdb.sequences.data.corpus import Corpus, NeverLearned
from semdb.sequences.data.lines import Batch
from semdb.sequences.reading import Known, Sequences
from semdb.sequences.settings import SESSION, WINDOW
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.stated import copy_stated_rules
from semdb.store.context import Context
from semdb.values import Sequence, unescape
from semdb.values.vectors import Ints


def learn(context: Context, found: Sequences, finished: bool) -> None:
    if not found.cases:
        _learn_lines(context, found.batch)
        return
    window = found.log.window if found.log else None
    continuing = not str(window).isdecimal()  # each file has its lines 1 to 100
    cases, in_windows = learned_of(context).cases, bool(window)
    _update(context, updates.plus(cases, found.cases, finished or in_windows, continuing, in_turn=in_windows))


def forget(context: Context, found: Sequences) -> None:
    """A case that matches no learned one may have been learned as a line, but it never takes another case's place."""
    batch = found.batch
    rows: Ints = np.arange(len(batch.lines.counts))
    if found.cases:
        update, rows = updates.minus(learned_of(context).cases, found.cases)
        _update(context, update)
        batch = found.cases.take(rows).batch
    learned, batch = learned_of(context), as_learned(context, batch)
    try:
        if found.cases and len(rows):
            _lines_without_cases(context).to_forget(batch)
        learned.plus(learned.corpus.to_forget(batch)).keep(context)
    except NeverLearned as error:
        raise NeverLearned(error.line, int(rows[error.place]), is_case=bool(found.cases)) from None


def _lines_without_cases(context: Context) -> Corpus:
    corpus, cases = learned_of(context).corpus, learned_of(context).cases
    counted = as_learned(context, cases.take(np.flatnonzero(~cases.is_open)).batch)
    return corpus.plus(corpus.to_forget(counted, if_learned=True))


def with_beginnings(context: Context, found: Sequences) -> Sequences:
    """A later export may hold only the new events of a case that the model keeps as open."""
    if not found.cases:
        return found
    cases = updates.with_beginnings(learned_of(context).cases, found.cases)
    return found if cases is found.cases else replace(found, batch=cases.batch, cases=cases)


def check_grouping(context: Context, session: str | None, window: str | None) -> None:
    """A model's raw logs are all put into cases in one way, which it keeps for the logs that it is asked about."""
    ours = known_of(context)[:2]
    if any(ours) and (session or window) and ours != (session, window):
        options = " ".join(f"--{name} '{text}'" for name, text in zip(("session", "window"), ours, strict=True) if text)
        raise SemdbError(
            f"this model's logs were read with {options}; lines grouped otherwise need a model of their own"
        )


def merge(context: Context, other: Context) -> None:
    """Take in another model's cases and stated rules. Its lines are learned like any others."""
    check_grouping(context, *known_of(other)[:2])
    learned = learned_of(context)
    cases = updates.plus(learned.cases, learned_of(other).cases, finished=True, continuing=False).cases
    learned.with_cases(cases).keep(context)
    copy_stated_rules(other, context)


def as_learned(context: Context, batch: Batch) -> Batch:
    return batch._replace(words=learned_of(context).learned_as(context, batch.words))


def known_of(context: Context) -> Known:
    """How more data for this model is read."""
    learned = learned_of(context)
    rules = [context.get(op, MODEL) for op in (SESSION, WINDOW)]
    session, window = (unescape(rule.first()[0]) if isinstance(rule, Sequence) else None for rule in rules)
    templates = [*learned.corpus.vocabulary, *learned.cases.batch.words[1:]] if session or window else []
    if not learned.cases.names:
        return Known(session, window, templates)
    banded = learned.cases.banded()
    return Known(session, window, templates, {name: name in banded for name in learned.cases.attributes})


def _learn_lines(context: Context, batch: Batch) -> None:
    learned = learned_of(context)
    lines = learned.numbered(context, batch).without_empty()
    if len(lines.counts):
        learned.plus(lines).keep(context)


def _update(context: Context, update: updates.Update) -> None:
    learned = learned_of(context)
    gone = learned.corpus.to_forget(as_learned(context, update.gone.batch), if_learned=True)  # lines may be edited
    added = learned.numbered(context, update.added.batch.compact().as_first_met())
    learned.plus(gone, added).with_cases(update.cases).keep(context)

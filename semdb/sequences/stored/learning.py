"""Adding sequences to a model's context and taking them out, so that its lines and its cases agree."""

import numpy as np

from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.sequences.data import updates
from semdb.sequences.data.attributes import banded
from semdb.sequences.data.corpus import Corpus, NeverLearned
from semdb.sequences.data.log import Log
from semdb.sequences.reading import Known
from semdb.sequences.settings import SESSION, WINDOW
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.stated import copy_stated_rules
from semdb.store.context import Context
from semdb.values import Sequence, unescape
from semdb.values.vectors import Ints


def learn(context: Context, log: Log, finished: bool) -> None:
    """Add a log to the model. With times or attributes, its cases are kept, and go on from those of the same names."""
    if not log.has_details:
        _learn_traces(context, log)
        return
    window = log.source.grouping.window if log.source.grouping else None
    continuing = not str(window).isdecimal()  # each file has its lines 1 to 100
    cases, in_windows = learned_of(context).cases, bool(window)
    _update(context, updates.plus(cases, log, finished or in_windows, continuing, in_turn=in_windows))


def forget(context: Context, log: Log) -> None:
    """Take a log out of the model, or raise `NeverLearned`.

    A case that matches no learned one may have been learned as a line, but it never takes another case's place.
    """
    rows: Ints = np.arange(len(log))
    if log.has_details:
        update, rows = updates.minus(learned_of(context).cases, log)
        _update(context, update)
        log = log.take(rows)
    learned, log = learned_of(context), as_learned(context, log)
    try:
        if log.has_details and len(rows):
            _traces_without_cases(context).to_forget(log)
        learned.plus(learned.corpus.to_forget(log)).keep(context)
    except NeverLearned as error:
        raise NeverLearned(error.trace, int(rows[error.row]), is_case=log.has_details) from None


def _traces_without_cases(context: Context) -> Corpus:
    corpus, cases = learned_of(context).corpus, learned_of(context).cases
    counted = as_learned(context, cases.take(np.flatnonzero(~cases.is_open)))
    return corpus.plus(corpus.to_forget(counted, if_learned=True))


def with_beginnings(context: Context, log: Log) -> Log:
    """The log, with the earlier events of each case that the model keeps as open. An export may hold only new ones."""
    return updates.with_beginnings(learned_of(context).cases, log) if log.has_details else log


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


def as_learned(context: Context, log: Log) -> Log:
    """The log with each word replaced by the one that stands for its code in the model."""
    return log.with_words(learned_of(context).learned_as(context, log.words))


def known_of(context: Context) -> Known:
    """How more data for this model is read."""
    learned = learned_of(context)
    rules = [context.get(op, MODEL) for op in (SESSION, WINDOW)]
    session, window = (unescape(rule.first()[0]) if isinstance(rule, Sequence) else None for rule in rules)
    templates = [*learned.corpus.vocabulary, *learned.cases.words[1:]] if session or window else []
    if not learned.cases.names:
        return Known(session, window, templates)
    amounts = banded(learned.cases)
    return Known(session, window, templates, {name: name in amounts for name in learned.cases.attributes})


def _learn_traces(context: Context, log: Log) -> None:
    learned = learned_of(context)
    traces = learned.numbered(context, log).without_empty()
    if len(traces):
        learned.plus(traces).keep(context)


def _update(context: Context, update: updates.Update) -> None:
    learned = learned_of(context)
    gone = learned.corpus.to_forget(as_learned(context, update.gone), if_learned=True)  # lines may be edited
    added = learned.numbered(context, update.added.compact().as_first_met())
    learned.plus(gone, added).with_cases(update.cases).keep(context)

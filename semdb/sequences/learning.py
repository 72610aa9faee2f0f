"""Adding sequences to a model's context and taking them out, so that its lines and its cases agree."""

from semdb.packages import MODEL
from semdb.sequences import updates
from semdb.sequences.corpus import NeverLearned
from semdb.sequences.edits import learned_of
from semdb.sequences.lines import Batch
from semdb.sequences.reading import Known, Sequences
from semdb.sequences.settings import SESSION, WINDOW
from semdb.sequences.stated import copy_stated_rules
from semdb.store.context import Context
from semdb.values import Sequence, unescape


def learn(context: Context, found: Sequences, finished: bool) -> None:
    if not found.cases:
        _learn_lines(context, found.batch)
        return
    window = found.log.window if found.log else None
    continuing = not str(window).isdecimal()  # each file has its lines 1 to 100
    _update(context, updates.plus(learned_of(context).cases, found.cases, finished or bool(window), continuing))


def forget(context: Context, found: Sequences) -> None:
    batch, rows = found.batch, None
    if found.cases:  # those that match no learned case are looked for among the lines
        update, rows = updates.minus(learned_of(context).cases, found.cases)
        _update(context, update)
        batch = found.cases.take(rows).batch
    learned = learned_of(context)
    try:
        learned.plus(learned.corpus.to_forget(as_learned(context, batch))).keep(context)
    except NeverLearned as error:
        raise NeverLearned(error.line, error.place if rows is None else int(rows[error.place])) from None


def merge(context: Context, other: Context) -> None:
    """Take in another model's cases and stated rules. Its lines are learned like any others."""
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
    from semdb.tabular.attributes import are_bands

    attributes = {name: are_bands(values) for name, (values, _) in learned.cases.attributes.items()}
    return Known(session, window, templates, attributes)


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

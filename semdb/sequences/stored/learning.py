"""Adding logs and other models to a context's model, and taking them out, so that its variants and cases agree.

The variants are those of the kept cases that have ended, and any traces that were learned without a name.
"""

import re

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.data import continuing, updates
from semdb.sequences.data.attributes import banded, without_spare
from semdb.sequences.data.corpus import Corpus, NeverLearned
from semdb.sequences.data.counted import is_surplus
from semdb.sequences.data.log import Log, Status
from semdb.sequences.reading import Known
from semdb.sequences.settings import grouping_of
from semdb.sequences.stored import default_attributes, log_reading
from semdb.sequences.stored.case_policy import copy_policy, policy_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.recounting import in_order_of_cases, updated
from semdb.sequences.stored.stated import copy_stated_rules
from semdb.store.context import Context
from semdb.tabular.durations import parse_duration
from semdb.values.vectors import Ints

_YEAR_OF_WINDOW = re.compile(r"\d{4}(?=-\d\d-\d\dT[\d:.]+(?: \(\d+\))*$)")  # in a case's name


def learn(context: Context, log: Log, finished: bool) -> None:
    """Add a log to the model. Its cases are kept, and go on from those of the same names."""
    log = log.without_raw_lines()
    if grouping := log.source.grouping:
        log_reading.check_wording(known_of(context), grouping.edition == 1, grouping.fields)
        log_reading.keep_reading(context, grouping)
        move_by_years(context, grouping.years_moved)
    if not log.has_cases:
        _learn_traces(context, log)
        return
    window = log.source.window
    kept, log = default_attributes.to_join(context, learned_of(context).kept_cases, log)
    not_yet_counted = log.with_details(statuses=np.full(len(log), Status.OPEN, np.uint8))
    _apply(context, updates.plus(kept, not_yet_counted, finished or bool(window), window, policy_of(context)))


def merge(context: Context, other: Context, finished: bool) -> None:
    """Take in another model's variants, cases and stated rules, as if its logs were learned here."""
    session, window = grouping_of(other)
    check_grouping(context, session, window)
    if (known := known_of(other)).templates:
        log_reading.check_wording(known_of(context), known.is_first_edition, known.fields)
    copy_policy(other, context)
    theirs = learned_of(other)
    their_cases = theirs.kept_cases
    _learn_traces(context, theirs.corpus.as_log())
    if len(their_cases) or (finished and len(learned_of(context).kept_cases)):
        kept, their_cases = default_attributes.to_merge(context, learned_of(context).kept_cases, other, their_cases)
        _apply(context, updates.plus(kept, their_cases, finished, window, policy_of(context)))
    copy_stated_rules(other, context)


def forget(context: Context, log: Log) -> None:
    """Take a log out of the model, or raise `NeverLearned`.

    A case that matches no kept one may have been learned as a line. If it has times or attributes, it never takes
    another case's place.
    """
    rows: Ints = np.arange(len(log))
    if log.has_cases and len(kept := learned_of(context).kept_cases):
        update, rows = updates.minus(kept, log, policy_of(context))
        _apply(context, update)
        log = log.take(rows)
    if not len(log):
        return
    try:
        if log.has_details:
            _variants_without_cases(context).to_forget(as_learned(context, log))
        _forget_traces(context, log)
    except NeverLearned as error:
        raise NeverLearned(error.trace, int(rows[error.row]), is_case=log.has_details) from None


def forget_model(context: Context, other: Context) -> None:
    """Take out all that another model has learned, or raise `NeverLearned`."""
    theirs = learned_of(other)
    cases, variants = theirs.kept_cases, theirs.corpus.as_log()
    if len(cases):
        update, unmatched = updates.minus(learned_of(context).kept_cases, cases, policy_of(context))
        if len(unmatched) and cases.has_details:
            raise NeverLearned(cases.take(unmatched[:1]).lines[0], int(unmatched[0]), is_case=True)
        matched = cases.take(np.setdiff1d(np.arange(len(cases)), unmatched))
        _learn_traces(context, _ended(matched))  # since both of the next steps take these out
        _apply(context, update)
    _forget_traces(context, variants)
    if len(learned_of(context).kept_cases):
        in_order_of_cases(learned_of(context)).keep(context)


def with_beginnings(context: Context, log: Log) -> Log:
    """The log, with the earlier events of each case that the model keeps as open. An export may hold only new ones."""
    return continuing.with_beginnings(without_spare(learned_of(context).kept_cases), log) if log.has_details else log


def as_learned(context: Context, log: Log) -> Log:
    """The log with each word replaced by the one that stands for its code in the model."""
    return log.with_words(learned_of(context).learned_as(log.words))


def check_grouping(context: Context, session: str | None, window: str | None) -> None:
    """Refuse raw log lines whose `session` or `window` differs from the model's.

    Nothing is refused if the lines were read with neither option, or if the model's were.
    """
    ours = grouping_of(context)
    if any(ours) and (session or window) and ours != (session, window):
        options = " ".join(f"--{name} '{text}'" for name, text in zip(("session", "window"), ours, strict=True) if text)
        raise SemdbError(
            f"this model's logs were read with {options}; lines grouped otherwise need a model of their own"
        )


def move_by_years(context: Context, years: int) -> None:
    """Move the cases of a log that names no year into other years, as when it turns out to have 29 February."""
    if not years:
        return
    from semdb.tabular.logs.stamps import moved_by_years
    from semdb.tabular.times import DAY

    learned = learned_of(context)
    cases, (_, window) = learned.kept_cases, grouping_of(context)
    names = cases.names
    if window and not window.isdecimal():
        if DAY % parse_duration(window):  # such windows would begin at other times of day, so they cannot move
            return
        names = [_YEAR_OF_WINDOW.sub(lambda year: str(int(year[0]) + years), name) for name in names]
    learned.with_cases(cases.with_details(names, moved_by_years(cases.timestamps, years))).keep(context)


def known_of(context: Context, to_learn: bool = False) -> Known:
    """How more data for this model is read. If it is `to_learn`, more columns may be needed than for asking."""
    learned = learned_of(context)
    cases = without_spare(learned.kept_cases)
    session, window = grouping_of(context)
    templates = [*learned.corpus.vocabulary, *cases.words[1:]] if session or window else []
    known = Known(session, window, templates, fields=log_reading.fields_of(context))
    if templates:
        times = cases.timestamps[~np.isnan(cases.timestamps)]
        known = known._replace(
            is_first_edition=log_reading.has_first_edition(context),
            span=(float(times.min()), float(times.max())) if len(times) else None,
        )
    if not (len(cases) and cases.has_details):
        return known
    amounts = banded(cases)
    seeks = to_learn and default_attributes.has_defaults(context)
    return known._replace(attributes={name: name in amounts for name in cases.attributes}, seeks_attributes=seeks)


def _ended(cases: Log) -> Log:
    return cases.without_details().take(np.flatnonzero(~cases.is_open))


def _variants_without_cases(context: Context) -> Corpus:
    learned = learned_of(context)
    of_cases = learned.corpus.to_forget(as_learned(context, _ended(learned.kept_cases)), if_learned=True)
    return learned.corpus.plus(of_cases)


def _learn_traces(context: Context, log: Log) -> None:
    learned = learned_of(context)
    traces = learned.numbered(log).without_empty()
    if len(traces):
        learned.plus(traces).keep(context)


def _forget_traces(context: Context, log: Log) -> None:
    """Lower the counts of these traces. The latest of their cases go too, if too few are left to count them all."""
    learned, log = learned_of(context), as_learned(context, log)
    change, cases = learned.corpus.to_forget(log), learned.kept_cases
    if not len(cases):
        learned.plus(change).keep(context)
        return
    is_affected = np.isin(learned.variant_rows, learned.corpus.rows_of(log))
    learned = learned.plus(change).keep(context)
    surplus = np.flatnonzero(is_affected & is_surplus(cases, learned.corpus.variants, learned.variant_rows))
    if len(surplus):
        statuses = cases.statuses.copy()
        statuses[surplus] = Status.OPEN  # as they are no longer counted
        _apply(context, updates.minus_rows(cases.with_details(statuses=statuses), surplus, policy_of(context)))


def _apply(context: Context, update: updates.Update) -> None:
    learned = learned_of(context)
    cases = default_attributes.chosen_again(context, learned.kept_cases, update.cases)
    updated(learned, update._replace(cases=cases)).keep(context)

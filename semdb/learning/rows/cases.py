"""What can be tested of the cases of an event log, besides their attributes: their events, counts and waits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semdb.formats.headings import operator_stem
from semdb.learning.clauses import SUBJECT
from semdb.learning.logs import ACTIVITY, COUNT_OF, EVENTS, WAIT, WAIT_BEFORE
from semdb.learning.rows.columns import Columns
from semdb.learning.rows.design import Column
from semdb.learning.rows.scales import Scale, in_units
from semdb.store.adjacency import Pairs
from semdb.values.labels import unescape
from semdb.values.vectors import Ints


def event_columns(columns: Columns, with_waits: bool, unwanted: Ints) -> Iterator[Column]:
    """For each common activity but the `unwanted`: whether a case has it, how often, and its longest wait before it."""
    events = columns.values(EVENTS)
    activities = _value_of_each(columns, ACTIVITY, events.targets)
    waits = columns.facts.vocabulary.numbers(_value_of_each(columns, WAIT, events.targets))[0] / 1e6
    is_wanted = ~np.isin(activities, unwanted)
    yield from columns.of_amounts(f"how-many {EVENTS}", columns.counts(events.subjects), Scale())
    yield from columns.of_each_label(f"{ACTIVITY} {EVENTS}", Pairs(events.subjects, activities).taken(is_wanted))

    names = set[str]()
    for activity, label in columns.common_labels(activities[is_wanted]).items():
        name = operator_stem(unescape(label), len(names) + 1)
        while name in names:
            name += "_"
        names.add(name)
        rows, its_waits = events.subjects[activities == activity], waits[activities == activity]
        where = f"where {EVENTS} {SUBJECT} => |?e>, {ACTIVITY} |?e> => |{label}>"

        counts, op = columns.counts(rows), COUNT_OF + name
        definition = f"{op} {SUBJECT} #=> how-many |?e> {where}"
        yield from columns.of_amounts(op, np.where(counts > 0, counts, np.nan), Scale(), definition)
        if with_waits and np.isfinite(its_waits).any():
            op = WAIT_BEFORE + name
            definition = f"{op} {SUBJECT} #=> max-of[{WAIT}] |?e> {where}"
            yield from columns.of_amounts(op, *in_units(columns.extremes(rows, its_waits)), definition)


def _value_of_each(columns: Columns, op: str, events: Ints) -> Ints:
    """The id of each event's value, or 0."""
    pairs = columns.facts.pairs(op)
    value_of = np.zeros(len(columns.facts.vocabulary), np.int64)
    value_of[pairs.subjects] = pairs.targets
    return value_of[events]

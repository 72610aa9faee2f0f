"""Sees a target's subjects as the rows of a table, if it has one class or one amount for each."""

from __future__ import annotations

import numpy as np

from semdb.learning import tuning
from semdb.learning.facts import Facts, can_be_constant
from semdb.learning.rows.scales import amounts_of
from semdb.learning.rows.targets import Amounts, Classes, Target
from semdb.store.adjacency import Pairs
from semdb.store.arrays import distinct
from semdb.values.vectors import Ints


def as_rows(facts: Facts, name: str, known: Pairs) -> tuple[Ints, Target] | None:
    """The subjects that have one value, and the target that those values make. None if they make none."""
    is_alone = np.bincount(known.subjects)[known.subjects] == 1
    if is_alone.sum() < tuning.MOSTLY * len(distinct(known.subjects)):
        return None
    value_of = np.zeros(len(facts.vocabulary), np.int64)
    value_of[known.subjects] = known.targets
    subjects = facts.in_order(known.subjects[is_alone])
    values = value_of[subjects]

    found = amounts_of(facts.vocabulary, values)
    if found and not (found[1].is_time or facts.are_names(values)):
        amounts, scale = found
        is_amount = np.isfinite(amounts)
        if len(np.unique(amounts[is_amount])) > (1 if scale.unit else tuning.MOST_NUMBERED_CLASSES):
            return subjects[is_amount], Amounts(name, amounts[is_amount], scale)

    classes = facts.in_order(values)
    labels = facts.vocabulary.labels(classes)
    if not 2 <= len(classes) <= min(tuning.MOST_CLASSES, len(values) / 2) or not all(map(can_be_constant, labels)):
        return None
    class_of = np.zeros(len(facts.vocabulary), np.int64)
    class_of[classes] = np.arange(len(classes))
    return subjects, Classes(labels, class_of[values])

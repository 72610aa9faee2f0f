"""The history of a model: the past cases that its rules on attributes and its outlooks rest on."""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Attribute, Log
from semdb.values.vectors import Ints


def latest_begun(cases: Log, rows: Ints) -> Log:
    """The latest of these cases, up to PAST_EVENTS events, in the order in which they began."""
    begun = np.nan_to_num(cases.timestamps[cases.starts[rows]])
    rows = rows[begun.argsort(kind="stable")]
    count = int(cases.lengths[rows][::-1].cumsum().searchsorted(tuning.PAST_EVENTS))
    return cases.take(rows[-max(count, 1) :])


def values_in_force(cases: Log, attribute: str, positions: Ints) -> Attribute:
    """An attribute's values, and which one holds at each of these positions, or 0 if none does.

    A value holds until the case gives another, or ends.
    """
    values, codes = cases.attribute(attribute)
    is_set = (codes > 0) | (cases.tokens == BOUNDARY)
    last_set = np.maximum.accumulate(np.arange(len(codes)) * is_set)
    return values, codes[last_set[positions]]


def thinned(rows: Ints, most: int) -> Ints:
    """At most so many of these rows, evenly spaced."""
    return rows[:: len(rows) // most + 1]

"""Columns that were worked out from whole cases, such as a variant's number or a count of events.

Such a column tells a case's future from its first row on. A case that is still open would have another value.
"""

import numpy as np

from semdb.values.vectors import Ints

_FEWEST_VALUES = 8  # a column with fewer, such as a customer's tier, may well be the cause of the way that a case takes
_MOST_UNEXPLAINED = 0.05  # the tool that made the column may have put events of one time in another order


def variant_hashes(events: Ints, sizes: Ints) -> Ints:
    """A number for each case, which those with the same events in the same order share."""
    firsts = sizes.cumsum() - sizes
    random = np.random.default_rng(0)
    of_event, of_place = random.integers(2**63, size=events.max() + 1), random.integers(2**63, size=sizes.max())
    return np.add.reduceat(of_event[events] * of_place[np.arange(len(events)) - firsts.repeat(sizes)], firsts)


def is_hindsight(values: Ints, variants: Ints, first_events: Ints) -> bool:
    """Whether the values that some cases have at their first events follow from their variants.

    Only variants that recur can show that. A value that follows from the first event alone gives nothing away.
    """
    _, variants, counts = np.unique(variants, return_inverse=True, return_counts=True)
    recurs = counts[variants] > 1
    values, variants, first_events = values[recurs], variants[recurs], first_events[recurs]
    usual, exceptions = _commonest(values, variants)
    if len(np.unique(usual)) < _FEWEST_VALUES:
        return False
    _, exceptions_by_first_event = _commonest(values, first_events)
    return exceptions < _MOST_UNEXPLAINED * exceptions_by_first_event


def _commonest(values: Ints, groups: Ints) -> tuple[Ints, int]:
    """The commonest value of each group, and how many values differ from that of their group."""
    pairs, counts = np.unique(groups.astype(np.int64) << 32 | values, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    commonest = order[np.unique(pairs[order] >> 32, return_index=True)[1]]
    return pairs[commonest] & 0xFFFFFFFF, len(values) - int(counts[commonest].sum())

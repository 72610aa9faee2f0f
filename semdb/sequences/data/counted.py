"""A model's cases as its variants count them. The two differ once a line or a count has been edited.

The variants decide. The cases themselves stay as they were learned, so an edit that is taken back loses no times.
"""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.cases import order_by_name, order_by_start
from semdb.sequences.data.log import NEGLIGIBLE, NO_CASES, Flags, Log
from semdb.values.vectors import Ints


def counted_cases(cases: Log, variants: Log, variant_rows: Ints, most_added: int | None = None) -> Log:
    """The open cases, and for each variant as many ended cases as its count says, by start time and then by name.

    `variant_rows` has each case's row among the variants, or -1. A variant with too few cases has them repeated, and
    one with none gets cases without times. Nothing is added if that would come to more than `most_added` events,
    which by default is as many as an outlook consults.
    """
    is_kept = ~is_surplus(cases, variants, variant_rows)
    ended = np.flatnonzero(is_kept & ~cases.is_open)
    held = np.bincount(variant_rows[ended], minlength=len(variants))
    missing = _whole_counts(variants) - held
    if missing @ variants.lengths > (most_added or tuning.PAST_EVENTS):
        missing[:] = 0
    if is_kept.all() and not missing.any() and not np.isnan(cases.timestamps[cases.starts[:-1]]).any():
        return cases

    copies = is_kept.astype(np.int64)
    of_ended = variant_rows[ended]
    rounds, remainder = np.divmod(missing[of_ended], held[of_ended])
    copies[ended] += rounds + (_ranks_among_equals(of_ended) < remainder)
    repeated = cases.take(np.arange(len(cases)).repeat(copies))
    bare = _as_cases(variants, np.where(held, 0, missing))
    whole = Log.joined([repeated.take(order_by_name(repeated)), bare])
    return whole.take(order_by_start(whole)).tidy() if len(whole) else NO_CASES


def is_surplus(cases: Log, variants: Log, variant_rows: Ints) -> Flags:
    """For each case, whether it has ended and its variant's count is used up by earlier cases."""
    ended = np.flatnonzero(~cases.is_open)
    counts = np.append(_whole_counts(variants), 0)  # the last is for row -1
    surplus = np.zeros(len(cases), bool)
    surplus[ended] = _ranks_among_equals(variant_rows[ended]) >= counts[variant_rows[ended]]
    return surplus


def _whole_counts(variants: Log) -> Ints:
    return np.ceil(variants.counts - NEGLIGIBLE).astype(np.int64)


def _ranks_among_equals(numbers: Ints) -> Ints:
    """For each number, how many equal ones come before it."""
    order = numbers.argsort(kind="stable")
    ranks = np.empty(len(numbers), np.int64)
    ranks[order] = np.arange(len(numbers)) - numbers[order].searchsorted(numbers[order])
    return ranks


def _as_cases(variants: Log, copies: Ints) -> Log:
    """So many copies of each variant, named after its line, in the order of their hashes."""
    rows = variants.hashes().argsort() if copies.any() else np.arange(len(variants))
    cases = variants.take(rows.repeat(copies[rows]))
    return cases.with_counts(np.ones(len(cases))).with_details([f"line {number}" for number in cases.numbers.tolist()])

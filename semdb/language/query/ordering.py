"""The order of an answer's labels. It follows from the rules alone, and not from a plan or from earlier questions."""

from collections.abc import Callable, Iterable

import numpy as np

from semdb.language.query.conditions import Condition, Link
from semdb.store.arrays import numbered
from semdb.store.context import Context
from semdb.store.known import NO_RULES, known_ranks
from semdb.store.matrix import RuleMatrix
from semdb.values.ordering import sort_keys
from semdb.values.vectors import Ints

_MENTIONED, _MADE = 2**60, 2**61  # added to a key, to put such labels after those that have rules
Matrices = Callable[[], set[RuleMatrix]]  # called only if the order depends on them


def matrices_behind(variable: str, conditions: Iterable[Condition]) -> set[RuleMatrix]:
    """The facts that a variable's labels come from as targets."""
    links = [x for x in conditions if isinstance(x, Link) and x.target == variable]
    return {matrix for link in links for matrix in link.relation.matrices()}


def ranks(context: Context, ids: Ints, matrices: Matrices) -> Ints:
    """Each label's rank among these, which may have repeats.

    Labels with rules come first, in known-label order. Then come those that `matrices` mention, by their first
    mention, and last any others, in the order of `sort-by`.
    """
    if len(ids) <= 1:
        return np.zeros(len(ids), np.int64)
    numbers, firsts = numbered([ids])
    return np.argsort(order_of(context, ids[firsts], matrices))[numbers]


def order_of(context: Context, ids: Ints, matrices: Matrices) -> Ints:
    """The positions of distinct labels, in the order of `ranks`."""
    keys = known_ranks(context, ids)
    rest = (keys == NO_RULES).nonzero()[0]
    keys[rest] = _MADE
    if len(rest) <= 1:
        return np.argsort(keys)
    for matrix in matrices():
        mentions = matrix.first_mentions(ids[rest])
        keys[rest] = np.minimum(keys[rest], np.where(mentions < 0, _MADE, _MENTIONED + mentions))
    order = np.argsort(keys)
    is_tied = keys[order[1:]] == keys[order[:-1]]
    if not is_tied.any():
        return order
    tied = order[np.append(is_tied, False) | np.append(False, is_tied)]
    labels, ties = context.vocabulary.labels(ids[tied]), np.zeros(len(ids), np.int64)
    ties[[at for _, _, at in sorted(zip(sort_keys(labels), labels, tied.tolist(), strict=True))]] = np.arange(len(tied))
    return np.lexsort((ties, keys))

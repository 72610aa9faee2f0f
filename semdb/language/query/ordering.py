"""The order of an answer's labels. It follows from the rules alone, and not from a plan or from earlier questions."""

from collections.abc import Collection, Iterable
from itertools import repeat

import numpy as np

from semdb.language.query.conditions import Condition, Link
from semdb.store.arrays import numbered
from semdb.store.context import Context
from semdb.store.matrix import RuleMatrix
from semdb.values.ordering import sort_keys
from semdb.values.vectors import Ints

_MENTIONED, _MADE = 2**60, 2**61  # added to a key, to put such labels after those that have rules


def matrices_behind(variable: str, conditions: Iterable[Condition]) -> set[RuleMatrix]:
    """The facts that a variable's labels come from as targets."""
    links = [x for x in conditions if isinstance(x, Link) and x.target == variable]
    return {matrix for link in links for matrix in link.relation.matrices()}


def ranks(context: Context, ids: Ints, matrices: Collection[RuleMatrix]) -> Ints:
    """Each label's rank among these, which may have repeats.

    Labels with rules come first, in known-label order. Then come those that `matrices` mention, by their first
    mention, and last any others, in the order of `sort-by`.
    """
    if len(ids) <= 1:
        return np.zeros(len(ids), np.int64)
    numbers, firsts = numbered([ids])
    ids = ids[firsts]
    labels = context.vocabulary.labels(ids)
    keys = np.fromiter(map(context.known.get, labels, repeat(_MADE)), np.int64, len(ids))
    rest = (keys == _MADE).nonzero()[0]
    for matrix in matrices if len(rest) > 1 else ():
        mentions = matrix.first_mentions(ids[rest])
        keys[rest] = np.minimum(keys[rest], np.where(mentions < 0, _MADE, _MENTIONED + mentions))
    order = np.argsort(keys)
    if (keys[order[1:]] == keys[order[:-1]]).any():
        tied = np.isin(keys, keys[order[1:]][keys[order[1:]] == keys[order[:-1]]]).nonzero()[0].tolist()
        texts = [labels[at] for at in tied]
        ties = np.zeros(len(ids), np.int64)
        ties[[at for _, _, at in sorted(zip(sort_keys(texts), texts, tied, strict=True))]] = np.arange(len(tied))
        order = np.lexsort((ties, keys))
    places = np.empty(len(ids), np.int64)
    places[order] = np.arange(len(ids))
    return places[numbers]

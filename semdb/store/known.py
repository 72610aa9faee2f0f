"""The known-label order of a context, by label id."""

from itertools import islice, repeat

import numpy as np

from semdb.store.arrays import Growing, distinct
from semdb.store.context import Context
from semdb.values.vectors import Ints

NO_RULES, _UNREAD = -1, -2


class KnownRanks:
    """For each label, a number that rises in known-label order, or `NO_RULES`. Each is looked up when first needed."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._ranks = Growing(np.int64)
        self._count, self._removals = len(context.known), context.log.removals  # when it last looked

    def __call__(self, ids: Ints) -> Ints:
        known, vocabulary = self._context.known, self._context.vocabulary
        if self._removals != self._context.log.removals:
            self._ranks, self._count, self._removals = Growing(np.int64), len(known), self._context.log.removals
        self._ranks.pad_to(len(vocabulary), _UNREAD)
        if added := len(known) - self._count:
            self._ranks.array[list(map(vocabulary.id_of, islice(reversed(known), added)))] = _UNREAD
            self._count = len(known)
        ranks: Ints = self._ranks.array.take(ids)
        if len(unread := distinct(ids[ranks == _UNREAD])):
            self._ranks.array[unread] = list(map(known.get, vocabulary.labels(unread), repeat(NO_RULES)))
            ranks = self._ranks.array.take(ids)
        return ranks


def known_ranks(context: Context, ids: Ints) -> Ints:
    return context.derived(KnownRanks, (), lambda: KnownRanks(context))(ids)

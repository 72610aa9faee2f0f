"""Many numbered sets, indexed so that their overlaps with one more set are quick to count."""

from collections.abc import Sequence

import numpy as np

from semdb.jit import kernel
from semdb.store.arrays import places_of
from semdb.values.vectors import Ints


class Sets:
    """`count` sets of numbers below `universe`, given as pairs: set `owners[i]` holds `members[i]`.

    The pairs must be in the order of their owners.
    """

    def __init__(self, owners: Ints, members: Ints, count: int, universe: int) -> None:
        self.sizes = np.bincount(owners, minlength=count)
        self._members, self._member_bounds = members, _bounds(self.sizes)
        pairs = np.sort(members.astype(np.int64) << 32 | owners)  # several times faster than argsort
        self._owners = pairs.astype(np.int32)
        self._owner_bounds = _bounds(np.bincount(members, minlength=universe))
        self._totals = np.zeros(count, np.int16)  # working space

    @classmethod
    def of(cls, sets: Sequence[Ints], universe: int) -> "Sets":
        """The sets of a list, numbered in its order."""
        owners = np.repeat(np.arange(len(sets)), np.array([len(each) for each in sets], int))
        return cls(owners, np.concatenate([np.zeros(0, np.int32), *sets]), len(sets), universe)

    def members(self, sets: Ints) -> Ints:
        """The members of some sets, end to end."""
        return _stretches(self._members, self._member_bounds, sets)

    def overlaps(self, items: Ints) -> Ints:
        """For each set, how many of these distinct items it holds."""
        return np.bincount(_stretches(self._owners, self._owner_bounds, items), minlength=len(self.sizes))

    def holding(self, items: Ints, least: int) -> Ints:
        """The sets that hold at least so many of these distinct items. Sets that hold none cost nothing."""
        found = np.empty(len(self.sizes), np.int32)
        count = _find_holders(self._owners, self._owner_bounds, items.astype(np.int64), least, self._totals, found)
        return np.sort(found[:count])


@kernel
def _find_holders(owners: Ints, bounds: Ints, items: Ints, least: int, totals: Ints, found: Ints) -> int:
    """List in `found` the sets that `least` items reach, and return how many. `totals` is zero before and after."""
    count = 0
    for item in items:
        for owner in owners[bounds[item] : bounds[item + 1]]:
            totals[owner] += 1
            if totals[owner] == least:
                found[count] = owner
                count += 1
    for item in items:
        for owner in owners[bounds[item] : bounds[item + 1]]:
            totals[owner] = 0
    return count


def _bounds(sizes: Ints) -> Ints:
    return np.append(0, sizes.cumsum())


def _stretches(values: Ints, bounds: Ints, chosen: Ints) -> Ints:
    """`values[bounds[i] : bounds[i + 1]]` for each chosen i, end to end."""
    starts = bounds[chosen]
    return values[places_of(starts, bounds[chosen + 1] - starts)]

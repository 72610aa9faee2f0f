"""An immutable inverted index: for each key, the rules that hold it and its weight in them."""

from typing import NamedTuple

import numpy as np

from semdb.store.arrays import gather, run_starts, stable_order
from semdb.store.rows import Rows
from semdb.values.vectors import Floats, Ints


class Terms(NamedTuple):
    """Kets ready to be compared. A weight is the ket's share of its element, or minus a lone ket's size."""

    owners: Ints
    keys: Ints  # the label's id, with the element's position in the high bits
    weights: Floats


def terms_of(rows: Rows, positions: Ints | None = None) -> Terms:
    """Keep the positive kets, and scale each row to total 1."""
    row = np.repeat(np.arange(len(rows.lengths), dtype=np.int32), rows.lengths)
    keys, sizes = rows.ids, rows.coefficients
    if not (positive := sizes > 0).all():
        row, keys, sizes = row[positive], keys[positive], sizes[positive]
    divisors = np.where(rows.lengths == 1, -1.0, np.bincount(row, sizes, len(rows.lengths)))
    if positions is not None:
        keys = keys | (positions[row] << 32)
    with np.errstate(all="ignore"):
        return Terms(rows.owners.astype(np.int32)[row], keys, sizes / divisors[row])


def overlap(asked: Floats, held: Floats) -> Floats:
    """What each pair of terms with one key adds to a score."""
    smaller = np.minimum(asked, held)
    if smaller.min(initial=0.0) >= 0:
        return smaller
    larger = np.maximum(asked, held)
    with np.errstate(all="ignore"):
        # Two lone kets compare sizes. Against several kets, a lone one is the whole of its element.
        return np.where(smaller >= 0, smaller, np.where(larger < 0, larger / smaller, larger))


class Postings:
    def __init__(self, terms: Terms) -> None:
        order = stable_order(terms.keys)
        keys = terms.keys[order]
        self.owners, self.weights = terms.owners[order], terms.weights[order]
        starts = run_starts(keys)
        # One more key, with no postings, stands for all that are absent.
        self._keys = np.append(keys[starts], np.iinfo(np.int64).max)
        self._starts = np.append(starts, [len(keys), len(keys)])
        lightest, heaviest = (extreme.reduceat(self.weights, starts) for extreme in (np.minimum, np.maximum))
        self._only_weights = np.append(np.where(lightest == heaviest, lightest, np.nan), 1.0)

    def __len__(self) -> int:
        return len(self.owners)

    def counts(self, keys: Ints) -> Ints:
        """How many postings each key has."""
        places = self._places(keys)
        return self._starts[places + 1] - self._starts[places]

    def holders(self, keys: Ints) -> Ints:
        """The rule of each posting of these keys."""
        return gather(self._starts[self._places(keys)], self.counts(keys), self.owners)[0]

    def hits(self, terms: Terms) -> tuple[Ints, Ints, Floats]:
        """How many postings each term meets; then the rule of each of those, and what it adds to the score."""
        places = self._places(terms.keys)
        starts, only_weights = self._starts[places], self._only_weights[places]
        counts = self._starts[places + 1] - starts
        if not np.isnan(only_weights).any():  # as with sparse codes: the weights need not be fetched
            return (
                counts,
                gather(starts, counts, self.owners)[0],
                np.repeat(overlap(terms.weights, only_weights), counts),
            )
        rules, held = gather(starts, counts, self.owners, self.weights)
        return counts, rules, overlap(np.repeat(terms.weights, counts), held)

    def _places(self, keys: Ints) -> Ints:
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, places, len(self._keys) - 1)

    def terms(self) -> Terms:
        return Terms(self.owners, np.repeat(self._keys, np.diff(self._starts)), self.weights)

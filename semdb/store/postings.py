"""An immutable inverted index: for each key, the rules that hold it and its weight in them."""

from typing import NamedTuple

import numpy as np

from semdb.store.arrays import run_starts, stable_order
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
    smaller, larger = np.minimum(asked, held), np.maximum(asked, held)
    with np.errstate(all="ignore"):
        # Two lone kets compare sizes. Against several kets, a lone one is the whole of its element.
        return np.where(smaller >= 0, smaller, np.where(larger < 0, larger / smaller, larger))


class Postings:
    def __init__(self, terms: Terms) -> None:
        small_keys = terms.keys.max(initial=0) < 2**31
        order = stable_order(terms.keys) if small_keys else np.argsort(terms.keys, kind="stable")
        keys = terms.keys[order]
        self.owners, self.weights = terms.owners[order], terms.weights[order]
        self.lightest = float(self.weights.min(initial=1.0))
        self.heaviest = float(self.weights.max(initial=-np.inf))
        starts = run_starts(keys)
        self._keys = np.append(keys[starts], np.iinfo(np.int64).max)
        self._starts = np.append(starts, [len(keys), len(keys)])

    def __len__(self) -> int:
        return len(self.owners)

    def spans(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where each key's postings start, and how many there are."""
        places = np.searchsorted(self._keys, keys)
        starts = self._starts[places]
        return starts, (self._starts[places + 1] - starts) * (self._keys[places] == keys)

    def terms(self) -> Terms:
        return Terms(self.owners, np.repeat(self._keys, np.diff(self._starts)), self.weights)

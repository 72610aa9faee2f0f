"""Scores a value against every rule of one operator, and follows changes to those rules.

Changed rules go into a new, small segment, and their old postings are masked. Segments merge as they
reach each other's size, so learning and asking in turn costs a logarithm, not a rebuild.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from semdb.store.arrays import Growing, run_starts, stable_order, starts_of
from semdb.store.postings import Postings, Terms, terms_of
from semdb.store.rows import Rows, joined, read_rows, rows_of
from semdb.store.table import RuleTable
from semdb.values.labels import WILDCARD
from semdb.values.numbers import just_below
from semdb.values.sequence import Sequence
from semdb.values.similarity import simm
from semdb.values.superposition import Superposition
from semdb.values.vectors import Floats, Ints, descending

_POSTINGS_AT_ONCE = 40_000  # keeps a batch's arrays in the processor's cache
_POSTINGS_A_STEP = 16  # of the budget; each rule that is found takes half a step


class SimilarityIndex:
    def __init__(self, table: RuleTable) -> None:
        self._table = table
        self._vocabulary = table.context.log.vocabulary
        self._charge = table.context.log.charge
        self._changed = table.watch()
        self._sound = False  # nothing is built yet, or an update was interrupted
        self._clear()

    def search(self, value: Sequence, value_of: Callable[[str], Sequence]) -> Superposition:
        """Each label with its score above 0, best first. `value_of` runs the rules that no index can hold."""
        self._refresh()
        if any(element.first()[0] == WILDCARD for element in value):
            scanned, elements = self._table.labels(), []
        else:
            scanned, elements = (
                sorted(self._unindexed, key=self._table.context.known.__getitem__),
                list(value),
            )
        arrays = [self._vocabulary.arrays(element, intern=False) for element in elements]
        query = joined([Rows(np.array([0]), np.array([len(ids)]), ids, sizes) for ids, sizes in arrays])
        _, rules, scores = self._scores(terms_of(query, np.arange(len(elements))), len(value), 0.0)
        ids, ranks = self._ids.array[rules], self._ranks.array[rules]
        if scanned:
            ids = np.append(ids, self._vocabulary.intern(scanned))
            ranks = np.append(ranks, self._table.ranks(scanned))
            scores = np.append(scores, [simm(value, value_of(label)) for label in scanned])
        self._charge(len(scores) // 2)
        order = descending(scores, ranks)
        order = order[scores[order] > 0]
        return self._vocabulary.superposition(ids[order], scores[order])

    def search_each(self, queries: Rows, threshold: float, best_only: bool = False) -> Rows:
        """Search for each row by itself, among the indexed rules, keeping the scores that meet `threshold`."""
        self._refresh()
        terms = terms_of(queries._replace(owners=np.arange(len(queries.owners))))
        found = []
        for batch in self._batches(terms):
            asker, rules, scores = self._scores(batch, 1, just_below(threshold))
            order = descending(scores, self._ranks.array[rules], asker)
            starts = run_starts(asker[order])
            lengths = np.diff(starts, append=len(order))
            owners = queries.owners[asker[order[starts]]]
            if best_only:
                order, lengths = order[starts], np.ones_like(starts)
            found.append(Rows(owners, lengths, self._ids.array[rules[order]], scores[order]))
        return joined(found)

    def overlaps(self, element: Superposition, value_of: Callable[[str], Sequence]) -> Superposition:
        """Each label whose first element shares positive kets with this one, by how many. Most come first."""
        self._refresh()
        keys, sizes = self._vocabulary.arrays(element, intern=False)
        hits = [segment.holders(keys[sizes > 0]) for segment in self._segments]
        counts = np.bincount(np.concatenate([np.empty(0, np.int32), *hits]), minlength=len(self._ids))
        rules = np.flatnonzero(counts * self._alive.array)
        ids, ranks, shared = self._ids.array[rules], self._ranks.array[rules], counts[rules].astype(np.float64)
        if scanned := list(self._unindexed):
            on = element.where(lambda c: c > 0)
            firsts = [value_of(label)[:1].flatten() for label in scanned]
            ids = np.append(ids, self._vocabulary.intern(scanned))
            ranks = np.append(ranks, self._table.ranks(scanned))
            shared = np.append(shared, [sum(c > 0 and ket in on for ket, c in first.items()) for first in firsts])
        self._charge(len(shared) // 2 + (len(counts) + sum(map(len, hits))) // _POSTINGS_A_STEP)
        order = descending(shared, ranks)
        order = order[shared[order] > 0]
        return self._vocabulary.superposition(ids[order], shared[order])

    def unindexed(self) -> set[str]:
        """The labels whose rules are stored or hold a wildcard."""
        self._refresh()
        return self._unindexed

    def _batches(self, terms: Terms) -> Iterator[Terms]:
        """Split queries into runs that each touch a bounded number of postings."""
        work = np.zeros(len(terms.keys), np.int64)
        for segment in self._segments:
            work += segment.counts(terms.keys)
        starts = run_starts(terms.owners)
        edges = starts[run_starts(np.cumsum(work)[starts] // _POSTINGS_AT_ONCE)].tolist()
        for start, end in pairwise([*edges, len(work)]):
            yield Terms(terms.owners[start:end], terms.keys[start:end], terms.weights[start:end])

    def _scores(self, terms: Terms, length: int, least: float) -> tuple[Ints, Ints, Floats]:
        """The query, rule and score of each pair that scores above 0 and at least `least`."""
        if not len(terms.keys) or not self._segments:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        count, first = len(self._ids), int(terms.owners[0])
        offsets = (terms.owners - first).astype(np.int64) * count
        hits = [  # a pair is a query and a rule, as one number
            (rules + np.repeat(offsets, counts) if offsets[-1] else rules, gains)
            for counts, rules, gains in (segment.hits(terms) for segment in self._segments)
        ]
        pairs, gains = hits[0] if len(hits) == 1 else map(np.concatenate, zip(*hits, strict=True))
        self._charge(len(pairs) // _POSTINGS_A_STEP)
        if offsets[-1] + count > 16 * len(pairs):  # a table of all pairs would cost more than a sort
            order = stable_order(pairs)
            starts = run_starts(pairs := pairs[order])
            pairs, sums = pairs[starts], np.add.reduceat(gains[order], starts)
        else:
            sums = np.bincount(pairs, gains)
            pairs = np.flatnonzero(sums >= least if least > 0 else sums > 0)
            sums = sums[pairs]
        asker, rules = np.divmod(pairs, count)
        scores = sums / np.maximum(self._lengths.array[rules], length)
        kept = (scores > 0) & (scores >= least) & self._alive.array[rules]
        return asker[kept] + first, rules[kept], scores[kept]

    def _clear(self) -> None:
        self._segments: list[Postings] = []
        self._unindexed: set[str] = set()
        self._numbers: dict[str, int] = {}  # each label's place in the four arrays below
        self._ids, self._ranks = Growing(np.int64), Growing(np.int64)
        self._lengths, self._alive = Growing(np.int64), Growing(np.bool_)

    def _refresh(self) -> None:
        if self._sound and not self._changed:
            return
        rebuild = not self._sound or len(self._ids) + len(self._changed) > 3 * len(self._table.slots)
        self._sound = False
        if rebuild:
            self._clear()
            self._add(self._table.labels() if self._table.computed else list(self._table.slots))
        else:
            self._alive.array[[self._numbers.pop(label) for label in self._changed if label in self._numbers]] = False
            self._unindexed -= self._changed
            self._add([label for label in self._changed if label in self._table.slots])
        self._changed.clear()
        self._sound = True

    def _add(self, labels: list[str]) -> None:
        table, first = self._table, len(self._ids)
        rows, others = read_rows(table, labels)
        lengths = np.ones(len(labels), np.int64)
        alive = np.ones(len(labels), np.bool_)
        positions = None
        elements = []
        for owner in others:
            rule = table.get(labels[owner])
            if isinstance(rule, Sequence):
                lengths[owner] = len(rule)
                elements += [(owner, position, element) for position, element in enumerate(rule) if element]
            else:
                alive[owner] = False
        if elements:
            owners, places, parts = map(list, zip(*elements, strict=True))
            positions = np.append(np.zeros_like(rows.owners), places)
            rows = joined([rows, rows_of(owners, parts, self._vocabulary)])
        first_ids = rows.ids[starts_of(rows.lengths)]
        alive[rows.owners[first_ids == self._vocabulary.intern([WILDCARD])[0]]] = False
        self._unindexed.update(labels[owner] for owner in np.flatnonzero(~alive))
        self._numbers.update(zip(labels, range(first, first + len(labels)), strict=True))
        self._ids.extend(self._vocabulary.intern(labels))
        self._ranks.extend(table.ranks(labels))
        self._lengths.extend(lengths)
        self._alive.extend(alive)
        self._push(terms_of(rows._replace(owners=rows.owners + first), positions))

    def _push(self, terms: Terms) -> None:
        while self._segments and len(self._segments[-1]) <= 4 * len(terms.keys):
            merged: list[Any] = [np.concatenate(pair) for pair in zip(self._segments.pop().terms(), terms, strict=True)]
            kept = self._alive.array[merged[0]]
            terms = Terms(*(array[kept] for array in merged))
        if len(terms.keys):
            self._segments.append(Postings(terms))

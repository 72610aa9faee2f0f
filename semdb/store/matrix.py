"""Linear operators as sparse matrices, whose rows are filled on first use and follow changes to the rules."""

from typing import Any

import numpy as np

from semdb.store.adjacency import NO_PAIRS, Adjacency, Pairs, Slices, adjacency_of, joined_pairs
from semdb.store.arrays import Growing, distinct, places_of, stable_order
from semdb.store.rows import Rows, joined, read_rows, rows_of
from semdb.store.table import RuleTable
from semdb.values.labels import is_general
from semdb.values.sequence import Sequence
from semdb.values.superposition import Superposition
from semdb.values.vectors import NO_IDS, Floats, Ints, Vocabulary, sum_by_id

_NOT_LINEAR = -2  # in place of a row's lone ket: the rule is a sequence or is stored
_LABELS_AT_ONCE = 100_000  # bounds the memory that filling takes, beyond the rows themselves


def linear_sum(vocabulary: Vocabulary, rows: Slices, coefficients: Floats) -> Superposition:
    """The sum of these rows, each times its coefficient."""
    places, weights = places_of(rows.starts, rows.lengths), coefficients.repeat(rows.lengths)
    if rows.weights is not None:
        with np.errstate(all="ignore"):
            weights *= rows.weights[places]
    return vocabulary.superposition(*sum_by_id(rows.ids[places], weights))


class LazyMatrix(Adjacency):
    """Maps each label to a superposition. A subclass says which, in `_rows_for`."""

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        """The rows of these labels, and the positions of those whose answer is not just one superposition."""
        raise NotImplementedError

    def apply(self, element: Superposition) -> Superposition | None:
        """The sum of the kets' rows, or None if some ket has to be handled by itself."""
        ids, coefficients = self._vocabulary.arrays(element)
        rows = self.linear_rows(ids)
        return None if rows is None else linear_sum(self._vocabulary, rows, coefficients)

    def linear_rows(self, ids: Ints) -> Slices | None:
        """The rows of these labels, or None if some label's answer is more than its row."""
        self.fill(ids)
        return None if self.are_irregular(ids).any() else self.at(ids)

    def are_irregular(self, ids: Ints) -> Any:
        """Which of these filled rows stand for a sequence or a stored rule."""
        return self.lone(ids) == _NOT_LINEAR

    def lone_kets(self, ids: Ints) -> Ints:
        """`lone`, for rows that may not be filled yet."""
        self.fill(ids)
        return self.lone(ids)

    def fill(self, ids: Ints) -> None:
        """See that each of these labels has its row."""
        self._read(self.missing(ids))

    def _read(self, ids: Ints) -> None:
        for first in range(0, len(ids), _LABELS_AT_ONCE):
            batch = ids[first : first + _LABELS_AT_ONCE]
            rows, irregular = self._rows_for(self._vocabulary.labels(batch))
            self.put(batch[rows.owners], rows.lengths, rows.ids, rows.coefficients)
            self._starts[batch[self._starts[batch] == 0]] = 1  # an empty row
            self._lone[batch[irregular]] = _NOT_LINEAR


class RuleMatrix(LazyMatrix):
    """The value rules of a learned operator, forwards and backwards.

    A sequence's row is the sum of its elements, and a stored rule's is empty. A changed rule costs its own row, and
    backwards those of the labels that it mentions. A changed general rule costs all of them.
    """

    def __init__(self, table: RuleTable) -> None:
        self._table = table
        self._changed = table.watch()
        super().__init__(table.context.log.vocabulary)

    def _clear(self) -> None:
        super()._clear()
        self.has_sequences = False  # or once had, among the rows that are filled
        self._is_listed = False  # every subject has its row
        self._backward: Adjacency | None = None
        self._outdated: list[tuple[Ints, Ints]] = []  # changed subjects that `_backward` lags, with their old targets

    @property
    def has_backward(self) -> bool:
        """Is `backward` built, so that asking it costs little?"""
        return self._backward is not None

    def fill(self, ids: Ints) -> None:
        if self._changed:
            self._follow_changes()
        super().fill(ids)

    def fill_all(self) -> None:
        """See that every label with a rule of its own has its row."""
        self.fill(NO_IDS)
        if not self._is_listed:
            subjects = self._table.index(SubjectIds)()
            self._cover_vocabulary()
            self._read(subjects[self._starts[subjects] == 0])
            self._is_listed, self.is_complete = True, not self._table.kinds.general

    def backward(self) -> Adjacency:
        """From each label to the subjects whose rules mention it, in known-label order, with its coefficient there."""
        self.fill_all()
        if self._outdated:
            self._update_backward()
        if self._backward is None:
            subjects = self._table.index(SubjectIds)()
            self._backward = adjacency_of(self._vocabulary, self.at(subjects).pairs(subjects).swapped())
        return self._backward

    def first_mentions(self, ids: Ints) -> Ints:
        """For distinct labels, numbers that rise in the order in which the rules first mention them; -1 for never."""
        rows = self.backward().at(ids)
        subjects = np.zeros(len(self._vocabulary), np.int64)
        subjects[ids] = firsts = rows.ids.take(rows.starts * (rows.lengths > 0))
        forward = self.at(holders := distinct(firsts[firsts > 0]))
        holder, target, _ = forward.pairs(holders)
        positions = np.arange(len(target)) - (forward.lengths.cumsum() - forward.lengths).repeat(forward.lengths)
        hits = (subjects[target] == holder).nonzero()[0]
        subjects[ids] = -1
        subjects[target[hits]] = self._table.index(SubjectIds).ranks(holder[hits]) << 24 | positions[hits]
        return subjects[ids]

    def _follow_changes(self) -> None:
        labels = list(self._changed)
        self._changed.clear()
        if any(map(is_general, labels)):
            self._clear()
            return
        ids = self._vocabulary.intern(labels)
        if self._backward is not None:
            self._outdated.append((ids, self.at(ids).pairs(ids).targets.copy()))
        self.drop(ids)
        if self._is_listed:
            self._read(ids)

    def _update_backward(self) -> None:
        """Write anew the rows of the labels that the changed rules mention or mentioned."""
        assert self._backward is not None
        changed, old_targets = (np.concatenate(parts) for parts in zip(*self._outdated, strict=True))
        self._outdated.clear()
        ranks = self._table.index(SubjectIds).ranks
        changed = distinct(changed)
        present = changed[ranks(changed) >= 0]
        new = self.at(present).pairs(present).swapped() if len(present) else NO_PAIRS
        targets = distinct(np.concatenate([old_targets, new.subjects]))
        old = self._backward.at(targets).pairs(targets)
        rows: Pairs = joined_pairs([old.taken(~np.isin(old.targets, changed)), new])
        self._backward.put_pairs(
            rows.taken(np.argsort(rows.subjects << 32 | ranks(rows.targets), kind="stable")), targets
        )

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        table = self._table
        matches = list(map(table.match, labels))
        answered = np.flatnonzero([match is not None for match in matches])
        subjects = [match for match in matches if match is not None]
        rows, irregular = read_rows(table, subjects)
        sequences = {at: rule.flatten() for at in irregular if isinstance(rule := table.get(subjects[at]), Sequence)}
        if sequences:
            self.has_sequences = True
            rows = joined([rows, rows_of(list(sequences), list(sequences.values()), self._vocabulary)])
        return rows._replace(owners=answered[rows.owners]), answered[irregular].tolist()


class SubjectIds:
    """The labels that have an operator, in known-label order. Only a label that comes or goes costs a sort."""

    def __init__(self, table: RuleTable) -> None:
        self._table, self._vocabulary = table, table.context.log.vocabulary
        self._changed = table.watch()
        self._ranks = Growing(np.int64)  # by id; -1 for a label with no rule
        self._ids: Ints | None = None
        labels = table.labels() if table.computed else list(table.slots)
        self._set_ranks(labels, table.ranks(labels))

    def __call__(self) -> Ints:
        self._follow_changes()
        if self._ids is None:
            held = np.flatnonzero(self._ranks.array >= 0)
            self._ids = held[stable_order(self._ranks.array[held])]
        return self._ids

    def ranks(self, ids: Ints) -> Ints:
        """Numbers that rise in that order; -1 for a label with no rule."""
        self._follow_changes()
        self._ranks.pad_to(len(self._vocabulary), -1)
        ranks: Ints = self._ranks.array.take(ids)
        return ranks

    def _follow_changes(self) -> None:
        if self._changed:
            slots, known, labels = self._table.slots, self._table.context.known, list(self._changed)
            self._set_ranks(labels, [known[label] if label in slots else -1 for label in labels])
            self._changed.clear()

    def _set_ranks(self, labels: list[str], ranks: list[int]) -> None:
        ids = self._vocabulary.intern(labels)
        self._ranks.pad_to(len(self._vocabulary), -1)
        if (self._ranks.array[ids] != ranks).any():
            self._ranks.array[ids], self._ids = ranks, None

"""Linear operators on large superpositions, as sparse matrices whose rows are filled on first use."""

import numpy as np

from semdb.store.arrays import Growing, gather, starts_of
from semdb.store.rows import Rows, read_rows
from semdb.store.table import RuleTable
from semdb.values.superposition import Superposition
from semdb.values.vectors import Ints, Vocabulary, sum_by_id

_UNFILLED, _NOT_LINEAR = -1, -2  # stand in for a row's length


class LazyMatrix:
    """Maps each label to a superposition. A subclass says which, in `_rows_for`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._clear()

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        """The rows of these labels, and the positions of those that no row can stand for."""
        raise NotImplementedError

    def apply(self, element: Superposition) -> Superposition | None:
        """The sum of the kets' rows, or None if some ket has to be handled by itself."""
        ids, coefficients = self._vocabulary.arrays(element)
        self._fill(ids)
        lengths = self._lengths.array[ids]
        if (lengths == _NOT_LINEAR).any():
            return None
        targets, weights = gather(self._starts.array[ids], lengths, self._ids.array, self._weights.array)
        with np.errstate(all="ignore"):
            weights *= np.repeat(coefficients, lengths)
        return self._vocabulary.superposition(*sum_by_id(targets, weights))

    def lone_kets(self, ids: Ints) -> Ints:
        """For each label, the one ket of coefficient 1 that is its whole row; otherwise -1."""
        self._fill(ids)
        lone: Ints = self._lone.array.take(ids)
        return lone

    def _clear(self) -> None:
        self._lone = Growing(np.int64)
        self._starts, self._lengths = Growing(np.int64), Growing(np.int64)
        self._ids, self._weights = Growing(np.int64), Growing(np.float64)

    def _fill(self, ids: Ints) -> None:
        self._cover_vocabulary()
        missing = ids[self._lengths.array.take(ids) == _UNFILLED]
        if not len(missing):
            return
        rows, others = self._rows_for(self._vocabulary.labels(missing))
        self._starts.array[missing[rows.owners]] = len(self._ids) + starts_of(rows.lengths)
        self._ids.extend(rows.ids)
        self._weights.extend(rows.coefficients)
        lengths = np.zeros(len(missing), np.int64)
        lengths[rows.owners], lengths[others] = rows.lengths, _NOT_LINEAR
        self._lone.array[missing] = -1
        firsts = starts_of(rows.lengths)[is_lone := rows.lengths == 1]
        self._lone.array[missing[rows.owners[is_lone]]] = np.where(rows.coefficients[firsts] == 1, rows.ids[firsts], -1)
        self._lengths.array[missing] = lengths  # last, so that an interruption leaves the rows unfilled

    def _cover_vocabulary(self) -> None:
        self._lone.pad_to(len(self._vocabulary), -1)
        self._starts.pad_to(len(self._vocabulary), 0)
        self._lengths.pad_to(len(self._vocabulary), _UNFILLED)


class RuleMatrix(LazyMatrix):
    """A learned operator. A changed rule costs its own row; a changed `*` rule, all of them."""

    def __init__(self, table: RuleTable) -> None:
        super().__init__(table.context.log.vocabulary)
        self._table = table
        self._changed = table.watch()

    def _fill(self, ids: Ints) -> None:
        if self._changed:
            self._drop_changed_rows()
        super()._fill(ids)

    def _clear(self) -> None:
        self._garbage = 0
        super()._clear()

    def _drop_changed_rows(self) -> None:
        ids = self._vocabulary.intern(self._changed)
        self._cover_vocabulary()
        self._garbage += int(self._lengths.array[ids].clip(0).sum())
        self._lengths.array[ids] = _UNFILLED
        if 2 * self._garbage > len(self._ids) or any(label.endswith("*") for label in self._changed):
            self._clear()
        self._changed.clear()

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        table = self._table
        matches = list(map(table.match, labels))
        answered = np.flatnonzero([match is not None for match in matches])
        rows, others = read_rows(table, [match for match in matches if match is not None])
        return rows._replace(owners=answered[rows.owners]), answered[others].tolist()


class SubjectIds:
    """The labels that have an operator, in known-label order. Only a label that comes or goes costs a sort."""

    def __init__(self, table: RuleTable) -> None:
        self._table, self._vocabulary = table, table.context.log.vocabulary
        self._changed = table.watch()
        self._changed.update(table.slots)
        self._ranks = Growing(np.int64)  # by id; -1 for a label with no rule
        self._ids: Ints = np.empty(0, np.int64)

    def __call__(self) -> Ints:
        if self._changed:
            slots, known = self._table.slots, self._table.context.known
            labels = list(slots if self._changed == slots.keys() else self._changed)  # in order, ids rise with ranks
            ids = self._vocabulary.intern(labels)
            ranks = np.array([known[label] if label in slots else -1 for label in labels], np.int64)
            self._ranks.pad_to(len(self._vocabulary), -1)
            if (self._ranks.array[ids] != ranks).any():
                self._ranks.array[ids] = ranks
                held = np.flatnonzero(self._ranks.array >= 0)
                self._ids = held[np.argsort(self._ranks.array[held], kind="stable")]
            self._changed.clear()
        return self._ids

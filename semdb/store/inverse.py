"""`inverse-op` for any `op`: computed from its value rules, and always current."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from semdb.store.owned import Context, Spelling
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import Sequence, single
from semdb.values.superposition import Superposition, adopt

if TYPE_CHECKING:
    from semdb.store.adjacency import Slices
    from semdb.values.vectors import Ints

_LOOKING_UP, _SUBJECT = 30, 2  # steps of the budget: for a row that is not yet at hand, and for each subject in it


class _Answer(NamedTuple):
    """An answer that was given, with the source's version then and the ids that it was made from."""

    value: Sequence
    version: int
    row: bytes


class Inverse(ArrayOwner):
    """It leads from a label to the subjects whose rules mention it, each weighted by the number of its mentions.

    It answers as an owned value does, but no rule holds it: it reads the source's matrix backwards.
    """

    def __init__(self, source: RuleTable) -> None:
        from semdb.store.matrix import RuleMatrix

        self._source, self._matrix = source, source.index(RuleMatrix)
        self._vocabulary = source.context.log.vocabulary
        self._answers: dict[str, _Answer] = {}

    def holds(self, context: Context, op: str, label: str) -> bool:
        return bool(self.compute(context, op, label))

    def is_empty(self) -> bool:
        return not self._matrix.backward().size

    def compute(self, context: Context, op: str, label: str) -> Sequence:
        kept = self._answers.get(label)
        if kept is None or kept.version != self._source.version:
            subjects = self._matrix.backward().row(self._vocabulary.id_of(label))
            context.log.charge(_LOOKING_UP)
            row = subjects.tobytes()
            stands = kept is not None and kept.row == row and not self._matrix.has_sequences
            value = kept.value if kept and stands else self._answer(label, subjects)
            self._answers[label] = kept = _Answer(value, self._source.version, row)
        return kept.value

    def _answer(self, label: str, subjects: Ints) -> Sequence:
        self._source.context.log.charge(_SUBJECT * len(subjects))
        kets = dict.fromkeys(self._vocabulary.labels(subjects), 1.0)
        if self._matrix.has_sequences:
            for subject in self._vocabulary.labels(subjects[self._matrix.are_irregular(subjects)]):
                if isinstance(rule := self._source.rule(subject), Sequence):
                    kets[subject] = float(sum(label in element for element in rule))
        return single(adopt(kets))

    def apply(self, element: Superposition) -> Superposition | None:
        from semdb.store.matrix import linear_sum

        ids, coefficients = self._vocabulary.arrays(element)
        rows = self.linear_rows(ids)
        return None if rows is None else linear_sum(self._vocabulary, rows, coefficients)

    def linear_rows(self, ids: Ints) -> Slices | None:
        """None if the source has sequences, in which a label's mentions must be counted."""
        backward = self._matrix.backward()
        return None if self._matrix.has_sequences else backward.at(ids)._replace(weights=None)

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        rules = (self._source.rule(subject) for subject in self._source.labels())
        mentioned = (chain.from_iterable(rule) for rule in rules if isinstance(rule, Sequence))
        return list(dict.fromkeys(chain.from_iterable(mentioned)))

    def unlearn(self, context: Context, op: str, label: str) -> None:
        """There is nothing to forget: it goes when the rule that it inverts does."""

"""`inverse-op` for any `op`: computed from its value rules, and always current."""

from __future__ import annotations

from itertools import chain, filterfalse

from semdb.store.owned import Context, Owned, Spelling
from semdb.store.table import RuleTable
from semdb.values.sequence import Sequence, single
from semdb.values.superposition import adopt

_READ, _SORT = 10, 2  # steps of the budget, for a changed rule and for a subject in an answer


class Inverse(Owned):
    """It answers as an owned value does, but no rule holds it: the source's changes say what to do again."""

    def __init__(self, source: RuleTable) -> None:
        self._source = source
        self._changed = source.watch()
        self._mentions: dict[str, dict[str, float]] = {}  # of each label, by subject
        self._mentioned: dict[str, list[str]] = {}  # by each subject
        self._ranks: dict[str, int | None] = {}  # of each subject among the known labels, when it was last read
        self._answers: dict[str, Sequence] = {}
        self._changed.update(source.labels() if source.computed else source.slots)

    def holds(self, context: Context, op: str, label: str) -> bool:
        self._refresh()
        return label in self._mentions

    def is_empty(self) -> bool:
        self._refresh()
        return not self._mentions

    def compute(self, context: Context, op: str, label: str) -> Sequence:
        self._refresh()
        if label not in self._answers:
            mentions, known = self._mentions[label], context.known
            context.log.charge(_SORT * len(mentions))
            subjects = sorted(filter(known.__contains__, mentions), key=known.__getitem__)
            if len(subjects) < len(mentions):
                subjects += sorted(filterfalse(known.__contains__, mentions))
            self._answers[label] = single(adopt(dict(zip(subjects, map(mentions.__getitem__, subjects), strict=True))))
        return self._answers[label]

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        self._refresh()
        context.log.charge(len(self._mentioned))
        return list(dict.fromkeys(chain.from_iterable(self._mentioned.get(x, ()) for x in self._source.labels())))

    def unlearn(self, context: Context, op: str, label: str) -> None:
        """There is nothing to forget: it goes when the rule that it inverts does."""

    def _refresh(self) -> None:
        if self._changed:
            self._source.context.log.charge(_READ * len(self._changed))
            for subject in self._changed:
                self._read(subject)
            self._changed.clear()

    def _read(self, subject: str) -> None:
        """An answer stands if the subject has the same place and count in it as before."""
        old, rank = self._mentioned.pop(subject, ()), self._source.context.known.get(subject)
        before = {label: self._mentions[label].pop(subject) for label in set(old)} if old else {}
        has_moved, new = self._ranks.pop(subject, None) != rank, []
        if isinstance(value := self._source.get(subject, keep=False), Sequence):
            self._mentioned[subject] = new = list(chain.from_iterable(value))
            self._ranks[subject] = rank
        for label in new:
            mentions = self._mentions.setdefault(label, {})
            mentions[subject] = mentions.get(subject, 0.0) + 1
        for label in {*old, *new} if old or self._answers else ():
            if has_moved or self._mentions[label].get(subject) != before.get(label):
                self._answers.pop(label, None)
            if not self._mentions[label]:
                del self._mentions[label]

"""`inverse-op` for any `op`: computed from its value rules, and always current."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from semdb.store.owned import Owned, Spelling
from semdb.values.sequence import Sequence, single
from semdb.values.superposition import adopt

if TYPE_CHECKING:
    from semdb.store.context import Context
    from semdb.store.rules import RuleTable

INVERSE = "inverse-"


class Inverse(Owned):
    """It answers as an owned value does, but no rule holds it: the source's changes say what to do again."""

    def __init__(self, source: RuleTable) -> None:
        self._source = source
        self._changed = source.watch()
        self._mentions: dict[str, dict[str, float]] = {}  # of each label, by subject
        self._mentioned: dict[str, list[str]] = {}  # by each subject
        self._answers: dict[str, Sequence] = {}
        self._changed.update(source.labels() if source.computed else source.slots)

    def holds(self, context: Context, op: str, label: str) -> bool:
        self._refresh()
        return label in self._mentions

    def compute(self, context: Context, op: str, label: str) -> Sequence:
        self._refresh()
        if label not in self._answers:
            mentions, rank = self._mentions[label], context.known.get
            subjects = sorted(mentions, key=lambda subject: (rank(subject, len(context.log.entries)), subject))
            self._answers[label] = single(adopt({subject: mentions[subject] for subject in subjects}))
        return self._answers[label]

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        self._refresh()
        return list(dict.fromkeys(chain.from_iterable(self._mentioned.get(x, ()) for x in self._source.labels())))

    def unlearn(self, context: Context, op: str, label: str) -> None:
        """There is nothing to forget: it goes when the rule that it inverts does."""

    def _refresh(self) -> None:
        for subject in self._changed:
            for label in set(self._mentioned.pop(subject, ())):
                self._answers.pop(label, None)
                del self._mentions[label][subject]
                if not self._mentions[label]:
                    del self._mentions[label]
            if isinstance(value := self._source.get(subject, keep=False), Sequence):
                self._mentioned[subject] = labels = list(chain.from_iterable(value))
                for label in labels:
                    self._answers.pop(label, None)
                    mentions = self._mentions.setdefault(label, {})
                    mentions[subject] = mentions.get(subject, 0.0) + 1
        self._changed.clear()

"""Finds labels by how they begin."""

from collections.abc import Iterator
from itertools import chain

from semdb.values.labels import SEPARATOR

_START = "\0"


class LabelSearch:
    """Scans one text that holds every label. That is ready far sooner than a sorted list, and fast enough."""

    def __init__(self, slots: dict[str, int]) -> None:
        self._slots = slots
        self._state: object = None
        self._labels: list[str] = []
        self._text = ""

    def follows(self, slots: dict[str, int]) -> bool:
        return slots is self._slots

    def find(self, typed: str) -> Iterator[str]:
        """Labels that begin so in any letter case, then those that do after a category, in the order learned."""
        state = len(self._slots), next(reversed(self._slots.items()), None)
        if state != self._state:
            self._state, self._labels = state, list(self._slots)
            self._text = (_START + _START.join(self._labels)).lower()
        folded = typed.lower()
        exact = [typed] if typed in self._slots else []
        return chain(exact, self._holding(_START + folded), self._holding(SEPARATOR + folded))

    def _holding(self, wanted: str) -> Iterator[str]:
        text, counted_to, number = self._text, 0, -1
        while (at := text.find(wanted, counted_to)) >= 0:
            number += text.count(_START, counted_to, at + 1)
            counted_to = at + 1
            yield from self._labels[number : number + 1]

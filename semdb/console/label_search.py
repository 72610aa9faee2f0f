"""Finds labels by how they begin."""

from collections.abc import Iterator
from itertools import chain, islice

from semdb.values.labels import SEPARATOR

_START = "\0"


class LabelSearch:
    """Scans one text that holds every label. That is ready far sooner than a sorted list, and fast enough."""

    def __init__(self, slots: dict[str, int]) -> None:
        self._slots = slots
        self._last: tuple[str, int] | None = None
        self._labels: list[str] = []
        self._text = ""

    def searches(self, slots: dict[str, int]) -> bool:
        return slots is self._slots

    def refresh(self) -> None:
        """New labels come last, so unless one has gone they only need adding."""
        slots = self._slots
        added = len(slots) - len(self._labels)
        if added >= 0 and next(islice(reversed(slots.items()), added, None), None) == self._last:
            new = list(islice(reversed(slots), added))[::-1]
        else:
            new, self._labels, self._text = list(slots), [], ""
        if new:
            self._labels += new
            self._text += (_START + _START.join(new)).lower()
        self._last = next(reversed(slots.items()), None)

    def find(self, typed: str) -> Iterator[str]:
        """Labels that begin so in any letter case, then those that do after a category, in the order learned."""
        self.refresh()
        folded = typed.lower()
        exact = [typed] if typed in self._slots else []
        return chain(exact, self._holding(_START + folded), self._holding(SEPARATOR + folded))

    def _holding(self, wanted: str) -> Iterator[str]:
        text, counted_to, number = self._text, 0, -1
        while (at := text.find(wanted, counted_to)) >= 0:
            number += text.count(_START, counted_to, at + 1)
            counted_to = at + 1
            yield from self._labels[number : number + 1]

"""The joiners `+ - . _ __`, applied left to right to a running result."""

from semdb.values.limits import check_label_length, check_size
from semdb.values.sequence import Sequence, sequence_of
from semdb.values.superposition import NOTHING, Superposition, add_into, adopt


class Joiner:
    """A value under construction. Its last element is changed in place, so n terms cost n steps."""

    __slots__ = ("_done", "_last")

    def __init__(self) -> None:
        self._done: list[Superposition] = []
        self._last: dict[str, float] | None = None  # None: the last element, if any, is in `_done`

    def join(self, symbol: str, value: Sequence) -> None:
        elements = value.elements
        if symbol == ".":
            self._append(elements or (NOTHING,))
        elif not elements:
            return
        elif symbol in ("_", "__"):
            self._glue(elements, " " if symbol == "__" else "")
        else:
            add_into(self._open(), elements[0].items(), -1.0 if symbol == "-" else 1.0)
            if len(elements) > 1:
                self._append(elements[1:])

    def add(self, value: Sequence) -> None:
        self.join("+", value)

    def result(self) -> Sequence:
        self._append(())
        return sequence_of(self._done)

    def _open(self) -> dict[str, float]:
        if self._last is None:
            self._last = self._done.pop().to_dict() if self._done else {}
        return self._last

    def _append(self, elements: tuple[Superposition, ...]) -> None:
        if self._last is not None:
            self._done.append(adopt(self._last))
            self._last = None
        check_size(len(self._done) + len(elements))
        self._done += elements

    def _glue(self, elements: tuple[Superposition, ...], space: str) -> None:
        others = self._open()
        self._last = None
        if not others:
            self._append(elements)
            return
        left, factor = others.popitem()
        characters = sum(len(left) * len(element) + sum(map(len, element)) for element in elements)
        check_label_length(characters)
        check_size(len(others) * len(elements))
        for element in elements:
            self._append(())
            self._last = others.copy() if len(elements) > 1 else others
            add_into(self._last, [(left + space + label, c) for label, c in element.items()], factor)

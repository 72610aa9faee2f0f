"""A sequence of superpositions: the type of every value in the language."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias, overload

from semdb.errors import SemdbError
from semdb.values.excerpts import notebook_html, notebook_text
from semdb.values.limits import check_size
from semdb.values.numbers import Number
from semdb.values.printing import value_text
from semdb.values.superposition import NOTHING, Ket, Superposition, add_into, adopt

Value: TypeAlias = "Sequence | Mapping[str, float] | str | Number | Iterable[Value]"


class Sequence:
    """An immutable list of superpositions. One whose only element is empty has no elements."""

    __slots__ = ("elements",)
    __array_ufunc__ = None  # so that a numpy number times this is a value, not an array
    elements: tuple[Superposition, ...]

    def __init__(self, elements: Iterable[Value] = ()) -> None:
        listed = [elements] if isinstance(elements, str | Mapping) else elements  # one value, not its letters or keys
        self.elements = concatenated([as_sequence(element) for element in listed]).elements

    def __iter__(self) -> Iterator[Superposition]:
        return iter(self.elements)

    def __len__(self) -> int:
        return len(self.elements)

    @overload
    def __getitem__(self, position: int) -> Superposition: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence: ...
    def __getitem__(self, position: int | slice) -> Superposition | Sequence:
        return sequence_of(self.elements[position]) if type(position) is slice else self.elements[position]

    def flatten(self) -> Superposition:
        """Add all the elements into one."""
        if len(self.elements) == 1:
            return self.elements[0]
        kets: dict[str, float] = {}
        for element in self.elements:
            add_into(kets, element.items())
        return adopt(kets)

    def first(self) -> Ket:
        """The first ket after flattening, or the empty label with coefficient 1."""
        elements = self.elements
        return (elements[0] if len(elements) == 1 else self.flatten()).first()

    def is_finite(self) -> bool:
        elements = self.elements
        return elements[0].is_finite() if len(elements) == 1 else all(element.is_finite() for element in elements)

    def scaled(self, factor: float) -> Sequence:
        return self if factor == 1 else sequence_of([element.scaled(factor) for element in self.elements])

    def __add__(self, other: Value) -> Sequence:
        """As `+` in the language: the right side's first element joins this one's last."""
        right = as_sequence(other).elements
        if not (self.elements and right):
            return self if self.elements else sequence_of(right)
        return sequence_of([*self.elements[:-1], self.elements[-1] + right[0], *right[1:]])

    def __radd__(self, other: Value) -> Sequence:
        return self if other == 0 else as_sequence(other) + self  # sum() starts from 0

    def __sub__(self, other: Value) -> Sequence:
        right = as_sequence(other).elements
        return self + sequence_of([-right[0], *right[1:]]) if right else self

    def __rsub__(self, other: Value) -> Sequence:
        return as_sequence(other) - self

    def __mul__(self, factor: float) -> Sequence:
        if not hasattr(factor, "__float__"):
            return NotImplemented
        return sequence_of([element * factor for element in self.elements])

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Sequence:
        return sequence_of([element / divisor for element in self.elements])

    def __neg__(self) -> Sequence:
        return self.scaled(-1.0)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mapping):
            return len(self.elements) <= 1 and self.flatten() == other
        return self.elements == other.elements if isinstance(other, Sequence) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.elements if len(self.elements) > 1 else self.flatten())

    def __repr__(self) -> str:
        return value_text(self.elements)

    def _repr_html_(self) -> str | None:
        return notebook_html(self.elements)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(notebook_text(self.elements))


def single(element: Superposition) -> Sequence:
    """The sequence of one element."""
    made = _new(Sequence)
    made.elements = (element,) if element else ()
    return made


def fresh(label: str, coefficient: float = 1.0) -> Sequence:
    """The sequence of one ket, unchecked."""
    made = _new(Sequence)
    made.elements = (adopt({label: coefficient}),) if label else ()
    return made


def sequence_of(elements: Iterable[Superposition]) -> Sequence:
    made = _new(Sequence)
    made.elements = tuple(elements)
    check_size(len(made.elements))
    return single(made.elements[0]) if len(made.elements) == 1 else made


def concatenated(values: Iterable[Sequence]) -> Sequence:
    """Put values one after another. An empty value leaves an empty element."""
    elements: list[Superposition] = []
    for value in values:
        elements += value.elements or (NOTHING,)
        check_size(len(elements))
    return sequence_of(elements)


class AlignedSum:
    """Adds sequences position by position."""

    __slots__ = ("_positions",)

    def __init__(self) -> None:
        self._positions: list[dict[str, float]] = []

    def add(self, value: Sequence, factor: float = 1.0) -> None:
        while len(self._positions) < len(value.elements):
            self._positions.append({})
        for kets, element in zip(self._positions, value.elements, strict=False):
            add_into(kets, element.items(), factor)

    def result(self) -> Sequence:
        return sequence_of(map(adopt, self._positions))


def ket(label: str | Number, coefficient: float = 1.0) -> Superposition:
    """The superposition of one ket: `2 * ket("fig") + ket("plum")`. A number is spelled as a label."""
    return Superposition(
        [(as_sequence(label).first()[0] if isinstance(label, int | float | Real) else label, coefficient)]
    )


def as_sequence(value: Any) -> Sequence:
    """Read a Python value: text or a number is a ket, a mapping a superposition, a list a sequence."""
    if type(value) is Sequence:
        return value
    if isinstance(value, Superposition):
        return single(value)
    if isinstance(value, Mapping):
        return single(Superposition(value))
    if isinstance(value, bool):
        return fresh("yes" if value else "no")
    if isinstance(value, set | frozenset):
        return single(Superposition((label, 1.0) for label in sorted(value, key=str)))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return Sequence(value)
    if isinstance(value, str) or hasattr(value, "__float__"):
        return fresh(str(value))
    raise SemdbError(f"expected a label, a mapping of labels to numbers, or a list of those, not {value!r}")


_new = object.__new__
EMPTY = sequence_of(())

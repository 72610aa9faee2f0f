"""What several families of operators need."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from semdb.values import Sequence, Superposition, fresh
from semdb.values.labels import COUNT, split_number
from semdb.values.numbers import Number, number_text
from semdb.values.superposition import NO_KET, Ket, add_into, adopt, summed

Item = TypeVar("Item")


def yes_no(answer: bool) -> str:
    return "yes" if answer else "no"


def number_label(number: Number | str) -> str:
    return COUNT + (number if isinstance(number, str) else number_text(number))


def fresh_kets(labels: Iterable[str | None]) -> Superposition:
    """Each label with coefficient 1, summed. None is skipped."""
    return summed((label, 1.0) for label in labels if label)


def kets_or_empty(sp: Superposition) -> Iterable[Ket]:
    """The kets, or the empty ket for operators that answer an empty element too."""
    return sp.items() or [NO_KET]


def per_ket(sp: Superposition, result: Callable[[str, float], Superposition]) -> Superposition:
    """Sum what each ket gives."""
    total: dict[str, float] = {}
    for label, c in sp.items():
        add_into(total, result(label, c).items())
    return adopt(total)


def positive(sp: Superposition) -> Superposition:
    return sp.where(lambda c: c > 0)


def number_of(label: str) -> Number | None:
    return split_number(label)[1]


def operator_kets(ops: Superposition) -> list[Ket]:
    """The names in `|op: name>` kets, with their coefficients. Other kets are ignored."""
    return [(label.removeprefix("op: "), c) for label, c in ops.items() if label.startswith("op: ")]


def one_each(sp: Superposition) -> Sequence:
    """Every ket as an element of its own."""
    return Sequence(fresh(label, c) for label, c in sp.items())


def span(size: int, first: int, last: int) -> tuple[int, int]:
    """The slice of items `first` to `last`, counting from 1, or from the end if negative."""
    first, last = (place if place >= 0 else size + 1 + place for place in (first, last))
    return min(max(first, 1) - 1, size), min(max(last, 0), size)


def positions(items: list[Item], first: int, last: int) -> list[Item]:
    return items[slice(*span(len(items), first, last))]


def sort_by_coefficient(sp: Superposition) -> Superposition:
    from semdb.values.vectors import by_coefficient

    return by_coefficient(sp)

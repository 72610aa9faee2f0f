"""A superposition: labels with coefficients, in order of arrival."""

from __future__ import annotations

import math
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from itertools import islice
from typing import Any

from semdb.errors import SemdbError
from semdb.values.excerpts import notebook_html, notebook_text
from semdb.values.limits import check_size
from semdb.values.printing import element_text

Ket = tuple[str, float]
NO_KET: Ket = ("", 1.0)
_KET_STEPS = 4


class Superposition(Mapping[str, float]):
    """An immutable mapping from label to coefficient, with `+`, `-` and `*`.

    It is a dict inside, which makes one-ket values cheap. Large results stay in arrays until
    something needs their labels: see `vectors.py`.
    """

    __slots__ = ("_kets", "_listed")
    __array_ufunc__ = None  # so that a numpy number times this is a value, not an array
    _kets: dict[str, float]
    _listed: list[Ket]

    def __init__(self, kets: Mapping[str, float] | Iterable[Ket] = ()) -> None:
        pairs = kets.items() if isinstance(kets, Mapping) else kets
        self._kets = summed(map(_checked, pairs))._kets

    def __getitem__(self, label: str) -> float:
        return self._kets[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kets)

    def __len__(self) -> int:
        return len(self._kets)

    def __contains__(self, label: object) -> bool:
        return label in self._kets

    def keys(self) -> KeysView[str]:
        return self._kets.keys()

    def values(self) -> ValuesView[float]:
        return self._kets.values()

    def items(self) -> ItemsView[str, float]:
        return self._kets.items()

    def to_dict(self) -> dict[str, float]:
        return self._kets.copy()

    def first(self) -> Ket:
        """The first ket, or the empty label with coefficient 1."""
        for pair in self._kets.items():
            return pair
        return NO_KET

    def by_position(self) -> list[Ket]:
        """The kets as a list, not to be changed. It is kept, so that picking from a large value is quick."""
        if not hasattr(self, "_listed"):
            self._listed = list(self._kets.items())
        return self._listed

    def reversed(self) -> Superposition:
        return adopt(dict(reversed(self._kets.items())))

    def sliced(self, start: int, stop: int) -> Superposition:
        return adopt(dict(islice(self._kets.items(), start, stop)))

    def cost(self) -> int:
        """What it took to make, in steps of a statement's budget."""
        for label in self._kets:
            size = len(label) // 64
            is_long_number = size > 8 and label[-500:].isdigit()  # reading one takes quadratic time
            return len(self._kets) * (_KET_STEPS + (size * size if is_long_number else size))
        return _KET_STEPS

    def total(self) -> float:
        return sum(self._kets.values(), 0.0)

    def is_finite(self) -> bool:
        return math.isfinite(sum(self._kets.values())) or all(map(math.isfinite, self._kets.values()))

    def scaled(self, factor: float) -> Superposition:
        return adopt({label: c * factor for label, c in self._kets.items()})

    def where(self, test: Callable[[Any], Any]) -> Superposition:
        """Keep the kets whose coefficient passes `test`, which may be handed a whole array."""
        return adopt({label: c for label, c in self._kets.items() if test(c)})

    def with_coefficients(self, change: Callable[[float], float]) -> Superposition:
        return adopt({label: float(change(c)) for label, c in self._kets.items()})

    def relabelled(self, change: Callable[[str], str | None]) -> Superposition:
        """Change each label. Kets that meet are summed; an empty label or None drops the ket."""
        kets: dict[str, float] = {}
        for label, c in self._kets.items():
            if new := change(label):
                kets[new] = kets[new] + c if new in kets else c
        return adopt(kets)

    def __add__(self, other: Mapping[str, float]) -> Superposition:
        if not isinstance(other, Mapping):
            return NotImplemented
        kets = self.to_dict()
        for label, c in Superposition(other).items():
            kets[label] = _checked((label, kets.get(label, 0.0) + c))[1]
        return adopt(kets)

    def __radd__(self, other: Mapping[str, float] | int) -> Superposition:
        if isinstance(other, Mapping):
            return Superposition(other) + self
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def __sub__(self, other: Mapping[str, float]) -> Superposition:
        return self + -Superposition(other) if isinstance(other, Mapping) else NotImplemented

    def __rsub__(self, other: Mapping[str, float]) -> Superposition:
        return Superposition(other) - self if isinstance(other, Mapping) else NotImplemented

    def __mul__(self, factor: float) -> Superposition:
        return Superposition(self.scaled(float(factor))) if hasattr(factor, "__float__") else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Superposition:
        if not hasattr(divisor, "__float__"):
            return NotImplemented
        return Superposition(self.with_coefficients(lambda c: c / float(divisor)))

    def __neg__(self) -> Superposition:
        return self.scaled(-1.0)

    def __hash__(self) -> int:
        return hash(frozenset(self._kets.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return adopt, (self._kets,)

    def __repr__(self) -> str:
        return element_text(self)

    def _repr_html_(self) -> str | None:
        return notebook_html([self])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(notebook_text([self]))


def adopt(kets: dict[str, float]) -> Superposition:
    """Wrap a dict without copying or checking it. It must hold floats and no empty label."""
    made = _new(Superposition)
    made._kets = kets
    return made


def summed(pairs: Iterable[Ket]) -> Superposition:
    """Add up kets in order, dropping empty labels."""
    kets: dict[str, float] = {}
    add_into(kets, pairs)
    kets.pop("", None)
    return adopt(kets)


def add_into(kets: dict[str, float], pairs: Iterable[Ket], factor: float = 1.0) -> None:
    for label, c in pairs:
        kets[label] = kets[label] + c * factor if label in kets else c * factor
    check_size(len(kets))


def _checked(pair: Ket) -> Ket:
    try:
        label, coefficient = () if isinstance(pair, str) else pair
    except (TypeError, ValueError):
        raise SemdbError(f"expected a label with its coefficient, not {pair!r}; ket(label) makes one ket") from None
    if not isinstance(label, str):
        raise SemdbError(f"a label must be text, not {label!r}")
    try:
        if math.isfinite(coefficient):
            return str(label), float(coefficient)
    except (TypeError, OverflowError):
        pass
    raise SemdbError(f"the coefficient of |{label}> must be a finite number, not {coefficient!r}")


_new = object.__new__
NOTHING = adopt({})

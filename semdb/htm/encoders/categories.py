"""The encoder of things that are either the same or unrelated."""

from collections.abc import Iterable

import numpy as np

from semdb.checks import whole
from semdb.errors import SemdbError, did_you_mean
from semdb.htm.checks import MAX_BITS
from semdb.htm.encoders.base import MAX_SIZE, Encoder
from semdb.htm.sdr import Indices

Symbol = str | int


def as_symbol(value: object) -> Symbol:
    """Return text or a whole number as the plain Python value, which JSON can hold."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, float) and plain.is_integer():  # as a column of numbers is often read
        return int(plain)
    if not isinstance(plain, str | int):
        raise SemdbError(f"a symbol must be text or a whole number, not {value!r}")
    return plain


class CategoryEncoder(Encoder):
    """Each category has `on_bits` bits of its own."""

    kind = "category"

    def __init__(self, categories: Iterable[Symbol], *, on_bits: int = 21) -> None:
        if isinstance(categories, str) or not isinstance(categories, Iterable):
            raise SemdbError(f"categories must be a list, not {categories!r}")
        symbols = [as_symbol(category) for category in categories]
        if isinstance(categories, set | frozenset):  # a set's order differs from process to process
            symbols.sort(key=repr)
        self.categories = tuple(dict.fromkeys(symbols))
        if not self.categories:
            raise SemdbError("a category encoder needs at least one category")
        self.on_bits = whole("on_bits", on_bits, 1, MAX_BITS)
        self.size = whole("categories times on_bits", len(self.categories) * self.on_bits, 1, MAX_SIZE)
        self._rows = {category: row for row, category in enumerate(self.categories)}
        self._all_bits = np.arange(self.size, dtype=np.int32)

    def __contains__(self, value: object) -> bool:
        return value in self._rows

    def _bits(self, value: Symbol) -> Indices:
        try:
            first = self._rows[value] * self.on_bits
        except (KeyError, TypeError):
            hint = did_you_mean(str(value), (name for name in self.categories if isinstance(name, str)))
            raise SemdbError(f"{value!r} is not one of the encoder's categories{hint}") from None
        return self._all_bits[first : first + self.on_bits]

"""A ket's weight, hidden from a test about its label and shown to a test about its coefficient.

A filter hands each ket to its test with a coefficient that equals 1 and remembers the weight. That coefficient goes
wherever the ket itself goes, through any rules, and all that is worked out from it has plain coefficients.
"""

from __future__ import annotations

from typing import ClassVar

from semdb.values.superposition import Superposition, adopt


class HiddenWeight(float):
    __slots__ = ("weight",)
    weight: float
    # How often a built-in has looked for one. By this a test that ran on arrays, which hold none, is run again.
    looks: ClassVar[int] = 0

    def __new__(cls, weight: float) -> HiddenWeight:
        one = super().__new__(cls, 1.0)
        one.weight = weight
        return one


def with_own_weight(sp: Superposition) -> Superposition:
    """For a built-in that is about coefficients: the ket under test with its weight, and any other value as it is."""
    if len(sp) != 1:
        return sp
    HiddenWeight.looks += 1
    label, c = sp.first()
    return adopt({label: c.weight}) if isinstance(c, HiddenWeight) else sp

"""Compiled code and the store keep a lone ket such as `|36>` as the Python number that spells its label."""

from semdb.values.labels import SEPARATOR
from semdb.values.numbers import PLAIN_DIGITS, Number, number_text, parse_number
from semdb.values.sequence import Sequence, fresh

Unboxed = Sequence | int | float
YES, NO = fresh("yes"), fresh("no")
LARGEST = 10**PLAIN_DIGITS  # `str` spells any smaller number
_NUMBER_STARTS = frozenset("-0123456789")


def boxed(value: Unboxed) -> Sequence:
    return value if type(value) is Sequence else fresh(str(value))


def of_label(label: str, coefficient: float = 1.0) -> Unboxed:
    """One ket. `|007>` and `|2.50>` stay boxed, since no number spells them so."""
    if label[:1] in _NUMBER_STARTS and coefficient == 1 and len(label) < PLAIN_DIGITS and SEPARATOR not in label:
        number = parse_number(label)
        if number is not None and str(number) == label:
            return number
    return fresh(label, coefficient)


def of_number(number: Number) -> Unboxed:
    return number if -LARGEST < number < LARGEST else fresh(number_text(number))


def unboxed(value: Sequence) -> Unboxed:
    if len(value.elements) == 1 and len(kets := value.elements[0]) == 1:
        return of_label(*kets.first())
    return value


def first_label(value: Unboxed) -> str:
    return value.first()[0] if type(value) is Sequence else str(value)

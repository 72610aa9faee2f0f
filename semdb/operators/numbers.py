"""Numbers in labels"""

import math
from collections.abc import Callable
from operator import add, mod, mul, sub, truediv
from typing import Any

from semdb.errors import SemdbError
from semdb.language.parameters import Divisor
from semdb.language.registry import function, operator
from semdb.operators.common import fresh_kets, kets_or_empty, number_of, one_each, yes_no
from semdb.values import EMPTY, NOTHING, Sequence, Superposition, fresh
from semdb.values.labels import split_number
from semdb.values.limits import check_digits, check_label_length, check_size
from semdb.values.numbers import Number, just_below, number_text, short_form
from semdb.values.superposition import adopt, summed

_NEAR = 0.0001
_RANGE_SLACK = 1e-7


def _calculated(sp: Superposition, change: Callable[[Number], Number]) -> Superposition:
    def relabel(label: str) -> str:
        prefix, number = split_number(label)
        return label if number is None else prefix + number_text(change(number))

    return sp.relabelled(relabel)


def _tested(sp: Superposition, test: Callable[[Number], bool]) -> Superposition:
    return fresh_kets(yes_no(test(number)) for number in map(number_of, sp) if number is not None)


@operator("plus")
def plus(sp: Superposition, amount: Number) -> Superposition:
    """Add to each numeric label. Integers stay exact; other labels are unchanged.

    sa: plus[1] |age: 36>
    |age: 37>
    """
    return _calculated(sp, lambda number: number + amount)


@operator("minus")
def minus(sp: Superposition, amount: Number) -> Superposition:
    """Subtract from each numeric label.

    sa: minus[0.5] |3>
    |2.5>
    """
    return _calculated(sp, lambda number: number - amount)


@operator("times-by", "times")
def times_by(sp: Superposition, factor: Number) -> Superposition:
    """Multiply each numeric label.

    sa: times-by[9/5] |20>
    |36.0>
    """
    return _calculated(sp, lambda number: number * factor)


@operator("divide-by")
def divide_by(sp: Superposition, divisor: Divisor) -> Superposition:
    """Divide each numeric label, giving a float.

    sa: divide-by[2] |7>
    |3.5>
    """
    return _calculated(sp, lambda number: number / divisor)


@operator("int-divide-by")
def int_divide_by(sp: Superposition, divisor: Divisor) -> Superposition:
    """Divide each numeric label, rounding down.

    sa: int-divide-by[2] |7>
    |3>
    """
    return _calculated(sp, lambda number: number // divisor)


@operator("mod")
def remainder(sp: Superposition, divisor: Divisor) -> Superposition:
    """The remainder of each numeric label, with the sign of `divisor`.

    sa: mod[5] |17>
    |2>
    """
    return _calculated(sp, lambda number: number % divisor)


@operator("round")
def round_to(sp: Superposition, places: int) -> Superposition:
    """Round each numeric label to this many decimal places.

    sa: round[2] |3.14159>
    |3.14>
    """
    check_digits(-places)
    return _calculated(sp, lambda number: round(number, places))


def _power(base: Number, exponent: Number) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 0:
        check_digits(min(exponent, 10**9) * math.log10(abs(base)))
    if base < 0 and exponent != int(exponent):
        raise SemdbError("a negative number has no fractional power")
    return base**exponent


_SIGNS: dict[str, Callable[[Number, Number], Any]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
    "%": mod,
    "^": _power,
}


@function("arithmetic")
def arithmetic(a: str, sign: str, b: str) -> Sequence:
    """Apply one of `+ - * / % ^` to two numeric labels of one category. Empty if that cannot be done.

    sa: arithmetic(|km: 6>, |*>, |km: 7>)
    |km: 42>
    """
    (prefix, left), (other_prefix, right) = split_number(a), split_number(b)
    if left is None or right is None or prefix != other_prefix or sign not in _SIGNS:
        return EMPTY
    try:
        return fresh(prefix + number_text(_SIGNS[sign](left, right)))
    except ZeroDivisionError:
        return EMPTY


@function("range")
def number_range(first: str, last: str, step: str = "1") -> Superposition:
    """The numbers from `first` to `last`, in steps of 1 or `step`.

    sa: range(|year: 2000>, |year: 2020>, |10>)
    |year: 2000> + |year: 2010> + |year: 2020>
    """
    (prefix, start), (other_prefix, stop), stride = split_number(first), split_number(last), number_of(step)
    if stride == 0:
        raise SemdbError("the step of a range cannot be 0")
    if start is None or stop is None or stride is None or prefix != other_prefix:
        return NOTHING
    if isinstance(start, int) and isinstance(stop, int) and isinstance(stride, int):
        count = max((stop - start) // stride + 1, 0)
        check_size(count)
        check_label_length(count * (len(first) - 20))  # only labels of unusual length count
        texts = list(map(str if len(first + last) < 100 else number_text, range(start, start + count * stride, stride)))
    else:
        steps = (stop - start) / stride + min(_RANGE_SLACK / abs(stride), 0.01)
        check_size(steps)
        places = max(3, _decimal_places(start), _decimal_places(stride))
        values = [round(start + n * stride, places) for n in range(math.floor(max(steps, -1)) + 1)]
        texts = [str(int(value)) if value == int(value) else str(value) for value in values]
    return adopt(dict.fromkeys([prefix + text for text in texts] if prefix else texts, 1.0))


def _decimal_places(number: Number) -> int:
    """How many places a step needs. An endless fraction such as 1/3 needs three significant digits."""
    mantissa, exponent = f"{float(number):.11e}".split("e")
    decimals = len(mantissa.rstrip("0").partition(".")[2])
    return (decimals if decimals < 11 else 2) - int(exponent)


@function("srange")
def sequence_range(first: str, last: str, step: str = "1") -> Sequence:
    """`range`, with one element for each number.

    sa: srange(|3>, |1>, |-1>)
    |3> . |2> . |1>
    """
    return one_each(number_range(first, last, step))


@operator("is-greater-than")
def is_greater_than(sp: Superposition, limit: Number) -> Superposition:
    """Is each numeric label above `limit`? Other labels give nothing.

    sa: is-greater-than[17] |age: 36>
    |yes>
    """
    return _tested(sp, lambda number: number > limit)


@operator("is-greater-equal-than")
def is_greater_equal_than(sp: Superposition, limit: Number) -> Superposition:
    """Is each numeric label at least `limit`?

    sa: is-greater-equal-than[18] |age: 18>
    |yes>
    """
    return _tested(sp, lambda number: number >= limit)


@operator("is-less-than")
def is_less_than(sp: Superposition, limit: Number) -> Superposition:
    """Is each numeric label below `limit`?

    sa: is-less-than[18] |age: 18>
    |no>
    """
    return _tested(sp, lambda number: number < limit)


@operator("is-less-equal-than")
def is_less_equal_than(sp: Superposition, limit: Number) -> Superposition:
    """Is each numeric label at most `limit`?

    sa: is-less-equal-than[18] |age: 18>
    |yes>
    """
    return _tested(sp, lambda number: number <= limit)


@operator("is-equal")
def is_equal(sp: Superposition, value: Number) -> Superposition:
    """Is each numeric label within 0.0001 of `value`?

    sa: is-equal[2] |2.0>
    |yes>
    """
    return _tested(sp, lambda number: abs(number - value) <= _NEAR)


@operator("is-in-range")
def is_in_range(sp: Superposition, low: Number, high: Number) -> Superposition:
    """Is each numeric label from `low` to `high`?

    sa: is-in-range[13,19] |age: 36>
    |no>
    """
    return _tested(sp, lambda number: low <= number <= high)


@operator("is-mod")
def is_mod(sp: Superposition, divisor: Divisor) -> Superposition:
    """Is each label a multiple of `divisor`? Anything else, even an empty element, gives no.

    sa: is-mod[3] |12>
    |yes>
    """

    def divides(number: Number) -> bool:
        rest = abs(number % divisor)
        return rest <= _NEAR or (isinstance(rest, float) and rest >= just_below(abs(divisor)))  # 0.3 % 0.1 is 0.0999...

    numbers = [number_of(label) for label, _ in kets_or_empty(sp)]
    return fresh_kets(yes_no(number is not None and divides(number)) for number in numbers)


@operator("to-comma-number")
def to_comma_number(sp: Superposition) -> Superposition:
    """Put thousands commas in each numeric label.

    sa: to-comma-number |people: 8250000>
    |people: 8,250,000>
    """
    from decimal import Decimal

    def relabel(label: str) -> str:
        prefix, number = split_number(label)
        return label if number is None else f"{prefix}{Decimal(number) if isinstance(number, int) else number:,}"

    return sp.relabelled(relabel)


@operator("smooth")
def smooth(sp: Superposition, distance: Number) -> Superposition:
    """Spread each numeric label over itself and its two neighbours at `distance`.

    sa: smooth[1] 4|10>
    |9> + 2|10> + |11>
    """
    numeric = [(*split_number(label), c) for label, c in sp.items()]
    return summed(
        (prefix + short_form(number + side * distance), c * share)
        for prefix, number, c in numeric
        if number is not None
        for side, share in ((-1, 0.25), (0, 0.5), (1, 0.25))
    )


@operator("Gaussian")
def gaussian(sp: Superposition, sigma: Divisor) -> Superposition:
    """Spread each label of digits over the integers within 9 sigma², fading as exp(-distance / 2 sigma²).

    sa: Gaussian[0.4] |10>
    0.044|9> + |10> + 0.044|11>
    """
    variance = float(sigma) ** 2
    check_size(18 * variance * len(sp))
    reach = math.floor(9 * variance + 1e-9)
    fades = [(d, math.exp(-abs(d) / (2 * variance)) if d else 1.0) for d in range(-reach, reach + 1)]
    numeric = [(*split_number(label), label, c) for label, c in sp.items()]
    return summed(
        (prefix + number_text(number + d), c * fade)
        for prefix, number, label, c in numeric
        if number is not None and label[len(prefix) :].isdigit()
        for d, fade in fades
    )

"""Numbers in labels"""

import math
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import chain, product, starmap
from operator import add, mod, mul, sub, truediv
from typing import Any

from semdb.errors import SemdbError
from semdb.language.account import Account
from semdb.language.dialects import SW, Dialect
from semdb.language.engine import Engine
from semdb.language.parameters import Divisor
from semdb.language.registry import BUILTINS, Implementation, NumberOperator, function, number_operator, operator
from semdb.language.syntax import Parameter
from semdb.operators.common import fresh_kets, kets_or_empty, number_of, one_each, yes_no
from semdb.values import EMPTY, NOTHING, Sequence, Superposition, fresh
from semdb.values.durations import duration_label
from semdb.values.labels import COUNT, SEPARATOR, split_number, value_part
from semdb.values.limits import check_digits, check_label_length, check_size
from semdb.values.numbers import Number, just_below, number_text, power, short_form, whole_if_exact
from semdb.values.superposition import adopt, summed
from semdb.values.times import temporal
from semdb.values.unboxed import LARGEST, Unboxed, first_label

_NEAR = 0.0001  # the language counts numbers that are so close as equal
_RANGE_SLACK = 1e-7  # so that rounding does not lose a range's last number


class _ScalingOperator(NumberOperator):
    """It changes durations as it does numbers."""

    def bind(
        self, engine: Account, written: tuple[Parameter, ...], dialect: Dialect = SW
    ) -> Callable[[Unboxed], Unboxed]:
        on_numbers, parameters = super().bind(engine, written, dialect), self._converted(written)

        def relabel(label: str) -> str:
            if isinstance(duration := temporal(label), timedelta):
                return duration_label(self.implementation(duration, *parameters))
            return first_label(on_numbers(fresh(label)))

        def apply(value: Unboxed) -> Unboxed:
            if type(value) is Sequence and any(x[-1].isalpha() and temporal(x) is not None for sp in value for x in sp):
                return on_labels(value)
            return on_numbers(value)

        on_labels = self._on_values(engine, lambda sp: sp.relabelled(relabel))
        return apply


def _scaling_operator(*names: str) -> Callable[[Implementation], Implementation]:
    def register(implementation: Implementation) -> Implementation:
        BUILTINS.operators.update(dict.fromkeys(names, _ScalingOperator(names, implementation)))
        return implementation

    return register


@number_operator("plus", keeps_ints=True)
def plus(number: Number, amount: Number) -> Number:
    """Add `amount` to the number in each label.

    A category such as `age: ` is kept, and a label that is not a number is unchanged. Whole numbers
    stay exact, however large they are.

    sa: plus[1] |age: 36>
    |age: 37>
    """
    return number + amount


@number_operator("minus", keeps_ints=True)
def minus(number: Number, amount: Number) -> Number:
    """Subtract `amount` from the number in each label.

    sa: minus[0.5] |3>
    |2.5>
    """
    return number - amount


@_scaling_operator("times-by", "times")
def times_by(number: Number, factor: Number) -> Number:
    """Multiply the number or duration in each label by `factor`.

    sa: times-by[9/5] |20>
    |36.0>
    """
    return number * factor


@_scaling_operator("divide-by")
def divide_by(number: Number, divisor: Divisor) -> Number:
    """Divide the number or duration in each label by `divisor`.

    A number comes out with a decimal point even if it is whole. For a whole result, use
    `int-divide-by`.

    sa: divide-by[2] |7>
    |3.5>
    """
    return number / divisor


@number_operator("int-divide-by", keeps_ints=True)
def int_divide_by(number: Number, divisor: Divisor) -> Number:
    """Divide the number in each label by `divisor`, and round down to a whole number.

    sa: int-divide-by[2] |7>
    |3>
    """
    return number // divisor


@number_operator("mod", keeps_ints=True)
def remainder(number: Number, divisor: Divisor) -> Number:
    """Give the remainder when the number in each label is divided by `divisor`.

    The remainder has the same sign as `divisor`.

    sa: mod[5] |17>
    |2>
    """
    return number % divisor


@number_operator("round")
def round_to(number: Number, places: int) -> Number:
    """Round the number in each label to `places` decimal places.

    A number exactly halfway goes to the even neighbour, so 2.5 rounds to 2.0 and 3.5 to 4.0. A negative
    `places` rounds to tens, hundreds and so on. A label that is not a number is unchanged.

    sa: round[2] |3.14159>
    |3.14>
    """
    check_digits(-places)
    return round(number, places)


@_scaling_operator("abs")
def absolute(number: Number) -> Number:
    """Give the absolute value of the number or duration in each label.

    sa: abs |-3>
    |3>
    """
    return abs(number)


@number_operator("floor")
def floor(number: Number) -> Number:
    """Round each numeric label down to a whole number.

    sa: floor |-2.5>
    |-3>
    """
    return math.floor(number)


@number_operator("ceiling")
def ceiling(number: Number) -> Number:
    """Round each numeric label up to a whole number.

    sa: ceiling |2.5>
    |3>
    """
    return math.ceil(number)


@number_operator("sqrt")
def square_root(number: Number) -> Number:
    """Give the square root of the number in each label.

    sa: sqrt |49>
    |7>
    """
    if number < 0:
        raise SemdbError("a negative number has no square root")
    return (
        root
        if isinstance(number, int) and (root := math.isqrt(number)) ** 2 == number
        else whole_if_exact(math.sqrt(number))
    )


@number_operator("log")
def logarithm(number: Number, base: Number = math.e) -> Number:
    """Give the logarithm of the number in each label, to `base`. Without `base` it is the natural logarithm.

    sa: log[10] |1000>
    |3>
    """
    if number <= 0 or base <= 0 or base == 1:
        raise SemdbError("a logarithm needs a number above 0, and a base above 0 that is not 1")
    result = math.log(number, base)
    return round(result) if abs(result - round(result)) < 1e-9 and base ** round(result) == number else result


_SIGNS: dict[str, Callable[[Number, Number], Any]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
    "%": mod,
    "^": power,
}


@function("arithmetic", pure=True)
def arithmetic(engine: Engine, a: Unboxed, sign: Unboxed, b: Unboxed) -> Unboxed:
    """Calculate with the numbers `a` and `b`, where `sign` is a ket that holds one of `+ - * / % ^`.

    The result is empty if the labels are not numbers of the same category, or if it would divide by
    zero. It is shorter to write the sign between the kets, as in `|6> ** |7>`.

    sa: arithmetic(|km: 6>, |*>, |km: 7>)
    |km: 42>
    """
    calculate, prefix = _SIGNS.get(sign if isinstance(sign, str) else first_label(sign)), ""
    left: Any = a
    right: Any = b
    if type(a) is not int or type(b) is not int:
        labels = first_label(a), first_label(b)
        engine.paid(fresh(max(labels, key=len)))
        (prefix, left), (other, right) = map(split_number, labels)
        if left is None or right is None or (prefix != other and {prefix, other} != {"", COUNT}):
            engine.note(
                "arithmetic gave nothing, as it needs numbers of one category, not |{:.60}> and |{:.60}>".format(
                    *labels
                )
            )
            return EMPTY
        prefix *= prefix == other
    if calculate is None:
        engine.note(f"arithmetic gave nothing, as its sign is one of {' '.join(_SIGNS)}, not |{first_label(sign):.60}>")
        return EMPTY
    try:
        result = calculate(left, right)
    except ZeroDivisionError:
        engine.note("arithmetic gave nothing, as it would divide by zero")
        return EMPTY
    return result if not prefix and -LARGEST < result < LARGEST else engine.paid(fresh(prefix + number_text(result)))


@function("range", pure=True)
def number_range(engine: Engine, first: str, last: str, step: str = "1") -> Superposition:
    """Give a ket for each number from `first` to `last`, including both.

    The numbers go up by 1, or by `step` if you give it. To count down, give a negative `step`.

    sa: range(|year: 2000>, |year: 2020>, |10>)
    |year: 2000> + |year: 2010> + |year: 2020>
    """
    (prefix, start), (other_prefix, stop), stride = split_number(first), split_number(last), number_of(step)
    prefix, other_prefix = ("", "") if {prefix, other_prefix} == {"", COUNT} else (prefix, other_prefix)
    if stride == 0:
        raise SemdbError("the step of a range cannot be 0")
    if start is None or stop is None or stride is None or prefix != other_prefix:
        engine.note(f"a range needs numbers of one category, not |{first:.60}> to |{last:.60}> by |{step:.60}>")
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


@function("srange", pure=True)
def sequence_range(engine: Engine, first: str, last: str, step: str = "1") -> Sequence:
    """Give the numbers from `first` to `last` as a sequence, where `range` gives a superposition.

    sa: srange(|3>, |1>, |-1>)
    |3> . |2> . |1>
    """
    return one_each(number_range(engine, first, last, step))


@number_operator("is-greater-than")
def is_greater_than(number: Number, limit: Number) -> bool:
    """Is each numeric label above `limit`? Other labels give nothing.

    sa: is-greater-than[17] |age: 36>
    |yes>
    """
    return number > limit


@number_operator("is-greater-equal-than")
def is_greater_equal_than(number: Number, limit: Number) -> bool:
    """Is each numeric label at least `limit`?

    sa: is-greater-equal-than[18] |age: 18>
    |yes>
    """
    return number >= limit


@number_operator("is-less-than")
def is_less_than(number: Number, limit: Number) -> bool:
    """Is each numeric label below `limit`?

    sa: is-less-than[18] |age: 18>
    |no>
    """
    return number < limit


@number_operator("is-less-equal-than")
def is_less_equal_than(number: Number, limit: Number) -> bool:
    """Is each numeric label at most `limit`?

    sa: is-less-equal-than[18] |age: 18>
    |yes>
    """
    return number <= limit


@number_operator("is-equal")
def is_equal(number: Number, value: Number) -> bool:
    """Is each numeric label within 0.0001 of `value`?

    sa: is-equal[2] |2.0>
    |yes>
    """
    return abs(number - value) <= _NEAR


@number_operator("is-in-range")
def is_in_range(number: Number, low: Number, high: Number) -> bool:
    """Is each numeric label between `low` and `high`, including both?

    sa: is-in-range[13,19] |age: 36>
    |no>
    """
    return (low <= number) & (number <= high)


@operator("is-mod")
def is_mod(sp: Superposition, divisor: Divisor) -> Superposition:
    """Test whether the number in each label is a multiple of `divisor`.

    An empty input, or a label that is not a number, gives `|no>`.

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
    """Blur each number, by sharing its coefficient with the numbers `distance` below and above it.

    The number keeps half of its coefficient, and each neighbour gets a quarter. Kets that are not
    numbers are dropped.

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
    """Blur each whole number over the numbers near it, so that close numbers become similar.

    The number keeps its coefficient, and a neighbour at distance d gets that times exp(-d / (2
    sigma²)). Neighbours further away than 9 sigma² are left out. A ket that is not a whole number of 0
    or more is dropped.

    sa: Gaussian[0.4] |10>
    0.044|9> + |10> + 0.044|11>
    """
    return spread(sp, sigma, lambda label: (last := value_part(label)).isdigit() and last.isascii())


def spread(sp: Superposition, sigma: Number, axes: Callable[[str], int]) -> Superposition:
    """`axes` tells how many of the parts at a label's end are integer coordinates."""
    variance = float(sigma) ** 2
    check_size(18 * variance * len(sp))
    reach = math.floor(9 * variance + 1e-9)
    steps, counts = range(-reach, reach + 1), {label: count for label in sp if (count := axes(label))}
    check_size(sum(len(steps) ** min(count, 64) for count in counts.values()))
    fades = {
        count: [math.exp(-math.hypot(*d) / (2 * variance)) if any(d) else 1.0 for d in product(steps, repeat=count)]
        for count in set(counts.values())
    }

    def around(label: str, count: int) -> Iterator[tuple[str, float]]:
        parts, c = label.rsplit(SEPARATOR, count), sp[label]
        near = [[number_text((number_of(part) or 0) + d) for d in steps] for part in parts[-count:]]
        labels = map(SEPARATOR.join, product(*[[part] for part in parts[:-count]], *near))
        return zip(labels, [c * fade for fade in fades[count]], strict=True)

    return summed(chain.from_iterable(starmap(around, counts.items())))

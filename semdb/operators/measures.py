"""Measure a value"""

import math
from heapq import nlargest

from semdb.language.registry import operator
from semdb.operators.common import number_label, yes_no
from semdb.values import Sequence, Superposition, fresh
from semdb.values.hidden_weights import with_own_weight
from semdb.values.numbers import just_above, parse_number, short_form


@operator("how-many", "count", quick=True)
def how_many(sp: Superposition) -> Sequence:
    """Count the kets, whatever their coefficients.

    To add up the coefficients, use `measure-currency`. To count the elements of a sequence, use
    `show-many`.

    sa: how-many (|ant> + 5|bee>)
    |number: 2>
    """
    return fresh(number_label(len(sp)))


@operator("measure-currency", "count-sum")
def measure_currency(sp: Superposition) -> Sequence:
    """Add up the coefficients of the kets, to give their total weight.

    To add up numbers that are in labels, use `sum-of`.

    sa: measure-currency (|ant> + 5|bee>)
    |number: 6>
    """
    return fresh(number_label(_finite_short_form(with_own_weight(sp).total())))


@operator("product")
def product(sp: Superposition) -> Sequence:
    """Multiply the coefficients of all the kets together.

    sa: product (2|ant> + 3|bee>)
    |number: 6.0>
    """
    return fresh(number_label(math.prod(with_own_weight(sp).values(), start=1.0)))


@operator("do-you-know", quick=True)
def do_you_know(value: Sequence) -> Sequence:
    """Test whether there is an answer: give `|no>` if the input is empty, and `|yes>` otherwise.

    sa: age |Ann> => |36>
    sa: do-you-know age |Bo>
    |no>
    """
    return fresh(yes_no(bool(value)))


@operator("is-coeff-greater-than")
def is_coeff_greater_than(sp: Superposition, threshold: float) -> Sequence:
    """Is any coefficient above `threshold`?

    sa: is-coeff-greater-than[4] (|ant> + 5|bee>)
    |yes>
    """
    return fresh(yes_no(max(with_own_weight(sp).values(), default=-math.inf) > just_above(threshold)))


@operator("discrimination", "discrim")
def discrimination(sp: Superposition) -> Sequence:
    """Measure how far the largest coefficient is ahead of the second largest.

    The difference is given as the coefficient of the blank ket `| >`.

    sa: discrimination (2|ant> + 9|bee> + |cat>)
    7| >
    """
    best, second = [*nlargest(2, sp.values()), 0.0, 0.0][:2]
    return fresh(" ", best - second)


@operator("merge-value")
def merge_value(value: Sequence) -> Sequence:
    """Add up the labels that are numbers, each times its coefficient.

    sa: merge-value (2|10> + |3> + |ant>)
    |23>
    """
    terms = [(parse_number(label), c) for label, c in value.flatten().items()]
    total = sum(number * (int(c) if c.is_integer() else c) for number, c in terms if number is not None)
    return fresh(_finite_short_form(total))


def _finite_short_form(number: float) -> str:
    if isinstance(number, float) and not math.isfinite(number):
        raise OverflowError
    return short_form(number)

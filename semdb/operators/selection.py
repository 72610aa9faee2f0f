"""Select and sort kets"""

from collections.abc import Callable, Collection
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Count, Formula, Op
from semdb.language.registry import function, operator
from semdb.operators.asking import Question, Unweighted
from semdb.operators.common import number_of, positive, sort_by_coefficient, span
from semdb.operators.sequences import sdrop
from semdb.values import NOTHING, Sequence, Superposition
from semdb.values.hidden_weights import with_own_weight
from semdb.values.labels import is_true, natural_key
from semdb.values.numbers import Number, just_above, just_below
from semdb.values.ordering import sort_keys
from semdb.values.sequence import sequence_of
from semdb.values.superposition import adopt
from semdb.values.unboxed import Unboxed, boxed, first_label

if TYPE_CHECKING:
    from semdb.language.columns import Column


def _with_coefficient(sp: Superposition, test: Callable[[Any], Any]) -> Superposition:
    """The kets whose coefficient passes. A hidden weight is tested, and stays hidden."""
    kept = with_own_weight(sp).where(test)
    return sp if len(kept) == len(sp) else kept


@operator("drop")
def drop(sp: Superposition) -> Superposition:
    """Keep the kets whose coefficient is above 0.

    sa: drop (|ant> + 0|bee> - |cat>)
    |ant>
    """
    return _with_coefficient(sp, lambda c: c > 0)


@operator("drop-below")
def drop_below(sp: Superposition, threshold: float) -> Superposition:
    """Keep the kets whose coefficient is at least `threshold`.

    sa: drop-below[2] (|ant> + 2|bee> + 5|cat>)
    2|bee> + 5|cat>
    """
    least = just_below(threshold)
    return _with_coefficient(sp, lambda c: c >= least)


@function("drop-below")
def drop_below_value(threshold: str, *, given: Sequence) -> Sequence:
    """Keep the input's kets whose coefficient is at least `threshold`, which can be computed.

    It does the same as `drop-below[threshold]`, but the threshold is a ket such as `|2>`, or any
    expression that gives one.

    sa: pass-mark |exam> => |2>
    sa: drop-below(pass-mark |exam>) (|ant> + 5|cat>)
    5|cat>
    """
    least = threshold_in(threshold)
    return sequence_of(drop_below(element, least) for element in given)


def threshold_in(label: str) -> float:
    if (number := number_of(label)) is None:
        raise SemdbError(f"the threshold must be a number such as |0.5>, not |{label}>")
    return float(number)


@operator("drop-above")
def drop_above(sp: Superposition, threshold: float) -> Superposition:
    """Keep the kets whose coefficient is at most `threshold`.

    sa: drop-above[2] (|ant> + 2|bee> + 5|cat>)
    |ant> + 2|bee>
    """
    most = just_above(threshold)
    return _with_coefficient(sp, lambda c: c <= most)


@operator("select", quick=True)
def select(sp: Superposition, first: int, last: int) -> Superposition:
    """Keep the kets from position `first` to position `last`, including both.

    Positions count from 1. A negative position counts from the end, so -1 is the last ket. To select
    elements of a sequence, use `sselect`.

    sa: select[2,-1] (|ant> + |bee> + |cat>)
    |bee> + |cat>
    """
    return sp.sliced(*span(len(sp), first, last))


@operator("top")
def top(sp: Superposition, count: Count) -> Superposition:
    """Keep the `count` kets that have the largest coefficients.

    Kets that tie for the last place are all kept, so the result can hold more than `count`. The kets
    stay in their original order; put `coeff-sort` in front to see the largest first.

    sa: top[2] (2|ant> + |bee> + 5|cat>)
    2|ant> + 5|cat>
    """
    if not (sp and count):
        return NOTHING
    least = just_below(nlargest(count, sp.values())[-1])
    return sp.where(lambda c: c >= least)


@operator("reverse")
def reverse(sp: Superposition) -> Superposition:
    """Reverse the order of the kets.

    sa: reverse (|ant> + 2|bee>)
    2|bee> + |ant>
    """
    return sp.reversed()


@operator("coeff-sort")
def coeff_sort(sp: Superposition) -> Superposition:
    """Sort the kets by their coefficients, with the largest first.

    sa: coeff-sort (|ant> + 3|bee> + 2|cat>)
    3|bee> + 2|cat> + |ant>
    """
    return sort_by_coefficient(sp)


@operator("ket-sort")
def ket_sort(sp: Superposition) -> Superposition:
    """Sort the kets into alphabetical order of their labels, ignoring case.

    Digits within a label are compared as whole numbers, so `x2` comes before `x10`. To sort negative
    numbers or decimals by size, use `sort-by[|_self>]`.

    sa: ket-sort (|x10> + |X2> + |a>)
    |a> + |X2> + |x10>
    """
    return adopt({label: sp[label] for label in sorted(sp, key=natural_key)})


@operator("sort-by", pure=True)
def sort_by(engine: Engine, sp: Superposition, op: Op) -> Superposition:
    """Sort, or order, the kets by the value that `op` gives for each, with the smallest first.

    Times, durations and numbers of the same category are compared by size. Any other values are
    compared alphabetically, as in `ket-sort`. Kets for which `op` gives nothing come first. Put
    `reverse` in front to get the largest first.

    sa: legs |ant> => |6>
    sa: legs |cat> => |4>
    sa: sort-by[legs] (|ant> + |cat>)
    |cat> + |ant>
    """
    if isinstance(op, Formula) and op.is_chain:
        return sorted_by(Question(engine, op), sp)
    ordered = sorted_by(key := Unweighted(engine, op), sp)
    key.finish()
    return ordered


def sorted_by(key: Question, sp: Superposition) -> Superposition:
    if column := key.column(sp):
        import numpy as np

        numbers, categories = column.numbers(vocabulary := key.engine.context.vocabulary)
        if not (column.odd or np.isnan(numbers).any() or np.ptp(categories)):
            return vocabulary.ordered(sp, numbers)
        answers = column.values(vocabulary, np.arange(len(sp)))
    else:
        answers = [key.ask(label, c) for label, c in sp.items()]
    texts = [first_label(answer) for answer in answers]
    keys = sort_keys(texts)
    kets = list(sp.items())
    return adopt(dict(kets[place] for place in sorted(range(len(kets)), key=keys.__getitem__)))


@operator("such-that", pure=True)
def such_that(engine: Engine, value: Sequence, op: Op, *more: Op) -> Sequence:
    """Filter the kets, keeping those that pass the test `op`.

    The test is an operator, or an expression in which `|_self>` stands for each ket in turn. A ket
    passes if the test gives `|yes>` or `|true>` with a coefficient of at least 0.5. If you give several
    tests, a ket must pass them all.

    A ket's own coefficient does not affect the test, unless the test asks about it, as
    `is-coeff-greater-than[1]` does. Kets with a coefficient of 0 or less are always left out.

    sa: flies |bee> => |yes>
    sa: such-that[flies] (|ant> + |bee>)
    |bee>
    sa: legs |ant> => |6>
    sa: such-that[legs |_self> > |4>] (|ant> + |bee>)
    |ant>
    """
    tests = [Unweighted(engine, name) for name in (op, *more)]
    passed = passing_all(engine, value, tests, least=0.5)
    for test in tests:
        test.finish()
    return passed


def passing_all(engine: Engine, value: Sequence, tests: Collection[Question], least: float) -> Sequence:
    """The kets for which every test gives a yes with a coefficient of `least` or more."""

    def passes(left: list[Question], label: str, c: float) -> bool:
        return all(_is_yes(test.ask(label, c), least) for test in left)

    def kept(sp: Superposition, left: list[Question]) -> Superposition:
        while left and (column := left[0].column(sp)):
            sp, left = _passing(engine, sp, column, least), left[1:]
        if tracer := engine.tracer:
            return adopt({x: c for x, c in sp.items() if tracer.tested(engine.tracing, x, partial(passes, left, x, c))})
        return adopt({x: c for x, c in sp.items() if passes(left, x, c)}) if left else sp

    return sdrop(sequence_of([kept(sp, [*tests]) for sp in value]))


def _is_yes(answer: Unboxed, least: float) -> bool:
    label, weight = boxed(answer).first()
    return is_true(label) and weight >= just_below(least)


def _passing(engine: Engine, sp: Superposition, column: "Column", least: float) -> Superposition:
    import numpy as np

    vocabulary = engine.context.vocabulary
    no, yes = vocabulary.intern(["no", "yes"])
    passed = (column.array == yes) & (column.array.dtype.kind == "i")
    is_plain = passed | (column.array == no)
    is_plain[list(column.odd)] = False
    others = np.flatnonzero(~is_plain)
    passed[others] = [_is_yes(answer, least) for answer in column.values(vocabulary, others)]
    ids, coefficients = vocabulary.arrays(sp)
    return vocabulary.superposition(ids[rows := np.flatnonzero(passed)], coefficients[rows])


@operator("in-range")
def in_range(sp: Superposition, low: Number, high: Number) -> Superposition:
    """Keep the kets whose label is a number from `low` to `high`.

    sa: in-range[18,65] (|age: 7> + |age: 40>)
    |age: 40>
    """
    return sp.relabelled(lambda label: label if (n := number_of(label)) is not None and low <= n <= high else None)


@operator("pick", quick=True)
def pick(engine: Engine, sp: Superposition, count: Count) -> Superposition:
    """Choose `count` different kets at random, or all of them if there are fewer.

    sa: how-many pick[40] range(|1>, |65536>)
    |number: 40>
    """
    return adopt(dict(engine.random.sample(sp.by_position(), min(count, len(sp)))))


@operator("pick-elt", quick=True)
def pick_elt(engine: Engine, sp: Superposition) -> Superposition:
    """Choose one ket at random.

    sa: how-many pick-elt (|heads> + |tails>)
    |number: 1>
    """
    return pick(engine, sp, 1)


@operator("weighted-pick-elt")
def weighted_pick_elt(engine: Engine, sp: Superposition) -> Superposition:
    """Choose one ket at random, with a chance in proportion to its coefficient.

    A ket whose coefficient is 0 or less is never chosen.

    sa: weighted-pick-elt (0|heads> + 3|tails>)
    3|tails>
    """
    if not (candidates := positive(sp)):
        return NOTHING
    largest = max(candidates.values())  # scaled, so that their total cannot overflow
    weights = [c / largest for c in candidates.values()]
    return adopt(dict(engine.random.choices(candidates.by_position(), weights)))


@operator("shuffle")
def shuffle(engine: Engine, sp: Superposition) -> Superposition:
    """Put the kets in a random order.

    sa: ket-sort shuffle (|ant> + |bee> + |cat>)
    |ant> + |bee> + |cat>
    """
    return pick(engine, sp, len(sp))

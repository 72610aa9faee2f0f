"""Select and sort kets"""

from heapq import nlargest
from typing import Any

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Count
from semdb.language.registry import function, operator
from semdb.operators.common import is_true, number_of, positions, positive, sort_by_coefficient
from semdb.operators.sequences import sdrop
from semdb.values import NOTHING, Sequence, Superposition
from semdb.values.labels import natural_key, split_number
from semdb.values.numbers import Number, just_above, just_below
from semdb.values.sequence import sequence_of
from semdb.values.superposition import adopt


@operator("drop")
def drop(sp: Superposition) -> Superposition:
    """Keep the kets whose coefficient is above 0.

    sa: drop (|ant> + 0|bee> - |cat>)
    |ant>
    """
    return positive(sp)


@operator("drop-below")
def drop_below(sp: Superposition, threshold: float) -> Superposition:
    """Keep the kets whose coefficient is at least `threshold`.

    sa: drop-below[2] (|ant> + 2|bee> + 5|cat>)
    2|bee> + 5|cat>
    """
    least = just_below(threshold)
    return sp.where(lambda c: c >= least)


@function("drop-below")
def drop_below_value(threshold: str, *, given: Sequence) -> Sequence:
    """`drop-below[threshold]` on the input, with the threshold worked out from a value.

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
    return sp.where(lambda c: c <= most)


@operator("select")
def select(sp: Superposition, first: int, last: int) -> Superposition:
    """Keep the kets at positions `first` to `last`. -1 is the last position.

    sa: select[2,-1] (|ant> + |bee> + |cat>)
    |bee> + |cat>
    """
    return adopt(dict(positions(list(sp.items()), first, last)))


@operator("top")
def top(sp: Superposition, count: Count) -> Superposition:
    """Keep the kets with the `count` largest coefficients, ties included, in their own order.

    sa: top[2] (2|ant> + |bee> + 5|cat>)
    2|ant> + 5|cat>
    """
    return drop_below(sp, nlargest(count, sp.values())[-1]) if sp and count else NOTHING


@operator("reverse")
def reverse(sp: Superposition) -> Superposition:
    """Reverse the order of the kets.

    sa: reverse (|ant> + 2|bee>)
    2|bee> + |ant>
    """
    return adopt(dict(reversed(list(sp.items()))))


@operator("coeff-sort")
def coeff_sort(sp: Superposition) -> Superposition:
    """Sort by coefficient, largest first.

    sa: coeff-sort (|ant> + 3|bee> + 2|cat>)
    3|bee> + 2|cat> + |ant>
    """
    return sort_by_coefficient(sp)


@operator("ket-sort")
def ket_sort(sp: Superposition) -> Superposition:
    """Sort by label, ignoring case, with runs of digits in order of size.

    sa: ket-sort (|x10> + |X2> + |a>)
    |a> + |X2> + |x10>
    """
    return adopt({label: sp[label] for label in sorted(sp, key=natural_key)})


@operator("sort-by")
def sort_by(engine: Engine, sp: Superposition, op: str) -> Superposition:
    """Sort by what `op` gives: by size if all are numbers of one category, otherwise as `ket-sort`.

    sa: legs |ant> => |6>
    sa: legs |cat> => |4>
    sa: sort-by[legs] (|ant> + |cat>)
    |cat> + |ant>
    """
    texts = [engine.ask(op, label, c).first()[0].replace(",", "") for label, c in sp.items()]
    parts = [split_number(text) for text in texts]
    numeric = len({prefix for prefix, _ in parts}) == 1 and all(number is not None for _, number in parts)
    keys: list[Any] = [number for _, number in parts] if numeric else list(map(natural_key, texts))
    kets = list(sp.items())
    return adopt(dict(kets[place] for place in sorted(range(len(kets)), key=keys.__getitem__)))


@operator("such-that")
def such_that(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Keep the kets for which every `op` gives yes or true, with a coefficient of 0.5 or more.

    sa: flies |bee> => |yes>
    sa: such-that[flies] (|ant> + |bee>)
    |bee>
    """

    def passes(label: str, c: float) -> bool:
        for name in (op, *more):
            answer, weight = engine.ask(name, label, c).first()
            if not is_true(answer) or weight < just_below(0.5):
                return False
        return True

    return sdrop(sequence_of([adopt({label: c for label, c in sp.items() if passes(label, c)}) for sp in value]))


@operator("in-range")
def in_range(sp: Superposition, low: Number, high: Number) -> Superposition:
    """Keep the kets whose label is a number from `low` to `high`.

    sa: in-range[18,65] (|age: 7> + |age: 40>)
    |age: 40>
    """
    return sp.relabelled(lambda label: label if (n := number_of(label)) is not None and low <= n <= high else None)


@operator("pick")
def pick(engine: Engine, sp: Superposition, count: Count) -> Superposition:
    """Choose `count` different kets at random, or all of them if there are fewer.

    sa: how-many pick[40] range(|1>, |65536>)
    |number: 40>
    """
    return adopt(dict(engine.random.sample(sp.by_position(), min(count, len(sp)))))


@operator("pick-elt")
def pick_elt(engine: Engine, sp: Superposition) -> Superposition:
    """Choose one ket at random.

    sa: how-many pick-elt (|heads> + |tails>)
    |number: 1>
    """
    return pick(engine, sp, 1)


@operator("weighted-pick-elt")
def weighted_pick_elt(engine: Engine, sp: Superposition) -> Superposition:
    """Choose one of the positive kets, with a chance in proportion to its coefficient.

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

"""Sets"""

from collections import Counter
from collections.abc import Callable
from itertools import chain, zip_longest
from math import isclose

from semdb.language.engine import Engine
from semdb.language.parameters import Op
from semdb.language.registry import function, operator
from semdb.operators.common import positive
from semdb.values import NOTHING, Sequence, Superposition
from semdb.values.numbers import TOLERANCE, just_below
from semdb.values.sequence import sequence_of, single
from semdb.values.superposition import adopt

Elements = tuple[Superposition, ...]


def _by_position(combine: Callable[[Elements], Superposition], *values: Sequence | None) -> Sequence:
    present = [value for value in values if value is not None]
    return sequence_of(map(combine, zip_longest(*present, fillvalue=NOTHING)))


def _smallest(elements: Elements) -> Superposition:
    kets = positive(elements[0]).to_dict()
    for other in elements[1:]:
        kets = {label: least for label, c in kets.items() if (least := min(c, other.get(label, 0.0))) > 0}
    return adopt(kets)


def _largest(elements: Elements) -> Superposition:
    holders = Counter(chain.from_iterable(elements))
    kets = {label: 0.0 if count < len(elements) else elements[0][label] for label, count in holders.items()}
    for element in elements:
        kets.update((label, c) for label, c in element.items() if c > kets[label])
    return adopt(kets)


def _only_in_second(elements: Elements) -> Superposition:
    a, b = elements
    return adopt({label: c for label in chain(a, b) if (c := b.get(label, 0.0)) > 0 >= a.get(label, 0.0)})


def _difference(elements: Elements) -> Superposition:
    a, b = elements
    sizes = {label: (a.get(label, 0.0), b.get(label, 0.0)) for label in chain(a, b)}
    return adopt({label: abs(x - y) for label, (x, y) in sizes.items() if not isclose(x, y, rel_tol=TOLERANCE)})


def _left_over(state: Superposition, used: Superposition) -> Superposition | None:
    """`state - used`, if it holds that much. What is used up to within a rounding error leaves exactly 0."""
    if any(state.get(label, 0.0) < just_below(c) for label, c in used.items()):
        return None
    left = (state - used).items()
    return adopt({label: c if abs(c) > TOLERANCE * abs(used.get(label, 0.0)) else 0.0 for label, c in left})


@function("intersection", "intn")
def intersection(a: Sequence, b: Sequence, c: Sequence | None = None) -> Sequence:
    """Give the kets that are in both `a` and `b`, and also in `c` if you give it.

    Each ket gets the smallest of its coefficients, and is left out if that is 0 or less.

    sa: intersection(3|ant> + |bee>, 2|ant> + |cat>)
    2|ant>
    """
    return _by_position(_smallest, a, b, c)


@function("union")
def union(a: Sequence, b: Sequence, c: Sequence | None = None) -> Sequence:
    """Give the kets that are in either `a` or `b`, or in `c` if you give it.

    Each ket gets the largest of its coefficients, whereas `a + b` would add them up.

    sa: union(3|ant> + |bee>, 2|ant> + |cat>)
    3|ant> + |bee> + |cat>
    """
    return _by_position(_largest, a, b, c)


@function("exclude")
def exclude(a: Sequence, b: Sequence) -> Sequence:
    """Give the kets of `b` that are not in `a`, which is the set difference.

    Note the order: what you want to remove comes first. A ket whose coefficient is 0 or less counts as
    absent, on either side.

    sa: exclude(|ant>, |ant> + |bee>)
    |bee>
    """
    return _by_position(_only_in_second, a, b)


@function("XOR")
def exclusive_or(other: Sequence, *, given: Sequence) -> Sequence:
    """Give the kets whose coefficients differ between `other` and the input.

    Each gets the size of the difference as its coefficient. For plain sets, these are the kets that are
    on one side but not on both.

    sa: XOR(|ant> + |bee>) (|bee> + 3|cat>)
    |ant> + 3|cat>
    """
    return _by_position(_difference, other, given)


@operator("common", pure=True)
def common(engine: Engine, sp: Superposition, op: Op) -> Sequence:
    """Apply `op` to each input ket, and give the kets that all the answers have in common.

    Each ket of the result gets the smallest coefficient that it has in any answer.

    sa: likes |Ann> => |tea> + |jam>
    sa: likes |Bo> => |jam> + |cod>
    sa: common[likes] (|Ann> + |Bo>)
    |jam>
    """
    return _by_position(_smallest, *[engine.ask(op, label, c) for label, c in sp.items()])


@operator("union", pure=True)
def union_of(engine: Engine, sp: Superposition, op: Op) -> Sequence:
    """Apply `op` to each input ket, and give the kets that are in any of the answers.

    Each ket of the result gets the largest coefficient that it has in any answer, whereas `op` alone
    would add them up.

    sa: likes |Ann> => |tea> + |jam>
    sa: likes |Bo> => |jam> + |cod>
    sa: union[likes] (|Ann> + |Bo>)
    |tea> + |jam> + |cod>
    """
    return _by_position(_largest, *[engine.ask(op, label, c) for label, c in sp.items()])


@function("consume-reaction", "process-reaction")
def consume_reaction(state: Superposition, used: Superposition, made: Superposition) -> Superposition:
    """Take the kets of `used` out of `state` and put in those of `made`, as a chemical reaction does.

    Coefficients are amounts. If `state` does not hold enough of everything in `used`, it comes back
    unchanged.

    sa: consume-reaction(3|H2> + |O2>, 2|H2> + |O2>, 2|H2O>)
    |H2> + 2|H2O>
    """
    left = _left_over(state, used)
    return state if left is None else positive(left) + made


@function("transform")
def transform(used: Superposition, made: Superposition, *, given: Sequence) -> Sequence:
    """Take the kets of `used` out of the input and put in those of `made`.

    Coefficients are amounts. If the input does not hold enough of everything in `used`, it comes back
    unchanged. A ket that is used up stays in the result, with the coefficient 0.

    sa: transform(2|coin>, |bun>) (2|coin> + |key>)
    0|coin> + |key> + |bun>
    """
    left = _left_over(given.flatten(), used)
    return given if left is None else single(left + made)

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
    """The smaller coefficient of each label, where that is positive.

    sa: intersection(3|ant> + |bee>, 2|ant> + |cat>)
    2|ant>
    """
    return _by_position(_smallest, a, b, c)


@function("union")
def union(a: Sequence, b: Sequence, c: Sequence | None = None) -> Sequence:
    """The larger coefficient of each label.

    sa: union(3|ant> + |bee>, 2|ant> + |cat>)
    3|ant> + |bee> + |cat>
    """
    return _by_position(_largest, a, b, c)


@function("exclude")
def exclude(a: Sequence, b: Sequence) -> Sequence:
    """The positive kets of `b` that are not positive in `a`.

    sa: exclude(|ant>, |ant> + |bee>)
    |bee>
    """
    return _by_position(_only_in_second, a, b)


@function("XOR")
def exclusive_or(other: Sequence, *, given: Sequence) -> Sequence:
    """How far each label's coefficients in `other` and in the input lie apart, where they differ.

    sa: XOR(|ant> + |bee>) (|bee> + 3|cat>)
    |ant> + 3|cat>
    """
    return _by_position(_difference, other, given)


@operator("common", pure=True)
def common(engine: Engine, sp: Superposition, op: Op) -> Sequence:
    """What `op` gives for every one of the kets.

    sa: likes |Ann> => |tea> + |jam>
    sa: likes |Bo> => |jam> + |cod>
    sa: common[likes] (|Ann> + |Bo>)
    |jam>
    """
    return _by_position(_smallest, *[engine.ask(op, label, c) for label, c in sp.items()])


@operator("union", pure=True)
def union_of(engine: Engine, sp: Superposition, op: Op) -> Sequence:
    """What `op` gives for any of the kets.

    sa: likes |Ann> => |tea> + |jam>
    sa: likes |Bo> => |jam> + |cod>
    sa: union[likes] (|Ann> + |Bo>)
    |tea> + |jam> + |cod>
    """
    return _by_position(_largest, *[engine.ask(op, label, c) for label, c in sp.items()])


@function("consume-reaction", "process-reaction")
def consume_reaction(state: Superposition, used: Superposition, made: Superposition) -> Superposition:
    """If `state` holds all of `used`, swap that for `made`.

    sa: consume-reaction(3|H2> + |O2>, 2|H2> + |O2>, 2|H2O>)
    |H2> + 2|H2O>
    """
    left = _left_over(state, used)
    return state if left is None else positive(left) + made


@function("transform")
def transform(used: Superposition, made: Superposition, *, given: Sequence) -> Sequence:
    """If the input holds all of `used`, swap that for `made`. What is used up stays, with coefficient 0.

    sa: transform(2|coin>, |bun>) (2|coin> + |key>)
    0|coin> + |key> + |bun>
    """
    left = _left_over(given.flatten(), used)
    return given if left is None else single(left + made)

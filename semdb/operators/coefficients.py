"""Change coefficients"""

from semdb.language.engine import Engine
from semdb.language.parameters import Op
from semdb.language.registry import operator
from semdb.operators.common import fresh_kets, number_of
from semdb.values import NOTHING, Superposition
from semdb.values.hidden_weights import with_own_weight
from semdb.values.labels import SEPARATOR, split_number, value_part
from semdb.values.numbers import exact_form, just_below, parse_number
from semdb.values.superposition import Ket, adopt, summed


@operator("clean")
def clean(sp: Superposition) -> Superposition:
    """Remove the kets' weights: each coefficient becomes 1 if it is above 0, and 0 otherwise.

    sa: clean (3|ant> - 2|bee>)
    |ant> + 0|bee>
    """
    return sp.with_coefficients(lambda c: c > 0)


@operator("binary-filter")
def binary_filter(sp: Superposition) -> Superposition:
    """Make each coefficient 1 if it is above 0.96, and 0 otherwise.

    sa: binary-filter (0.99|ant> + 0.5|bee>)
    |ant> + 0|bee>
    """
    return sp.with_coefficients(lambda c: c > 0.96)


@operator("invert")
def invert(sp: Superposition) -> Superposition:
    """Replace each coefficient c by 1/c. 0 stays 0.

    sa: invert (4|ant> + 0|bee>)
    0.25|ant> + 0|bee>
    """
    return sp.with_coefficients(lambda c: c and 1 / c)


@operator("increment")
def increment(sp: Superposition) -> Superposition:
    """Add 1 to each coefficient.

    sa: increment 2|ant>
    3|ant>
    """
    return sp.with_coefficients(lambda c: c + 1)


@operator("decrement")
def decrement(sp: Superposition) -> Superposition:
    """Take 1 from each coefficient.

    sa: decrement 3|ant>
    2|ant>
    """
    return sp.with_coefficients(lambda c: c - 1)


@operator("set-to")
def set_to(sp: Superposition, value: float) -> Superposition:
    """Give every ket this coefficient.

    sa: set-to[7] (|ant> + 2|bee>)
    7|ant> + 7|bee>
    """
    return adopt(dict.fromkeys(sp, value))


@operator("subtraction-invert")
def subtraction_invert(sp: Superposition, value: float) -> Superposition:
    """Replace each coefficient c by `value` - c.

    sa: subtraction-invert[1] 0.2|ant>
    0.8|ant>
    """
    return sp.with_coefficients(lambda c: value - c)


@operator("max-filter")
def max_filter(sp: Superposition, limit: float) -> Superposition:
    """Cap each coefficient at `limit`.

    sa: max-filter[2] (|ant> + 9|bee>)
    |ant> + 2|bee>
    """
    return sp.with_coefficients(lambda c: min(c, limit))


@operator("absolute-noise")
def absolute_noise(engine: Engine, sp: Superposition, size: float) -> Superposition:
    """Add a random number between 0 and `size` to each coefficient.

    sa: how-many drop-above[1.5] absolute-noise[0.5] (|ant> + |bee>)
    |number: 2>
    """
    return sp.with_coefficients(lambda c: c + engine.random.uniform(0, size))


@operator("normalize")
def normalize(sp: Superposition, total: float = 1.0) -> Superposition:
    """Scale the coefficients so that they add up to 1, or to `total` if you give it.

    `normalize[100]` turns counts into percentages. If the coefficients add up to 0 or less, the result
    is empty.

    sa: normalize (|ant> + 3|bee>)
    0.25|ant> + 0.75|bee>
    """
    return _in_proportion(sp, sp.total(), total)


@operator("rescale")
def rescale(sp: Superposition, largest: float = 1.0) -> Superposition:
    """Scale the coefficients so that the largest becomes 1, or `largest` if you give it.

    If no coefficient is above 0, the result is empty.

    sa: rescale[100] (|ant> + 4|bee>)
    25|ant> + 100|bee>
    """
    return _in_proportion(sp, max(sp.values(), default=0.0), largest)


def _in_proportion(sp: Superposition, old: float, new: float) -> Superposition:
    if old == float("inf"):
        raise OverflowError
    return adopt({label: c / old * new for label, c in sp.items()}) if old > 0 else NOTHING


@operator("rank")
def rank(sp: Superposition) -> Superposition:
    """Replace each ket's coefficient by its position, counting from 1.

    It does not sort. To rank kets by their coefficients, use `rank coeff-sort`.

    sa: rank (9|ant> + 5|bee> + |cat>)
    |ant> + 2|bee> + 3|cat>
    """
    return adopt({label: float(position) for position, label in enumerate(sp, 1)})


@operator("inhibition")
def inhibition(sp: Superposition, strength: float) -> Superposition:
    """Weaken every ket except the one with the largest coefficient.

    The other positive coefficients are multiplied by 1 - `strength`, so a `strength` of 1 brings them
    to 0. Kets that tie for the largest are all left as they are.

    sa: inhibition[0.5] (4|ant> + 3|bee>)
    4|ant> + 1.5|bee>
    """
    largest = just_below(max(sp.values(), default=0.0))
    return sp.with_coefficients(lambda c: c * (1 - strength) if 0 < c < largest else c)


@operator("weigh-by", pure=True)
def weigh_by(engine: Engine, sp: Superposition, op: Op) -> Superposition:
    """Multiply each ket's coefficient by the number that `op` gives for that ket.

    A ket for which `op` gives no number keeps its coefficient.

    sa: legs |ant> => |6>
    sa: weigh-by[legs] (2|ant> + |worm>)
    12|ant> + |worm>
    """
    numbers = [number_of(engine.value_of(op, label).first()[0]) for label in sp]
    return adopt({label: c if n is None else c * n for (label, c), n in zip(sp.items(), numbers, strict=True)})


@operator("push-float")
def push_float(sp: Superposition) -> Superposition:
    """Move each ket's coefficient to the end of its label. `pop-float` does the opposite.

    sa: push-float 2.5|kg>
    |kg: 2.5>
    """

    def pushed(label: str, c: float) -> str:
        number = str(int(c)) if c.is_integer() else exact_form(c)
        return label.rstrip(" ") + SEPARATOR + number if label.strip(" ") else number

    return fresh_kets(pushed(label, c) for label, c in with_own_weight(sp).items())


@operator("pop-float")
def pop_float(sp: Superposition) -> Superposition:
    """Take the number off the end of each label, and multiply the ket's coefficient by it.

    A label that is only a number leaves the blank ket `| >`. A ket with no such number is unchanged.

    sa: pop-float 2|kg: 2.5>
    5|kg>
    """

    def popped(label: str, c: float) -> Ket:
        prefix, number = split_number(label)
        return (label, c) if number is None else (prefix.removesuffix(SEPARATOR) or " ", c * number)

    return summed(popped(label, c) for label, c in sp.items())


@operator("to-number")
def to_number(sp: Superposition) -> Superposition:
    """Turn each label that is a number or a fraction into a coefficient.

    The coefficient stands on the blank ket `| >`, whose label is one space, so several numbers are
    added up. Other kets are unchanged.

    sa: to-number |size: 3/4>
    0.75| >
    """

    def converted(label: str, c: float) -> Ket:
        above, slash, below = value_part(label).partition("/")
        number, divisor = parse_number(above), parse_number(below) if slash else 1
        return (label, c) if number is None or not divisor else (" ", c * (number / divisor))

    return summed(converted(label, c) for label, c in sp.items())

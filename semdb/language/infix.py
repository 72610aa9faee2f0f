"""What the infix signs mean. Each joins the last ket so far with the first ket on its right."""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from semdb.errors import SemdbError
from semdb.language.dialects import Dialect
from semdb.language.engine import Engine
from semdb.language.errors import NoValue
from semdb.values.durations import ZERO
from semdb.values.joiner import Joiner
from semdb.values.labels import SEPARATOR, split_count
from semdb.values.limits import check_label_length, check_size
from semdb.values.numbers import TOLERANCE, Number, number_text, parse_number, power, whole_if_exact
from semdb.values.sequence import EMPTY, Sequence, fresh, sequence_of, single
from semdb.values.superposition import Superposition, adopt
from semdb.values.time_arithmetic import calculated, mismatch, of_one_kind
from semdb.values.times import temporal
from semdb.values.unboxed import LARGEST, NO, YES, Unboxed, boxed, first_label, of_number, unboxed

Infix = Callable[[Unboxed, Unboxed], Unboxed]


def _quotient(a: Number, b: Number) -> Number:
    return a // b if type(a) is type(b) is int and not a % b else a / b


def truncated_remainder(a: Number, b: Number) -> Number:
    """It has the sign of `a`."""
    return a % abs(b) if a >= 0 else -(-a % abs(b))


ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "++": operator.add, "--": operator.sub, "**": operator.mul, "//": _quotient,
    "%%": truncated_remainder, "^^": power,
}  # fmt: skip
ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


class _Unusable(SemdbError):
    """Operands that a sign has no meaning for."""


def infix(engine: Engine, sign: str, dialect: Dialect) -> Infix:
    if sign in ("==", "!="):
        return _equality(engine, sign == "==", dialect.ranks_infix)
    if sign in ("&&", "||") and dialect.ranks_infix:
        return _logic(engine, sign == "||")
    on_labels = _on_labels(sign, dialect)
    is_error = dialect.refuses_operands and sign not in ORDERINGS

    def on_values(a: Unboxed, b: Unboxed) -> Unboxed:
        left, right = engine.paid(boxed(a)), engine.paid(boxed(b))
        if dialect.refuses_operands and sign in ORDERINGS and max(len(left.flatten()), len(right.flatten())) > 1:
            raise SemdbError(f"{sign} compares one ket with one; to compare many, use such-that, min-of or max-of")
        before, (x, c), (y, d), after = _meeting(left, right)
        try:
            middle = on_labels(x, y)
        except _Unusable as unusable:
            if is_error:
                raise unusable if x and y else NoValue(*unusable.args) from None
            if x and y:
                engine.note(f"{sign} gave nothing, as it{str(unusable).removeprefix(sign)}")
            middle = EMPTY
        joiner = Joiner()
        for part in (before, middle.scaled(c * d), after):
            joiner.join("+", part)
        return unboxed(engine.paid(joiner.result()))

    if (compare := ORDERINGS.get(sign)) is not None:

        def ordering(a: Any, b: Any) -> Unboxed:
            if type(a) is Sequence or type(b) is Sequence:
                return on_values(a, b)
            return YES if compare(a, b) else NO

        return ordering
    if (calculate := ARITHMETIC.get(sign)) is None:
        return on_values

    def arithmetic(a: Any, b: Any) -> Unboxed:
        if type(a) is Sequence or type(b) is Sequence:
            return on_values(a, b)
        result = calculate(a, b)
        if type(result) is int:
            return result if -LARGEST < result < LARGEST else engine.paid(fresh(number_text(result)))
        return of_number(whole_if_exact(result))

    return arithmetic


def _meeting(left: Sequence, right: Sequence) -> tuple[Sequence, tuple[str, float], tuple[str, float], Sequence]:
    """The two kets that meet, and all before and after them."""
    ends = [dict(value[at].items()) if value else {} for value, at in ((left, -1), (right, 0))]
    last = ends[0].popitem() if ends[0] else ("", 1.0)
    first = adopt(ends[1]).first()
    ends[1].pop(first[0], None)
    before, after = [*left.elements[:-1], adopt(ends[0])], [adopt(ends[1]), *right.elements[1:]]
    return sequence_of(before), last, first, sequence_of(after)


def _on_labels(sign: str, dialect: Dialect) -> Callable[[str, str], Sequence]:
    def joined(x: str, y: str) -> Sequence:
        check_label_length(len(x) + len(y))
        return fresh(SEPARATOR.join(filter(None, (x, y))))

    def logic(x: str, y: str) -> Sequence:
        return EMPTY if not (x and y) else YES if (any if sign == "||" else all)([x == "yes", y == "yes"]) else NO

    def numeric(x: str, y: str) -> Sequence:
        try:
            prefix, lefts, rights = _numbers(sign, x, y, dialect)
        except _Unusable:
            if not dialect.refuses_operands or (temporal(x) is None and temporal(y) is None):
                raise
            return _on_times(sign, x, y)
        if sign in ORDERINGS:
            return YES if ORDERINGS[sign](lefts[0], rights[0]) else NO
        if sign == "..":
            return single(_range(prefix, lefts, rights))
        results = map(whole_if_exact, map(ARITHMETIC[sign], lefts, rights))
        return fresh(prefix + SEPARATOR.join(map(number_text, results)))

    return joined if sign == ":_" else logic if sign in ("&&", "||") else numeric


def _on_times(sign: str, x: str, y: str) -> Sequence:
    """One of the labels is a time or a duration."""
    if sign in ORDERINGS:
        if sides := of_one_kind((x, y)):
            return YES if ORDERINGS[sign](*sides) else NO
    elif label := calculated(sign, x, y):
        return fresh(label)
    raise _Unusable(mismatch(sign, x, y))


def _numbers(sign: str, x: str, y: str, dialect: Dialect) -> tuple[str, list[Any], list[Any]]:
    """A category, and the numbers on each side: several if both labels are lists of them, such as `1: 2`."""
    if sign not in ORDERINGS and x.count(SEPARATOR) == y.count(SEPARATOR) > 0:
        lefts, rights = ([parse_number(part) for part in label.split(SEPARATOR)] for label in (x, y))
        if None not in lefts + rights:
            return "", lefts, rights
    (prefix, left), (other, right) = (split_count(label, dialect.refuses_operands) for label in (x, y))
    for side, label, number in (("left", x, left), ("right", y, right)):
        if number is None:
            raise _Unusable(f"{sign} needs a number on its {side}, not {f'|{label[:60]}>' if label else 'nothing'}")
    if prefix != other and ((prefix and other) or (not dialect.refuses_operands and sign not in ARITHMETIC)):
        raise _Unusable(f"{sign} needs numbers of one category, not |{x[:60]}> and |{y[:60]}>")
    return prefix or other, [left], [right]


def _range(prefix: str, firsts: list[Number], lasts: list[Number]) -> Superposition:
    counts = [max(math.floor(last - first) + 1, 0) for first, last in zip(firsts, lasts, strict=True)]
    check_size(total := math.prod(counts))
    check_label_length(total * (len(prefix) + len(number_text(firsts[0])) - 20))  # only unusual lengths count
    axes = [
        [number_text(whole_if_exact(first + step)) for step in range(count if total else 0)]
        for first, count in zip(firsts, counts, strict=True)
    ]
    return adopt(dict.fromkeys([prefix + SEPARATOR.join(parts) for parts in product(*axes)], 1.0))


def _meaning(label: str) -> Any:
    """What `==` compares: a number with its category, a time, a duration, or else the text."""
    if (number := split_count(label))[1] is not None:
        return number
    value = temporal(label)
    return label if value is None else ("", 0) if value == ZERO else value


def _equality(engine: Engine, wanted: bool, numerically: bool) -> Infix:
    def keyed(element: Superposition) -> dict[Any, float]:
        if not numerically:
            return element.to_dict()
        kets: dict[Any, float] = {}
        for label, c in element.items():
            key = _meaning(label)
            kets[key] = kets.get(key, 0.0) + c
        return kets

    def same(a: Superposition, b: Superposition) -> bool:
        if len(a) != len(b):
            return False
        x, y = (a.to_dict(), b.to_dict()) if a.keys() == b.keys() else (keyed(a), keyed(b))
        return x == y or (x.keys() == y.keys() and all(math.isclose(x[k], y[k], rel_tol=TOLERANCE) for k in x))

    def equality(a: Any, b: Any) -> Unboxed:
        if type(a) is int and type(b) is int:
            return YES if (a == b) is wanted else NO
        left, right = engine.paid(boxed(a)), boxed(b)
        return YES if (len(left) == len(right) and all(map(same, left, right))) is wanted else NO

    return equality


def _logic(engine: Engine, is_or: bool) -> Infix:
    """A side that is empty is not known, and makes the answer empty unless the other side settles it."""
    holds = condition(engine)

    def logic(a: Any, b: Any) -> Unboxed:
        if holds(a) is is_or:
            return YES if is_or else NO if a != EMPTY else EMPTY
        if holds(b):
            return YES
        return EMPTY if EMPTY in (a, b) else NO

    return logic


def condition(engine: Engine) -> Callable[[Unboxed], bool]:
    def holds(value: Unboxed) -> bool:
        if value is YES or value is NO:
            return value is YES
        if (label := first_label(value)) not in ("yes", "no", ""):
            engine.note(f"a condition holds only if it gives |yes>, so |{label[:60]}> counted as no")
        return label == "yes"

    return holds

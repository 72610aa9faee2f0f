"""Filter, draw and order"""

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.registry import function, operator
from semdb.operators.common import number_of
from semdb.operators.named import ANY, apply_named, named_for
from semdb.operators.selection import ket_sort, pick
from semdb.values import Sequence, Superposition, fresh
from semdb.values.numbers import just_below, number_text
from semdb.values.sequence import sequence_of
from semdb.values.superposition import adopt


@function("filter")
def filter_by(engine: Engine, ops: Superposition, wanted: Sequence, *, given: Sequence) -> Sequence:
    """Keep the input's kets for which an operator named in `ops` gives one of the `wanted` kets.

    `|op: f>` names an operator, `|ops: f g>` names a chain, and `|*>` stands for any operator. The
    answer's coefficient must be at least that of the wanted ket. If `wanted` is `|*>`, any answer will
    do. If it is a sequence, the answer must hold a ket from each of its elements.

    sa: owner |rex> => |Ann>
    sa: owner |tom> => |Bo>
    sa: town |Bo> => |York>
    sa: filter(|ops: town owner>, |Leeds> + |York>) (|rex> + |tom>)
    |tom>
    """
    conditions = [sp for sp in wanted if sp and ANY not in sp]

    def meets(answer: Superposition) -> bool:
        return bool(answer) and all(
            any(label in sp and c >= just_below(sp[label]) for label, c in answer.items()) for sp in conditions
        )

    def passes(label: str) -> bool:
        return any(meets(apply_named(engine, op, fresh(label)).flatten()) for op in named_for(engine, ops, label))

    kept = [adopt({label: c for label, c in sp.items() if passes(label)}) for sp in given]
    return sequence_of(filter(None, kept))


def _whole_number(name: str, label: str) -> int:
    if not isinstance(number := number_of(label), int):
        raise SemdbError(f"{name} needs a whole number such as |3>, not |{label}>")
    return number


@function("pick")
def pick_value(engine: Engine, count: str, *, given: Sequence) -> Sequence:
    """Choose `count` different kets of the input at random, where `count` can be computed.

    It does the same as `pick[count]`, but the count is a ket such as `|5>`, or any expression that
    gives one.

    sa: size |hand> => |5>
    sa: how-many pick(size |hand>) range(|1>, |52>)
    |number: 5>
    """
    if (wanted := _whole_number("pick", count)) < 0:
        raise SemdbError(f"pick needs a count of 0 or more, not |{count}>")
    return sequence_of([pick(engine, sp, wanted) for sp in given])


@function("random-int")
def random_int(engine: Engine, low: str, high: str) -> Sequence:
    """Give a random whole number from `low` to `high`, including both.

    sa: is-in-range[1,6] random-int(|1>, |6>)
    |yes>
    """
    first, last = _whole_number("random-int", low), _whole_number("random-int", high)
    if first > last:
        raise SemdbError(f"random-int needs the lower number first, not |{low}> and |{high}>")
    return fresh(number_text(engine.random.randint(first, last)))


@operator("natural-sort")
def natural_sort(sp: Superposition) -> Superposition:
    """Sort the kets into alphabetical order, ignoring case and comparing digits as whole numbers.

    In a .sw file, `ket-sort` does the same.

    sa: natural-sort (|page 10> + |Page 9>)
    |Page 9> + |page 10>
    """
    return ket_sort(sp)

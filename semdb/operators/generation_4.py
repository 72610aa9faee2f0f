"""In .sw3 and .sw4 files"""

import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

from semdb.language.dialects import SW4
from semdb.language.engine import Engine
from semdb.language.infix import infix, truncated_remainder
from semdb.language.parameters import Count, Divisor, Op
from semdb.language.registry import BUILTINS, Builtin, Function, Implementation, NumberOperator, Operator
from semdb.operators import algebra, knowledge, labels, logic, numbers, output, reports, selection, sequences, text
from semdb.operators.asking import Question
from semdb.operators.common import fresh_kets, number_of, per_ket, yes_no
from semdb.operators.named import apply_named
from semdb.store.context import CONTEXT
from semdb.values import NOTHING, Sequence, Superposition, fresh
from semdb.values.joiner import Joiner
from semdb.values.labels import SEPARATOR, without_leading_category
from semdb.values.numbers import Number, just_below, number_text
from semdb.values.printing import cell_sum
from semdb.values.sequence import concatenated, sequence_of
from semdb.values.superposition import adopt, summed
from semdb.values.unboxed import boxed

_INFIX = {"+": "++", "-": "--", "*": "**", "/": "//", "%": "%%", "^": "^^"}
_INTEGER = re.compile("-?[0-9]+")


def _variant(kind: type[Builtin], name: str, **traits: bool) -> Callable[[Implementation], Implementation]:
    """Register what stands in for `name` in the later dialect. Help and errors still call it `name`."""
    among: dict[str, Any] = BUILTINS.functions if kind is Function else BUILTINS.operators

    def register(implementation: Implementation) -> Implementation:
        among[f"{SW4.name} {name}"] = kind((name,), implementation, **traits)
        return implementation

    return register


def _end_to_start(values: list[Sequence]) -> Sequence:
    total = Joiner()
    for value in values:
        total.add(value)
    return total.result()


@_variant(Operator, "split")
def split(sp: Superposition, separator: str = "") -> Superposition:
    """Without `separator`, a label is split into characters instead of words.

    sa: letters |*> #4=> split |_self>
    sa: letters |noon>
    2|n> + 2|o>
    """
    return text.split(sp, separator)


@_variant(Operator, "ssplit")
def ssplit(value: Sequence, separator: str = "") -> Sequence:
    """When an element has several kets, the last piece of each shares an element with the first piece of the next.

    Empty elements are left out.

    sa: spelled (*) #4=> ssplit |__self>
    sa: spelled (|ab> + |cd>)
    |a> . |b> + |c> . |d>
    """
    pieces = [[sequences.ssplit(fresh(label, c), separator) for label, c in sp.items()] for sp in value]
    return concatenated(map(_end_to_start, filter(None, pieces)))


@_variant(Operator, "smerge")
def smerge(value: Sequence, separator: str = "") -> Sequence:
    """Empty elements are left out.

    sa: listed (*) #4=> smerge[", "] |__self>
    sa: listed (|a> . |> . |c>)
    |a, c>
    """
    return sequences.smerge(sequence_of(filter(None, value)), separator)


@_variant(Operator, "extract-category")
def extract_category(sp: Superposition) -> Superposition:
    """A label with no category gives nothing.

    sa: kind |*> #4=> extract-category |_self>
    sa: kind (|pet: dog> + |tom>)
    |pet>
    """
    return labels.extract_category(sp.relabelled(lambda label: label if SEPARATOR in label else None))


@_variant(Operator, "ket-length")
def ket_length(sp: Superposition) -> Superposition:
    """Each length keeps the coefficient of its ket.

    sa: size (*) #4=> ket-length |__self>
    sa: size 2|plum>
    2|number: 4>
    """
    return per_ket(sp, lambda label, c: labels.ket_length(adopt({label: c})).scaled(c)) or labels.ket_length(sp)


@_variant(Operator, "has-prefix")
def has_prefix(sp: Superposition, prefix: str) -> Superposition:
    """Each answer has coefficient 1.

    sa: undoes (*) #4=> has-prefix["un"] |__self>
    sa: undoes 2|untie>
    |yes>
    """
    return labels.has_prefix(fresh_kets(sp), prefix)


@_variant(Operator, "has-suffix")
def has_suffix(sp: Superposition, suffix: str) -> Superposition:
    """Each answer has coefficient 1.

    sa: many (*) #4=> has-suffix["s"] |__self>
    sa: many 2|plums>
    |yes>
    """
    return labels.has_suffix(fresh_kets(sp), suffix)


@_variant(Operator, "ket-sort")
def ket_sort(sp: Superposition) -> Superposition:
    """Labels are sorted by character code, so capitals come first, and 10 comes before 9.

    sa: sorted (*) #4=> ket-sort |__self>
    sa: sorted (|a9> + |a10> + |B>)
    |B> + |a10> + |a9>
    """
    return adopt(dict(sorted(sp.items())))


@_variant(Operator, "such-that", pure=True)
def such_that(engine: Engine, value: Sequence, op: Op, *more: Op) -> Sequence:
    """A `|yes>` passes whatever its coefficient, and a test that is an operator sees each ket's coefficient.

    sa: flies |bee> => |yes>
    sa: fliers (*) #4=> such-that[flies] |__self>
    sa: fliers (|ant> + 0.2|bee>)
    0.2|bee>
    """
    return selection.passing_all(engine, value, [Question(engine, name) for name in (op, *more)], least=0.0)


@_variant(Operator, "sort-by", pure=True)
def sort_by(engine: Engine, sp: Superposition, op: Op) -> Superposition:
    """If `op` is an operator rather than an expression, it sees each ket's coefficient.

    sa: is-one |*> #=> |_self> == clean |_self>
    sa: ones-last (*) #4=> sort-by[is-one] |__self>
    sa: ones-last (|ant> + 2|bee>)
    2|bee> + |ant>
    """
    return selection.sorted_by(Question(engine, op), sp)


@_variant(Operator, "transitive", pure=True)
def transitive(engine: Engine, sp: Superposition, op: Op, steps: Count | None = None) -> Superposition:
    """The search stops after the first step that finds no new label, so longer paths may go uncounted.

    sa: next |a> => |b>
    sa: next |b> => |a>
    sa: onward |*> #4=> transitive[next] |_self>
    sa: onward |a>
    2|b> + |a>
    """
    if steps is None:
        return knowledge.until_few_are_new(engine, op, sp, {}, 0)
    return knowledge.transitive(engine, sp, op, steps)


@_variant(Operator, "rel-kets", pure=True)
def rel_kets(engine: Engine, value: Sequence, op: Op, *more: Op) -> Superposition:
    """The input is ignored, and several operators give the subjects of any of them, added up.

    `rel-kets[*]` leaves out `|context>`.

    sa: age |Ann> => |36>
    sa: job (|Ann> + |Bo>) => |nurse>
    sa: people |*> #4=> rel-kets[age, job] |_self>
    sa: people |Cy>
    2|Ann> + |Bo>
    """
    found = sum((knowledge.rel_kets(engine, NOTHING, name) for name in more), knowledge.rel_kets(engine, NOTHING, op))
    return found.relabelled(lambda label: None if label == CONTEXT else label) if "*" in (op, *more) else found


@_variant(Function, "apply", pure=True)
def apply(engine: Engine, ops: Sequence, value: Sequence) -> Sequence:
    """The coefficients of `ops` are ignored.

    When several answers are sequences, the last element of each is added to the first element of the
    next.

    sa: way |a> => |b> . |c>
    sa: ways (*) #4=> apply(3|op: way>, |__self>)
    sa: way |x> => |y> . |z>
    sa: ways (|a> + |x>)
    |b> . |c> + |y> . |z>
    """
    return concatenated([_end_to_start([apply_named(engine, name, value, SW4) for name in sp]) for sp in ops])


@_variant(NumberOperator, "round")
def round_to(number: Number, places: int) -> Number:
    """A half is rounded away from zero.

    sa: short |*> #4=> round[1] |_self>
    sa: short |1.25>
    |1.3>
    """
    from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

    written = Decimal(number_text(number))  # the float 1.005 lies just below the half that was meant
    if not -written.adjusted() - 1 <= places < -int(written.as_tuple().exponent):
        return numbers.round_to(number, places)
    return type(number)(written.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(MAX_PREC)))


@_variant(NumberOperator, "mod")
def remainder(number: Number, divisor: Divisor) -> Number:
    """The remainder has the sign of the label, as with `%%`.

    sa: left |*> #4=> mod[3] |_self>
    sa: left |-7>
    |-1>
    """
    return truncated_remainder(number, divisor)


@_variant(Function, "arithmetic", pure=True)
def arithmetic(engine: Engine, a: str, sign: str, b: str) -> Sequence:
    """The result is that of `++` and the other signs: one side's category is kept, and a whole number has no point.

    sa: half |*> #4=> arithmetic(|_self>, |/>, |2>)
    sa: half |km: 6>
    |km: 3>
    """
    if sign not in _INFIX or (sign in "/%" and number_of(b) == 0):
        return boxed(numbers.arithmetic(engine, fresh(a), fresh(sign), fresh(b)))  # which says why it gives nothing
    return boxed(infix(engine, _INFIX[sign], SW4)(fresh(a), fresh(b)))


@_variant(Operator, "is-prime", pure=True)
def is_prime(engine: Engine, sp: Superposition) -> Superposition:
    """Each answer keeps the coefficient of its ket, and every number that is not a prime gives `|no>`.

    sa: prime (*) #4=> is-prime |__self>
    sa: prime (2|7> + |1>)
    2|yes> + |no>
    """
    numeric = [(label, c) for label, c in sp.items() if number_of(label) is not None]
    return summed((algebra.is_prime(engine, adopt({label: c})).first()[0] or "no", c) for label, c in numeric)


@_variant(Operator, "Gaussian")
def gaussian(sp: Superposition, sigma: Divisor) -> Superposition:
    """All the whole numbers at the end of a label are coordinates, and the ket is blurred in every direction.

    sa: blur |*> #4=> drop-below[0.02] Gaussian[0.4] |_self>
    sa: blur |3: 7>
    0.044|2: 7> + 0.044|3: 6> + |3: 7> + 0.044|3: 8> + 0.044|4: 7>
    """

    def axes(label: str) -> int:
        return sum(1 for _ in takewhile(_INTEGER.fullmatch, reversed(label.split(SEPARATOR))))

    return numbers.spread(sp, sigma, axes)


@_variant(Function, "and")
def and_(a: str, b: str) -> Sequence:
    """Only `|yes>` counts as true, and `|true>` does not.

    sa: both (*,*) #4=> and(|__self1>, |__self2>)
    sa: both(|yes>, |true>)
    |no>
    """
    return fresh(yes_no(a == b == "yes"))


@_variant(Function, "or")
def or_(a: str, b: str) -> Sequence:
    """Only `|yes>` counts as true, and the answer always has the coefficient 1.

    sa: either (*,*) #4=> or(|__self1>, |__self2>)
    sa: either(0.5|yes>, |no>)
    |yes>
    """
    return fresh(yes_no("yes" in (a, b)))


@_variant(Function, "is-equal", pure=True)
def is_equal(engine: Engine, a: Sequence, b: Sequence) -> Sequence:
    """The comparison is exact, as with `==`, except that an empty value is never equal to anything.

    sa: same (*,*) #4=> is-equal(|__self1>, |__self2>)
    sa: same(2|a>, 3|a>)
    |no>
    """
    return boxed(infix(engine, "==", SW4)(a, b)) if a else fresh("no")


@_variant(Function, "mbr", quick=True)
def member(label: str, value: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Without `value` it looks in the input, and a label that is not there comes back with the coefficient 0.

    sa: cats (*) #4=> mbr(|cat>) |__self>
    sa: cats (|ant> + 5|bee>)
    0|cat>
    """
    return logic.member(label, (given if value is None else value).flatten()) or fresh(label, 0.0)


@_variant(Function, "is-mbr", quick=True)
def is_member(label: str, value: Sequence | None = None, *, given: Sequence) -> Sequence:
    """A ket counts as a member only if its coefficient is above 0.

    sa: has-cat (*) #4=> is-mbr(|cat>) |__self>
    sa: has-cat (|ant> - |cat>)
    |no>
    """
    return fresh(yes_no((given if value is None else value).flatten().get(label, 0.0) > 0))


@_variant(Function, "is-subset")
def is_subset(a: Superposition, b: Sequence | None = None, *, given: Sequence) -> Sequence:
    """All of `a` must be in `b`, rather than 95% of it.

    sa: has-pair (*) #4=> is-subset(|ant> + |bee>) |__self>
    sa: has-pair (|ant> + 0.95|bee>)
    |no>
    """
    share = logic.subset(a, (given if b is None else b).flatten())
    return fresh(yes_no(bool(share) and share.first()[1] >= just_below(1)))


@_variant(Operator, "print")
def print_labels(engine: Engine, sp: Superposition) -> Superposition:
    """The kets of the result keep their coefficients.

    sa: say (*) #4=> print |__self>
    sa: say 2|hello>
    hello
    2|hello>
    """
    output.print_labels(engine, sp)
    return sp


@_variant(Operator, "table")
def table(engine: Engine, value: Sequence, heading: str, *ops: Op) -> Sequence:
    """All the elements of a sequence go into one table, and the cells show categories and coefficients.

    Each cell is multiplied by the coefficient of its row's ket.

    sa: eats |pet: cat> => |meat: fish> + 0.25|milk>
    sa: menu (*) #4=> table[pet,eats] |__self>
    sa: menu 2|pet: cat>
    +----------+-------------------------+
    | pet      | eats                    |
    +----------+-------------------------+
    | pet: cat | 2 meat: fish + 0.5 milk |
    +----------+-------------------------+

    |table>
    """
    return output.print_table(engine, value.flatten(), [heading, *ops], text=cell_sum, weighted=True)


@_variant(Operator, "transpose-table")
def transpose_table(engine: Engine, value: Sequence, heading: str, *ops: Op) -> Sequence:
    """The cells show categories and coefficients, as those of `table` do in this dialect.

    sa: eats |pet: cat> => |fish> + |milk>
    sa: menu (*) #4=> transpose-table[pet,eats] |__self>
    sa: menu |pet: cat>
    +------+-------------+
    | pet  | pet: cat    |
    +------+-------------+
    | eats | fish + milk |
    +------+-------------+

    |table>
    """
    return reports.print_transposed(engine, value.flatten(), heading, ops, cell_sum)


@_variant(Operator, "tidy-table")
def tidy_table(engine: Engine, value: Sequence, heading: str, *ops: Op) -> Sequence:
    """The cells are those of `table` in this dialect, but without the first category of each label.

    sa: eats |pet: cat> => |meat: fish> + |milk>
    sa: menu (*) #4=> tidy-table[pet,eats] |__self>
    sa: menu |pet: cat>
    +-----+-------------+
    | pet | eats        |
    +-----+-------------+
    | cat | fish + milk |
    +-----+-------------+

    |tidy table>
    """
    tidy = partial(cell_sum, shown=without_leading_category)
    output.print_table(engine, value.flatten(), [heading, *ops], text=tidy, weighted=True)
    return fresh("tidy table")

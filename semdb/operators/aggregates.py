"""Add up and average"""

import math

from semdb.errors import SemdbError
from semdb.language.engine import LARGE, Engine
from semdb.language.parameters import Op
from semdb.language.registry import operator
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.labels import COUNT, split_count
from semdb.values.numbers import Number, number_text, whole_if_exact
from semdb.values.unboxed import boxed


def _numbers(engine: Engine, name: str, value: Sequence, op: str | None) -> list[Number]:
    """Kets for which `op` gives nothing are passed over. All the rest must be numbers of one category."""
    numbers: list[Number] = []
    examples: dict[str, str] = {}  # a label of each category
    for sp in value:
        plain, others = _plain_numbers(engine, sp, op)
        if plain:
            numbers += plain
            examples.setdefault("", number_text(plain[0]))
        for subject, answer in others:
            for label in answer.flatten():
                prefix, number = split_count(label)
                if number is None:
                    source = f", which {op} gives for |{subject[:60]}>" if op else ""
                    raise SemdbError(f"{name} needs numbers, not |{label[:60]}>{source}")
                numbers.append(number)
                examples.setdefault(prefix, label)
        if op is None and sp.total() != len(sp):
            engine.note(f"{name} counts each ket once, whatever its coefficient; {name}[op] takes op of each ket")
    if len(kinds := [label for prefix, label in examples.items() if prefix]) > 1:
        raise SemdbError(f"{name} needs numbers of one category, not |{kinds[0][:60]}> and |{kinds[1][:60]}>")
    if not numbers and name != "sum-of":
        engine.note(f"{name} was given no numbers")
    return numbers


def _plain_numbers(
    engine: Engine, sp: Superposition, op: str | None
) -> tuple[list[Number], list[tuple[str, Sequence]]]:
    """The numbers that a column holds, and each of the other kets with its answer."""
    if op is None:
        return [], [(label, fresh(label)) for label in sp]
    if len(sp) >= LARGE and not engine.tracer:
        import numpy as np

        from semdb.language.columns import column_of

        vocabulary = engine.context.vocabulary
        if column := column_of(engine, op, sp, weighted=False):
            numbers, categories = column.numbers(vocabulary)
            is_plain = (numbers == numbers) & ((categories == 0) | (categories == vocabulary.categories[COUNT]))
            is_plain[list(column.odd)] = False
            rows, plain = np.flatnonzero(~is_plain), numbers[is_plain]
            subjects = vocabulary.labels(vocabulary.arrays(sp)[0][rows])
            others = list(zip(subjects, map(boxed, column.values(vocabulary, rows)), strict=True))
            return (whole if ((whole := plain.astype(np.int64)) == plain).all() else plain).tolist(), others
    return [], [(label, engine.ask(op, label)) for label in sp]


def _total(numbers: list[Number]) -> Number:
    """Whole numbers add exactly, and the others with one rounding."""
    if type(total := sum(numbers)) is int:
        return total
    return sum(map(int, numbers)) if all(number == int(number) for number in numbers) else math.fsum(numbers)


def _plain(number: Number) -> Sequence:
    return fresh(number_text(whole_if_exact(number)))


@operator("sum-of", pure=True)
def sum_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Add up the numbers that `op` gives for the kets, or their own labels: their sum, or total.

    Each ket counts once, whatever its coefficient. One for which `op` gives nothing is passed over.

    sa: age |Ann> => |36>
    sa: age |Bo> => |7>
    sa: sum-of[age] (|Ann> + |Bo> + |Cy>)
    |43>
    """
    return _plain(_total(_numbers(engine, "sum-of", value, op)))


@operator("mean-of", pure=True)
def mean_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """The mean, or average, of the numbers that `sum-of` would add.

    sa: mean-of (|1> + |2> + |9>)
    |4>
    """
    numbers = _numbers(engine, "mean-of", value, op)
    return _plain(_total(numbers) / len(numbers)) if numbers else EMPTY


@operator("median-of", pure=True)
def median_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """The middle one of the numbers that `sum-of` would add, or the average of the middle two.

    sa: median-of (|1> + |2> + |9>)
    |2>
    """
    from statistics import median  # slow to import

    numbers = _numbers(engine, "median-of", value, op)
    return _plain(median(numbers)) if numbers else EMPTY


@operator("min-of", pure=True)
def min_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """The smallest, or minimum, of the numbers that `sum-of` would add.

    sa: min-of (|10> + |2> + |9>)
    |2>
    """
    numbers = _numbers(engine, "min-of", value, op)
    return _plain(min(numbers)) if numbers else EMPTY


@operator("max-of", pure=True)
def max_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """The largest, or maximum, of the numbers that `sum-of` would add.

    sa: max-of (|10> + |2> + |9>)
    |10>
    """
    numbers = _numbers(engine, "max-of", value, op)
    return _plain(max(numbers)) if numbers else EMPTY

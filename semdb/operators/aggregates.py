"""Add up and average"""

import math
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from semdb.errors import SemdbError
from semdb.language.engine import LARGE, Engine
from semdb.language.parameters import Op
from semdb.language.registry import operator
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.durations import ZERO, duration_label
from semdb.values.labels import COUNT, split_count
from semdb.values.numbers import Number, number_text, whole_if_exact
from semdb.values.time_arithmetic import mean_label, total_duration
from semdb.values.times import DURATION, TIME, Temporal, temporal
from semdb.values.unboxed import boxed


class _Times(NamedTuple):
    """Times or durations, beside their labels."""

    values: list[Any]
    labels: list[str]

    def in_order(self) -> "_Times":
        places = sorted(range(len(self.values)), key=self.values.__getitem__)
        return _Times([self.values[at] for at in places], [self.labels[at] for at in places])


def _amounts(engine: Engine, name: str, value: Sequence, op: str | None) -> list[Number] | _Times:
    """Kets for which `op` gives nothing are passed over.

    All the rest must be numbers of one category, or times, or durations.
    """
    numbers: list[Number] = []
    times = _Times([], [])
    examples: dict[str, str] = {}  # a label of each category
    for sp in value:
        plain, others = _plain_numbers(engine, sp, op)
        if plain:
            numbers += plain
            examples.setdefault("", number_text(plain[0]))
        for subject, answer in others:
            for label in answer.flatten():
                prefix, number = split_count(label)
                if number is not None:
                    numbers.append(number)
                    examples.setdefault(prefix, label)
                elif (time := temporal(label)) is not None:
                    times.values.append(time)
                    times.labels.append(label)
                else:
                    source = f", which {op} gives for |{subject[:60]}>" if op else ""
                    wanted = f"{_kind(times.values[0])}s" if times.values else "numbers"
                    raise SemdbError(f"{name} needs {wanted}, not |{label[:60]}>{source}")
        if op is None and sp.total() != len(sp):
            engine.note(f"{name} counts each ket once, whatever its coefficient; {name}[op] takes op of each ket")
    if len(kinds := [label for prefix, label in examples.items() if prefix]) > 1:
        raise SemdbError(f"{name} needs numbers of one category, not |{kinds[0][:60]}> and |{kinds[1][:60]}>")
    if times.values:
        return _of_one_kind(name, times, numbers)
    if not numbers and name != "sum-of":
        engine.note(f"{name} was given no numbers")
    return numbers


def _kind(value: Temporal) -> str:
    return DURATION if isinstance(value, timedelta) else TIME


def _of_one_kind(name: str, times: _Times, numbers: list[Number]) -> _Times:
    """Among durations a 0 counts as one, since that is what `sum-of` gives for none."""
    kind = _kind(times.values[0])
    strays = [label for value, label in zip(*times, strict=True) if _kind(value) != kind]
    strays += [number_text(number) for number in numbers if number or kind == TIME]
    if strays:
        raise SemdbError(f"{name} cannot mix the {kind} |{times.labels[0][:60]}> with |{strays[0][:60]}>")
    return _Times(times.values + [ZERO] * len(numbers), times.labels + [duration_label(ZERO)] * len(numbers))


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


def _extreme(choose: Callable[[list[Any]], Any], amounts: list[Number] | _Times) -> Sequence:
    """A time or a duration keeps its label, so that an inverse leads back from it."""
    if isinstance(amounts, _Times):
        return fresh(amounts.labels[amounts.values.index(choose(amounts.values))])
    return _plain(choose(amounts)) if amounts else EMPTY


@operator("sum-of", pure=True)
def sum_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Give the sum, or total, of the numbers or durations that `op` gives for the kets.

    Without `op`, the kets' own labels are added up. Each ket counts once, whatever its coefficient, and
    a ket for which `op` gives nothing is skipped. It is an error to mix numbers of different
    categories, such as `|kg: 2>` and `|km: 3>`. To add up coefficients instead, use `measure-currency`.

    sa: age |Ann> => |36>
    sa: age |Bo> => |7>
    sa: sum-of[age] (|Ann> + |Bo> + |Cy>)
    |43>
    sa: sum-of (|90 minutes> + |2 hours>)
    |3 hours 30 minutes>
    """
    amounts = _amounts(engine, "sum-of", value, op)
    if not isinstance(amounts, _Times):
        return _plain(_total(amounts))
    if _kind(amounts.values[0]) == TIME:
        raise SemdbError(f"sum-of cannot add times such as |{amounts.labels[0][:60]}>; min-of and mean-of take them")
    return fresh(duration_label(total_duration(amounts.values)))


@operator("mean-of", pure=True)
def mean_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Give the mean, or average, of the numbers, durations or times that `op` gives for the kets.

    Without `op`, the kets' own labels are used. Each ket counts once, whatever its coefficient, and a
    ket for which `op` gives nothing is skipped. If there are no values, the result is empty.

    sa: mean-of (|1> + |2> + |9>)
    |4>
    """
    amounts = _amounts(engine, "mean-of", value, op)
    if isinstance(amounts, _Times):
        return fresh(mean_label(amounts.values, like=amounts.labels[0]))
    return _plain(_total(amounts) / len(amounts)) if amounts else EMPTY


@operator("median-of", pure=True)
def median_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Give the median, or middle value, of the numbers, durations or times that `op` gives for the kets.

    With an even number of values, the median is the average of the middle two. Without `op`, the kets'
    own labels are used. Each ket counts once, and a ket for which `op` gives nothing is skipped.

    sa: median-of (|1> + |2> + |9>)
    |2>
    """
    from statistics import median  # slow to import

    amounts = _amounts(engine, "median-of", value, op)
    if isinstance(amounts, _Times):
        values, labels = amounts.in_order()
        low, high = (len(values) - 1) // 2, len(values) // 2
        return fresh(labels[low] if low == high else mean_label(values[low : high + 1], like=labels[low]))
    return _plain(median(amounts)) if amounts else EMPTY


@operator("min-of", pure=True)
def min_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Give the smallest, or minimum, of the numbers, durations or times that `op` gives for the kets.

    The smallest time is the earliest. Without `op`, the kets' own labels are used. The result is the
    value itself; to find the ket that has it, use `select[1,1] sort-by[op] rel-kets[op]`.

    sa: min-of (|10> + |2> + |9>)
    |2>
    """
    return _extreme(min, _amounts(engine, "min-of", value, op))


@operator("max-of", pure=True)
def max_of(engine: Engine, value: Sequence, op: Op | None = None) -> Sequence:
    """Give the largest, or maximum, of the numbers, durations or times that `op` gives for the kets.

    The largest time is the latest. Without `op`, the kets' own labels are used. The result is the value
    itself; to find the ket that has it, use `select[-1,-1] sort-by[op]`.

    sa: max-of (|10> + |2> + |9>)
    |10>
    """
    return _extreme(max, _amounts(engine, "max-of", value, op))

"""Counts, totals and averages of many superpositions at once, in the rows where arrays give the exact answer."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from semdb.language.columns.arithmetic import Partial
from semdb.language.columns.column import Column, Superpositions
from semdb.language.engine import Engine
from semdb.store.arrays import stable_order, starts_of
from semdb.values.labels import COUNT
from semdb.values.numbers import short_form
from semdb.values.vectors import COUNTS, DURATIONS, EXACT, NO, PLAIN, TIMES, Floats, Ints

OF_AMOUNTS = ("sum-of", "mean-of", "median-of", "min-of", "max-of")
_LONG_ROW = 500  # amounts. From this mean length, partitioning each row is quicker than one sort of them all
AGGREGATES = {  # each built-in's family and name
    *(("measures", name) for name in ("how-many", "measure-currency", "do-you-know")),
    *(("aggregates", name) for name in OF_AMOUNTS),
}


def aggregated(
    engine: Engine, name: str, given: Superpositions, amounts: Callable[[Ints], Column], has_operator: bool
) -> Partial | None:
    """The built-in of this name, on each row. `amounts` gives what one such as `sum-of[op]` takes of labels."""
    everywhere = np.ones(given.size, bool)
    if name == "do-you-know":
        return Partial(Column(NO + (given.counts() > 0), {}), everywhere)
    if name == "how-many":
        return Partial(Column(given.counts().astype(np.float64), {}, COUNTS), everywhere)
    if name == "measure-currency":
        totals = np.bincount(given.pairs.subjects, given.pairs.weights, given.size).astype(np.float64)
        if _are_whole(totals):
            return Partial(Column(totals, {}, COUNTS), everywhere)
        labels = [COUNT + short_form(total) for total in np.nan_to_num(totals).tolist()]
        return Partial(Column(engine.context.vocabulary.intern(labels), {}), np.isfinite(totals))
    if not has_operator and name not in ("min-of", "max-of") and given.pairs.all_weights().sum() != given.members.size:
        engine.note(f"{name} counts each ket once, whatever its coefficient; {name}[op] takes op of each ket")
    return _of_amounts(engine, name, given.size, given.members.subjects, amounts(given.members.targets))


def _of_amounts(engine: Engine, name: str, size: int, rows: Ints, amounts: Column) -> Partial | None:
    """`rows` says to which of `size` rows each amount belongs. A row with an unusual amount is left undone."""
    numbers, categories = amounts.numbers(engine.context.vocabulary)
    is_usual = numbers == numbers
    category = np.broadcast_to(categories, numbers.shape)[is_usual.argmax()] if is_usual.any() else PLAIN
    if category == TIMES and name not in ("min-of", "max-of"):
        return None
    is_usual &= categories == category
    is_done, array = np.ones(size, bool), amounts.array
    is_done[rows[list(amounts.odd)]] = False
    if not is_usual.all():
        is_done[rows[~(is_usual | amounts.is_missing())]] = False
        rows, numbers, array = rows[is_usual], numbers[is_usual], array[is_usual]
    counts = np.bincount(rows, minlength=size)
    unit = DURATIONS if category == DURATIONS else PLAIN
    if name in ("sum-of", "mean-of"):
        results = _totals(rows, numbers, counts)
        is_done &= np.abs(results) < EXACT
        if name == "mean-of":
            results = (results + counts // 2) // counts if unit == DURATIONS else results / counts
        if unit == DURATIONS:
            is_done &= counts > 0  # the total of no durations is a plain 0
        return Partial(Column(results, {}, unit), is_done)
    if not len(rows):
        return Partial(Column(np.zeros(size, np.int64), {}), is_done)
    low, high = _middles(rows, numbers, counts) if name == "median-of" else 2 * [_extremes(name, rows, numbers, size)]
    results = np.where(counts > 0, (numbers[low] + numbers[high]) / 2, np.nan)
    column = Column(np.ceil(results) if unit == DURATIONS else results, {}, unit)
    if category in (TIMES, DURATIONS) and amounts.has_ids:  # one that is chosen keeps its label
        is_chosen = (low == high) & (counts > 0)
        ids = column._replace(array=np.where(is_chosen, np.nan, column.array)).with_ids(engine.context.vocabulary).array
        column = Column(np.where(is_chosen, array[low], ids), {})
    return Partial(column, is_done)


def _are_whole(numbers: Floats) -> bool:
    return bool((np.rint(numbers) == numbers).all() and np.abs(numbers).sum() < EXACT)


def _totals(rows: Ints, numbers: Floats, counts: Ints) -> Floats:
    """Whole numbers add exactly, and the others with one rounding."""
    if _are_whole(numbers):
        return np.bincount(rows, numbers, len(counts)).astype(np.float64)
    listed, ends = numbers[stable_order(rows)].tolist(), counts.cumsum()
    return np.array(
        [math.fsum(listed[start:end]) for start, end in zip((ends - counts).tolist(), ends.tolist(), strict=True)]
    )


def _extremes(name: str, rows: Ints, numbers: Floats, size: int) -> Any:
    """For each row, the place of its least or its greatest number."""
    best = np.full(size, np.inf if name == "min-of" else -np.inf)
    (np.minimum if name == "min-of" else np.maximum).at(best, rows, numbers)
    winners = (numbers == best[rows]).nonzero()[0][::-1]
    places = np.zeros(size, np.int64)
    places[rows[winners]] = winners
    return places


def _middles(rows: Ints, numbers: Floats, counts: Ints) -> list[Any]:
    """For each row, the places of its two middle numbers, which are one if it has an odd count."""
    starts = starts_of(counts)
    lows, highs = starts + (counts - 1) // 2, starts + counts // 2
    if len(numbers) < _LONG_ROW * len(counts):
        order: Ints = np.argsort(numbers)
        order = order[stable_order(rows[order])]
    else:  # it is enough to put each row's middles in their places
        order = stable_order(rows)
        for row in counts.nonzero()[0].tolist():
            places = order[starts[row] : starts[row] + counts[row]]
            places[:] = places.take(numbers.take(places).argpartition([lows[row] - starts[row], counts[row] // 2]))
    return [order.take(middles, mode="clip") for middles in (lows, highs)]

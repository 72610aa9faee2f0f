"""Amounts as they are written: numbers, durations and times, with thresholds that are short to read."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import written
from semdb.values.times import time_label
from semdb.values.vectors import COUNTS, DURATIONS, TIMES, Floats, Ints, Vocabulary

_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_MICROSECONDS = 1e6  # in a second


class Scale(NamedTuple):
    """How the amounts of one column are spelled."""

    prefix: str = ""  # the category of a number, such as `age: `
    unit: str = ""  # of a duration, or that a time is counted in
    is_time: bool = False

    def label(self, amount: float) -> str:
        if self.is_time:
            seconds = round(amount * _UNITS[self.unit])
            return time_label(seconds) if seconds % _UNITS["days"] else time_label(seconds, "1970-01-01")
        unit = self.unit.removesuffix("s") if amount == 1 else self.unit
        return f"{self.prefix}{written(amount)} {unit}".rstrip()

    def threshold(self, low: float, high: float) -> tuple[float, str]:
        """An amount from `low` up to below `high` that is short to read, with its label."""
        if not self.unit:
            return (amount := _roundest(low, high)), self.label(amount)
        size = _UNITS[self.unit]
        unit = self.unit if self.is_time else _unit_for(max(abs(low), abs(high)) * size)  # each duration has its own
        amount = _roundest(low * size / _UNITS[unit], high * size / _UNITS[unit])
        seconds = round(amount * _UNITS[unit], 0 if self.is_time else 6)
        return seconds / size, self._replace(unit=unit).label(seconds / size if self.is_time else amount)


def amounts_of(vocabulary: Vocabulary, values: Ints) -> tuple[Floats, Scale] | None:
    """The amount that each label spells, or NaN for one such as `n/a`. None unless most are amounts of one kind."""
    numbers, categories = vocabulary.numbers(values)
    is_amount = np.isfinite(numbers)
    if not is_amount.any():
        return None
    category = int(np.bincount(categories[is_amount]).argmax())
    is_usual = is_amount & (categories == category)
    words = len(np.unique(values[~is_amount]))  # a few words among numbers are marks for a missing value
    if (is_amount & ~is_usual).any() or (words > tuning.MISSING_MARKS and is_usual.mean() < tuning.MOSTLY):
        return None
    if category not in (TIMES, DURATIONS):
        prefix = next(text for text, number in vocabulary.categories.items() if number == category)
        return numbers, Scale("" if category == COUNTS else prefix)
    return in_units(numbers / _MICROSECONDS, category == TIMES)


def in_units(seconds: Floats, is_time: bool = False) -> tuple[Floats, Scale]:
    """Durations or times, in the largest unit that their spread fills twice."""
    spread = np.nanmax(seconds) - np.nanmin(seconds) if is_time else np.nanquantile(np.abs(seconds), 0.9)
    return seconds / _UNITS[unit := _unit_for(spread)], Scale(unit=unit, is_time=is_time)


def _unit_for(seconds: float) -> str:
    return next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "seconds")


def thresholds_of(amounts: Floats, scale: Scale) -> dict[float, str]:
    """Round numbers that cut the amounts into parts of about equal size, rising, each with its label."""
    distinct, counts = np.unique(amounts, return_counts=True)
    if len(distinct) <= tuning.THRESHOLDS:
        lows, highs = distinct[:-1], distinct[1:]
    else:
        parts = np.arange(1, tuning.THRESHOLDS)
        first, last = (
            counts.cumsum().searchsorted((parts + x) * len(amounts) / tuning.THRESHOLDS) for x in (-0.5, 0.5)
        )
        first = first.clip(max=len(distinct) - 2)
        lows, highs = distinct[first], distinct[np.maximum(last, first + 1)]
    return dict(sorted(map(scale.threshold, lows.tolist(), highs.tolist())))


def _roundest(low: float, high: float) -> float:
    """A number with as few digits as can be, from `low` up to below `high`, and near their middle."""
    middle, coarsest = (low + high) / 2, -math.ceil(math.log10(max(abs(low), abs(high))))
    for places in range(coarsest, coarsest + 15):
        if low <= (number := round(middle, places)) < high:
            return number + 0.0
        if round(low, places) == low:
            return low
    return low

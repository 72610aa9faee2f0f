"""Putting rows in the order of their times, where the times alone do not quite say it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from semdb.errors import SemdbError
from semdb.tabular.numbers import BadCell
from semdb.tabular.roles.columns import JOINT
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import CLOCK, DAY, HOUR, LOCAL, NUMBER, PERIODS, TimeReader, Turns
from semdb.values.vectors import Floats, Ints

_MOSTLY = 4  # steps back in time for each step on, in a file that is newest first
_LATE = 0.1  # the share of rows that may come late in a file that is taken as it stands
_FEWEST_GROUPS = 5  # that stand in a file one after another, to show that its rows were put in order


def in_order(
    groups: Ints, times: Floats, reader: TimeReader, ranks: Floats | None, newest_first: bool | None, trusted: bool
) -> tuple[Ints, Floats]:
    """The rows by group and then by time, and their times with any day or year that came round added.

    Ties go by `ranks`, and then as the rows stand. A column that is not `trusted` to hold the rows' times may not
    reorder a file that looks orderly. An error's message lacks the name of the column.
    """
    rows = groups.argsort(kind="stable")
    grouped, times = groups[rows], times[rows]
    within = grouped[1:] == grouped[:-1]
    if reader.kind in PERIODS:
        times = _unwrapped(times, within, reader.kind)
    steps = np.diff(times) * within
    back, forward = steps < 0, (steps > 0).sum()
    if back.any() and reader.kind == LOCAL and reader.has_clock:
        for way in (1, -1):
            if is_clock_change(times[::way], grouped[::way]):
                chosen = np.lexsort((way * rows, grouped))
                return rows[chosen], times[chosen]
        if _lacks_am_pm(times, times[:-1][back], times[1:][back]):
            raise SemdbError(
                "goes from 12 to 1 o'clock with no AM or PM; add those, or keep the rows' order with --time ''"
            )
    descends = bool(back.any() and back.sum() >= 2 * forward)
    if back.any() and forward and not trusted and grouped[-1] + 1 >= _FEWEST_GROUPS and (np.diff(groups) >= 0).all():
        raise SemdbError(
            "contradicts the order of the rows, and may not be when they happened; "
            "name it with --time to sort by it, or keep the rows' order with --time ''"
        )
    tied = within & (steps == 0) & (True if ranks is None else np.diff(ranks[rows]) == 0)
    if descends and newest_first is None and tied.any() and not reader.has_clock and reader.kind != NUMBER:
        raise SemdbError(
            "has the newest rows first but no time of day, so the order within a day is unknown; "
            "say it with --newest-first or --oldest-first"
        )
    turn = -rows if (descends if newest_first is None else newest_first) else rows
    if back.any() or (tied.any() and newest_first) or ranks is not None:
        chosen = np.lexsort((turn, *([] if ranks is None else [ranks[rows]]), times, grouped))
        rows, times = rows[chosen], times[chosen]
    return rows, times


def oldest_first(clock: TimeColumn, keys: list[int], fewest_late: int = 0) -> Iterator[list[str]] | None:
    """The rows in the order of their times, if they stand newest first or shuffled. A few late rows stay in place."""
    sheet = clock.sheet
    try:
        times, groups = _times_and_groups(clock, keys)
    except BadCell:  # it is reported when its row is reached
        return None
    if len(times) < 3 or _is_ascending(times, groups):
        return None
    order = np.flatnonzero(~np.isnan(times))
    order = order[groups[order].argsort(kind="stable")]
    moments = np.unique(times, return_inverse=True)[1] + groups * len(times)  # so that keys follow one another
    steps, within = np.diff(moments[order]), np.diff(groups[order]) == 0
    descends = (steps < 0).sum() > max(_MOSTLY * ((steps > 0) & within).sum(), 1)
    late = (moments[order] < np.maximum.accumulate(moments[order])).sum()
    is_one_stream = 3 * len(np.unique(moments)) > 2 * len(order)  # two joined end to end have each time twice
    is_shuffled = (steps < 0).sum() > 1 and late > max(_LATE * len(order), fewest_late) and is_one_stream
    if sheet.is_live and descends:
        raise SemdbError(f"{sheet.name} has its newest rows first; give it as a file, to have them sorted")
    comes_round = clock.reader.kind in PERIODS
    if sheet.is_live or not (descends or (is_shuffled and not comes_round)):
        return None
    turn = slice(None, None, -1 if descends else 1)
    rows, times = [(sheet.line, row) for row in sheet if row != sheet.headings][turn], times[turn]
    # Once turned over, an hour that the clock repeats is in order.
    is_sorted = comes_round or is_clock_change(times, np.zeros(len(times), np.intp))
    return _placed(sheet, rows if is_sorted else [rows[at] for at in times.argsort(kind="stable")])


def _times_and_groups(clock: TimeColumn, keys: list[int]) -> tuple[Floats, Ints]:
    width, numbers = len(clock.columns), defaultdict[str, int](count().__next__)
    times, groups = [np.empty(0)], [np.empty(0, np.int64)]
    for cells in clock.sheet.parts(*clock.columns, *keys):
        times.append(clock.reader.lenient(clock.texts(cells[:width]))[0])
        names = list(map(JOINT.join, zip(*cells[width:], strict=True))) or [""] * len(cells[0])
        groups.append(np.fromiter(map(numbers.__getitem__, names), np.int64))
    return np.concatenate(times), np.concatenate(groups)


def _is_ascending(times: Floats, groups: Ints) -> bool:
    order = groups.argsort(kind="stable")
    return bool(((np.diff(times[order]) >= 0) | (np.diff(groups[order]) != 0)).all())


def _placed(sheet: Sheet, rows: list[tuple[int, list[str]]]) -> Iterator[list[str]]:
    for sheet.line, row in rows:
        yield row


def _unwrapped(times: Floats, within: np.typing.NDArray[np.bool_], kind: str) -> Floats:
    """Rows that are in order but for a fall of over half the period went past midnight, or New Year."""
    period, steps = PERIODS[kind], np.diff(times) * within
    falls = steps[steps < 0]
    if (falls < -period * (1 / 2 if len(falls) < (steps > 0).sum() else 3 / 4)).all():  # few rows prove less
        apart = np.insert(times, np.flatnonzero(~within) + 1, np.nan)
        turns, starts = Turns(period).of(apart)[~np.isnan(apart)], np.arange(len(times)) * np.append(True, ~within)
        own_turns: Ints = (turns - turns[np.maximum.accumulate(starts)]).clip(0)  # each group counts from its start
        return times + period * own_turns
    marks = np.unique(times)
    gaps = np.diff(marks, append=marks[0] + period)
    if gaps[-1] <= period / 2 and gaps.max() <= period * 3 / 4:
        lacks = "date" if kind == CLOCK else "year"
        raise SemdbError(f"has no {lacks}, and its rows are in no order that shows one; add it, or give --time ''")
    return np.where(times <= marks[gaps.argmax()], times + period, times)


def is_clock_change(times: Floats, groups: Ints) -> bool:
    """Do the times rise, but for one fall in the small hours of a Sunday on which summer time ends?"""
    steps = np.diff(times) * (np.diff(groups) == 0)
    before, days = times[:-1][back := steps < 0], times[1:][back] // DAY
    if not 0 < len(days) <= (steps > 0).sum() or steps[back].min() < -HOUR or (before % DAY).max() > 4 * HOUR:
        return False
    dates = {str(day)[5:] for day in days.astype("datetime64[D]")}
    is_once = len(set(zip(groups[1:][back], days, strict=True))) == len(days)
    is_season = all("10-25" <= date <= "11-07" or "04-01" <= date <= "04-07" for date in dates)
    return is_once and is_season and bool(((days + 4) % 7 == 0).all())


def _lacks_am_pm(times: Floats, before: Floats, after: Floats) -> bool:
    hours = times % DAY // HOUR
    falls_at_noon = (before // DAY == after // DAY) & (before - after > 6 * HOUR)
    return bool(hours.min() >= 1 and hours.max() <= 12 and falls_at_noon.all())

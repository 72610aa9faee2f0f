"""Tells a true cycle, such as a nightly job, from a fault that merely comes again."""

from collections.abc import Sequence

from semdb.streams.detect import tuning

_CALENDAR_HOURS = 1, 24, 7 * 24


def turns_of_cycle(occurrences: Sequence[Sequence[float]], slack: float, hour: float) -> list[float]:
    """Return the starts, newest first, of the turns of a cycle that the last occurrence completes. There may be none.

    Turns are alike in size and evenly spaced, to within `slack`. Few are needed if they are an hour, a day or a week
    apart, as people's schedules are. `hour` is in the unit of the starts, and is 0 if it is unknown.
    """
    latest, size = occurrences[-1]
    if not size:
        return []
    earlier = occurrences[-tuning.MOST_OCCURRENCES : -1]
    starts = [start for start, other in reversed(earlier) if 1 / tuning.ALIKE_SIZE < other / size < tuning.ALIKE_SIZE]
    for previous in starts:
        gap = latest - previous
        tolerance = tolerance_of(gap, slack)
        if gap <= 2 * tolerance:
            continue
        period = next((hours * hour for hours in _CALENDAR_HOURS if abs(gap - hours * hour) <= tolerance), 0.0)
        needed = tuning.CALENDAR_TURNS if period else tuning.OTHER_TURNS
        turns = [latest]
        for start in starts:
            if abs(turns[-1] - start - (period or gap)) <= tolerance:
                turns.append(start)
        if len(turns) >= needed:
            return turns
    return []


def tolerance_of(period: float, slack: float) -> float:
    """How early or late a turn of a cycle may be."""
    return slack + tuning.CYCLE_JITTER * period

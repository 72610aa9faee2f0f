"""One stream as the page draws it: a list of points, each a row, a thinned stretch of rows, or a gap in time."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from semdb.streams.detect.incidents import SILENT
from semdb.tabular.times import is_time
from semdb.values.vectors import Floats, Ints
from semdb.views.page import held_label, held_sentence
from semdb.views.recording import PARTS, AlarmMark, Series
from semdb.views.thinning import even_starts, extremes, listed, runs, surroundings

MOST_COLUMNS = 12
_LABEL_COST = 35  # in numbers, since a label is drawn as marks, which are far slower than a line
_NEAR_ALARM = 50  # rows on each side
_GAP = 5  # usual steps; a long weekend among working days is 4
_ZONE = re.compile(r":\d\d.*(Z|[+-]\d\d?:?(\d\d)?|[A-Z]{2}T|UTC)$")


def numbers_wanted(series: Series) -> int:
    """What it takes to draw every row."""
    return series.rows * _row_cost(series, series.columns[:MOST_COLUMNS])


def series_data(series: Series, labels: Sequence[str], room: int, most_alarms: int) -> dict[str, Any]:
    """`room` is about how many numbers it may hold. `counts` has each point's rows, of which a gap has none."""
    table, alarms = series.table(), series.alarms
    if series.silence:  # it has no row of its own, so is drawn as one with no values
        timestamp, time, score = series.silence
        table = np.vstack([table, [time, score, 1, *[np.nan] * (table.shape[1] - 3)]])
        alarms = [*alarms, AlarmMark(series.rows, timestamp, SILENT, score)]
    times, scores, going_on = table.T[:3]
    strongest = np.argsort([-alarm.score for alarm in alarms], kind="stable")[:most_alarms]
    kept = [alarms[place] for place in np.sort(strongest)]
    blamed = [_columns_blamed(alarm.reason, series.columns) for alarm in kept]
    blame = Counter(name for names in blamed for name in names)
    worst = sorted(series.columns, key=lambda name: -blame[name])[:MOST_COLUMNS]
    parts = table.T[3:].reshape(len(series.columns), len(PARTS), -1)
    columns = {name: own for name, own in zip(series.columns, parts, strict=True) if name in worst}

    x, axis = _axis(times, series.timestamp)
    alarm_rows = np.array([alarm.row for alarm in kept], np.int64)
    incidents = runs(going_on > 0)
    holding = np.searchsorted(incidents[:, 1], alarm_rows, "right")  # for each alarm, the first that ends after it
    incidents_kept = incidents[np.isin(np.arange(len(incidents)), holding) | (incidents[:, 0] == 0)]
    most = max(room // _row_cost(series, worst), 8)
    starts = _starts(x, [own[0] for own in columns.values()], alarm_rows, incidents_kept.ravel(), most)
    counts = np.diff(starts, append=len(x))

    def point_of(row: int) -> int:
        return int(np.searchsorted(starts, row, "right")) - 1

    is_thinned, panels = bool((counts > 1).any()), list(columns)
    lowest, highest = extremes(scores, starts)
    return {
        "rows": series.rows,
        "alarmCount": len(alarms),
        "isSaved": series.is_saved,
        "axis": axis,
        "counts": counts.tolist(),
        "x": x[starts].tolist(),
        "until": x[starts + counts - 1].tolist() if is_thinned else None,
        "score": {"values": listed(lowest), "highest": listed(highest) if is_thinned else None},
        "columns": [
            {"name": held_label(name)} | _column_data(own, labels if name in series.labelled else None, starts, counts)
            for name, own in columns.items()
        ],
        # Its first point, and that of its end if it has one.
        "incidents": [[point_of(a), point_of(b) if b < len(x) else None] for a, b in incidents_kept.tolist()],
        "alarms": [
            {
                "point": point_of(alarm.row),
                "panels": [panels.index(name) for name in names if name in columns],
                "time": alarm.timestamp,
                "reason": held_sentence(alarm.reason),
                "score": None if math.isnan(alarm.score) else alarm.score,
                "end": None if alarm.end is None else float(x[alarm.end]),
                "isWorse": alarm.is_worse,
                "isUnbroken": alarm.row == series.rows,  # of a silence
            }
            for alarm, names in zip(kept, blamed, strict=True)
        ],
    }


def _row_cost(series: Series, columns: list[str]) -> int:
    return 2 + sum(_LABEL_COST if name in series.labelled else len(PARTS) for name in columns)


def _starts(x: Floats, values: list[Floats], alarms: Ints, cuts: Ints, most: int) -> Ints:
    """Each point's first row. A gap in time repeats the row that follows it."""
    length, steps = len(x), abs(np.diff(x))
    gaps = 1 + np.flatnonzero(steps > _GAP * np.percentile(steps[steps > 0], 75) if steps.any() else steps)
    if length <= most:
        return np.sort(np.append(np.arange(length), gaps))
    gaps = gaps[np.argsort(-steps[gaps - 1], kind="stable")[: most // 16]]
    missing = np.concatenate([runs(np.isnan(own)) for own in values])
    missing = missing[np.argsort(missing[:, 0] - missing[:, 1], kind="stable")[: most // 16]]
    whole = surroundings(alarms, min(_NEAR_ALARM, most // (4 * max(len(alarms), 1))), length)
    starts = np.unique(np.r_[even_starts(length, most // 5), whole, whole + 1, cuts, gaps, missing.ravel()])
    return np.sort(np.append(starts[starts < length], gaps))


def _column_data(parts: Floats, labels: Sequence[str] | None, starts: Ints, counts: Ints) -> dict[str, Any]:
    """For a stretch, `values` has its lowest. A part that no row has is None."""
    values, forecasts, *expected = parts
    # A row's forecast is of the next row, so that is where it is drawn.
    guesses = np.array([np.append(np.nan, forecasts)[starts], *(part[starts] for part in expected)])
    guesses[:, counts != 1] = np.nan
    names = None
    if labels is not None:
        values, guesses, names = _by_frequency(values, guesses, starts, labels)
    lowest, highest = extremes(values, starts)
    data: dict[str, Any] = {
        "labels": names and [held_label(name) for name in names],
        "values": listed(lowest),
        "highest": listed(highest) if (counts > 1).any() else None,
    }
    digits = 10 if names else _digits(values)
    for part, own in zip(PARTS[1:], guesses, strict=True):
        data[part] = None if np.isnan(own).all() else [n and float(f"{n:.{digits}g}") for n in listed(own)]
    return data


def _by_frequency(
    values: Floats, guesses: Floats, starts: Ints, labels: Sequence[str]
) -> tuple[Floats, Floats, list[str]]:
    """Number the labels that are drawn, commonest first, so that a stretch keeps its commonest and its rarest."""
    cells = np.append(values, guesses)
    present = ~np.isnan(cells)
    known, firsts, places = np.unique(cells[present], return_index=True, return_inverse=True)
    order = np.lexsort([firsts, -np.bincount(places[: present[: len(values)].sum()], minlength=len(known))])
    cells[present] = np.argsort(order)[places]
    drawn = np.unique(np.concatenate([*extremes(cells[: len(values)], starts), cells[len(values) :]]))
    drawn = drawn[~np.isnan(drawn)]
    cells[present] = np.searchsorted(drawn, cells[present])
    names = [labels[int(number)] for number in known[order[drawn.astype(int)]]]
    return cells[: len(values)], cells[len(values) :].reshape(guesses.shape), names


def _digits(values: Floats) -> int:
    """Enough significant ones to follow the usual change from row to row."""
    changes = abs(np.diff(values))
    if not len(changes := changes[changes > 0]):
        return 10
    return min(4 + int(math.log10(max(np.nanmedian(abs(values)) / np.median(changes), 1))), 15)


def _columns_blamed(reason: str, columns: list[str]) -> list[str]:
    """Among several columns a reason is `a: cause`, `a and b disagree`, or of the stream as a whole."""
    said = {name: name for name in columns} | {name.removeprefix("input_"): name for name in columns}
    if reason.endswith(" disagree"):
        firsts = [name for name in said if reason.startswith(f"{name} and ")]
        return [said[name] for name in firsts + [name for name in said if reason.endswith(f" and {name} disagree")]]
    if named := [name for name in said if reason.startswith(f"{name}: ")]:
        return [said[max(named, key=len)]]
    return columns if len(columns) == 1 and ": " not in reason and reason != SILENT else []


def _axis(times: Floats, timestamp: str) -> tuple[Floats, str]:
    """Where each row goes, and the kind of axis: "date" or "utc" in seconds, a bare "number", or "row"."""
    numbers, known = np.arange(1.0, len(times) + 1), ~np.isnan(times)
    if known.any():
        times = np.interp(numbers, numbers[known], times[known])
    if not known.any() or (times < np.maximum.accumulate(times)).mean() > 0.1:  # a line would keep doubling back
        return numbers, "row"
    if is_time(timestamp):
        return times, "utc" if _ZONE.search(timestamp) else "date"
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e9 <= times.min() / per_second <= times.max() / per_second < 4e9:  # Unix time
            return times / per_second, "utc"
    return times, "number"

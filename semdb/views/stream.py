"""The page of streams: values, forecasts, anomaly scores and alarms over time."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from semdb.errors import SemdbError, counted
from semdb.streams.job import watch_files
from semdb.streams.settings import DEFAULT_THRESHOLD, Settings
from semdb.tabular.sources import read_sheet
from semdb.tabular.times import is_time
from semdb.values.vectors import Floats, Ints
from semdb.views.page import Page, shortened
from semdb.views.recording import Recording, Trace, holds_results
from semdb.views.thinning import extremes, listed, surroundings

MOST_NUMBERS = 600_000  # on the whole page
MOST_DRAWN = 100_000  # numbers of one stream
MOST_STREAMS = 200
MOST_COLUMNS = 12
MOST_ALARMS = 20_000
_LABEL_COST = 20  # in numbers, since a label is drawn as two marks, which are far slower than a line
_NEAR_ALARM = 50  # rows on each side
_ZONE = re.compile(r":\d\d.*(Z|[+-]\d\d?:?(\d\d)?|[A-Z]{2}T|UTC)$")


def stream_page(paths: Sequence[str], title: str, settings: Settings) -> Page:
    """Draw the results that `semdb watch` wrote, and watch any other file first."""
    progress = partial(tqdm, unit=" rows", unit_scale=True, delay=1, leave=False, disable=None)
    with progress(desc="watching") as bar:
        recording, raw, notes = Recording(on_rows=bar.update), [], list[str]()
        for path in paths:
            table = read_sheet(path, settings, settings.column_names(), header_optional=True, note=lambda _: None)
            if not holds_results(table):
                raw.append(path)
            elif settings.threshold != DEFAULT_THRESHOLD:
                raise SemdbError(f"{path} has its alarms already; give the threshold to `semdb watch`")
            else:
                recording.read_results(table, settings, partial(progress, desc="reading"))
        for source in watch_files(raw, recording, settings) if raw else ():
            if source.error:
                raise source.error
            notes += source.summary.bad_cell_lines()
    page = recorded_page(recording, title, settings.threshold if len(raw) == len(paths) else None)
    page.notes.extend(notes)
    return page


def recorded_page(recording: Recording, title: str, threshold: float | None) -> Page:
    traces = recording.traces
    if not traces:
        raise SemdbError(f"{title} has no rows to draw")
    several_files = len({file for file, _ in traces}) > 1
    shown = sorted(sorted(traces, key=lambda name: -len(traces[name].alarms))[:MOST_STREAMS], key=str)
    alarms = sum(len(trace.alarms) for trace in traces.values())
    streams, room = [], min(MOST_NUMBERS // len(shown), MOST_DRAWN)
    for file, key in shown:
        trace = traces[file, key]
        parts = [*([file] if several_files or key is None else []), *([] if key is None else [key])]
        most_alarms = max(MOST_ALARMS * len(trace.alarms) // max(alarms, 1), 1)
        streams.append({"name": shortened(" · ".join(parts)), **_stream_data(trace, room, most_alarms)})

    rows, rows_kept = sum(stream["rows"] for stream in streams), sum(len(stream["x"]) for stream in streams)
    alarms_kept = sum(len(stream["alarms"]) for stream in streams)
    notes = []
    if len(shown) < len(traces):
        notes.append(f"This page holds the {len(shown)} streams with most alarms, of {len(traces):,}.")
    if rows_kept < rows:
        notes.append(
            f"Drawn from {rows_kept:,} of {rows:,} rows: the highest and lowest of each stretch, "
            "the alarms, and the rows beside them."
        )
    if alarms_kept < alarms:
        notes.append(f"Only {alarms_kept:,} of {alarms:,} alarms are marked, the strongest of each stream.")
    if (widest := max(len(traces[name].columns) for name in shown)) > MOST_COLUMNS:
        notes.append(f"Drawn are the {MOST_COLUMNS} columns with most alarms, of {widest:,}. --value chooses others.")
    summary = f"{counted(alarms, 'alarm')} in {counted(sum(trace.rows for trace in traces.values()), 'row')}"
    summary += f" of {len(traces):,} streams" if len(traces) > 1 else ""
    return Page("stream", title, summary, {"streams": streams, "threshold": threshold}, notes)


def _stream_data(trace: Trace, room: int, most_alarms: int) -> dict[str, Any]:
    times, scores, *cells = np.frombuffer(trace.numbers).reshape(trace.rows, -1).T
    alarms = sorted(sorted(trace.alarms, key=lambda alarm: -scores[alarm.row])[:most_alarms])
    blamed = [_column_named(alarm.reason, trace.columns) for alarm in alarms]
    blame = Counter(blamed)
    columns = sorted(sorted(range(len(trace.columns)), key=lambda column: -blame[column])[:MOST_COLUMNS])
    alarm_rows = np.array([alarm.row for alarm in alarms], np.int64)
    cost = 2 + sum(_LABEL_COST if column in trace.labelled else 2 for column in columns)
    rows = _rows_to_draw([scores, *(cells[column] for column in columns)], alarm_rows, room // cost)
    x, axis = _axis(times, trace.timestamp)
    places = np.searchsorted(rows, alarm_rows).tolist()
    return {
        "rows": trace.rows,
        "axis": axis,
        "x": x[rows].tolist(),
        "scores": listed(scores[rows]),
        "columns": [_column_data(trace, column, cells, rows) for column in columns],
        "alarms": [
            [place, columns.index(column) if column in columns else None, alarm.timestamp, shortened(alarm.reason)]
            for place, column, alarm in zip(places, blamed, alarms, strict=True)
        ],
    }


def _rows_to_draw(series: list[Floats], alarms: Ints, most: int) -> Ints:
    length = len(series[0])
    if length <= most:
        return np.arange(length)
    near = surroundings(alarms, min(_NEAR_ALARM, most // (6 * max(len(alarms), 1))), length)
    return np.union1d(near, extremes(series, max(most - len(near), most // 2)))


def _column_data(trace: Trace, column: int, cells: list[Floats], rows: Ints) -> dict[str, Any]:
    # A row's forecast is of the next row, so that is where it is drawn.
    forecasts = np.append(np.nan, cells[len(trace.columns) + column])[rows]
    pair, labels = np.array([cells[column][rows], forecasts]), None
    if column in trace.labelled:
        known, present = list(trace.labels), ~np.isnan(pair)
        used, pair[present] = np.unique(pair[present], return_inverse=True)
        labels = [shortened(known[int(number)]) for number in used]
    rounded = [number and float(f"{number:.10g}") for number in listed(pair[1])]
    return {"name": shortened(trace.columns[column]), "labels": labels, "values": listed(pair[0]), "forecasts": rounded}


def _column_named(reason: str, columns: list[str]) -> int:
    return next((place for place, name in enumerate(columns) if reason.startswith(f"{name}: ")), 0)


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

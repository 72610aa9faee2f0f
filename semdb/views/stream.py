"""The page of streams: which of them it holds, worst first, and what it says of the rest."""

import os
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
from tqdm import tqdm

from semdb.errors import SemdbError, counted
from semdb.files import shown_name
from semdb.streams.run.job import watch_files
from semdb.streams.settings import Settings
from semdb.tabular.sheet import Sheet
from semdb.views.page import Page, held_label, remark
from semdb.views.recording import Recording, Series, StreamId
from semdb.views.results import holds_results, record_results
from semdb.views.series import MOST_COLUMNS, numbers_wanted, series_data

MOST_NUMBERS = 1_400_000  # on the whole page
MOST_DRAWN = 175_000  # numbers of one stream
MOST_STREAMS = 200
MOST_ALARMS = 20_000
_MOST_FILE_NOTES = 10  # of each kind


def stream_page(paths: Sequence[str], title: str, settings: Settings, look: Callable[[str], Sheet]) -> Page:
    """Draw the results that `semdb watch` wrote, and watch any other file first. Of several, none stops the rest."""
    for_alarms = _alarm_options_given(settings)
    with tqdm(desc="reading", unit=" rows", unit_scale=True, delay=1, leave=False, disable=None) as bar:
        recording, raw, has_results = Recording(on_rows=bar.update), [], False
        for path in paths:
            try:
                if not holds_results(look(path)):
                    raw.append(path)
                    continue
                has_results = True
                if not for_alarms:
                    record_results(path, settings, recording)
            except SemdbError as error:
                recording.close(path, error)
            if has_results and for_alarms:
                raise SemdbError(f"{path} has its alarms already; give {' and '.join(for_alarms)} to `semdb watch`")
        if raw:
            watch_files(raw, recording, settings)
    if recording.faults and (len(paths) == 1 or not recording.streams):
        raise recording.faults[min(recording.faults)]
    return recorded_page(recording, title, None if has_results else settings.threshold)


def _alarm_options_given(settings: Settings) -> list[str]:
    """Those of the options that decide which rows raise alarms. They cannot change saved results."""
    names, defaults = ("threshold", "direction", "min_change", "normal", "maintenance"), Settings()
    given = (name for name in names if getattr(settings, name) and getattr(settings, name) != getattr(defaults, name))
    return [f"--{name.replace('_', '-')}" for name in given]


def recorded_page(recording: Recording, title: str, threshold: float | None) -> Page:
    recorded = recording.streams
    if not recorded:
        raise SemdbError(f"{title} has no rows to draw")
    names = _stream_names(recorded, _paths_named(recording))
    tops = {each: float(np.fmax.reduce(series.table()[:, 1], initial=0)) for each, series in recorded.items()}
    counts = {each: len(series.alarms) + bool(series.silence) for each, series in recorded.items()}
    shown = sorted(recorded, key=lambda each: (-counts[each], -tops[each], names[each]))[:MOST_STREAMS]
    room = min(_fair_share([numbers_wanted(recorded[each]) for each in shown], MOST_NUMBERS), MOST_DRAWN)
    most_alarms, labels = _fair_share([counts[each] for each in shown], MOST_ALARMS), list(recording.labels)
    streams = [
        {"name": names[each], "top": tops[each], **series_data(recorded[each], labels, room, most_alarms)}
        for each in shown
    ]

    notes = file_notes(recording)
    if len(shown) < len(recorded):
        notes.append(f"This page holds the {len(shown)} streams with most alarms, of {len(recorded):,}.")
    if thinned := sum(count for stream in streams for count in stream["counts"] if count > 1):
        notes.append(
            f"{thinned:,} of {sum(stream['rows'] for stream in streams):,} rows are thinned to a band, from the "
            "lowest to the highest of each stretch. Marked alarms are whole, and so are rows beside them that fit."
        )
    marked, alarms = sum(len(stream["alarms"]) for stream in streams), sum(counts.values())
    if marked < sum(counts[each] for each in shown):
        notes.append(f"Only {marked:,} of {alarms:,} alarms are marked, the strongest of each stream.")
    if (widest := max(len(recorded[each].columns) for each in shown)) > MOST_COLUMNS:
        notes.append(f"Drawn are the {MOST_COLUMNS} columns with most alarms, of {widest:,}. --value chooses others.")
    summary = f"{counted(alarms, 'alarm')} in {counted(sum(series.rows for series in recorded.values()), 'row')}"
    summary += f" of {len(recorded):,} streams" if len(recorded) > 1 else ""
    return Page("stream", title, summary, {"streams": streams, "threshold": threshold}, notes)


def _fair_share(wants: list[int], total: int) -> int:
    """The most that one may have, if those that want less leave the rest to the others."""
    for served, want in enumerate(sorted(wants)):
        if want > (share := total // (len(wants) - served)):
            return share
        total -= want
    return max(wants)


def _short_names(paths: Collection[str]) -> dict[str, str]:
    """With no more of their folders than tells them apart, since a page may be sent to someone else."""
    parts = {path: re.split(r"[/\\]", os.path.normpath(shown_name(path))) for path in paths}
    distinct, depth = len(set(map(tuple, parts.values()))), 1
    while len({tuple(own[-depth:]) for own in parts.values()}) < distinct:
        depth += 1
    return {path: "/".join(own[-depth:]) for path, own in parts.items()}


def _paths_named(recording: Recording) -> dict[str, str]:
    return _short_names(recording.paths | {each.path for each in recording.streams})


def _stream_names(recorded: dict[StreamId, Series], paths: dict[str, str]) -> dict[StreamId, str]:
    files, names = _short_names({each.file for each in recorded if each.file}), {}
    for each in recorded:
        path, file, key = each
        parts = [*([files[file]] if file else []), *([] if key is None else [key or "(no key)"])]
        parts = [paths[path], *parts] if len(paths) > 1 or not parts else parts
        names[each] = " · ".join(map(held_label, parts))
    return names


def file_notes(recording: Recording) -> list[str]:
    """What was wrong with the files."""
    paths = _paths_named(recording)
    drawn = {each.path for each in recording.streams}
    passed, cut, remarks = dict[str, str](), dict[str, str](), dict[str, str]()
    for path in sorted(recording.paths):
        fault, name = recording.faults.get(path), shown_name(path)
        cause = str(fault or f"{name} has no rows")
        if fault or path not in drawn:
            (cut if path in drawn else passed)[path] = cause if name in cause else f"{name}: {cause}"
        if recording.remarks[path]:
            remarks[path] = " ".join(map(remark, recording.remarks[path]))
    notes: list[str] = []
    for lead, texts in (("Passed over: ", passed), ("Drawn only as far as a fault: ", cut), ("", remarks)):
        told = list(texts)[:_MOST_FILE_NOTES]
        notes += (lead + texts[path].replace(shown_name(path), paths[path]) for path in told)
        if rest := list(texts)[len(told) :]:
            notes.append(f"The same goes for {', '.join(paths[path] for path in rest)}.")
    return notes

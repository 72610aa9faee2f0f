"""Upgrades what earlier releases stored to today's version: detectors, checkpoints and the headings of results.

Version 1 is 0.1.0, and version 2 is 0.2.0. From version 3 on, a state says which version it is. To change what is
stored, raise `VERSION` and add a step here. No other file knows of an older version.

A checkpoint's detectors are upgraded one by one, each when it is next used, since from version 1 that takes a while.
"""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from semdb.archive import State
from semdb.errors import SemdbError
from semdb.htm.checks import stored_array
from semdb.streams.detect import votes
from semdb.streams.detect.agreement import agreement_among
from semdb.streams.detect.climbs import Climb
from semdb.streams.detect.clock_changes import CycleShift, second_at
from semdb.streams.detect.column import WatchedColumn
from semdb.streams.detect.incidents import Incident
from semdb.streams.detect.marks import UNMARKED
from semdb.streams.detect.numbers import REPLAYED
from semdb.streams.detect.pulses import Pulses
from semdb.streams.detect.run_lengths import RunLengths
from semdb.streams.detect.tuning import CALM_ROWS
from semdb.tabular.options import as_names

VERSION = 3


def upgraded_detector(state: State) -> State:
    """Return a detector's state as this release would have written it. The given state is not changed."""
    # A checkpoint of version 2 kept the detectors of version 1 that had had no row since. Only those have "channels".
    version = state.get("version", 1 if "channels" in state else 2)
    if version > VERSION:
        raise SemdbError(f"the detector has format version {version}, so upgrade semdb")
    if version == 1:
        return _detector_learned_anew(state)
    if version == 2:
        return _detector_from_version_2(state)
    return state


def upgraded_checkpoint(state: State) -> State:
    """Return a checkpoint's state as this release would have written it, but for its detectors."""
    if state.get("version", 2) <= 2:
        sources = [_source_from_version_2(saved, is_alone=len(state["files"]) == 1) for saved in state["files"]]
        return {"version": 3, "sources": sources, "undelivered": []}
    return state


def upgraded_headings(found: list[str], today: list[str]) -> list[str]:
    """Return the headings of a file of results as this release would have written them.

    0.1.0 had no `incident` or `expected` columns, so an input column of such a name was not yet `input_...`.
    The file has no version of its own, but its input columns are those between the timestamp and the score.
    """
    if "anomaly_score" not in found[1:]:
        return found
    score = found.index("anomaly_score", 1)
    inputs = [f"input_{name}" if name != "value" and f"input_{name}" in today else name for name in found[1:score]]
    return [found[0], *inputs, *found[score:]]


def _settings(state: State) -> State:
    """A detector's settings. A run may already have put its own in the state. Two parts are gone."""
    return {
        **_picked(state, "threshold", "steps"),
        "without": [part for part in state["without"] if part not in ("hold", "movement")],
        "direction": state.get("direction", "both"),
        "min_change": state.get("min_change", 0.0),
    }


# Detectors of version 1


def _detector_learned_anew(state: State) -> State:
    """Version 1 judged in another way, but it kept each column's latest 4,096 rows, from which today's can learn."""
    rows_by_column = dict(state["seen"])
    columns: dict[str | None, State | None] = dict.fromkeys(rows_by_column)
    for name, kind, saved in state["channels"]:
        column = WatchedColumn(kind, state["without"], state["steps"])
        for value in _remembered_labels(saved) if kind == "category" else _remembered_numbers(saved):
            column.observe(value, REPLAYED, UNMARKED, correction=1.0)
        columns[name] = column.to_state()
    numeric = [name for name, column in columns.items() if column and column["kind"] == "number"]
    agreement = agreement_among(numeric, state["without"])
    return {
        "version": VERSION,
        **_settings(state),
        "rows": max(rows_by_column.values(), default=0),
        "columns": list(columns.items()),
        "agreement": agreement.to_state() if agreement else None,
        "disagreement": asdict(Incident()),
        "clock": _renamed(state["clock"], votes="confidence"),
        "pauses": asdict(RunLengths()),
        "silent_since": None,
        "broke_silence": False,
        "spans": [],
    }


def _remembered_labels(saved: State) -> list[Any]:
    labels = {code: label for label, code in saved["codes"]}
    return [labels[code] for code in saved["history"][::-1].tolist()]


def _remembered_numbers(saved: State) -> list[Any]:
    """Oldest first. They were in a ring, newest first, which was held twice over."""
    ring = stored_array(saved["forecaster"], "history", np.float64, (None,), -np.inf, np.inf)
    rows = saved["rows"] + saved["missed"]
    size = len(ring) // 2
    newest = -(rows - 1) % size
    return list((saved["origin"] + ring[newest : newest + min(rows, size)][::-1]).tolist())


# Detectors of version 2. They lack pulses and climbs, which are learned from here on, and the tail of the errors.

_RUN_LENGTHS = "current", "longest", "second_longest"
_NOISE_SIGNAL = 9  # the row of the size of the recent errors, which is no longer a signal


def _detector_from_version_2(state: State) -> State:
    pauses, disagreement = state["records"]
    return {
        "version": 3,
        **_settings(state),
        **_picked(state, "rows", "broke_silence"),
        "columns": [[name, _column_from_version_2(saved) if saved else None] for name, saved in state["columns"]],
        "agreement": _agreement_from_version_2(state["agreement"]) if state["agreement"] else None,
        "disagreement": _incident_from_version_2(disagreement),
        "clock": _renamed(state["clock"], votes="confidence"),
        "pauses": _named(_RUN_LENGTHS, pauses),
        "silent_since": state["clock"]["latest"] if state["is_silence_told"] else None,
        "spans": state["marks"],
    }


def _column_from_version_2(saved: State) -> State:
    incident, equal_runs, missing_runs = saved["records"]
    upgraded_model = _numbers_from_version_2 if saved["kind"] == "number" else _categories_from_version_2
    return {
        **_picked(saved, "kind", "order"),
        "model": upgraded_model(saved["channel"]),
        "rows": saved["seen"],
        "ticks": saved["seen"],
        "last_number": saved["last"],
        "incident": _incident_from_version_2(incident),
        "equal_runs": _named(_RUN_LENGTHS, equal_runs),
        "missing_runs": _named(_RUN_LENGTHS, missing_runs),
    }


def _incident_from_version_2(saved: list[Any]) -> State:
    reason, peak, rows_to_calm, _held_rows = saved
    return asdict(Incident(is_open=rows_to_calm > 0, reason=reason, peak=peak, calm_rows=CALM_ROWS - rows_to_calm))


def _numbers_from_version_2(saved: State) -> State:
    forecaster = _picked(saved, "near", "far", "lags", "trust", "fits", "errors", "features", "levels")
    by_signal = _picked(saved, "quantiles", "reaches", "weights", "votes")
    voting = {name: np.delete(array, _NOISE_SIGNAL, axis=0) for name, array in by_signal.items()}
    scalars = votes.new_voting().scalars
    scalars[: votes.NEXT_HALF_WIDTH + 1] = saved["tally"][:5]
    scalars[[votes.IS_COUNTER, votes.BASELINE, votes.IS_AFTER_SPIKE, votes.WAS_WILD]] = saved["tally"][6:]
    return {
        **_picked(saved, "follows_gap", "past"),
        "signals": np.delete(saved["signals"], _NOISE_SIGNAL, axis=0),
        **_named(("origin", "unit", "floor"), saved["scale"]),
        **_named(("rows", "ticks"), saved["rows"]),
        "rows_an_hour": saved["rows_a_week"] / (7 * 24),
        "episodes": [fields[:5] for fields in saved["episodes"]],
        "occurrences": [],
        "has_tail": False,
        "pulses": Pulses().to_state(),
        "shift": asdict(CycleShift()),
        "climb": asdict(Climb()),
        "forecaster": _renamed(
            forecaster, near="near_distances", far="far_distances", trust="lag_weights", levels="scalars"
        ),
        "voting": _renamed(voting, reaches="search_depths") | {"scalars": scalars},
    }


def _categories_from_version_2(saved: State) -> State:
    """A label had only the evidence against its next sight, which was 0 for a normal one."""
    expected, *forecasts = saved["forecasts"]
    return _renamed(saved, surprise="order", since_new="rows_since_new") | {
        "labels": [[label, [evidence, 0, REPLAYED] if evidence >= 1 else None] for label, evidence in saved["labels"]],
        "ticks": saved["surprise"]["record"]["rows"],
        "rows_an_hour": 0.0,
        "expected": expected,
        "forecasts": forecasts,
    }


def _agreement_from_version_2(saved: State) -> State:
    return {
        **_picked(saved, "names", "rows"),
        "model": _numbers_from_version_2(saved["channel"]),
        "batch": saved["waiting"],
        "mean": saved["moments"][0],
        "covariance": saved["moments"][1:],
    }


# Checkpoints of versions 1 and 2


def _source_from_version_2(saved: State, is_alone: bool) -> State:
    """Version 2 only added to version 1, and kept a source of version 1 as it was until that had a new row."""
    return {
        "name": saved["name"],
        "origin": "" if is_alone else saved["name"],
        "waiting": saved.get("waiting"),
        "spans": saved.get("marks", []),
        "scored": _scored_from_version_2(saved) if "progress" in saved else None,
    }


def _scored_from_version_2(saved: State) -> State:
    columns = saved["columns"]
    all_rows, _ = saved["progress"]["spans"]
    return {
        **_picked(saved, "header", "detectors"),
        "columns": {
            **_picked(columns, "time", "values", "categories"),
            "keys": as_names(columns["key"]),
            "ignored": columns.get("ignored", saved["header"]),
        },
        "parser": {"day_first": None, "decimals": {}} | saved.get("parser", {}),
        "progress": _progress_from_version_2(saved["progress"], saved["detectors"]),
        "time_scale": _time_scale_from_version_2(saved["detectors"]),
        "silences": _silences_from_version_2(saved.get("silences")),
        "rows": saved.get("rows", all_rows["count"]),
        "results_size": saved.get("written"),
    }


def _time_scale_from_version_2(detectors: list[tuple[str | None, State]]) -> State:
    """How times were spelled was not kept. Until a row shows that, they are taken for Unix times if they can be."""
    times = [detector["clock"]["latest"] or 0.0 for _, detector in detectors]
    return {"per_second": second_at(max(times, default=0.0))}


def _silences_from_version_2(saved: State | None) -> State | None:
    if saved is None:
        return None
    turns = _named(("key", "length", "count", "single_count"), [saved["key"], *saved["runs"]])
    return {"last_rows": saved["keys"], "shared_time": saved["now"], "turns": turns}


def _progress_from_version_2(saved: State, detectors: list[tuple[str | None, State]]) -> State:
    """Version 1 kept the fingerprints of a file's last rows, with neither keys nor times.

    A key that has no recent rows of its own gets all of those, as rows with a missing time.
    """
    if "histories" not in saved:
        latest_times = [(key, detector["clock"]["latest"]) for key, detector in detectors]
        histories = [(key, 0, latest) for key, latest in latest_times if latest is not None]
        saved = saved | {"histories": histories, "times": np.zeros(0), "fingerprints": np.zeros(0, np.uintc)}

    keys = []
    times: list[float] = []
    fingerprints: list[int] = []
    start = 0
    for key, size, horizon in saved["histories"]:
        own = slice(start, start + size)
        start += size
        times += saved["times"][own].tolist() if size else [math.nan] * len(saved["recent"])
        fingerprints += saved["fingerprints"][own].tolist() if size else saved["recent"]
        keys.append([key, size or len(saved["recent"]), horizon])
    return {
        **_named(("all_rows", "last_input"), saved["spans"]),
        "keys": keys,
        "times": np.array(times, np.float64),
        "fingerprints": np.array(fingerprints, np.uintc),
    }


def _picked(state: State, *names: str) -> State:
    return {name: state[name] for name in names}


def _renamed(state: State, **new_names: str) -> State:
    return {new_names.get(name, name): value for name, value in state.items()}


def _named(names: tuple[str, ...], values: list[Any]) -> State:
    return dict(zip(names, values, strict=True))

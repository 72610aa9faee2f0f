"""Scoring by the rules of the Numenta Anomaly Benchmark. An alarm is a row whose score reaches the threshold."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Profile -> (cost of a false alarm, cost of a missed window). A perfect hit earns 1.
PROFILES = {"standard": (0.11, 1.0), "reward_low_FP_rate": (0.22, 1.0), "reward_low_FN_rate": (0.11, 2.0)}


def curve(position: Floats) -> Floats:
    """Nearly 1 at a window's start (position -1), 0 at its end (0), and -1 beyond 3."""
    return np.where(position > 3, -1.0, -np.tanh(2.5 * position))


def alarm_effects(times: NDArray[np.datetime64], scores: Floats, windows: list[list[str]]) -> Floats:
    """Tell what each scored row changes once a falling threshold reaches it.

    The columns are: score, hit credit gained, windows newly caught, false alarm weight.
    """
    probation = min(int(0.15 * len(scores)), 750)
    credit, caught, false_alarm = np.zeros(len(scores)), np.zeros(len(scores)), np.ones(len(scores))
    for window in sorted(windows):
        edges = [np.flatnonzero(times == np.datetime64(edge)) for edge in window]
        if not all(edge.size for edge in edges):
            raise ValueError(f"no row for an edge of the window {window}")
        first, last = int(edges[0][0]), int(edges[1][0])
        width = last - first + 1
        false_alarm[first : last + 1] = 0
        false_alarm[last + 1 :] = -curve(np.arange(1, len(scores) - last) / max(width - 1, 1))
        # Only a window's earliest alarm counts, so a row gains what it adds to the best so far.
        inside = np.arange(max(first, probation), last + 1)
        inside = inside[np.argsort(-scores[inside], kind="stable")]
        worth = curve((inside - last - 1) / width) / curve(np.array(-1.0))
        credit[inside] = np.diff(np.maximum.accumulate(worth), prepend=0.0)
        caught[inside[:1]] = 1
    return np.column_stack([scores, credit, caught, false_alarm])[probation:]


def scores_at(effects: Floats, window_count: int, threshold: float) -> list[float]:
    """Return each profile's score at one threshold."""
    credit, caught, false_alarms = effects[effects[:, 0] >= threshold, 1:].sum(axis=0)
    return [
        100 * (credit + miss_cost * caught - false_cost * false_alarms) / (window_count * (1 + miss_cost))
        for false_cost, miss_cost in PROFILES.values()
    ]

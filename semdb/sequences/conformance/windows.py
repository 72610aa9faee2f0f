"""A raw log's windows: when each is over, and which of their steps are worth judging.

A window mixes the lines of many tasks, so its order is partly chance. A run of three lines that several learned windows
had is therefore usual, whatever came before it. Most runs are, and leaving them out makes scoring much quicker.
"""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Flags, Log
from semdb.tabular.durations import parse_duration
from semdb.values.vectors import Floats, Ints

_SLACK = 0.05  # of a window of time, which a file may lack at either end and still have it whole; a guess
_OF_PAIRS = "comes-after", "leads-to", "comes-with"  # invariants that ask for another event
_MIXER = np.int64(0x1F3D5B79A5C3E187)  # any large odd number, to make one key of three tokens


def window_ends(cases: Log, window: str) -> Floats:
    """The moment at which each window is over. For one of so many lines, that is infinity until it has them all."""
    last_times = cases.timestamps[cases.starts[1:] - 2]
    if window.isdecimal():
        return np.where([_is_full(cases, row, int(window)) for row in range(len(cases))], last_times, np.inf)
    seconds = parse_duration(window)
    return (last_times // seconds + 1) * seconds


def partial_rows(windows: Log, window: str, now: float) -> list[int]:
    """The rows of a file's first and last windows, if the file begins or ends within them. `now` is where it ends."""
    if not len(windows):
        return []
    if window.isdecimal():
        return [] if _is_full(windows, len(windows) - 1, int(window)) else [len(windows) - 1]
    began = windows.timestamps[windows.starts[:-1]]
    if np.isnan(began).all():
        return []
    first, last = int(np.nanargmin(began)), int(np.nanargmax(began))
    ends_early = window_ends(windows, window)[last] - now > _SLACK * parse_duration(window)
    rows = {first} if begins_late(began[first], window) else set()
    if ends_early:
        rows.add(last)
    return sorted(rows)


def begins_late(first_time: float, window: str) -> bool:
    """Whether a log whose first line has this time lacks the beginning of that line's window."""
    return not window.isdecimal() and bool(first_time / parse_duration(window) % 1 > _SLACK)


def _is_full(cases: Log, row: int, lines: int) -> bool:
    """Whether a window of so many lines has reached its last. Some lines, such as a stack trace's, are no events."""
    start, end = cases.starts.item(row), cases.starts.item(row + 1) - 1
    if end - start >= lines:
        return True
    last = cases.raw_line(end - 1)
    return last is not None and last.number % lines == 0


def is_kept_across_edges(windows: Log, row: int, op: str, event: str, other: str) -> bool:
    """Whether an invariant that asks for `other` beside `event` is broken only because a window's edge parts them."""
    start, end = windows.starts.item(row), windows.starts.item(row + 1) - 1
    if op not in _OF_PAIRS or not (first := windows.raw_line(start)) or not (last := windows.raw_line(end - 1)):
        return False
    trace = [windows.words[token] for token in windows.trace(row)]
    if op != "comes-after" and _follows_past_end(trace, last.later, event, other):
        return True
    return op != "leads-to" and _follows_past_end(trace[::-1], first.earlier[::-1], event, other)


def _follows_past_end(trace: list[str], beyond: Iterable[str], event: str, other: str) -> bool:
    """Whether the events that still wait for `other` are near the trace's end, and it comes before any further one."""
    waiting = list(takewhile(other.__ne__, reversed(trace)))
    return event not in waiting[tuning.CROWD_SPAN :] and other in takewhile(event.__ne__, beyond)


class UsualRuns:
    """The runs of three tokens in some learned windows, with the number of windows that have each."""

    def __init__(self, learned: Log) -> None:
        keys, rows = _run_keys(learned), np.arange(len(learned)).repeat(np.diff(learned.starts))
        self._keys, numbers = np.unique(keys, return_inverse=True)
        pairs = np.unique(rows << 32 | numbers)  # each window counts once for a run
        self._windows = np.bincount(pairs & 0xFFFFFFFF, learned.counts[pairs >> 32])

    def are_usual(self, windows: Log, leave_one_out: bool) -> Flags:
        """For each step, whether enough other windows have the run that it ends."""
        keys = _run_keys(windows)
        nearest = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        others = self._windows[nearest] * (self._keys[nearest] == keys) - leave_one_out
        are_usual: Flags = others >= tuning.WINDOWS_OF_A_USUAL_RUN
        return are_usual


def _run_keys(windows: Log) -> Ints:
    """For each step, a key of its token and of the two before it in its window."""
    tokens = windows.tokens.astype(np.int64)
    before = tokens[:-1]
    two_before = np.append(0, tokens[:-2]) * (before != 0)
    keys: Ints = (two_before * _MIXER + before) * _MIXER + tokens[1:]
    return keys

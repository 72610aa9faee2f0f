"""Windows of a raw log in which no line came, for longer than the learned log was ever apt to be silent."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from semdb.errors import counted
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.log import Log
from semdb.tabular.durations import parse_duration

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings

_USUAL_SHARE = 0.99  # of the learned gaps; the rest may lie between two files, or be outages themselves
_MOST_ROWS = 1000  # for one silence, as one wrong date would else give millions
_LEAST_LIVE = 60  # seconds, as a program may hold back its output for a while
_LEAP_DAY = "2000-02-29"  # the first edition puts all times with no year in 2000, though most years lack this day

Scored = tuple[str, Verdict]


def silences_of(cases: Log, settings: "LogSettings") -> "Silences | None":
    """The judge of empty windows, given a model's cases. None unless each case is all the lines of one period."""
    if settings.session or not settings.window or settings.window.isdecimal():
        return None
    return Silences(cases, parse_duration(settings.window), skips_leap_day=settings.edition == 1)


class Silences:
    """Judges runs of empty windows by those between a model's `cases`. Windows are named by when they begin."""

    def __init__(
        self, cases: Log, seconds: float, clock: Callable[[], float] = time.monotonic, skips_leap_day: bool = False
    ) -> None:
        self._skips_leap_day = skips_leap_day
        self._step, self._clock = timedelta(seconds=seconds), clock
        gaps = np.diff(np.unique(cases.timestamps[~np.isnan(cases.timestamps)] // seconds)) - 1
        self._usual = int(np.quantile(gaps, _USUAL_SHARE, method="higher")) if len(gaps) else None
        self._latest: str | None = None
        self._heard_at, self._reported = 0.0, 0

    def among(self, scored: Iterable[Scored]) -> list[Scored]:
        """A file's windows, with a row for each window of an unusual silence before the one that ends it."""
        scored, before = list(scored), {}
        for last, following in pairwise(sorted(name for name, _ in scored)):
            length = round((datetime.fromisoformat(following) - datetime.fromisoformat(last)) / self._step) - 1
            before[following] = self._rows(last, length)
        return [row for name, verdict in scored for row in (*before.pop(name, ()), (name, verdict))]

    def hear(self, window: str) -> None:
        """Note that a line of this window has just come through a pipe."""
        self._latest, self._heard_at, self._reported = window, self._clock(), 0

    def so_far(self) -> list[Scored]:
        """The windows that have passed by the clock since the last line came, if that is unusual; each once."""
        waited = self._clock() - self._heard_at
        if self._latest is None or waited < _LEAST_LIVE:
            return []
        length = int(waited / self._step.total_seconds()) - 1  # the last line's own window had some way to go
        rows = self._rows(self._latest, length)[self._reported :]
        self._reported += len(rows)
        return rows

    def _rows(self, last: str, length: int) -> list[Scored]:
        if self._usual is None or length <= 2 * self._usual:
            return []
        names = list(islice(self._names_after(last, length), _MOST_ROWS))
        if self._skips_leap_day and last < _LEAP_DAY < (datetime.fromisoformat(last) + length * self._step).isoformat():
            length -= timedelta(days=1) // self._step
        if length <= 2 * self._usual:
            return []
        reason = f"silent: no line for {counted(length, 'window')} (usually {self._usual} at most)"
        verdict = Verdict((length + 1) / (2 * self._usual + 1), True, reason)
        return [(name, verdict) for name in names]

    def _names_after(self, last: str, length: int) -> Iterator[str]:
        start = datetime.fromisoformat(last)
        names = ((start + turn * self._step).isoformat() for turn in range(1, length + 1))
        return (name for name in names if not (self._skips_leap_day and name.startswith(_LEAP_DAY)))

"""The model of a column of numbers. It owns the arrays on which the kernels of `forecaster` and `votes` work."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import finite, whole
from semdb.htm.checks import MAX_SEED, stored_array
from semdb.jit import pinned
from semdb.streams.detect import tuning, votes
from semdb.streams.detect.episodes import Episodes
from semdb.streams.detect.forecaster import PERIODS, Forecaster, impute, look_ahead, new_forecaster, resized
from semdb.streams.detect.history import KEPT_ROWS, History
from semdb.streams.detect.marks import UNMARKED, MarkedSpan
from semdb.streams.detect.model import Estimates, Range
from semdb.streams.detect.votes import DEVIATION, ERROR, GREATEST, LEAST, LEVEL, MEDIAN, NOISE, P01, P99, SHAPE, SIGNALS
from semdb.values.vectors import Floats, Ints

REPLAYED = -math.inf  # the time of a value that is learned again from memory

_LARGEST = 1e30  # of a scaled value, as the signals are kept in single precision
_MOST_SAMPLES = 512  # from which a signal's quantiles are taken
_YOUNG_ROWS, _YOUNG_REFRESH, _REFRESH = 256, 8, 32  # the rows between refreshes of the quantiles, early on and later


class NumberModel:
    """Judges and forecasts a column of numbers. It is a `ColumnModel`.

    The kernels see *scaled* values: relative to an origin, in a unit of the stream's own. So results do not depend on
    the stream's unit, and single precision is enough.
    """

    kind: ClassVar[str] = "number"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._without = tuple(without)
        self._steps = steps
        self.rows_a_week = 0.0  # if the stream's clock knows
        self._begin(origin=0.0, unit=0.0)

    def _begin(self, origin: float, unit: float) -> None:
        self._origin = origin
        self._unit = unit  # 0 until the values have varied
        self._floor = math.inf  # of the forecasts: half of the least value, unless one has been negative
        self._rows = 0  # that had a value
        self._ticks = 0  # those, and the rows that were missing
        self._follows_gap = False
        self._past = History(np.zeros(0))
        self._signals = History(np.zeros((SIGNALS, 0), np.float32))
        self._forecaster = resized(new_forecaster(), 0, self._steps)
        self._voting = votes.new_voting()
        self._episodes = Episodes([])

    def observe(self, value: float, time: float, mark: str) -> float:
        """Learn a value, and return the evidence against it."""
        if not self._unit:
            if not self._rows:
                self._origin = value
            self._unit = abs(value - self._origin)
        if self._rows % (_REFRESH if self._rows > _YOUNG_ROWS else _YOUNG_REFRESH) == 0:
            self._refresh_voting()
            if time > REPLAYED:
                self._keep_precision(value)
        if value < 2 * self._floor:
            self._floor = value / 2 if value >= 0 else -math.inf

        unit = self._unit or 1.0
        scaled = (value - self._origin) / unit
        if not -_LARGEST < scaled < _LARGEST:
            scaled = math.copysign(_LARGEST, scaled)
        # What the digits of the value, and then single precision, can be off by. It is never 0.
        rounding = min(1e-10 * abs(value) / unit, _LARGEST) + 1e-6 * abs(scaled) + 1 / _LARGEST

        row = self._rows
        newest = self._signals.add()
        past = self._add_to_past()
        evidence = _observe_kernel()(
            scaled,
            rounding,
            self._follows_gap,
            row,
            self._ticks,
            newest,
            self._signals.array,
            past,
            self._voting,
            self._forecaster,
        )
        self._rows += 1
        self._ticks += 1
        self._follows_gap = False
        if row < tuning.WARM_UP:
            return 0.0
        if evidence >= 1 or mark or self._episodes.is_open:
            self._episodes.add(row, time, evidence, mark)
            self._share_episodes()
        return evidence

    def skip(self, rows: int) -> None:
        """Let forecasts stand in for so many missing rows, unless they are more than the memory holds."""
        self._follows_gap = True
        if not self._rows or rows > tuning.MEMORY:
            return
        for _ in range(rows):
            past = self._add_to_past()
            impute(self._forecaster, past, self._ticks)
            self._ticks += 1

    def mark(self, span: MarkedSpan) -> None:
        """Apply a mark to the episodes in its span."""
        self._episodes.mark(span)
        self._share_episodes()

    def latest(self, rows: int) -> Floats:
        """Return the latest values, oldest first."""
        values: Floats = self._origin + self._unit * self._past.rows[:rows][::-1]
        return values

    def estimates(self) -> Estimates:
        """Return what was expected of the latest row, and the forecasts, in the stream's own unit."""
        expected, low, high, forecast, half_width = self._voting.scalars[: votes.NEXT_HALF_WIDTH + 1].tolist()
        origin, unit, floor = self._origin, self._unit, self._floor
        if self._steps == 1 and not self._follows_gap:
            ahead = [[forecast, half_width]]
        else:
            found = np.empty((self._steps, 2))
            look_ahead(self._forecaster, self._past.rows, found)
            ahead = found.tolist()

        forecasts = []
        ranges: list[Range | None] = []
        for forecast, half_width in ahead:
            middle = origin + unit * forecast
            lowest = middle - unit * half_width
            middle = floor if middle < floor else middle  # quicker than `max`
            forecasts.append(middle)
            ranges.append((floor if lowest < floor else lowest, middle + unit * half_width))
        if self._follows_gap or self._rows <= tuning.WARM_UP:
            return Estimates(None, None, forecasts, ranges)

        expected, low, high = origin + unit * expected, origin + unit * low, origin + unit * high
        if low < 0 <= floor:  # the stream has never been negative
            expected, low, high = max(expected, 0.0), 0.0, max(high, 0.0)
        return Estimates(expected, (low, high), forecasts, ranges)

    def is_high(self) -> bool:
        """Whether the mean of the latest few values is above its median."""
        signal = LEVEL + 1
        return bool(self._signals.array[signal, self._signals.newest] > self._voting.quantiles[signal, MEDIAN])

    def reason(self, value: float) -> str:
        """Say what is unusual about the latest value. Only one outside its expected range is called higher or lower."""
        voting = self._voting
        samples = self._signals.rows[:, 0]
        if expected_range := self.estimates().expected_range:
            has_range = not voting.scalars[votes.IS_COUNTER]
            if value > expected_range[1]:
                is_record = has_range and samples[LEVEL] > voting.quantiles[LEVEL, GREATEST]
                return "above its range" if is_record else "higher than expected"
            if value < expected_range[0]:
                is_record = has_range and samples[LEVEL] < voting.quantiles[LEVEL, LEAST]
                return "below its range" if is_record else "lower than expected"
        movement = "noisier than usual" if samples[NOISE] > voting.quantiles[NOISE, MEDIAN] else "calmer than usual"
        votes_for = {
            "unfamiliar level": voting.votes[LEVEL:DEVIATION].sum(),
            "off its cycle": voting.votes[DEVIATION:ERROR].sum(),
            movement: voting.votes[ERROR:SHAPE].sum(),
            "unfamiliar shape": voting.votes[SHAPE],
        }
        return max(votes_for, key=votes_for.__getitem__)

    def _add_to_past(self) -> Floats:
        """Make room for a value and for its lag. Return the past, whose first item is to be filled in."""
        newest = self._past.add()
        lags = len(self._forecaster.far_distances)
        if lags <= self._ticks and lags < tuning.MEMORY:
            self._forecaster = resized(self._forecaster, len(self._past.array), self._steps)
        return self._past.array[newest:]

    def _share_episodes(self) -> None:
        self._voting = self._voting._replace(episodes=self._episodes.as_array())

    def _refresh_voting(self) -> None:
        """Bring up to date what the votes are taken with. It changes too slowly to be worth doing at each row."""
        voting = self._voting
        is_counter = self._is_counter()
        voting.scalars[votes.IS_COUNTER] = is_counter
        voting.scalars[votes.UNREST] = self._episodes.unrest(self._rows)
        voting.weights[:] = votes.weights_of(self._without, is_counter)

        depth = self._search_depth()
        settled = min(depth, int(self._rows * (1 - tuning.SETTLING_SHARE)))
        self._take_quantiles(slice(LEVEL, DEVIATION), min(depth, self._rows))
        self._take_quantiles(slice(DEVIATION, ERROR), min(settled, tuning.CYCLE_MEMORY))
        self._take_quantiles(slice(ERROR, SHAPE), settled)
        self._take_quantiles(slice(SHAPE, SIGNALS), max(min(settled, self._rows - 2 * tuning.SHAPE_ROWS), 0))

    def _is_counter(self) -> bool:
        moves = np.sign(np.diff(self._past.rows[: tuning.COUNTER_ROWS]))
        return bool(abs(moves.sum()) > max(tuning.COUNTER_SHARE * np.count_nonzero(moves), tuning.FEWEST_SAMPLES / 2))

    def _search_depth(self) -> int:
        """Rows enough for a couple of weeks, where the memory holds one, or else for a couple of periods."""
        week = int(self.rows_a_week) if self.rows_a_week < tuning.MEMORY else 0
        period = week or self._forecaster.lags.item(PERIODS, 0)
        return min(max(tuning.NEAR_MEMORY, int(tuning.PERIODS_SEARCHED * period)), tuning.MEMORY)

    def _take_quantiles(self, signals: slice, depth: int) -> None:
        """Take some signals' quantiles over so many rows, and let them be searched as far back."""
        newest = min(tuning.DELAY, depth // 2)
        ages = self._sampled_ages(newest, depth)
        if len(ages) < tuning.FEWEST_SAMPLES:
            return
        samples = self._signals.rows[signals]
        quantiles = self._voting.quantiles[signals]
        ordered = np.sort(samples.take(ages, axis=1))
        quantiles[:, :LEAST] = ordered.take((votes.QUANTILES * len(ages)).astype(int), axis=1)
        quantiles[:, LEAST] = samples[:, newest:depth].min(axis=1)
        quantiles[:, GREATEST] = samples[:, newest:depth].max(axis=1)
        self._voting.search_depths[signals] = depth if depth > tuning.DELAY + _YOUNG_REFRESH else 0

    def _sampled_ages(self, newest: int, oldest: int) -> Ints:
        """Evenly spaced ages of rows, without those of maintenance or of the episode that is going on."""
        ages = np.arange(newest, oldest, oldest // _MOST_SAMPLES + 1)
        latest_row = self._rows - 1
        for first_row, last_row, is_precedent in self._voting.episodes.tolist():
            if not is_precedent:
                ages = ages[(ages < latest_row - last_row) | (ages > latest_row - first_row)]
        return ages

    def _keep_precision(self, value: float) -> None:
        """Take a new origin and unit if the values have settled so far away that single precision hides their moves."""
        quantiles = self._voting.quantiles[LEVEL]
        offset = abs(quantiles[MEDIAN])
        if not offset or offset < 1e4 * (quantiles[P99] - quantiles[P01]) < _LARGEST:
            return
        floor = self._floor
        recent_range = float(np.ptp(self._past.rows[:_REFRESH]))
        if offset > _LARGEST / 1e5:  # the memory holds only clipped values
            self._begin(origin=value, unit=0.0)
        elif 0 < recent_range < 1e-5 * offset:
            remembered = self.latest(tuning.NEAR_MEMORY)
            self._begin(origin=float(np.median(remembered)), unit=self._unit * recent_range)
            for earlier in remembered.tolist():
                self.observe(earlier, REPLAYED, UNMARKED)
        self._floor = floor

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        return {
            "origin": self._origin,
            "unit": self._unit,
            "floor": self._floor,
            "rows": self._rows,
            "ticks": self._ticks,
            "follows_gap": self._follows_gap,
            "rows_a_week": self.rows_a_week,
            "past": self._past.rows[:KEPT_ROWS].copy(),
            "signals": self._signals.rows[:, :KEPT_ROWS].copy(),
            "episodes": self._episodes.to_state(),
            "forecaster": {name: array.copy() for name, array in self._forecaster._asdict().items()},
            "voting": {name: array.copy() for name, array in self._learned_voting().items()},
        }

    def restore(self, state: State) -> None:
        """Take up what `to_state` gave. The kernels check no bounds, so every size and index is checked here."""
        self._origin = finite("origin", state["origin"])
        self._unit = finite("unit", state["unit"])
        self._floor = float(state["floor"])
        self._rows = whole("rows", state["rows"], 0, MAX_SEED // 2)
        self._ticks = whole("ticks", state["ticks"], 0, MAX_SEED // 2)
        self._follows_gap = bool(state["follows_gap"])
        self.rows_a_week = finite("rows_a_week", state["rows_a_week"])
        self._past = History(_stored(state, "past", np.float64, (min(self._ticks, KEPT_ROWS),)))
        self._signals = History(_stored(state, "signals", np.float32, (SIGNALS, min(self._rows, KEPT_ROWS))))
        self._episodes = Episodes(state["episodes"])

        saved = state["forecaster"]
        blank = resized(self._forecaster, len(saved["far_distances"]), steps=2 ** (len(saved["fits"]) - 1))
        self._forecaster = resized(Forecaster(**_stored_like(saved, blank._asdict())), self._ticks, self._steps)
        self._voting = self._voting._replace(**_stored_like(state["voting"], self._learned_voting()))
        self._share_episodes()

    def _learned_voting(self) -> dict[str, NDArray[Any]]:
        return {name: array for name, array in self._voting._asdict().items() if name != "episodes"}


def _stored(state: State, name: str, dtype: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """A stored array, checked. Any whole numbers are counts of rows within the memory."""
    if np.issubdtype(dtype, np.integer):
        return stored_array(state, name, dtype, shape, 1 if name == "lags" else 0, tuning.MEMORY)
    return stored_array(state, name, dtype, shape, -np.inf, np.inf)


def _stored_like(state: State, blanks: dict[str, NDArray[Any]]) -> dict[str, Any]:
    return {name: _stored(state, name, blank.dtype.type, blank.shape) for name, blank in blanks.items()}


@functools.cache
def _observe_kernel() -> Callable[..., float]:
    arrays = np.zeros((SIGNALS, 1), np.float32), np.zeros(1), votes.new_voting(), new_forecaster()
    return pinned(votes.observe, 0.0, 0.0, False, 0, 0, 0, *arrays)

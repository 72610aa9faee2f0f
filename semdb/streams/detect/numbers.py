"""The model of a column of numbers. It owns the arrays on which the kernels of `forecaster` and `votes` work."""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import finite, whole
from semdb.htm.checks import MAX_SEED, stored_array
from semdb.jit import pinned
from semdb.streams.detect import tuning, votes
from semdb.streams.detect.bursts import is_burst
from semdb.streams.detect.calibration import INTERVAL, YOUNG_INTERVAL, YOUNG_ROWS, Calibration, levels_of
from semdb.streams.detect.climbs import Climb
from semdb.streams.detect.clock_changes import HOUR, CycleShift, recent_change
from semdb.streams.detect.collapses import is_collapse
from semdb.streams.detect.episodes import Episode, Episodes
from semdb.streams.detect.forecaster import (
    CYCLE,
    FORECAST,
    PERIODS,
    Forecaster,
    forecast_anew,
    impute,
    look_ahead,
    mend,
    new_forecaster,
    resized,
)
from semdb.streams.detect.history import KEPT_ROWS, History
from semdb.streams.detect.marks import MAINTENANCE, NORMAL, UNMARKED, MarkedSpan
from semdb.streams.detect.model import A_CYCLE, NEW_NORMAL, Estimates, Range
from semdb.streams.detect.pulses import Pulses
from semdb.streams.detect.reasons import reason_of
from semdb.streams.detect.votes import (
    DEVIATION,
    ERROR,
    LEVEL,
    MEDIAN,
    P01,
    P10,
    P90,
    P99,
    SIGNALS,
)
from semdb.streams.detect.warm_up import early_fault
from semdb.values.vectors import Floats

REPLAYED = -math.inf  # the time of a value that is learned again from memory

_LARGEST = 1e30  # of a scaled value, as the signals are kept in single precision


class NumberModel:
    """Judges and forecasts a column of numbers. It is a `ColumnModel`.

    The kernels see *scaled* values: relative to an origin, in a unit of the stream's own. So results do not depend on
    the stream's unit, and single precision is enough. Beside them it follows the column's episodes, pulses and `climb`.
    """

    kind: ClassVar[str] = "number"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._without = tuple(without)
        self._steps = steps
        self.rows_an_hour = 0.0  # if the stream's clock knows
        self.adopted = ""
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
        self._episodes = Episodes([], [])
        self._pulses = Pulses()
        self._shift = CycleShift()
        self.climb = Climb()

    def observe(self, value: float, time: float, mark: str) -> float:
        """Learn a value, and return the evidence against it."""
        if not self._unit:
            if not self._rows:
                self._origin = value
            self._unit = abs(value - self._origin)
        if self._rows % (INTERVAL if self._rows > YOUNG_ROWS else YOUNG_INTERVAL) == 0:
            self._calibrate()
            if time > REPLAYED:
                self._keep_precision(value)
        if value < 2 * self._floor:
            self._floor = value / 2 if value >= 0 else -math.inf

        unit = self._unit or 1.0
        scaled = (value - self._origin) / unit
        if not -_LARGEST < scaled < _LARGEST:
            scaled = math.copysign(_LARGEST, scaled)
        # What the digits of the value, and then single precision, can be off by. It is never 0.
        in_digits = 1e-10 * abs(value) / unit
        rounding = (in_digits if in_digits < _LARGEST else _LARGEST) + 1e-6 * abs(scaled) + 1 / _LARGEST

        clock_change = recent_change(time) if self.rows_an_hour >= 1 and time > REPLAYED else 0
        if clock_change or self._shift.has_moved or self._shift.gain:
            self._follow_clocks(scaled, clock_change)
        row, tick, follows_gap = self._rows, self._ticks, self._follows_gap
        before = self._past.array.item(self._past.newest) if row else scaled
        pulses = self._pulses
        if pulses.known and pulses.low <= scaled <= pulses.high and not pulses.is_due(tick):
            self._expect_no_beat(before)
        is_restart = scaled < before and self._is_restart(value, before)
        newest = self._signals.add()
        past = self._add_to_past()
        evidence = _observe_kernel()(
            scaled,
            rounding,
            follows_gap,
            is_restart,
            row,
            tick,
            newest,
            self._signals.array,
            past,
            self._voting,
            self._forecaster,
        )
        self._rows += 1
        self._ticks += 1
        self._follows_gap = False
        self.adopted = ""
        if self._rows % tuning.CLIMB_ROWS == 0:
            self._follow_climb(mark)
        if not pulses.low <= scaled <= pulses.high:
            pulses.add_outlier(tick, scaled, before)
        if row < tuning.WARM_UP:
            if self._rows == tuning.WARM_UP:
                self._set_aside_early_fault(time)
            return 0.0
        if self._has_collapsed(newest, follows_gap):
            evidence = self._voting.scalars[votes.SURPRISE] = max(evidence, tuning.COLLAPSE_EVIDENCE)
            self._show_collapse(scaled, before)
        if tick >= pulses.next_due or clock_change:
            pulses.observe(tick, scaled, before, round(self.rows_an_hour) if clock_change else 0, follows_gap)
        return self._judged(evidence, scaled, before, time, mark)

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
        if span.mark == NORMAL:
            self._accept_error(self._episodes.greatest_height_in(span))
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

        if (beat := self._pulses.missed_value) is not None:
            margin = min(high - low, abs(beat - self._past.rows.item(0))) / 2
            expected, low, high = beat, beat - margin, beat + margin
        expected, low, high = origin + unit * expected, origin + unit * low, origin + unit * high
        if low < 0 <= floor:  # the stream has never been negative
            expected, low, high = max(expected, 0.0), 0.0, max(high, 0.0)
        return tuple.__new__(Estimates, (expected, (low, high), forecasts, ranges))  # quicker than its constructor

    @property
    def is_counter(self) -> bool:
        """Whether the values nearly always move one way, so that their rate is judged and not their level."""
        return bool(self._voting.scalars.item(votes.IS_COUNTER))

    @property
    def lone_evidence(self) -> float:
        """The latest row's evidence that needs no votes: that of a surprise, or of a missed beat."""
        if self._pulses.missed_value is not None:
            return tuning.MISSED_BEAT_EVIDENCE
        return float(self._voting.scalars.item(votes.SURPRISE))

    @property
    def is_in_episode(self) -> bool:
        """Whether the latest rows are being kept out of what is normal."""
        return self._episodes.current is not None

    def is_high(self) -> bool:
        """Whether the mean of the latest few values is above its median."""
        signal = LEVEL + 1
        return bool(self._signals.array[signal, self._signals.newest] > self._voting.quantiles[signal, MEDIAN])

    def is_at_usual_constant(self) -> bool:
        """Whether the latest value is one that the column has for about half of its normal rows, or more."""
        quantiles = self._voting.quantiles
        sample = self._signals.array.item(LEVEL, self._signals.newest)
        return sample == quantiles.item(LEVEL, MEDIAN) and sample in (quantiles[LEVEL, P10], quantiles[LEVEL, P90])

    def usual_levels(self) -> Range:
        """The range of the middle 98% of the normal values."""
        low, _, high = levels_of(self._voting)
        return self._unscaled(low), self._unscaled(high)

    def before_climb(self) -> tuple[float, Range]:
        """The level from which the present climb or fall set out, and the range of the values about it."""
        level, margin = self._unscaled(self.climb.start), self._unit * self.climb.spread / 2
        return level, (level - margin, level + margin)

    def reason(self, value: float) -> str:
        """Say what is unusual about the latest value."""
        if self._pulses.missed_value is not None:
            return "missed a beat"
        return reason_of(value, self.estimates().expected_range, self._signals.rows[:, 0], self._voting)

    # The steps of `observe`

    def _judged(self, evidence: float, scaled: float, before: float, time: float, mark: str) -> float:
        """The kernel's evidence in the light of the pulses and of any episode, which this also follows."""
        pulses = self._pulses
        if pulses.is_on_beat or (scaled == before and evidence >= tuning.CALM and self._is_at_only_level()):
            evidence = min(evidence, tuning.EXCUSED_EVIDENCE)
        current = self._episodes.current
        if current and abs(scaled - current.base) < tuning.RECOVERED_SHARE * abs(current.height):
            evidence = min(evidence, tuning.EXCUSED_EVIDENCE)  # the means and forecasts still hold what is over
        if mark == NORMAL:
            self._accept_error(abs(self._signals.array.item(ERROR, self._signals.newest)))
        if evidence >= 1 or mark or current:
            self._follow_episode(scaled, before, time, evidence, mark)
        return evidence if pulses.missed_value is None else max(evidence, tuning.MISSED_BEAT_EVIDENCE)

    def _is_at_only_level(self) -> bool:
        """Whether the latest value is the one that nearly all normal rows have, with no pulse to say otherwise."""
        low, _, high = levels_of(self._voting)
        return not self._pulses.known and low == high == self._signals.array.item(LEVEL, self._signals.newest)

    def _unscaled(self, scaled: float) -> float:
        return self._origin + self._unit * scaled

    def _has_collapsed(self, newest: int, follows_gap: bool) -> bool:
        """Whether the latest value, or a counter's latest rate, is a collapse."""
        voting = self._voting
        if voting.scalars.item(votes.IS_COUNTER):
            if follows_gap:  # its rate is not known
                return False
            signal, zero = DEVIATION, 0.0
        else:
            signal, zero = LEVEL, -self._origin / (self._unit or 1.0)
        size = abs(self._signals.array.item(signal, newest) - zero)
        if size >= tuning.COLLAPSE_SHARE * (voting.quantiles.item(signal, P01) - zero):  # which spares the search
            return False
        samples = self._signals.rows[signal]
        return "surprise" not in self._without and is_collapse(voting, signal, samples, zero, self._rows - 1)

    def _show_collapse(self, scaled: float, before: float) -> None:
        """If the expected range does not lie above a value that has collapsed, give the usual values in its place."""
        scalars = self._voting.scalars
        if scalars[votes.EXPECTED_LOW] <= scaled:
            signal, base = (DEVIATION, before) if self.is_counter else (LEVEL, 0.0)
            usual = base + self._voting.quantiles[signal, [MEDIAN, P01, P99]]
            scalars[[votes.EXPECTED, votes.EXPECTED_LOW, votes.EXPECTED_HIGH]] = usual

    def _is_restart(self, value: float, before: float) -> bool:
        """Whether a value that has fallen is that of a counter which began again from zero since the row before."""
        if value < 0 or not self._voting.scalars.item(votes.IS_COUNTER):
            return False
        rates = self._voting.quantiles[DEVIATION]
        return bool(rates[P10] >= 0 and value <= self._unit * max(tuning.RESTART_ROWS * rates[P99], 1))

    def _follow_clocks(self, scaled: float, clock_change: int) -> None:
        """Keep the forecaster in step with a cycle that has moved with the clocks."""
        if not clock_change:
            self._shift = CycleShift()
            return
        hour, period = round(self.rows_an_hour), self._forecaster.lags.item(PERIODS, 0)
        deviations = self._voting.quantiles[DEVIATION]
        low, _, high = levels_of(self._voting)
        usual_deviation = max(deviations.item(P90) - deviations.item(P10), tuning.FINEST_SPREAD * (high - low))
        if period < 23 * hour or not usual_deviation or self.is_counter:
            return
        rows = self._shift.rows_to_move(scaled, self._past.rows, period, clock_change * hour, usual_deviation)
        if rows > 0:
            self.skip(rows)
        elif rows < 0:  # the hour is lived again
            self._past.rewind(-rows)
            forecast_anew(self._forecaster, self._past.rows)
            self._follows_gap = True

    def _expect_no_beat(self, before: float) -> None:
        """Overrule a period that foresees a beat where none has come and none is due. The pulses know better."""
        scalars = self._forecaster.scalars
        if not self._pulses.low <= scalars.item(CYCLE) <= self._pulses.high:
            scalars[CYCLE] = scalars[FORECAST] = before

    def _follow_climb(self, mark: str) -> None:
        """Give `climb` the block of rows that has just ended."""
        if (mark == NORMAL and self.climb.streak) or (self.is_counter and not self.climb.has_been_calm):
            self.climb = Climb()
        elif mark != MAINTENANCE:
            rows = max(tuning.NEW_NORMAL_ROWS, min(tuning.CLIMB_HOURS * self.rows_an_hour, tuning.NEAR_MEMORY))
            self.climb.add(self._signals.rows[LEVEL, : tuning.CLIMB_ROWS], patience=int(rows / tuning.CLIMB_ROWS))

    def _follow_episode(self, scaled: float, before: float, time: float, evidence: float, mark: str) -> None:
        """Begin, extend or end an episode with the latest row, and set `adopted` if one has become normal."""
        episodes, row = self._episodes, self._rows - 1
        is_unusual = not mark and evidence >= (tuning.CALM if episodes.current else 1)
        is_kept_out = is_unusual or mark == MAINTENANCE
        if is_kept_out and not episodes.current:
            episodes.begin(row, time, self._ticks - 1, before)
        current = episodes.current
        if current and is_kept_out:
            episodes.extend(current, row, time, scaled, mark)
            if is_unusual and episodes.adopt_if_lasting(current):
                self.adopted = NEW_NORMAL
                self.climb = self.climb.apart_from_trend(current.length // tuning.CLIMB_ROWS + 1)
        elif current and (mark or row >= current.last_row + tuning.CALM_ROWS):
            if period := episodes.end(current, self.rows_an_hour):
                self.adopted = A_CYCLE
                low, high = self._voting.quantiles[ERROR, [P01, P99]].tolist()
                if abs(current.height) > high - low:
                    self._pulses.add(current.tick, period, current.length, current.height, is_sure=False)
            elif self._is_burst(current):
                episodes.forget_latest()
            elif current.length <= min(tuning.MOST_MENDED_ROWS, row * tuning.MOST_MENDED_SHARE):
                period = self._forecaster.lags.item(PERIODS, 0)
                mend(self._past.rows, row - current.last_row, self._ticks - current.tick, period)
        self._share_episodes()

    def _set_aside_early_fault(self, time: float) -> None:
        """Not for rows that may be under a second apart. The warm-up of a heart trace holds just one of its beats."""
        if 0 < self.rows_an_hour <= HOUR and (rows := early_fault(self._signals.rows[LEVEL, ::-1])):
            self._episodes.add_past(rows, time)
            past = self._past.rows[::-1]  # which also has the rows that were missing
            past[early_fault(past)] = np.median(past)  # or the fault would be forecast to recur
            self._share_episodes()
            self._calibrate()

    def _accept_error(self, size: float) -> None:
        """Let an error of this size, which the user has called normal, be no surprise while levels are remembered."""
        scalars = self._voting.scalars
        size *= tuning.ACCEPTED_MARGIN
        if size > scalars[votes.ACCEPTED_ERROR] or self._rows >= scalars[votes.ACCEPTED_UNTIL]:
            scalars[votes.ACCEPTED_ERROR] = size
            scalars[votes.ACCEPTED_UNTIL] = self._rows + max(tuning.NEAR_MEMORY, self._voting.search_depths[LEVEL])

    def _is_burst(self, episode: Episode) -> bool:
        """Whether an episode that has just ended is only the tail of a bursty stream."""
        newest = self._rows - 1 - episode.last_row
        values = self._signals.rows[LEVEL, newest : newest + episode.length]
        scalars = self._voting.scalars
        largest_burst, is_flat = scalars.item(votes.LARGEST_BURST), not scalars[votes.USUAL_ERROR]
        return is_burst(episode, values, self._episodes, levels_of(self._voting), largest_burst, is_flat)

    def _add_to_past(self) -> Floats:
        """Make room for a value and for its lag. Return the past, whose first item is to be filled in."""
        newest = self._past.add()
        lags = len(self._forecaster.far_distances)
        if lags <= self._ticks and lags < tuning.MEMORY:
            self._forecaster = resized(self._forecaster, len(self._past.array), self._steps)
        return self._past.array[newest:]

    def _share_episodes(self) -> None:
        current = self._episodes.current
        self._voting.scalars[votes.EPISODE_BASE] = current.base if current else math.inf
        if self._voting.episodes is not self._episodes.rows:
            self._voting = self._voting._replace(episodes=self._episodes.rows)

    def _calibration(self) -> Calibration:
        signals, past, period = self._signals.rows, self._past.rows, self._forecaster.lags.item(PERIODS, 0)
        return Calibration(self._voting, signals, past, self._rows, self.rows_an_hour, period, self._without)

    def _calibrate(self) -> None:
        self._calibration().run()
        voting = self._voting
        if self._rows >= 2 * tuning.FEWEST_SAMPLES:
            self._pulses.set_floor(voting.quantiles.item(LEVEL, P10), voting.quantiles.item(LEVEL, P90))

    def _keep_precision(self, value: float) -> None:
        """Take a new origin and unit if the values have settled so far away that single precision hides their moves."""
        quantiles = self._voting.quantiles[LEVEL]
        offset = abs(quantiles[MEDIAN])
        if not offset or offset < 1e4 * (quantiles[P99] - quantiles[P01]) < _LARGEST:
            return
        floor = self._floor
        recent_range = float(np.ptp(self._past.rows[:INTERVAL]))
        if offset > _LARGEST / 1e5:  # the memory holds only clipped values
            self._begin(origin=value, unit=0.0)
        elif 0 < recent_range < 1e-5 * offset:
            remembered = self.latest(tuning.NEAR_MEMORY)
            self._begin(origin=float(np.median(remembered)), unit=self._unit * recent_range)
            for earlier in remembered.tolist():
                self.observe(earlier, REPLAYED, UNMARKED)
        self._floor = floor

    # Saving

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        return {
            "origin": self._origin,
            "unit": self._unit,
            "floor": self._floor,
            "rows": self._rows,
            "ticks": self._ticks,
            "follows_gap": self._follows_gap,
            "rows_an_hour": self.rows_an_hour,
            "past": self._past.rows[:KEPT_ROWS].copy(),
            "signals": self._signals.rows[:, :KEPT_ROWS].copy(),
            **self._episodes.to_state(),
            "pulses": self._pulses.to_state(),
            "has_tail": True,
            "shift": asdict(self._shift),
            "climb": asdict(self.climb),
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
        self.rows_an_hour = finite("rows_an_hour", state["rows_an_hour"])
        self._past = History(_stored(state, "past", np.float64, (min(self._ticks, KEPT_ROWS),)))
        self._signals = History(_stored(state, "signals", np.float32, (SIGNALS, min(self._rows, KEPT_ROWS))))
        self._episodes = Episodes(state["episodes"], state["occurrences"])
        self._pulses = Pulses.from_state(state["pulses"])
        self._shift = CycleShift(**state["shift"])
        self.climb = Climb(**state["climb"])

        saved = state["forecaster"]
        blank = resized(self._forecaster, len(saved["far_distances"]), steps=2 ** (len(saved["fits"]) - 1))
        self._forecaster = resized(Forecaster(**_stored_like(saved, blank._asdict())), self._ticks, self._steps)
        self._voting = self._voting._replace(**_stored_like(state["voting"], self._learned_voting()))
        self._share_episodes()
        if not state["has_tail"]:  # or no error would be a surprise until the tail is next measured
            self._calibration().measure_tail()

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
    return pinned(votes.observe, 0.0, 0.0, False, False, 0, 0, 0, *arrays)

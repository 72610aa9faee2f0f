"""One column of numbers: the evidence against each value, what was expected of it, and forecasts."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from semdb.archive import State
from semdb.checks import finite, whole
from semdb.htm.checks import MAX_SEED, stored_array
from semdb.jit import pinned
from semdb.streams.detect import tuning, votes
from semdb.streams.detect.episodes import Episodes
from semdb.streams.detect.forecaster import PERIODS, Forecaster, impute, look_ahead, new_forecaster, resized
from semdb.streams.detect.history import KEPT, Tape
from semdb.streams.detect.votes import DEVIATION, GREATEST, HIGH, LEAST, LEVEL, LOW, MEDIAN, NOISE, SHAPE, SIGNALS, STEP
from semdb.values.vectors import Floats, Ints

Range = tuple[float, float]
Outlook = tuple[Any, Range | None, list[Any], list[Range | None]]  # what was expected, and is: each with its range

_SAMPLED, _FEWEST_KNOWN = 512, 20  # rows from which quantiles are taken
_LARGEST = 1e30  # of a signal, as they are kept in single precision


class NumberChannel:
    """The kernels see values relative to an origin, in a unit of the stream's own."""

    kind = "number"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._without, self._steps = tuple(without), steps
        self.rows_a_week = 0.0  # if the clock knows
        self._begin(0.0, 0.0)

    def _begin(self, origin: float, unit: float) -> None:
        self._origin, self._unit, self._floor = origin, unit, math.inf
        self._rows = self._ticks = 0  # the values; and with those that were missing
        self._follows_gap = False
        self._past, self._signals = Tape(np.zeros(0)), Tape(np.zeros((SIGNALS, 0), np.float32))
        self._forecaster, self._voting = resized(new_forecaster(), 0, self._steps), votes.new_vote_state()
        self._episodes = Episodes([])

    def observe(self, value: float, time: float, mark: str) -> float:
        """Learn a value, and give the evidence against it."""
        if not self._unit:  # nothing has varied yet
            self._origin = self._origin if self._rows else value
            self._unit = abs(value - self._origin)
        if self._rows % (32 if self._rows > 256 else 8) == 0:
            self._take_quantiles()
            if time > -math.inf:  # not in a replay
                self._keep_precision(value)
        if value < 2 * self._floor:
            self._floor = value / 2 if value >= 0 else -math.inf
        row, unit = self._rows, self._unit or 1.0
        level = (value - self._origin) / unit
        if not -_LARGEST < level < _LARGEST:
            level = math.copysign(_LARGEST, level)
        rounding = min(1e-10 * abs(value) / unit, _LARGEST) + 1e-6 * abs(level) + 1 / _LARGEST
        at, past = self._signals.add(), self._new_row()
        arrays = self._signals.array, past, self._voting, self._forecaster
        evidence = _observe()(level, rounding, self._follows_gap, row, self._ticks, at, *arrays)
        self._rows, self._ticks, self._follows_gap = row + 1, self._ticks + 1, False
        if row < tuning.WARM_UP:
            return 0.0
        if evidence >= 1 or mark or self._episodes.is_open:
            self._episodes.add(row, time, evidence, mark)
            self._voting = self._voting._replace(episodes=self._episodes.as_array())
        return evidence

    def skip(self, rows: int) -> None:
        self._follows_gap = True
        for _ in range(rows if self._rows and rows <= tuning.MEMORY else 0):
            past = self._new_row()
            impute(self._forecaster, past, self._ticks)
            self._ticks += 1

    def mark(self, mark: str, since: float, until: float) -> None:
        self._episodes.mark(mark, since, until)
        self._voting = self._voting._replace(episodes=self._episodes.as_array())

    def latest(self, rows: int) -> Floats:
        """The latest values, oldest first."""
        values: Floats = self._origin + self._unit * self._past.rows[:rows][::-1]
        return values

    def outlook(self) -> Outlook:
        """A stream that has never been negative is expected to stay above half of its least value."""
        expected, low, high, forecast, width = self._voting.tally[:5].tolist()
        origin, unit, floor = self._origin, self._unit, self._floor
        if self._steps == 1 and not self._follows_gap:
            ahead = [[forecast, width]]
        else:
            look_ahead(self._forecaster, self._past.rows, found := np.empty((self._steps, 2)))
            ahead = found.tolist()
        forecasts: list[Any] = []
        ranges: list[Range | None] = []
        for forecast, width in ahead:
            middle = origin + unit * forecast
            middle, below = (floor if middle < floor else middle), middle - unit * width
            forecasts.append(middle)
            ranges.append((floor if below < floor else below, middle + unit * width))
        if self._follows_gap or self._rows <= tuning.WARM_UP:
            return None, None, forecasts, ranges
        expected, low, high = origin + unit * expected, origin + unit * low, origin + unit * high
        if low < 0 <= floor:
            expected, low, high = max(expected, 0.0), 0.0, max(high, 0.0)
        return expected, (low, high), forecasts, ranges

    def is_high(self) -> bool:
        """Whether the latest few values are above the median."""
        return bool(self._signals.array[LEVEL + 1, self._signals.at] > self._voting.quantiles[LEVEL + 1, MEDIAN])

    def reason(self, value: float) -> str:
        """For the latest value. It says higher or lower only of one that is outside its expected range."""
        voting, bounds = self._voting, self.outlook()[1]
        levels = self._signals.rows[:, 0]
        least, greatest = (-math.inf, math.inf) if voting.tally[votes.IS_COUNTER] else voting.quantiles[LEVEL, LEAST:]
        if bounds and value > bounds[1]:
            return "above its range" if levels[LEVEL] > greatest else "higher than expected"
        if bounds and value < bounds[0]:
            return "below its range" if levels[LEVEL] < least else "lower than expected"
        is_noisier = levels[NOISE] > voting.quantiles[NOISE, MEDIAN]
        reasons = {
            "unfamiliar level": voting.votes[LEVEL:DEVIATION].sum(),
            "off its cycle": voting.votes[DEVIATION:STEP].sum(),
            "noisier than usual" if is_noisier else "calmer than usual": voting.votes[STEP:SHAPE].sum(),
            "unfamiliar shape": voting.votes[SHAPE],
        }
        return max(reasons, key=reasons.__getitem__)

    def _new_row(self) -> Floats:
        at = self._past.add()
        if self._ticks >= len(self._forecaster.far) < tuning.MEMORY:
            self._forecaster = resized(self._forecaster, len(self._past.array), self._steps)
        return self._past.array[at:]

    def _take_quantiles(self) -> None:
        voting, longest = self._voting, self._forecaster.lags.item(PERIODS, 0)
        voting.tally[votes.UNREST] = self._episodes.unrest(self._rows)
        moves = np.sign(np.diff(self._past.rows[: tuning.COUNTER_ROWS]))
        is_counter = abs(moves.sum()) > max(tuning.COUNTER_SHARE * np.count_nonzero(moves), _FEWEST_KNOWN / 2)
        voting.weights[:], voting.tally[votes.IS_COUNTER] = votes.weights_of(self._without, is_counter), is_counter
        if self.rows_a_week < tuning.MEMORY:
            longest = int(self.rows_a_week) or longest
        reach = min(max(tuning.NEAR_MEMORY, int(tuning.TURNS * longest)), tuning.MEMORY)
        settled = min(reach, int(self._rows * (1 - tuning.SETTLING)))
        for first, last, oldest in (
            (LEVEL, DEVIATION, min(reach, self._rows)),
            (DEVIATION, STEP, min(settled, tuning.CYCLE_MEMORY)),
            (STEP, SHAPE, settled),
            (SHAPE, SIGNALS, max(min(settled, self._rows - 2 * tuning.SHAPE_ROWS), 0)),
        ):
            newest, signals = min(tuning.DELAY, oldest // 2), self._signals.rows[first:last]
            if len(places := self._sample(newest, oldest)) >= _FEWEST_KNOWN:
                levels, found = np.sort(signals.take(places, axis=1)), voting.quantiles[first:last]
                found[:, :LEAST] = levels.take((votes.QUANTILES * len(places)).astype(int), axis=1)
                found[:, LEAST], found[:, GREATEST] = signals[:, newest:oldest].min(1), signals[:, newest:oldest].max(1)
                voting.reaches[first:last] = oldest * (oldest > tuning.DELAY + 8)

    def _sample(self, newest: int, oldest: int) -> Ints:
        """Places in memory, without those of maintenance or of the episode that is going on."""
        places = np.arange(newest, oldest, oldest // _SAMPLED + 1)
        for start, end, is_precedent in self._voting.episodes.tolist():
            if not is_precedent:
                places = places[(places < self._rows - 1 - end) | (places > self._rows - 1 - start)]
        return places

    def _keep_precision(self, value: float) -> None:
        """Learn again from the memory if the values have settled far from the origin, or are far from the unit."""
        usual = self._voting.quantiles[LEVEL]
        if (middle := abs(usual[MEDIAN])) < 1e4 * (usual[HIGH] - usual[LOW]) < _LARGEST or not middle:
            return
        size, floor = float(np.ptp(self._past.rows[:32])), self._floor
        if middle > _LARGEST / 1e5:  # the memory holds only clipped values
            self._begin(value, 0.0)
        elif 0 < size < 1e-5 * middle:
            values = self.latest(tuning.NEAR_MEMORY)
            self._begin(float(np.median(values)), self._unit * size)
            for value in values.tolist():
                self.observe(value, -math.inf, "")
        self._floor = floor

    def to_state(self) -> State:
        learned = self._forecaster._asdict() | self._voting._asdict()
        return {name: array.copy() for name, array in learned.items() if name != "episodes"} | {
            "past": self._past.rows[:KEPT].copy(),
            "signals": self._signals.rows[:, :KEPT].copy(),
            "episodes": self._episodes.to_state(),
            "scale": [self._origin, self._unit, self._floor],
            "rows": [self._rows, self._ticks],
            "follows_gap": self._follows_gap,
            "rows_a_week": self.rows_a_week,
        }

    def restore(self, state: State) -> None:
        """The kernels check no bounds, so every size and place is checked here."""
        origin, unit, floor = state["scale"]
        self._origin, self._unit, self._floor = finite("origin", origin), finite("unit", unit), float(floor)
        self._rows, self._ticks = (whole("rows", count, 0, MAX_SEED // 2) for count in state["rows"])
        self.rows_a_week = finite("rows_a_week", state["rows_a_week"])
        self._follows_gap, self._episodes = bool(state["follows_gap"]), Episodes(state["episodes"])

        def array(name: str, like: Any, *shape: int | None) -> Any:
            low, high = (name == "lags", tuning.MEMORY) if like.dtype.kind == "i" else (-np.inf, np.inf)
            return stored_array(state, name, like.dtype.type, shape or like.shape, low, high)

        self._past = Tape(array("past", self._past.array, min(self._ticks, KEPT)))
        self._signals = Tape(array("signals", self._signals.array, SIGNALS, min(self._rows, KEPT)))
        new = resized(self._forecaster, len(state["far"]), 2 ** (len(state["fits"]) - 1))
        kept = Forecaster(**{name: array(name, like) for name, like in new._asdict().items()})
        self._forecaster = resized(kept, self._ticks, self._steps)
        arrays = {name: array(name, getattr(self._voting, name)) for name in self._voting._fields[1:]}
        self._voting = self._voting._replace(episodes=self._episodes.as_array(), **arrays)


@functools.cache
def _observe() -> Callable[..., float]:
    arrays = np.zeros((SIGNALS, 1), np.float32), np.zeros(1), votes.new_vote_state(), new_forecaster()
    return pinned(votes.observe, 0.0, 0.0, False, 0, 0, 0, *arrays)

"""Measures what is usual for a column of numbers, and puts it into the `Voting` that the kernels judge rows with.

That changes too slowly to be worth doing at each row, so `NumberModel` asks for it every few rows.
"""

from typing import NamedTuple

import numpy as np

from semdb.jit import kernel
from semdb.streams.detect import tuning, votes
from semdb.streams.detect.forecaster import Float32s
from semdb.streams.detect.tails import Levels, is_wild, noise_line, tail_of
from semdb.streams.detect.votes import (
    DEVIATION,
    ERROR,
    GREATEST,
    LEAST,
    LEVEL,
    MEDIAN,
    P01,
    P99,
    SHAPE,
    SIGNALS,
    Voting,
)
from semdb.values.vectors import Floats, Ints

YOUNG_ROWS, YOUNG_INTERVAL, INTERVAL = 256, 8, 32  # the rows between calibrations, early on and later

_MOST_SAMPLES = 512  # from which a signal's quantiles are taken
_TAIL_SAMPLES, _TAIL_INTERVAL = 2048, 128  # a tail needs more samples, so it is measured after more rows


def levels_of(voting: Voting, signal: int = LEVEL) -> Levels:
    """The median of a signal's normal samples, and the bounds of their middle 98%."""
    quantiles = voting.quantiles
    return Levels(quantiles.item(signal, P01), quantiles.item(signal, MEDIAN), quantiles.item(signal, P99))


class Calibration(NamedTuple):
    """One calibration of `voting`, from what its column remembers. `signals` and `past` are newest first."""

    voting: Voting
    signals: Float32s
    past: Floats
    rows: int  # that the column has had
    rows_an_hour: float
    period: int  # the forecaster's best
    without: tuple[str, ...]  # the parts that are switched off

    def run(self) -> None:
        """Bring `voting` up to date."""
        voting, rows = self.voting, self.rows
        depth = self._search_depth()
        settled = self._settled(depth)
        self._take_quantiles(slice(LEVEL, DEVIATION), min(depth, rows))
        self._take_quantiles(slice(DEVIATION, ERROR), min(settled, tuning.CYCLE_MEMORY))
        self._take_quantiles(slice(ERROR, SHAPE), settled)
        self._take_quantiles(slice(SHAPE, SIGNALS), max(min(settled, rows - 2 * tuning.SHAPE_ROWS), 0))
        if rows % (INTERVAL if rows < _TAIL_SAMPLES / 4 else _TAIL_INTERVAL) == 0 or rows == tuning.WARM_UP:
            self.measure_tail()

        is_counter = self._is_counter()
        voting.scalars[votes.IS_COUNTER] = is_counter
        voting.scalars[votes.ROWS_AN_HOUR] = min(self.rows_an_hour, tuning.MEMORY)
        voting.scalars[votes.DRIFT] = 0.0 if is_counter else self._drift()
        voting.weights[:] = votes.weights_of(self.without, is_counter)
        if rows < tuning.SMOOTH_ROWS:
            trust = self._trust_in_levels()
            voting.weights[LEVEL:DEVIATION] *= trust
            voting.weights[SHAPE] *= trust

    def _search_depth(self) -> int:
        """Rows enough for a couple of weeks, where the memory holds one, or else for a couple of periods."""
        week = int(7 * 24 * self.rows_an_hour)
        period = week if 0 < week < tuning.MEMORY else self.period
        return min(max(tuning.NEAR_MEMORY, int(tuning.PERIODS_SEARCHED * period)), tuning.MEMORY)

    def _settled(self, depth: int) -> int:
        """So many of the latest rows, but for the stream's first, in which the forecaster was still wild."""
        return min(depth, int(self.rows * (1 - tuning.SETTLING_SHARE)))

    def _take_quantiles(self, signals: slice, depth: int) -> None:
        """Take some signals' quantiles over so many rows, and let them be searched as far back."""
        newest = min(tuning.DELAY, depth // 2)
        ages = self._sampled_ages(newest, depth, _MOST_SAMPLES, echo=0)
        if len(ages) < tuning.FEWEST_SAMPLES:
            return
        ordered = self.signals[signals].take(ages, axis=1)
        ordered.sort()
        samples, quantiles = self.signals[signals, newest:depth], self.voting.quantiles[signals]
        _fill_quantiles(ordered, np.minimum.reduce(samples, 1), np.maximum.reduce(samples, 1), quantiles)
        self.voting.search_depths[signals] = depth if depth > tuning.DELAY + YOUNG_INTERVAL else 0

    def _sampled_ages(self, newest: int, oldest: int, most: int, echo: int) -> Ints:
        """Evenly spaced ages of rows, without those of episodes and the `echo` rows after each."""
        ages = np.arange(newest, oldest, oldest // most + 1)
        episodes = self.voting.episodes
        return ages[: votes.normal_ages(episodes, self.rows - 1, echo, ages)] if len(episodes) else ages

    def measure_tail(self) -> None:
        """Find how large an error must be to be a surprise."""
        depth = self._settled(self._search_depth())
        ages = self._ages_for_tail(depth)
        if len(ages) < tuning.FEWEST_SAMPLES:
            return
        scalars = self.voting.scalars
        errors = self.signals[ERROR].take(ages).astype(float)
        forecasts = self.signals[LEVEL].take(ages) - errors
        errors -= self.voting.quantiles[ERROR, MEDIAN]
        line = noise_line(forecasts, errors)
        scalars[votes.LOW_FORECAST : votes.NOISE_SLOPE + 1] = line
        if line.slope:
            errors /= line.at_low + line.slope * (forecasts.clip(line.low, line.high) - line.low)

        judged = DEVIATION if scalars[votes.IS_COUNTER] else LEVEL  # a counter's noise is skewed as its rate is
        tail = tail_of(errors, depth, levels_of(self.voting, judged))
        scalars[votes.USUAL_ERROR] = tail.usual_error
        scalars[votes.LARGEST_BURST] = tail.largest_burst
        if "surprise" not in self.without:
            scalars[votes.SURPRISING_RISE] = tail.surprising_rise
            scalars[votes.SURPRISING_FALL] = tail.surprising_fall

    def _ages_for_tail(self, depth: int) -> Ints:
        """The normal rows, unless large errors are so common among all the rows that they are the way of the stream.

        If every burst of such a stream were left out as an episode, its tail would look light for ever.
        """
        normal = self._sampled_ages(0, depth, _TAIL_SAMPLES, echo=tuning.ECHO_ROWS)
        every = np.arange(0, depth, depth // _TAIL_SAMPLES + 1)
        is_much_left_out = depth > tuning.WILD_FEWEST_ROWS and len(normal) < tuning.WILD_NORMAL_SHARE * len(every)
        return every if is_much_left_out and is_wild(self.signals[ERROR].take(every).astype(float)) else normal

    def _is_counter(self) -> bool:
        rises, falls = _count_moves(self.past[: tuning.COUNTER_ROWS])
        return abs(rises - falls) > max(tuning.COUNTER_SHARE * (rises + falls), tuning.FEWEST_SAMPLES / 2)

    # A young stream has not yet been round its cycle, so it must come to levels that it has never had.

    def _drift(self) -> float:
        """How far a young stream's level moves as a matter of course, before its rows join the memory."""
        youth = 1 - self.rows / tuning.DRIFT_ROWS
        if youth <= 0:
            return 0.0
        means = self.signals[DEVIATION - 1, : max(self.rows - tuning.WINDOWS[-1], 0) : YOUNG_INTERVAL]
        apart = min(tuning.DELAY // YOUNG_INTERVAL, len(means) // 2)
        if not apart:
            return 0.0
        moves = np.sort(abs(means[apart:] - means[:-apart]))
        return tuning.DRIFT_FACTOR * youth * float(moves[len(moves) // 2])

    def _trust_in_levels(self) -> float:
        """The share of their weight that a young stream's new levels and shapes have.

        It is less if the stream is smooth, so that its values range far more widely than its forecasts err. A fault
        of such a stream is a surprise anyway.
        """
        low, _, high = levels_of(self.voting)
        range_of_noise = tuning.SMOOTH_LEAST * self.voting.scalars.item(votes.USUAL_ERROR)
        if high - low <= range_of_noise:
            return 1.0
        youth = 1 - self.rows / tuning.SMOOTH_ROWS
        return float(max(range_of_noise / (high - low), 1 / tuning.SMOOTH_MOST) ** (tuning.SMOOTH_POWER * youth))


@kernel
def _fill_quantiles(ordered: Float32s, least: Float32s, greatest: Float32s, quantiles: Floats) -> None:
    """Fill in a row of `quantiles` for each row of `ordered` samples."""
    for signal in range(len(ordered)):
        for place in range(LEAST):
            quantiles[signal, place] = ordered[signal, int(votes.QUANTILES[place] * ordered.shape[1])]
        quantiles[signal, LEAST], quantiles[signal, GREATEST] = least[signal], greatest[signal]


@kernel
def _count_moves(past: Floats) -> tuple[int, int]:
    rises = falls = 0
    for age in range(len(past) - 1):
        rises += past[age] > past[age + 1]
        falls += past[age] < past[age + 1]
    return rises, falls

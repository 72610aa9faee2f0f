"""The votes against a number. `measure` takes the value, and `weigh` adds what the temporal memory made of it.

Numba recompiles only when this file changes, so delete __pycache__ after editing novelty.py or forecaster.py.
"""

import numpy as np

from semdb.jit import inlined, kernel
from semdb.streams.arrays import MEMORY, Floats
from semdb.streams.forecaster import EXPECTED, FORECAST, Forecaster, learn
from semdb.streams.novelty import Novelty, novelty_votes

VOTERS = ("level", "cycle", "movement", "stuck", "memory")
REASONS = (
    *("above its range", "below its range", "higher than expected", "lower than expected"),
    *("noisier than usual", "calmer than usual", "unfamiliar level", "unfamiliar sequence", "stuck at one value"),
)
USUAL_ROWS = 128
TALLY_SIZE = 5

_LEVEL, _CYCLE, _MOVEMENT, _STUCK, _MEMORY = range(len(VOTERS))
_ABOVE, _BELOW, _HIGHER, _LOWER, _NOISIER, _CALMER, _NEW_LEVEL, _NEW_SEQUENCE, _ONE_VALUE = range(len(REASONS))
_PREVIOUS, _RUN, _LONGEST_RUN, _USUAL_VOTES, _BEYOND_RANGE = range(TALLY_SIZE)

_VOTES_TO_ALARM = 0.95
_TRUSTED_VOTES = 1.6  # cast by a memory that is wholly trusted and wholly surprised
_RECORD_VOTES = 0.3  # for each vote that the memory's surprise has reached a new height
_FINEST = 0.03  # a signal that varies by less than this share of the values' spread is not magnified further
_ROUNDING = 1e-12
_WILD = 10  # in ranges beyond the range
_FIRST_USUAL_ROW = 50  # by when most windows have begun to vote


@kernel
def measure(
    value: float,
    origin: float,
    row: int,
    missed: int,
    follows_gap: bool,
    forecaster: Forecaster,
    signals: tuple[Novelty, Novelty, Novelty],
    tally: Floats,
    votes: Floats,
) -> float:
    """Learn a value, taken relative to `origin`, and fill in `votes`. Return the values' spread."""
    extent = signals[_LEVEL].extent
    low, high = extent[0], extent[1]
    moved_from = forecaster.levels[FORECAST] if follows_gap else tally[_PREVIOUS]
    measures = value, value - forecaster.levels[EXPECTED], abs(value - moved_from)
    finest = rounding = _ROUNDING * (abs(origin) + abs(value)) / _FINEST
    for part in range(len(signals)):
        votes[part] = novelty_votes(signals[part], measures[part], row, finest)
        finest = _FINEST * max(extent[2], rounding)
    votes[_STUCK] = _stuck(value, row, tally)
    tally[_BEYOND_RANGE] = int(value > high + finest) - int(value < low - finest)
    tally[_PREVIOUS] = value
    learn(forecaster, _tamed(value, low, high), row + missed)
    return float(extent[2])


@kernel
def weigh(
    surprise: float,
    trust: float,
    row: int,
    surprises: Novelty,
    heeded: Floats,
    tally: Floats,
    votes: Floats,
    recent_votes: Floats,
) -> tuple[float, int]:
    """Return the evidence against the latest value, and the place in `REASONS` of the weightiest reason."""
    unheard_of = max(0.0, novelty_votes(surprises, surprise, row, 1.0))
    votes[_MEMORY] = _TRUSTED_VOTES * trust * surprise + _RECORD_VOTES * unheard_of
    for part in range(len(votes)):
        votes[part] *= heeded[part]
    total = abs(votes[_LEVEL]) + abs(votes[_CYCLE]) + abs(votes[_MOVEMENT]) + votes[_MEMORY]
    excess = _above_usual(total, row, tally, recent_votes) / _VOTES_TO_ALARM
    evidence = excess * excess
    if votes[_STUCK] > evidence:
        return votes[_STUCK], _ONE_VALUE
    if tally[_BEYOND_RANGE]:
        return evidence, _ABOVE if tally[_BEYOND_RANGE] > 0 else _BELOW
    return evidence, _reason(votes[_LEVEL], votes[_CYCLE], votes[_MOVEMENT], votes[_MEMORY])


@inlined
def _stuck(value: float, row: int, tally: Floats) -> float:
    """Speak once, when a run of equal values has become far longer than any before it."""
    if value != tally[_PREVIOUS]:
        tally[_LONGEST_RUN] = max(tally[_RUN], tally[_LONGEST_RUN] * (1 - 1 / MEMORY))
        tally[_RUN] = 0
        return 0.0
    tally[_RUN] += 1
    has_varied = 2 * tally[_RUN] <= row
    return 2.0 if has_varied and tally[_RUN] == int(4 * tally[_LONGEST_RUN]) + 10 else 0.0


@inlined
def _tamed(value: float, low: float, high: float) -> float:
    """Keep a wild value from the forecaster, which would be slow to forget it. A second one is in range."""
    margin = _WILD * (high - low)
    is_wild = margin > 0 and not low - margin <= value <= high + margin
    return min(max(value, low), high) if is_wild else value


@inlined
def _above_usual(total: float, row: int, tally: Floats, recent: Floats) -> float:
    """In a stream that always breaks new ground, such as a counter, doing so is no news."""
    kept = row - _FIRST_USUAL_ROW
    if kept > 0 and row % 8 == 7:
        tally[_USUAL_VOTES] = _median(recent[: min(kept, USUAL_ROWS)])
    if kept >= 0:
        recent[kept % USUAL_ROWS] = total
    return max(0.0, total - float(tally[_USUAL_VOTES]))


@inlined
def _median(values: Floats) -> float:
    """Close in on it from both sides, which leaves the values in their order."""
    low, high = -np.inf, np.inf
    for candidate in values:
        if low < candidate < high:
            below = 0
            for i in range(len(values)):
                below += values[i] < candidate
            low, high = (candidate, high) if below <= len(values) // 2 else (low, candidate)
    return low


@inlined
def _reason(level: float, deviation: float, movement: float, sequence: float) -> int:
    strongest = max(abs(level), abs(deviation), 2 * abs(movement), sequence)
    if strongest == abs(deviation):
        return _HIGHER if deviation > 0 else _LOWER
    if strongest == abs(level):
        return _NEW_LEVEL
    if strongest == sequence:
        return _NEW_SEQUENCE
    return _NOISIER if movement > 0 else _CALMER

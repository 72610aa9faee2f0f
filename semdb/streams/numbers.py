"""The evidence that a number is out of place. Evidence of 1 is enough for an alarm by default."""

from collections import deque
from collections.abc import Collection
from dataclasses import asdict, dataclass

from semdb.archive import State
from semdb.streams.arrays import MEMORY
from semdb.streams.forecaster import Forecaster
from semdb.streams.novelty import Novelty
from semdb.streams.surprise import Surprise

_VOTES_TO_ALARM = 0.95
_TRUSTED_VOTES = 1.6  # cast by a memory that is wholly trusted and wholly surprised
_RECORD_VOTES = 0.3  # for each vote that the memory's surprise has reached a new height
_FINEST = 0.03  # a signal that varies by less than this share of the values' spread is not magnified further
_ROUNDING = 1e-12
_WILD = 10  # in ranges beyond the range
_USUAL_ROWS = 128


@dataclass
class _Tally:
    origin: float = 0.0  # the first value; all others are taken relative to it
    previous: float = 0.0
    follows_gap: bool = False
    run: int = 0
    longest_run: float = 0.0
    usual_votes: float = 0.0


class NumberChannel:
    """One numeric column of a stream."""

    kind = "number"

    def __init__(self, without: Collection[str]) -> None:
        self._without = without
        self._forecaster = Forecaster()
        self._level = Novelty()
        self._deviation = Novelty(settling=True)
        self._movement = Novelty(settling=True, shortest=27)
        self._surprise = Surprise()
        self._surprise_level = Novelty(settling=True)
        self._tally = _Tally()
        self._recent_votes: deque[float] = deque(maxlen=_USUAL_ROWS)

    def observe(self, value: float) -> tuple[float, str]:
        """Learn a value, and return the evidence against it with the weightiest reason."""
        tally, without = self._tally, self._without
        if not self._level.rows:
            tally.origin = value
        value -= tally.origin
        low, high, _ = self._level.extent
        rounding = _ROUNDING * (abs(tally.origin) + abs(value)) / _FINEST
        level = self._level.vote(value, rounding)
        spread = self._level.extent[2]
        finest = _FINEST * max(spread, rounding)
        deviation = self._deviation.vote(value - self._forecaster.expected, finest)
        moved_from = self._forecaster.forecast if tally.follows_gap else tally.previous
        movement = self._movement.vote(abs(value - moved_from), finest)
        sequence = 0.0 if "memory" in without else self._sequence_votes(value, spread)
        stuck = self._stuck(value)
        self._forecaster.learn(self._tamed(value, low, high))
        tally.previous, tally.follows_gap = value, False

        if without:
            level, deviation = level * ("level" not in without), deviation * ("cycle" not in without)
            movement, stuck = movement * ("movement" not in without), stuck * ("stuck" not in without)
        votes = abs(level) + abs(deviation) + abs(movement) + sequence
        evidence = (self._above_usual(votes) / _VOTES_TO_ALARM) ** 2
        if stuck > evidence:
            return stuck, "stuck at one value"
        if not low - finest <= value <= high + finest:
            return evidence, "above its range" if value > high else "below its range"
        return evidence, _reason(level, deviation, movement, sequence)

    def skip(self, rows: int) -> None:
        self._tally.follows_gap = True
        if self._level.rows and rows <= MEMORY:
            self._forecaster.coast(rows)

    def forecasts(self, steps: int) -> list[float | None]:
        if not self._level.rows:
            return [None] * steps
        if steps == 1:
            return [self._tally.origin + self._forecaster.forecast]
        return [self._tally.origin + value for value in self._forecaster.ahead(steps)]

    def _sequence_votes(self, value: float, spread: float) -> float:
        surprise, trust = self._surprise.at_level(value, spread)
        surprise *= not self._tally.follows_gap
        unheard_of = max(0.0, self._surprise_level.vote(surprise, 1.0))
        return _TRUSTED_VOTES * trust * surprise + _RECORD_VOTES * unheard_of

    def _above_usual(self, votes: float) -> float:
        """In a stream that always breaks new ground, such as a counter, doing so is no news."""
        recent = self._recent_votes
        if self._level.rows % 8 == 0 and recent:
            self._tally.usual_votes = sorted(recent)[len(recent) // 2]
        if self._level.rows > 50:  # by when most windows have begun to vote
            recent.append(votes)
        return max(0.0, votes - self._tally.usual_votes)

    def _stuck(self, value: float) -> float:
        """Speak once, when a run of equal values has become far longer than any before it."""
        tally = self._tally
        if value != tally.previous:
            tally.longest_run = max(tally.run, tally.longest_run * (1 - 1 / MEMORY))
            tally.run = 0
            return 0.0
        tally.run += 1
        has_varied = 2 * tally.run < self._level.rows
        return 2.0 * (has_varied and tally.run == int(4 * tally.longest_run) + 10)

    def _tamed(self, value: float, low: float, high: float) -> float:
        """Keep a wild value from the forecaster, which would be slow to forget it. A second one is in range."""
        margin = _WILD * (high - low)
        is_wild = margin > 0 and not low - margin <= value <= high + margin
        return min(max(value, low), high) if is_wild else value

    def to_state(self) -> State:
        parts = {name: part.to_state() for name, part in self._parts().items()}
        return parts | {"tally": asdict(self._tally), "recent_votes": list(self._recent_votes)}

    def restore(self, state: State) -> None:
        for name, part in self._parts().items():
            part.restore(state[name])
        self._tally = _Tally(**state["tally"])
        self._recent_votes.extend(state["recent_votes"])

    def _parts(self) -> dict[str, Forecaster | Novelty | Surprise]:
        return {
            "forecaster": self._forecaster,
            "level": self._level,
            "deviation": self._deviation,
            "movement": self._movement,
            "surprise": self._surprise,
            "surprise_level": self._surprise_level,
        }


def _reason(level: float, deviation: float, movement: float, sequence: float) -> str:
    strongest = max(abs(level), abs(deviation), 2 * abs(movement), sequence)
    if strongest == abs(deviation):
        return "higher than expected" if deviation > 0 else "lower than expected"
    if strongest == abs(level):
        return "unfamiliar level"
    if strongest == sequence:
        return "unfamiliar sequence"
    return "noisier than usual" if movement > 0 else "calmer than usual"

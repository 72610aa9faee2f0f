"""The evidence that a number is out of place. Evidence of 1 is enough for an alarm by default."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from semdb.archive import State
from semdb.htm.checks import MAX_SEED, finite, whole
from semdb.jit import pinned
from semdb.streams.arrays import MEMORY, Floats, copy_arrays, restore_arrays
from semdb.streams.forecaster import FORECAST, ahead, coast, new_forecaster
from semdb.streams.novelty import new_novelty
from semdb.streams.surprise import Surprise
from semdb.streams.votes import REASONS, TALLY_SIZE, USUAL_ROWS, VOTERS, measure, weigh


class _Tallies(NamedTuple):
    tally: Floats
    recent_votes: Floats


class NumberChannel:
    """One numeric column of a stream."""

    kind = "number"

    def __init__(self, without: Collection[str]) -> None:
        self._has_memory = "memory" not in without
        self._surprise = Surprise()
        self._forecaster = new_forecaster()
        self._origin = 0.0  # the first value; all others are taken relative to it
        self._rows = self._missed = 0
        self._follows_gap = False

        level, deviation, surprises = new_novelty(), new_novelty(settling=True), new_novelty(settling=True)
        movement = new_novelty(settling=True, shortest=27)
        record = _Tallies(np.zeros(TALLY_SIZE), np.zeros(USUAL_ROWS))
        self._parts: dict[str, NamedTuple] = {
            "forecaster": self._forecaster,
            "level": level,
            "deviation": deviation,
            "movement": movement,
            "surprises": surprises,
            "record": record,
        }
        votes, heeded = np.zeros(len(VOTERS)), np.array([part not in without for part in VOTERS], np.float64)
        self._measured = self._forecaster, (level, deviation, movement), record.tally, votes
        self._weighed = surprises, heeded, record.tally, votes, record.recent_votes
        self._measure = pinned(measure, 0.0, 0.0, 0, 0, False, *self._measured)
        self._weigh = pinned(weigh, 0.0, 0.0, 0, *self._weighed)

    def observe(self, value: float) -> tuple[float, str]:
        """Learn a value, and return the evidence against it with the weightiest reason."""
        row, follows_gap = self._rows, self._follows_gap
        if not row:
            self._origin = value
        value -= self._origin
        spread = self._measure(value, self._origin, row, self._missed, follows_gap, *self._measured)
        surprise, trust = self._surprise.at_level(value, spread) if self._has_memory else (0.0, 0.0)
        evidence, reason = self._weigh(0.0 if follows_gap else surprise, trust, row, *self._weighed)
        self._rows, self._follows_gap = row + 1, False
        return evidence, REASONS[reason]

    def skip(self, rows: int) -> None:
        self._follows_gap = True
        if self._rows and rows <= MEMORY:
            coast(self._forecaster, self._rows + self._missed, rows)
            self._missed += rows

    def forecasts(self, steps: int) -> list[float | None]:
        if not self._rows:
            return [None] * steps
        if steps == 1:
            return [self._origin + self._forecaster.levels.item(FORECAST)]
        return [self._origin + value for value in ahead(self._forecaster, self._rows + self._missed, steps)]

    def to_state(self) -> State:
        return {name: copy_arrays(part, self._rows + self._missed) for name, part in self._parts.items()} | {
            "surprise": self._surprise.to_state(),
            "origin": self._origin,
            "rows": self._rows,
            "missed": self._missed,
            "follows_gap": self._follows_gap,
        }

    def restore(self, state: State) -> None:
        self._surprise.restore(state["surprise"])
        self._origin, self._follows_gap = finite("origin", state["origin"]), bool(state["follows_gap"])
        self._rows, self._missed = (whole(name, state[name], 0, MAX_SEED // 2) for name in ("rows", "missed"))
        for name, part in self._parts.items():
            restore_arrays(part, self._rows + self._missed, state[name])

"""Steady climbs and falls, such as that of a disk which fills. No one row of them is unusual beside the rows before."""

import math
from dataclasses import dataclass, field

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import Float32s


@dataclass(slots=True)
class Climb:
    """Follows a column's *levels*, which are medians of blocks of rows, for a streak of records in one direction.

    A streak is a climb if it has gone further past the old record than the values used to vary. One that began with
    the stream is the stream's trend, and is normal.
    """

    normal: list[float] = field(default_factory=list)  # the levels before the streak, oldest first
    scatter: float = 0.0  # the mean range of the values within such a block
    streak: list[float] = field(default_factory=list)  # the levels since it began
    sign: int = 0  # of its direction
    records: list[float] = field(default_factory=list)  # the old record, and the latest new ones, times `sign`
    blocks_since_record: int = 0
    evidence: float = 0.0  # 0 unless the streak is a climb

    def add(self, block: Float32s, patience: int) -> None:
        """Take a block of values. A streak ends after `patience` blocks with no record."""
        low, level, high = np.sort(block)[[2, len(block) // 2, -3]].tolist()
        self._add_level(level, high - low, patience)

    def apart_from_trend(self, blocks: int) -> "Climb":
        """Return the climb that so many of the latest blocks make, if all of the trend before them is taken as normal.

        That finds a disk which has always grown slowly, and now fills. If they make no climb, nothing changes.
        """
        levels = [*self.normal, *self.streak]
        if self.has_been_calm or len(levels) <= blocks:
            return self
        climb = Climb(normal=levels[:-blocks], scatter=self.scatter)
        for level in levels[-blocks:]:
            climb._add_level(level, self.scatter, patience=blocks)
        return climb if climb.evidence else self

    @property
    def start(self) -> float:
        """The old record, from which the streak set out."""
        return self.sign * self.records[0]

    @property
    def spread(self) -> float:
        """The range of the values before the streak."""
        return max(self.normal) - min(self.normal) + self.scatter

    @property
    def has_been_calm(self) -> bool:
        """Whether there were enough levels before the streak for it to be a change."""
        return len(self.normal) >= tuning.CLIMB_CALM_BLOCKS

    def _add_level(self, level: float, scatter: float, patience: int) -> None:
        if not self.normal:
            self.normal, self.scatter = [level], scatter
            return
        if self.streak and self._is_back(level):
            self._end_streak([] if self.evidence else self.streak)  # a climb is not learned, so the next is reported
        if not self.streak and not self._begins_streak(level):
            self.normal = [*self.normal[-tuning.CLIMB_BLOCKS_KEPT :], level]
            self.scatter += (scatter - self.scatter) / min(len(self.normal), tuning.CLIMB_CALM_BLOCKS)
            return

        self.streak = [*self.streak[-tuning.CLIMB_BLOCKS_KEPT :], level]
        self.blocks_since_record += 1
        if self.sign * level > self.records[-1] + tuning.CLIMB_MARGIN * self.spread:
            self._add_record(self.sign * level)
        elif self.blocks_since_record > patience:
            if self.evidence:  # where it has come to rest is the new normal
                self.normal, self.streak = [], self.streak[-patience:]
            self._end_streak(self.streak)

    def _begins_streak(self, level: float) -> bool:
        self.sign = 1 if level > self.normal[-1] else -1
        self.records = [self.sign * (max(self.normal) if self.sign > 0 else min(self.normal))]
        return self.sign * level > self.records[0] + tuning.CLIMB_MARGIN * self.spread

    def _is_back(self, level: float) -> bool:
        """Whether a climb is back at its start. A streak that is no climb yet must have turned right round."""
        return self.sign * level <= self.records[0] - (0.0 if self.evidence else self.spread)

    def _add_record(self, record: float) -> None:
        self.blocks_since_record = 0
        old_record, *latest = self.records
        latest = [*latest[1 - tuning.CLIMB_RECORDS :], record]
        self.records = [old_record, *latest]
        if len(latest) < tuning.CLIMB_RECORDS or not self.has_been_calm:
            return
        gain = record - old_record
        is_steady = latest[-2] - latest[1] > (latest[-1] - latest[0]) / 3  # and not one step to a new level
        if self.evidence or (is_steady and gain > tuning.CLIMB_GAIN * self.spread):
            self.evidence = 1 + math.log1p(gain / (self.spread or gain)) / 2

    def _end_streak(self, learned: list[float]) -> None:
        self.normal = [*self.normal, *learned][-tuning.CLIMB_BLOCKS_KEPT :]
        self.streak, self.evidence = [], 0.0

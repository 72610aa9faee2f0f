"""Judges the order of a column's values, with a temporal memory that learns which follows which.

It takes labels, and numbers that *hop* among a few levels. Either is first made a *symbol*: a small whole number.
"""

import functools
import math
import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from semdb.archive import State
from semdb.htm import SDR, TemporalMemory
from semdb.htm.checks import stored_array
from semdb.streams.detect import tuning
from semdb.values.vectors import Floats, Ints

_COLUMNS = 512
_CELLS_A_COLUMN = 4
CELLS = _CELLS_A_COLUMN * _COLUMNS
_ON_BITS = 8
_BITS_A_LEVEL = 4  # so that neighbouring levels share half of their bits
_LEVELS = _COLUMNS // _BITS_A_LEVEL
_ORIGIN_LEVEL = 63 + math.sqrt(2)  # the fraction keeps whole numbers off the edges, where rounding would decide
_SYMBOLS = 1024
_MOST_COUNTED = 2 * tuning.NEAR_MEMORY  # symbols, at which the counts are halved


@dataclass
class _TrackRecord:
    """How well the memory has predicted, and how common each symbol is; for numbers, also how they become levels."""

    origin: float = 0.0
    level_size: float = 0.0
    symbol: int = 0  # the latest
    rows: int = 0
    misses: float = 0.0  # the fading mean of the memory's surprise
    counts: list[int] = field(default_factory=lambda: [0] * _SYMBOLS)
    counted: int = 0  # about the sum of the counts

    def chances(self, symbol: int) -> float:
        """How often this symbol would have followed the latest, if their order were random."""
        return self.counts[self.symbol] * self.counts[symbol] / max(self.counted, 1)

    def add(self, symbol: int, surprise: float) -> None:
        """Count a symbol, and the memory's surprise at it."""
        self.rows += 1
        self.misses += (surprise - self.misses) / min(self.rows, tuning.MISSES_ROWS)
        self.symbol = symbol
        self.counts[symbol] += 1
        self.counted += 1
        if self.counted == _MOST_COUNTED:
            self.counts = [count // 2 for count in self.counts]
            self.counted //= 2


class OrderModel:
    """Gives the evidence that a value is out of order: the memory's surprise, as far as its track record is trusted."""

    def __init__(self) -> None:
        self._memory = TemporalMemory(
            _COLUMNS,
            cells_per_column=_CELLS_A_COLUMN,
            activation_threshold=6,
            matching_threshold=6,  # above half, or a segment would learn for neighbouring levels too
            new_synapses=_ON_BITS,
            initial=0.5,  # connected at once, so that one sighting is enough
            decrement=0.0,
            punishment=0.0,  # any of several things may rightly come next
            max_segments=4096,
            max_synapses=32,
        )
        self._record = _TrackRecord()

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        """Make a model whose levels suit these numbers, and teach it their order."""
        model = cls()
        model._record.origin, model._record.level_size = _scale(values)
        for value in values.tolist():
            model.observe_number(value)
        return model

    def suits(self, values: Floats) -> bool:
        """Whether its levels are within about a factor of two of the size that these numbers call for."""
        _, level_size = _scale(values)
        return 0.49 < level_size / self._record.level_size < 2.03

    @property
    def cells(self) -> SDR:
        """The memory's active cells, which stand for the latest value in its context."""
        return self._memory.active_cells

    def observe_number(self, value: float) -> float:
        """Learn a number, and return the evidence that it is out of order."""
        record = self._record
        height = (value - record.origin) / record.level_size + _ORIGIN_LEVEL
        level = math.floor(height if -1e9 < height < 1e9 else math.copysign(1e9, height)) % _LEVELS
        surprise = self._memory.compute(_level_bits(level))
        if abs(level - record.symbol) <= 1:  # noise does as much, so such a move says nothing about order
            record.symbol = level
            return 0.0
        return self._evidence(level, surprise)

    def observe_label(self, label: str) -> float:
        """Learn a label, and return the evidence that it is out of order."""
        digest = zlib.crc32(label.encode(errors="replace"))
        return self._evidence(digest % _SYMBOLS, self._memory.compute(_label_bits(digest)))

    def _evidence(self, symbol: int, surprise: float) -> float:
        record = self._record
        chances = record.chances(symbol) / tuning.CHANCES_NEEDED
        trust = max(0.0, 1 - record.misses / tuning.MISSES_ALLOWED) * min(1.0, chances)
        record.add(symbol, surprise)
        evidence = tuning.ORDER_EVIDENCE * surprise * trust
        if evidence <= 1:
            return evidence
        # What passes the default threshold grows with the chances missed, or a high one would switch this part off.
        return 1 + (evidence - 1) * math.sqrt(max(chances, 1))

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        record = vars(self._record) | {"counts": np.array(self._record.counts)}
        return {"memory": self._memory.to_state(), "record": record}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild a model from `to_state`."""
        model = cls()
        model._memory = TemporalMemory.from_state(state["memory"])
        counts = stored_array(state["record"], "counts", np.int64, (_SYMBOLS,), 0, _MOST_COUNTED)
        model._record = _TrackRecord(**state["record"] | {"counts": counts.tolist()})
        return model


def hops(values: Floats) -> bool:
    """Whether these numbers jump between levels about as far as by chance, but in few of the ways that chance would."""
    origin, level_size = _scale(values)
    if not level_size:
        return False
    levels = ((values - origin) / level_size + _ORIGIN_LEVEL).clip(0, _LEVELS - 1).astype(int)
    distance, variety = _jumps(levels[:-1], levels[1:])
    chance_distance, chance_variety = _jumps(levels[:-1], np.random.default_rng(0).permutation(levels[1:]))
    return distance > tuning.HOP_DISTANCE * chance_distance and variety < tuning.HOP_VARIETY * chance_variety


def _jumps(before: Ints, after: Ints) -> tuple[float, int]:
    """The mean distance of some moves between levels, and the number of distinct ones that go past a neighbour."""
    distances = abs(after - before)
    pairs = before * _LEVELS + after
    return float(distances.mean()), len(np.unique(pairs[distances > 1]))


def _scale(values: Floats) -> tuple[float, float]:
    """The origin and the size of levels that span the middle 98% of these numbers."""
    tail = len(values) // 100
    low, high = np.sort(values)[[tail, -1 - tail]].tolist()
    return low, (high - low) / tuning.HOP_LEVELS


@functools.cache
def _level_bits(level: int) -> SDR:
    return SDR(_COLUMNS, [(level * _BITS_A_LEVEL + bit) % _COLUMNS for bit in range(_ON_BITS)])


@functools.lru_cache(maxsize=4096)
def _label_bits(digest: int) -> SDR:
    return SDR.random(_COLUMNS, _ON_BITS, seed=digest)

"""A temporal memory that learns which label or level follows which, and the evidence that one is out of order."""

import functools
import math
import zlib
from dataclasses import dataclass, field

import numpy as np

from semdb.archive import State
from semdb.htm import SDR, TemporalMemory
from semdb.htm.checks import stored_array
from semdb.streams.detect.tuning import CHANCES_NEEDED, MISSES_ALLOWED, NEAR_MEMORY, ORDER
from semdb.values.vectors import Floats

_COLUMNS = 512
CELLS = 4 * _COLUMNS
_ON_BITS = 8
_BITS_A_LEVEL = 4  # neighbouring levels share half of their bits
_DISTINCT_LEVELS = _COLUMNS // _BITS_A_LEVEL
_LEVELS = 16  # across the stream's spread
_MIDDLE = 63 + math.sqrt(2)  # the fraction keeps whole numbers off the edges, where rounding would decide
_RECORD_ROWS = 300
_SYMBOLS = 1024


@dataclass
class _TrackRecord:
    origin: float = 0.0
    level_size: float = 0.0
    symbol: int = 0
    rows: int = 0
    misses: float = 0.0
    counts: list[int] = field(default_factory=lambda: [0] * _SYMBOLS)
    counted: int = 0


class OrderModel:
    def __init__(self) -> None:
        self._memory = TemporalMemory(
            _COLUMNS,
            cells_per_column=CELLS // _COLUMNS,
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
    def of_levels(cls, values: Floats) -> "OrderModel":
        """One that has learned these numbers, and draws its levels to suit them."""
        self = cls()
        self._record.origin, self._record.level_size = _scale(values)
        for value in values.tolist():
            self.at_level(value)
        return self

    def fits(self, values: Floats) -> bool:
        return 0.49 < _scale(values)[1] / self._record.level_size < 2.03

    @property
    def cells(self) -> SDR:
        return self._memory.active_cells

    def at_level(self, value: float) -> float:
        record = self._record
        height = (value - record.origin) / record.level_size + _MIDDLE
        level = math.floor(height if -1e9 < height < 1e9 else math.copysign(1e9, height)) % _DISTINCT_LEVELS
        surprise = self._memory.compute(_level_bits(level))
        if abs(level - record.symbol) <= 1:  # noise does as much, so such steps say nothing about order
            record.symbol = level
            return 0.0
        return self._evidence(level, surprise)

    def at_label(self, label: str) -> float:
        symbol = zlib.crc32(label.encode(errors="replace"))
        return self._evidence(symbol % _SYMBOLS, self._memory.compute(_label_bits(symbol)))

    def _evidence(self, symbol: int, surprise: float) -> float:
        """The memory is trusted as far as its record up to this step allows."""
        record = self._record
        chances = record.counts[record.symbol] * record.counts[symbol] / max(record.counted, 1)
        trust = max(0.0, 1 - record.misses / MISSES_ALLOWED) * min(1.0, chances / CHANCES_NEEDED)
        record.rows += 1
        record.misses += (surprise - record.misses) / min(record.rows, _RECORD_ROWS)
        record.symbol = symbol
        record.counts[symbol] += 1
        record.counted += 1
        if record.counted == 2 * NEAR_MEMORY:
            record.counts, record.counted = [count // 2 for count in record.counts], NEAR_MEMORY
        evidence = ORDER * surprise * trust
        # What passes the default threshold grows with the chances missed, or a high one would switch this part off.
        return evidence if evidence <= 1 else 1 + (evidence - 1) * math.sqrt(max(chances / CHANCES_NEEDED, 1))

    def to_state(self) -> State:
        return {
            "memory": self._memory.to_state(),
            "record": vars(self._record) | {"counts": np.array(self._record.counts)},
        }

    def restore(self, state: State) -> None:
        self._memory = TemporalMemory.from_state(state["memory"])
        self._record = _TrackRecord(**state["record"])
        self._record.counts = stored_array(
            state["record"], "counts", np.int64, (_SYMBOLS,), 0, 2 * NEAR_MEMORY
        ).tolist()


def hops(values: Floats) -> bool:
    """Do these numbers jump between levels about as far as by chance, but in few of the ways that chance would?"""
    origin, size = _scale(values)
    if not size:
        return False
    levels = ((values - origin) / size + _MIDDLE).clip(0, _DISTINCT_LEVELS - 1).astype(int)
    froms, tos = levels[:-1], np.array([levels[1:], np.random.default_rng(0).permutation(levels[1:])])
    jumps = abs(tos - froms)
    taken, by_chance = (len(np.unique((froms * _DISTINCT_LEVELS + tos[n])[jumps[n] > 1])) for n in range(2))
    return bool(jumps[0].mean() > 0.7 * jumps[1].mean() and taken < 0.6 * by_chance)


def _scale(values: Floats) -> tuple[float, float]:
    """The lowest level, and the size of one."""
    low, high = np.sort(values)[[len(values) // 100, -1 - len(values) // 100]].tolist()
    return low, (high - low) / _LEVELS


@functools.cache
def _level_bits(level: int) -> SDR:
    return SDR(_COLUMNS, [(level * _BITS_A_LEVEL + bit) % _COLUMNS for bit in range(_ON_BITS)])


@functools.lru_cache(maxsize=4096)
def _label_bits(symbol: int) -> SDR:
    return SDR.random(_COLUMNS, _ON_BITS, seed=symbol)

"""How surprised a temporal memory is by a stream, and how far that can be trusted."""

import functools
import math
import zlib
from dataclasses import dataclass, field

import numpy as np

from semdb.archive import State
from semdb.htm import SDR, TemporalMemory
from semdb.htm.checks import stored_array
from semdb.streams.arrays import MEMORY

_COLUMNS = 512
_ON_BITS = 8
_BITS_A_LEVEL = 4  # neighbouring levels share half of their bits
_DISTINCT_LEVELS = _COLUMNS // _BITS_A_LEVEL
_LEVELS = 16  # across the stream's spread
_MIDDLE = 63 + math.sqrt(2)  # the fraction keeps whole numbers off the edges, where rounding would decide
_RECORD_ROWS = 300
_MISSES_ALLOWED = 0.02  # a memory whose mean surprise is above this is not trusted at all
_CHANCES_NEEDED = 20  # a step is out of order only if chance would have brought it this often by now
_SYMBOLS = 1024


@dataclass
class _Record:
    level_size: float = 0.0
    symbol: int = 0
    rows: int = 0
    misses: float = 0.0
    counts: list[int] = field(default_factory=lambda: [0] * _SYMBOLS)
    counted: int = 0


class Surprise:
    """Learns which level or label follows which, in context. Each step gives the surprise and the trust."""

    def __init__(self) -> None:
        self._memory = TemporalMemory(
            _COLUMNS,
            cells_per_column=4,
            activation_threshold=6,
            matching_threshold=6,  # above half, or a segment would learn for neighbouring levels too
            new_synapses=_ON_BITS,
            initial=0.5,  # connected at once, so that one sighting is enough
            decrement=0.0,
            punishment=0.0,  # any of several things may rightly come next
            max_segments=4096,
            max_synapses=32,
        )
        self._record = _Record()

    def at_level(self, value: float, spread: float) -> tuple[float, float]:
        """Learn a number. The levels are redrawn only when the spread has halved or doubled."""
        record, size = self._record, spread / _LEVELS
        if size and not 0.49 * record.level_size < size < 2.03 * record.level_size:
            record.level_size, record.counts, record.counted = size, [0] * _SYMBOLS, 0
        height = (value / record.level_size if record.level_size else 0.0) + _MIDDLE
        level = math.floor(height if -1e9 < height < 1e9 else math.copysign(1e9, height)) % _DISTINCT_LEVELS
        surprise = self._memory.compute(_level_bits(level))
        if abs(level - record.symbol) <= 1:  # noise does as much, so such steps say nothing about order
            record.symbol = level
            return surprise, 0.0
        return surprise, self._trust(level, surprise)

    def at_label(self, label: str) -> tuple[float, float]:
        symbol = zlib.crc32(label.encode(errors="replace"))
        surprise = self._memory.compute(_label_bits(symbol))
        return surprise, self._trust(symbol % _SYMBOLS, surprise)

    def _trust(self, symbol: int, surprise: float) -> float:
        """Judge the memory by its record up to this step, then add the step to the record."""
        record = self._record
        chances = record.counts[record.symbol] * record.counts[symbol] / max(record.counted, 1)
        trust = max(0.0, 1 - record.misses / _MISSES_ALLOWED) * min(1.0, chances / _CHANCES_NEEDED)
        record.rows += 1
        record.misses += (surprise - record.misses) / min(record.rows, _RECORD_ROWS)
        record.symbol = symbol
        record.counts[symbol] += 1
        record.counted += 1
        if record.counted == 2 * MEMORY:
            record.counts, record.counted = [count // 2 for count in record.counts], MEMORY
        return trust

    def to_state(self) -> State:
        return {
            "memory": self._memory.to_state(),
            "record": vars(self._record) | {"counts": np.array(self._record.counts)},
        }

    def restore(self, state: State) -> None:
        self._memory = TemporalMemory.from_state(state["memory"])
        self._record = _Record(**state["record"])
        self._record.counts = stored_array(state["record"], "counts", np.int64, (_SYMBOLS,), 0, 2 * MEMORY).tolist()


@functools.cache
def _level_bits(level: int) -> SDR:
    return SDR(_COLUMNS, [(level * _BITS_A_LEVEL + bit) % _COLUMNS for bit in range(_ON_BITS)])


@functools.lru_cache(maxsize=4096)
def _label_bits(symbol: int) -> SDR:
    return SDR.random(_COLUMNS, _ON_BITS, seed=symbol)

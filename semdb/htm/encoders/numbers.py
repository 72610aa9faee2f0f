"""Encoders of one number."""

import math
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import finite, flag, positive, whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_SEED
from semdb.htm.encoders.base import MAX_SIZE, Encoder, HashEncoder, as_encoder
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.jit import kernel

_VALUE = "the value to encode"
_NUDGE = 1e-9  # keeps a value on the edge of a step from falling either way with rounding error


class ScalarEncoder(Encoder):
    """A run of on bits that slides from one end to the other as the value goes from minimum to maximum.

    A value outside the range is refused, or with `clip` takes the code of the nearer end.
    """

    kind = "scalar"

    def __init__(
        self, minimum: float, maximum: float, *, size: int = 400, on_bits: int = 21, clip: bool = False
    ) -> None:
        self.minimum = finite("minimum", minimum)
        self.maximum = finite("maximum", maximum)
        self.size = whole("size", size, 2, MAX_SIZE)
        self.on_bits = whole("on_bits", on_bits, 1, self.size - 1)
        self.clip = flag("clip", clip)
        if self.minimum >= self.maximum:
            raise SemdbError(f"minimum must be below maximum, but they are {self.minimum:g} and {self.maximum:g}")
        self._origin = self._scale(self.minimum)
        self._span = positive("maximum - minimum", self._scale(self.maximum) - self._origin)
        self._all_bits = np.arange(self.size, dtype=np.int32)

    def _scale(self, number: float) -> float:
        return number

    def _bits(self, value: float) -> Indices:
        number = finite(_VALUE, value)
        if not self.minimum <= number <= self.maximum:
            if not self.clip:
                raise SemdbError(
                    f"{value} is outside the encoder's range, {self.minimum:g} to {self.maximum:g}; "
                    "widen the range or set clip"
                )
            number = min(max(number, self.minimum), self.maximum)
        first = int((self._scale(number) - self._origin) / self._span * (self.size - self.on_bits) + 0.5 + _NUDGE)
        return self._all_bits[first : first + self.on_bits]


class LogEncoder(ScalarEncoder):
    """A scalar encoder in which equal ratios are equally far apart: 1 is to 2 as 100 is to 200."""

    kind = "log"

    def _scale(self, number: float) -> float:
        return math.log(positive("each end of a logarithmic range", number))


class CyclicEncoder(Encoder):
    """A run of on bits that goes round a ring once in each `period`: angles, hours, months."""

    kind = "cyclic"

    def __init__(self, period: float, *, size: int = 400, on_bits: int = 21) -> None:
        self.period = positive("period", period)
        self.size = whole("size", size, 2, MAX_SIZE)
        self.on_bits = whole("on_bits", on_bits, 1, self.size - 1)
        self._all_bits = np.arange(self.size, dtype=np.int32)

    def _bits(self, value: float) -> Indices:
        first = int(finite(_VALUE, value) % self.period / self.period * self.size + _NUDGE) % self.size
        end = first + self.on_bits
        if end <= self.size:
            return self._all_bits[first:end]
        return np.concatenate((self._all_bits[: end - self.size], self._all_bits[first:]))


class HashScalarEncoder(HashEncoder):
    """Numbers of any size, with no range: each step of `resolution` moves exactly one bit."""

    kind = "hash-scalar"

    def __init__(self, resolution: float, *, size: int = 400, on_bits: int = 21, seed: int = 0) -> None:
        self.resolution = positive("resolution", resolution)
        self.seed = whole("seed", seed, 0, MAX_SEED)
        self._make_lanes(size, on_bits)

    def _bits(self, value: float) -> Indices:
        number = finite(_VALUE, value)
        steps = number / self.resolution
        if abs(steps) < 2**53:
            step = math.floor(steps + 0.5 + _NUDGE)
        else:  # out here floats are more than a step apart, so they count themselves
            step = int(math.copysign(1, number)) * (struct.unpack("<q", struct.pack("<d", abs(number)))[0] | 2**53)
        bits = np.empty(self.on_bits, np.int32)
        _hash_step(self.seed, step, self._lanes, bits)
        return bits


@kernel
def _hash_step(seed: int, step: int, lanes: NDArray[np.int64], bits: Indices) -> None:
    """The lanes take turns to move. Odd turns avoid the bits of the turns either side, so a move is real."""
    for lane in range(len(bits)):
        stream = mix(seed, lane)
        turn = (step + lane) // len(bits)
        width = lanes[lane + 1] - lanes[lane]
        bit = below(mix(stream, turn), width)
        if turn % 2:
            before, after = below(mix(stream, turn - 1), width), below(mix(stream, turn + 1), width)
            while bit == before or bit == after:  # noqa: SIM109
                bit = (bit + 1) % width
        bits[lane] = lanes[lane] + bit


class DeltaEncoder(Encoder):
    """Gives `encoder` the change since the previous value. The first value of a stream is a change of 0."""

    kind = "delta"

    def __init__(self, encoder: Encoder | Mapping[str, Any]) -> None:
        self.encoder = as_encoder(encoder)
        self.size = self.encoder.size
        self.on_bits = self.encoder.on_bits
        self._previous: float | None = None

    def reset(self) -> None:
        self._previous = None
        self.encoder.reset()

    def _change(self, value: float) -> float:
        number = finite(_VALUE, value)
        return 0.0 if self._previous is None else number - self._previous

    def _bits(self, value: float) -> Indices:
        change = self._change(value)
        try:
            return self.encoder._bits(change)
        except SemdbError as error:
            raise SemdbError(f"the change to {value} cannot be encoded: {error}") from None

    def _advance(self, value: float) -> None:
        self.encoder._advance(self._change(value))
        self._previous = float(value)

    def _learned(self) -> State:
        return {"previous": self._previous, "encoder": self.encoder._learned()}

    def _restore(self, learned: State) -> None:
        self._previous = None if learned["previous"] is None else finite("previous", learned["previous"])
        self.encoder._restore(learned["encoder"])

"""What every encoder promises."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.htm.part import Part
from semdb.htm.sdr import SDR, Indices, trusted

MAX_SIZE = 2**24
_NARROWEST_LANE = 4
_FEWEST_CODES = 2**48


class Encoder(Part, ABC):
    """Turns a value into an SDR of `size` bits, exactly `on_bits` of them on."""

    size: int
    on_bits: int

    def encode(self, value: Any) -> SDR:
        """Return the code of `value`. A value that is refused changes nothing."""
        code = trusted(self.size, self._bits(value))
        self._advance(value)
        return code

    def reset(self) -> None:
        """Start a new stream. Only encoders of change remember anything of the old one."""

    @abstractmethod
    def _bits(self, value: Any) -> Indices:
        """Check `value` and return its on bits in rising order, with no side effect."""

    def _advance(self, value: Any) -> None:
        """Note that `value` has been encoded."""


def as_encoder(encoder: Encoder | Mapping[str, Any]) -> Encoder:
    """Accept an encoder or its settings."""
    if isinstance(encoder, Encoder):
        return encoder
    if not isinstance(encoder, Mapping) or "kind" not in encoder:
        raise SemdbError(f"expected an encoder, or settings that name a kind, not {encoder!r:.80}")
    return Encoder.from_settings(encoder)


class HashEncoder(Encoder):
    """Splits its bits into `on_bits` lanes and hashes one bit into each, so that no two can collide."""

    def _make_lanes(self, size: int, on_bits: int) -> None:
        self.size = whole("size", size, 1, MAX_SIZE)
        self.on_bits = whole("on_bits", on_bits, 1, self.size)
        width = self.size // self.on_bits
        if width < _NARROWEST_LANE or width ** min(self.on_bits, 64) < _FEWEST_CODES:
            raise SemdbError(
                f"{self.on_bits} on bits out of {self.size} are too few codes to keep distant values apart; "
                f"try size={20 * max(self.on_bits, 21)} with on_bits={max(self.on_bits, 21)}"
            )
        self._lanes = np.arange(self.on_bits + 1, dtype=np.int64) * self.size // self.on_bits

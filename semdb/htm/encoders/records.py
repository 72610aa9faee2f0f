"""The encoder of several named values at once."""

import copy
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from semdb.archive import State
from semdb.checks import whole
from semdb.errors import SemdbError, did_you_mean
from semdb.htm.encoders.base import MAX_SIZE, Encoder, as_encoder
from semdb.htm.sdr import Indices


def offsets_of(encoders: Sequence[Encoder]) -> Indices:
    """Return what to add to the encoders' joined on bits to lay their codes end to end."""
    starts = np.cumsum([0] + [encoder.size for encoder in encoders[:-1]], dtype=np.int32)
    return np.repeat(starts, [encoder.on_bits for encoder in encoders])


class RecordEncoder(Encoder):
    """Encodes each field of a mapping and lays the codes end to end. Other keys are ignored."""

    kind = "record"

    def __init__(self, fields: Mapping[str, Encoder | Mapping[str, Any]]) -> None:
        if not isinstance(fields, Mapping) or not fields or not all(isinstance(name, str) for name in fields):
            raise SemdbError("fields must map one or more names to encoders")
        # Each field gets a copy, or one delta encoder given twice would mix up two streams.
        self._fields = {name: copy.copy(as_encoder(encoder)) for name, encoder in fields.items()}
        self.fields = MappingProxyType(self._fields)
        encoders = list(self._fields.values())
        self.size = whole("the fields' total size", sum(encoder.size for encoder in encoders), 1, MAX_SIZE)
        self.on_bits = sum(encoder.on_bits for encoder in encoders)
        self._offsets = offsets_of(encoders)

    def reset(self) -> None:
        for encoder in self._fields.values():
            encoder.reset()

    def _bits(self, value: Mapping[str, Any]) -> Indices:
        parts = []
        for name, encoder in self._fields.items():
            try:
                field = value[name]
            except (LookupError, TypeError, ValueError):
                hint = did_you_mean(name, map(str, value)) if isinstance(value, Mapping) else ""
                raise SemdbError(f"the record has no field '{name}'{hint}") from None
            try:
                parts.append(encoder._bits(field))
            except SemdbError as error:
                raise SemdbError(f"field '{name}': {error}") from None
        return np.concatenate(parts) + self._offsets

    def _advance(self, value: Mapping[str, Any]) -> None:
        for name, encoder in self._fields.items():
            encoder._advance(value[name])

    def _learned(self) -> State:
        return {name: encoder._learned() for name, encoder in self._fields.items()}

    def _restore(self, learned: State) -> None:
        for name, encoder in self._fields.items():
            encoder._restore(learned[name])

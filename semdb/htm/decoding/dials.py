"""An encoder as one or more dials, so that its bits can be read back as values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from semdb.caching import cached_property
from semdb.htm.decoding import tuning
from semdb.htm.encoders.base import Encoder
from semdb.htm.encoders.categories import CategoryEncoder, Symbol
from semdb.htm.encoders.dates import DateEncoder
from semdb.htm.encoders.numbers import CyclicEncoder, DeltaEncoder, HashScalarEncoder, LogEncoder, ScalarEncoder
from semdb.htm.encoders.records import RecordEncoder
from semdb.htm.encoders.words import WordEncoder
from semdb.values.vectors import Ints

Span = tuple[float, float]
_NEW_YEAR = date(2001, 1, 1)  # of a year with 365 days
_WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split()
_CHOICES = {"weekend": ("not weekend", "weekend"), "holidays": ("no holiday", "holiday")}
_ROUNDING = 1e-6
_BOUND_PRECISION = 0.001  # of a step


@dataclass(frozen=True)
class Dial:
    """One thing that an encoder's bits say, such as a number or the time of day. It has a code for each position."""

    positions: range
    code: Callable[[int], Ints]  # the on bits of a position
    text: Callable[[int, int], str]  # the values from one position to another, in words
    is_ordered: bool = True  # whether neighbouring positions have like codes
    is_ring: bool = False  # if so, `code` and `text` also take positions beyond either end
    stride: int = 1  # a first search looks only at positions so far apart
    span: Callable[[int, int], Span] | None = None  # if they are plain numbers, the lowest and the highest
    first_bit: int = 0
    field: str = ""

    def bits(self, position: int) -> Ints:
        """The on bits of a position, within the code of a whole record."""
        return self.code(position) + self.first_bit

    def has(self, position: int) -> bool:
        """Whether the dial can be turned to a position."""
        return self.is_ring or position in self.positions

    def best_position(self, votes: Ints) -> int:
        """The position whose bits have most votes, to within the `stride`."""
        return self.positions[int(votes[self._searched].sum(axis=1).argmax()) * self.stride]

    @cached_property
    def _searched(self) -> Ints:
        return np.array([self.code(position) for position in self.positions[:: self.stride]]) + self.first_bit


def symbols_of(encoder: Encoder) -> Sequence[Symbol]:
    """The categories or words that an encoder knows, if it is of such a kind."""
    if isinstance(encoder, CategoryEncoder):
        return encoder.categories
    return encoder.words if isinstance(encoder, WordEncoder) else ()


def dials_of(encoder: Encoder) -> list[Dial]:
    """The dials of an encoder, or none if some of its bits cannot be read back, as those of a place cannot."""
    if symbols := symbols_of(encoder):
        return [symbol_dial(list(map(str, symbols)), lambda position: encoder.encode(symbols[position]).indices)]
    match encoder:
        case ScalarEncoder():
            return [_scalar_dial(encoder)]
        case HashScalarEncoder():
            return [_unbounded_dial(encoder)]
        case CyclicEncoder():
            return [ring_dial(encoder, lambda low, high: _range_text(*_rounded(low, high, _step_of(encoder))))]
        case DeltaEncoder():
            return joined([("change", encoder.size, dials_of(encoder.encoder))])
        case DateEncoder():
            return joined([("", ring.size, [_date_dial(name, ring)]) for name, ring in encoder.rings.items()])
        case RecordEncoder():
            return joined([(name, field.size, dials_of(field)) for name, field in encoder.fields.items()])
    return []


def joined(fields: Sequence[tuple[str, int, list[Dial]]]) -> list[Dial]:
    """The dials of codes that are laid end to end. Each field is given as its name, its size and its own dials."""
    dials, first_bit = [], 0
    for name, size, own in fields:
        if not own:
            return []
        for dial in own:
            field = f"{name} {dial.field}".strip()
            dials.append(replace(dial, first_bit=first_bit + dial.first_bit, field=field, span=None))
        first_bit += size
    return dials


def symbol_dial(names: Sequence[str], code: Callable[[int], Ints]) -> Dial:
    """A dial with a position for each symbol."""
    return Dial(range(len(names)), code, lambda first, last: names[first], is_ordered=False)


def ring_dial(encoder: CyclicEncoder, text: Callable[[float, float], str]) -> Dial:
    """The dial of a cyclic encoder. `text` takes the lowest value of a range, and the value just past it."""
    size, step = encoder.size, _step_of(encoder)
    return Dial(
        range(size),
        lambda position: encoder.encode((position + 0.5) * step).indices,
        lambda first, last: text(first % size * step, (last % size + 1) * step),
        is_ring=True,
    )


def clock_text(low: float, high: float) -> str:
    """A range of hours, as times of day."""
    minutes = math.ceil(60 * low - _ROUNDING), math.ceil(60 * high - _ROUNDING) - 1
    return _from_to(*(f"{minute // 60:02}:{minute % 60:02}" for minute in minutes))


def _scalar_dial(encoder: ScalarEncoder) -> Dial:
    steps, least, most = encoder.size - encoder.on_bits, encoder.minimum, encoder.maximum

    def value_at(position: float) -> float:
        share = position / steps
        value = least * (most / least) ** share if isinstance(encoder, LogEncoder) else least + share * (most - least)
        return min(max(value, least), most)

    def span(first: int, last: int, precision: float) -> Span:
        low, high = value_at(first - 0.5), value_at(last + 0.5)
        step = precision * (value_at(first + 0.5) - low)
        low, high = _rounded(low, high + 2 * _ROUNDING * step * (last == steps), step)  # the maximum is in the range
        return -math.inf if encoder.clip and first == 0 else low, math.inf if encoder.clip and last == steps else high

    return _number_dial(range(steps + 1), lambda position: encoder.encode(value_at(position)).indices, span)


def _unbounded_dial(encoder: HashScalarEncoder) -> Dial:
    step = encoder.resolution
    dial = _number_dial(
        range(-tuning.FARTHEST_STEP, tuning.FARTHEST_STEP + 1),
        lambda position: encoder.encode(position * step).indices,
        lambda first, last, precision: _rounded((first - 0.5) * step, (last + 0.5) * step, precision * step),
    )
    return replace(dial, stride=max(encoder.on_bits // 2, 1))


def _number_dial(positions: range, code: Callable[[int], Ints], span: Callable[[int, int, float], Span]) -> Dial:
    """`span` gives the ends of a range to within some share of a step. A name is rounder than its bounds."""
    return Dial(
        positions,
        code,
        lambda first, last: _range_text(*span(first, last, 1)),
        span=lambda first, last: span(first, last, _BOUND_PRECISION),
    )


def _step_of(encoder: CyclicEncoder) -> float:
    return encoder.period / encoder.size


def _rounded(low: float, high: float, step: float) -> Span:
    """The first and last round numbers from `low` to just below `high`, with no more digits than a `step` needs."""
    places = -math.floor(math.log10(step) + _ROUNDING) if step > 0 else 0
    unit = 10.0**-places
    first, last = math.ceil(low / unit - _ROUNDING), math.ceil(high / unit - _ROUNDING) - 1
    return round(first * unit, places), round(last * unit, places)


def _range_text(low: float, high: float) -> str:
    if math.isinf(low):
        return "any number" if math.isinf(high) else f"{high:.15g} or less"
    return f"{low:.15g} or more" if math.isinf(high) else _from_to(f"{low:.15g}", f"{high:.15g}")


def _from_to(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def _days(name_of: Callable[[int], str]) -> Callable[[float, float], str]:
    return lambda low, high: _from_to(name_of(int(low + _ROUNDING)), name_of(int(high - _ROUNDING)))


def _day_of_year(day: int) -> str:
    moment = _NEW_YEAR + timedelta(day)
    return f"{moment.day} {moment:%b}"


def _date_dial(name: str, ring: CyclicEncoder) -> Dial:
    if name in _CHOICES:
        return symbol_dial(_CHOICES[name], lambda position: ring.encode(position).indices)
    texts = {"time_of_day": clock_text, "weekday": _days(_WEEKDAYS.__getitem__), "season": _days(_day_of_year)}
    return ring_dial(ring, texts[name])

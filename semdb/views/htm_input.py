"""What an HTM run is given: tokens or the columns of a stream, and the bits that stand for them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.htm import SDR, CategoryEncoder, CyclicEncoder, ScalarEncoder
from semdb.htm.decoding.dials import Dial, clock_text, dials_of, joined, ring_dial, symbol_dial
from semdb.streams.run.source import Source
from semdb.streams.settings import Settings
from semdb.tabular.times import is_time
from semdb.values.vectors import Floats
from semdb.views.page import held_label, remark

ON_BITS = 20  # the page's grid is this wide, or half as wide, so that each category and field begins a row
MOST_FIELDS = 3
CLOCK = "time of day"
_START = "(start)"
MOST_REPLAYED = 400  # steps, as twice as many would overfill the memory
_MOST_CATEGORIES = 20  # past this, tokens get random codes
_RANDOM_SIZE, _NUMBER_SIZE, _CLOCK_SIZE = 400, 200, 120
_HOUR, _DAY = 3600, 86_400


class Field(NamedTuple):
    """One part of the input. `values` has a number for each row, which for a token is its place in `tokens`."""

    size: int
    encode: Callable[[float], SDR]
    values: Floats
    names: list[str]  # one for the field, or one for each run of on bits
    dial: Dial  # reads its bits back
    tokens: Sequence[str] = ()


@dataclass
class HtmInput:
    fields: list[Field]
    starts: set[int]  # the rows that begin a sequence
    headings: list[str]  # of a stream's columns, which are the first fields
    times: Sequence[str]  # as the file spells them, if it has any
    repeats: bool  # whether it is short, and so is played until it is learned
    notes: list[str]

    def __len__(self) -> int:
        return len(self.fields[0].values)

    @property
    def size(self) -> int:
        return sum(field.size for field in self.fields)

    @cached_property
    def dials(self) -> list[Dial]:
        """What reads the bits back. Where there are several fields, a stream's are named by their headings."""
        if len(self.fields) == 1:
            return [self.fields[0].dial]
        named = zip(self.fields, [*self.headings, ""], strict=False)  # the time of day needs no heading
        return joined([(heading, field.size, [field.dial]) for field, heading in named])

    def bit_names(self) -> list[tuple[int, str]]:
        """The first bit of each field or category, with its name."""
        starts = accumulate((field.size for field in self.fields), initial=0)
        bits = [
            start + place * ON_BITS
            for start, field in zip(starts, self.fields, strict=False)
            for place in range(len(field.names))
        ]
        return list(zip(bits, (held_label(name) for field in self.fields for name in field.names), strict=True))

    @cached_property
    def followers(self) -> list[Counter[float]]:
        """For each row of tokens, how often each one follows the sequences that begin as its own has."""
        root, reached = Counter[float](), list[Counter[float]]()
        beginnings = defaultdict[tuple[int, float], Counter[float]](Counter)
        for row, token in enumerate(self.fields[0].values.tolist()):
            before = root if row in self.starts else reached[-1]
            before[token] += 1
            reached.append(beginnings[id(before), token])
        return reached

    def cells(self, row: int) -> tuple[str, ...]:
        """The row's input as text, without the time of day."""
        return tuple(_cell_text(field, row) for field in self.fields[: len(self.headings) or 1])

    def bits(self, row: int) -> SDR:
        """A missing value has no bits."""
        first, *rest = (
            SDR(field.size) if math.isnan(value := field.values.item(row)) else field.encode(value)
            for field in self.fields
        )
        return first.concatenate(*rest) if rest else first


def token_input(lines: Sequence[Sequence[str]]) -> HtmInput:
    """Each line is a sequence. If each has just one token, they are one sequence together."""
    repeats, notes = sum(map(len, lines)) <= MOST_REPLAYED, []
    if len(lines) > 1 and all(len(line) == 1 for line in lines):
        lines = [tokens := [token for [token] in lines]]
        notes.append("Each sequence has just one token, so they are played in turn as one sequence.")
        if (numbers := _as_numbers(tokens)) is not None:
            return HtmInput([_number_field("value", numbers)], _starts(lines), ["value"], (), repeats, notes)
    # A first token bursts, and so would for ever predict what follows it anywhere.
    if repeats and {line[0] for line in lines} & {token for line in lines for token in line[1:-1]}:
        lines = [[_START, *line] for line in lines]
        notes.append(f"{_START} is played before each sequence, as a token that begins one also stands within one.")
    return HtmInput([_token_field(list(chain.from_iterable(lines)))], _starts(lines), [], (), repeats, notes)


def stream_input(path: str, settings: Settings) -> HtmInput:
    """The columns that `semdb watch` would take. Each key's rows are one sequence."""
    source, by_key = Source(path, settings), defaultdict(list)
    try:
        while not source.ended:
            for timestamp, time, key, values in source.read().rows:
                by_key[key].append((timestamp, time, *values))
    finally:
        source.close(keep_state=False)
    if source.error or not by_key:
        raise source.error or SemdbError(f"{path} has no rows to draw")
    timestamps, times, *columns = zip(*chain.from_iterable(by_key.values()), strict=True)
    names = source.columns.values
    shown = dict(zip(names[:MOST_FIELDS], columns, strict=False))
    fields = [
        _token_field(cells) if name in source.columns.categories else _number_field(name, np.array(cells, float))
        for name, cells in shown.items()
    ]
    seconds = np.array(times, float)
    if is_time(timestamps[0]) and np.count_nonzero(seconds % _DAY != seconds[0] % _DAY) > len(seconds) / 3:
        clock = CyclicEncoder(_DAY, size=_CLOCK_SIZE, on_bits=ON_BITS)
        dial = ring_dial(clock, lambda low, high: clock_text(low / _HOUR, high / _HOUR))
        fields.append(Field(clock.size, cache(clock.encode), seconds % _DAY // 60 * 60, [CLOCK], dial))

    notes = [f"Only the first {MOST_FIELDS} of {len(names):,} columns are encoded. --value chooses others."]
    notes *= len(names) > MOST_FIELDS
    notes += (remark(line.replace(path, Path(path).name)) for line in source.summary.bad_cell_lines())
    headings, stamps = list(map(held_label, shown)), timestamps * bool(source.columns.time)
    return HtmInput(fields, _starts(list(by_key.values())), headings, stamps, len(times) <= MOST_REPLAYED, notes)


def _as_numbers(tokens: list[str]) -> Floats | None:
    """The tokens as numbers, if they all are."""
    try:
        numbers = np.array(tokens, float)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _starts(sequences: Sequence[Sequence[Any]]) -> set[int]:
    return set(accumulate(map(len, sequences), initial=0))


def _token_field(cells: Sequence[str | None]) -> Field:
    numbers = {token: number for number, token in enumerate(dict.fromkeys(filter(None, cells)))}
    values = np.array([numbers[cell] if cell else math.nan for cell in cells], float)
    tokens = list(map(held_label, numbers))
    if len(tokens) > _MOST_CATEGORIES:
        size, names = _RANDOM_SIZE, ["random code"]
        code = cache(lambda number: SDR.random(_RANDOM_SIZE, ON_BITS, seed=int(number)))
    else:
        encoder = CategoryEncoder(range(max(len(tokens), 1)), on_bits=ON_BITS)
        size, names = encoder.size, tokens
        code = cache(lambda number: encoder.encode(int(number)))
    dial = symbol_dial(tokens or ["missing"], lambda number: code(number).indices)
    return Field(size, code, values, names, dial, tokens)


def _number_field(name: str, values: Floats) -> Field:
    # Not the full range, or one spike would give every other value the same code.
    low, high = (0, 0) if np.isnan(values).all() else np.nanpercentile(values, [0.5, 99.5])
    margin = max((high - low) / 8, abs(high) * 1e-9) or 1
    encoder = ScalarEncoder(low - margin, high + margin, size=_NUMBER_SIZE, on_bits=ON_BITS, clip=True)
    return Field(encoder.size, encoder.encode, values, [name], dials_of(encoder)[0])


def _cell_text(field: Field, row: int) -> str:
    cell = field.values.item(row)
    return "missing" if math.isnan(cell) else field.tokens[int(cell)] if field.tokens else f"{cell:.6g}"

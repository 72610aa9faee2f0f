"""An event log's cases one by one, with what the lines leave out: their names, times and attributes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences.data.lines import Batch, Lexicon, Lines
from semdb.store.arrays import gather
from semdb.values import escape, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.vectors import Floats, Ints

TIME, STILL_OPEN = "time", "case: still open"  # in the spelling of a case as a rule
Attribute = tuple[list[str], Ints]  # its values, of which the first is "", and each place's
Event = tuple[str, float, dict[str, str]]  # what happened, when, and its attributes


class Cases(NamedTuple):
    """`times` and the attributes have a place for each of the batch's tokens. A time that is not known is NaN."""

    names: list[str]
    batch: Batch
    times: Floats
    attributes: dict[str, Attribute]
    is_open: Any  # for each case

    @classmethod
    def of(cls, names: list[str], events: Sequence[Sequence[Event]]) -> Cases:
        batch = Batch.of([event[0] for event in case] for case in events)
        gap: Event = ("", np.nan, {})
        places = [gap, *(event for case in events for event in (*case, gap))]
        attributes = {}
        for name in dict.fromkeys(name for _, _, held in places for name in held):
            codes = (values := Lexicon()).add([held.get(name, "") for _, _, held in places])
            attributes[name] = values.words, codes
        return cls(
            names, batch, np.array([event[1] for event in places], float), attributes, np.zeros(len(names), bool)
        )

    @classmethod
    def untimed(cls, names: list[str], batch: Batch) -> Cases:
        return cls(names, batch, np.full(len(batch.lines.tokens), np.nan), {}, np.zeros(len(names), bool))

    @classmethod
    def joined(cls, parts: Sequence[Cases]) -> Cases:
        if len(parts := [part for part in parts if part.names] or parts[:1]) == 1:
            return parts[0]

        def in_turn(arrays: list[Any]) -> Any:
            return np.concatenate([arrays[0][:1], *(array[1:] for array in arrays)])

        def merged(columns: list[Attribute]) -> Attribute:
            lexicon = Lexicon()
            return lexicon.words, in_turn([lexicon.add(values)[codes] for values, codes in columns])

        words, tokens = merged([(part.batch.words, part.batch.lines.tokens) for part in parts])
        attributes = {
            name: merged([part.attributes.get(name) or ([""], np.zeros(len(part.times), np.int32)) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.attributes)
        }
        names, is_open = [name for part in parts for name in part.names], np.concatenate([x.is_open for x in parts])
        return cls(names, Batch(words, Lines.of(tokens)), in_turn([x.times for x in parts]), attributes, is_open)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.batch.lines.starts) - 1

    def take(self, rows: Any, sizes: Any = None) -> Cases:
        """These cases, or only their first `sizes` events."""
        rows = np.asarray(rows, np.int64)
        sizes = self.sizes[rows] if sizes is None else np.asarray(sizes)
        [places] = gather(
            self.batch.lines.starts[rows].astype(np.int64), sizes.astype(np.int64), np.arange(len(self.times))
        )
        return self.at(np.insert(places, np.append(0, sizes.cumsum()), 0), rows)

    def at(self, places: Ints, rows: Ints) -> Cases:
        """The cases made of these places, with place 0 before and after each. They are named as `rows` are."""
        batch = Batch(self.batch.words, Lines.of(self.batch.lines.tokens[places]))
        attributes = {name: (values, codes[places]) for name, (values, codes) in self.attributes.items()}
        return Cases(
            [self.names[row] for row in rows.tolist()], batch, self.times[places], attributes, self.is_open[rows]
        )

    def banded(self) -> list[str]:
        """The attributes that are amounts, kept as bands."""
        if not self.attributes:
            return []
        from semdb.tabular.attributes import are_bands

        return [name for name, (values, _) in self.attributes.items() if are_bands(values)]

    def with_bands(self, names: Collection[str]) -> Cases:
        """With these attributes as bands, where they are still bare amounts."""
        attributes = dict(self.attributes)
        for name in attributes.keys() & names:
            from semdb.tabular.attributes import as_bands

            (values, codes), bands = attributes[name], Lexicon()
            attributes[name] = bands.words, bands.add(as_bands(values))[codes]
        return self._replace(attributes=attributes)

    def waits(self) -> Floats:
        """For each place, the seconds since the event before it."""
        return np.diff(self.times, prepend=np.nan)

    def texts(self) -> Iterator[str]:
        """Each case as a value: `|pay> + |time: 2025-01-06 18:01:00> + |resource: Bo> . ...`."""
        kets = np.array([f"|{escape(word)}>" for word in self.batch.words], object)[self.batch.lines.tokens]
        timed = np.flatnonzero(self.times == self.times)
        kets[timed] += np.array([f" + |{TIME}: {moment}>" for moment in moments(self.times[timed])], object)
        for name, (values, codes) in self.attributes.items():
            kets += np.array([f" + |{attribute_ket(name, value)}>" * bool(value) for value in values], object)[codes]
        for (start, end), is_open in zip(pairwise(self.batch.lines.starts.tolist()), self.is_open, strict=True):
            yield " . ".join([*kets[start : end - 1], *[f"|{STILL_OPEN}>"] * bool(is_open)])

    def to_state(self) -> Any:
        attributes = [[name, *attribute] for name, attribute in self.attributes.items()]
        return [self.names, self.batch.words, self.batch.lines.tokens, self.times, attributes, self.is_open]

    @classmethod
    def from_state(cls, state: Any) -> Cases:
        names, words, tokens, times, listed, is_open = state
        attributes = {name: (values, codes) for name, values, codes in listed}
        cases = cls(names, Batch(words, Lines.of(tokens)), times, attributes, is_open.astype(bool))
        for values, codes in [(words, tokens), *attributes.values()]:
            if len(codes) != len(times) or not 0 <= codes.min() <= codes.max() < len(values):
                raise ValueError
        if not len(names) == len(is_open) == len(cases.sizes):
            raise ValueError
        return cases


NO_CASES = Cases.of([], [])


def attribute_ket(name: str, value: str) -> str:
    return f"{escape(name)}{SEPARATOR}{escape(value)}"


def read_attribute(label: str) -> tuple[str, str]:
    name, _, value = label.partition(SEPARATOR)
    return unescape(name), unescape(value)


def moments(times: Floats) -> list[str]:
    """As `2025-01-06 18:01:00`, with a fraction of a second only where there is one."""
    texts = np.datetime_as_string(np.round(times * 1e6).astype("datetime64[us]")).tolist()
    return [text.replace("T", " ").rstrip("0").removesuffix(".") for text in texts]


def read_events(elements: list[list[str]]) -> list[Event]:
    """Undo `Cases.texts` for one case's labels. A ValueError says what is wrong."""
    events = []
    for labels in elements:
        attributes = dict(read_attribute(label) for label in labels if SEPARATOR in label)
        if len(words := [label for label in labels if SEPARATOR not in label]) != 1:
            raise ValueError("each element must hold one event")
        moment = attributes.pop(TIME, None)
        time = np.datetime64(moment, "us").astype(np.int64).item() / 1e6 if moment else np.nan
        events.append((unescape(words[0]), time, attributes))
    return events

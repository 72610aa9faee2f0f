"""Finds the values that a memory has learned about, where an encoder takes too many to try them all.

The columns that feed a segment are read back through the poolers into bits, and those into a position of each dial.
That guess is encoded again and improved. Its range is then the values whose columns the memory takes for the same.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from semdb.htm.decoding import tuning
from semdb.htm.decoding.dials import Dial
from semdb.htm.decoding.vocabulary import Input, fed_by
from semdb.htm.decoding.wiring import NO_CELLS, Wiring
from semdb.htm.pooler import SpatialPooler
from semdb.htm.sdr import SDR, trusted
from semdb.values.vectors import Ints

Setting = tuple[int, ...]  # a position for each dial
_NUDGES = (-1, 1, -2, 2, -4, 4)


def pooled(bits: SDR, poolers: Sequence[SpatialPooler]) -> Ints:
    """The columns that stand for an encoder's bits. With no pooler, they are those bits."""
    for pooler in poolers:
        bits = pooler.compute(bits, learn=False)
    return bits.indices


class RangeFinder:
    """Finds the ranges of a memory fed by an encoder of `size` bits with these dials, through these poolers."""

    def __init__(self, wiring: Wiring, dials: list[Dial], size: int, poolers: Sequence[SpatialPooler]) -> None:
        self._wiring, self._dials, self._size, self._poolers = wiring, dials, size, poolers
        self._found: dict[Setting, Ints] = {}  # each with its columns
        self._is_tried = np.zeros(len(wiring.cells), np.bool_)  # by segment
        self._codes: dict[Setting, Ints] = {}
        self._users = defaultdict[int, list[int]](list)  # by column, the places in `_found` of those that have it
        self._connections = cache(lambda depth, column: poolers[depth].connections(column).indices)

    def inputs(self) -> list[Input]:
        """The ranges that feed the memory's segments or that those predict, from low to high."""
        self._find_sources()
        self._find_followers()
        return [self._input(setting) for setting in sorted(self._found)]

    def _find_sources(self) -> None:
        """Take the segments from the strongest down, so that ranges are centred on the values that came most often."""
        wiring, failures = self._wiring, 0
        for segment in np.argsort(-wiring.permanences, kind="stable").tolist():
            if self._is_tried[segment]:
                continue
            evidence = wiring.source_columns.members(np.array([segment]))
            setting = self._decoded(evidence)
            is_fed = fed_by(wiring, self._columns(setting))
            if is_fed[segment]:  # a segment has only a sample of its input's columns, and its fellows have the rest
                fellows = (is_fed & ~self._is_tried).nonzero()[0]
                self._add(self._improved(setting, self._votes(wiring.source_columns.members(fellows))))
                self._is_tried |= is_fed
                failures = 0
            else:
                self._is_tried |= wiring.source_columns.overlaps(np.unique(evidence)) >= len(evidence) / 2
                failures += 1
            if failures > tuning.MOST_FAILURES:
                return

    def _find_followers(self) -> None:
        """An input that ended its sequences feeds no segment, and shows only as predicted columns."""
        wiring = self._wiring
        for columns in list(self._found.values()):
            unnamed = wiring.columns_of(wiring.predicted_by(wiring.firing(wiring.activate(NO_CELLS, columns))))
            is_predicted = self._votes(unnamed) > 0
            while len(unnamed) >= wiring.threshold:
                setting = self._decoded(unnamed)
                own = self._columns(setting)
                rest = np.setdiff1d(unnamed, own, assume_unique=True)
                if len(rest) == len(unnamed) or is_predicted[own].mean() < tuning.EXPECTED_OF_A_RANGE:
                    break
                self._add(setting)
                unnamed = rest

    def _add(self, setting: Setting) -> None:
        """Keep a setting, unless it lies in the range of one that is kept."""
        columns = self._columns(setting)
        if not self._kept_alike(columns):
            for column in columns.tolist():
                self._users[column].append(len(self._found))
            self._found[setting] = columns
            self._is_tried |= fed_by(self._wiring, columns)

    def _kept_alike(self, columns: Ints) -> bool:
        shared = Counter(chain.from_iterable(self._users[column] for column in columns.tolist()))
        return max(shared.values(), default=0) >= tuning.ALIKE * len(columns)

    def _decoded(self, columns: Ints) -> Setting:
        """The setting that best explains some columns. Each column votes for the bits that it is connected to."""
        column_votes = votes = self._votes(columns)
        for depth in reversed(range(len(self._poolers))):
            bits = np.concatenate([self._connections(depth, column) for column in columns.tolist()])
            votes = np.bincount(bits, minlength=self._poolers[depth].input_size)
            if depth:  # these bits are the columns of the pooler before
                columns = np.argsort(-votes, kind="stable")[: self._poolers[depth - 1].active_columns]
        return self._improved(tuple(dial.best_position(votes) for dial in self._dials), column_votes)

    def _improved(self, setting: Setting, votes: Ints) -> Setting:
        """Nudge one dial at a time, for as long as that brings the columns nearer to those with votes."""
        while True:
            nearby = [self._turned(setting, place, nudge) for place in range(len(setting)) for nudge in _NUDGES]
            best = max(filter(None, [setting, *nearby]), key=lambda each: votes[self._columns(each)].sum())
            if best == setting:
                return setting
            setting = best

    def _turned(self, setting: Setting, place: int, steps: int) -> Setting | None:
        """A setting with one dial turned, or None if that dial does not go there."""
        dial, position = self._dials[place], setting[place] + steps
        if not (dial.is_ordered and dial.has(position)):
            return None
        return (*setting[:place], position % len(dial.positions) if dial.is_ring else position, *setting[place + 1 :])

    def _input(self, setting: Setting) -> Input:
        """A setting's name has each dial's range, with the other dials held where they are."""
        is_own = self._votes(self._found[setting]) > 0
        texts, field = [], ""
        for place, dial in enumerate(self._dials):
            first, last = (setting[place] + self._reach(setting, place, way, is_own) for way in (-1, 1))
            if last - first + 1 < len(dial.positions) or not dial.is_ordered:  # or else any value will do
                heading = "" if dial.field == field else dial.field  # a field of several dials is named once
                texts.append(f"{heading} {dial.text(first, last)}".strip())
                field = dial.field
        name = "; ".join(texts) or "any value"
        reach = (first, last) if len(self._dials) == 1 and dial.is_ordered and not dial.field else None
        return Input(f"({name})" if len(texts) > 1 else name, self._found[setting], reach)

    def _reach(self, setting: Setting, place: int, way: int, is_own: NDArray[np.bool_]) -> int:
        """How far a dial can be turned one way before the memory takes the input for another.

        A pooler that has learned may know a record by its other fields alone, so the turn also ends with the last bit
        that the dial's own code keeps.
        """
        steps, on_bits = 0, len(self._dials[place].code(setting[place]))
        while abs(steps) < on_bits - 1:
            turned = self._turned(setting, place, steps + way)
            if turned is None or not self._is_like(is_own, self._columns(turned)):
                break
            steps += way
        return steps

    def _is_like(self, is_own: NDArray[np.bool_], columns: Ints) -> bool:
        return bool(np.count_nonzero(is_own[columns]) >= tuning.ALIKE * max(len(columns), int(is_own.sum())))

    def _votes(self, columns: Ints) -> Ints:
        return np.bincount(columns, minlength=self._wiring.columns)

    def _columns(self, setting: Setting) -> Ints:
        if setting not in self._codes:
            bits = np.concatenate([dial.bits(position) for dial, position in zip(self._dials, setting, strict=True)])
            self._codes[setting] = pooled(trusted(self._size, bits.astype(np.int32)), self._poolers)
        return self._codes[setting]

"""The temporal memory: learns sequences of active columns, and predicts the next in context.

It follows the chapter of that name in Numenta's Biological and Machine Intelligence.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.htm import memory_kernels as kernels
from semdb.htm import synapses
from semdb.htm.activity import (
    ACTIVE,
    BURSTING,
    COLUMNS,
    FIRING,
    MATCHING,
    STEPS,
    WINNER,
    WINNERS,
    MemoryParameters,
    new_activity,
    with_room,
)
from semdb.htm.checks import FULL_PERMANENCE, MAX_BITS, MAX_SEED, fixed_point, permanence, stored_array
from semdb.htm.dendrites import predict
from semdb.htm.part import Part
from semdb.htm.sdr import SDR, Indices, distinct, indices_of, trusted
from semdb.htm.synapses import HAND, INDEX_FULL, MAX_CREDIT, MAX_SEGMENTS, MAX_WIDTH, ROWS_USED
from semdb.jit import pinned

MAX_CELLS = 2**24
MAX_SYNAPSES = 2**28
_REVIEWS_SURVIVED = 4  # by a new segment that is never right


@dataclass(frozen=True)
class Segment:
    """A copy of one distal segment: when enough of `connected` are active, `cell` is predicted."""

    number: int
    cell: int
    column: int
    connected: SDR  # the presynaptic cells whose permanence has reached the threshold
    permanences: dict[int, float]  # by presynaptic cell, connected or not


@dataclass(frozen=True)
class Preview:
    """What one step of `TemporalMemory.preview` gave."""

    anomaly: float
    active_cells: SDR
    predictive_columns: SDR


class TemporalMemory(Part):
    """Each column has cells, which stand for the same input in different contexts.

    Cell `c` is in column `c // cells_per_column`. A segment with `activation_threshold` connected
    synapses from active cells predicts its cell; one with `matching_threshold` synapses from active
    cells, connected or not, can learn. At `max_segments`, the least used segments make way.
    """

    kind = "memory"

    def __init__(
        self,
        columns: int = 2048,
        cells_per_column: int = 32,
        *,
        activation_threshold: int = 13,
        matching_threshold: int = 10,
        new_synapses: int = 20,
        initial: float = 0.31,  # with `punishment`, tuned to relearn endings yet keep a branch of one in ten
        connected: float = 0.5,
        increment: float = 0.1,
        decrement: float = 0.1,
        punishment: float = 0.01,
        max_segments: int = 2**17,
        max_synapses: int = 48,
        seed: int = 0,
    ) -> None:
        self.columns = whole("columns", columns, 1, MAX_BITS)
        self.cells_per_column = whole("cells_per_column", cells_per_column, 1, MAX_BITS)
        self.cells = whole("columns times cells_per_column", self.columns * self.cells_per_column, 1, MAX_CELLS)
        self.matching_threshold = whole("matching_threshold", matching_threshold, 1, MAX_WIDTH)
        self.activation_threshold = whole("activation_threshold", activation_threshold, 1, MAX_WIDTH)
        self.new_synapses = whole("new_synapses", new_synapses, 1, MAX_WIDTH)
        self.max_synapses = whole("max_synapses", max_synapses, 1, MAX_WIDTH)
        counts = [self.matching_threshold, self.activation_threshold, self.new_synapses, self.max_synapses]
        if counts != sorted(counts):
            raise SemdbError(
                "a memory needs matching_threshold <= activation_threshold <= new_synapses <= max_synapses, "
                f"but they are {', '.join(map(str, counts))}"
            )
        self.initial = permanence("initial", initial, zero_allowed=False)
        self.connected = permanence("connected", connected, zero_allowed=False)
        self.increment = permanence("increment", increment)
        self.decrement = permanence("decrement", decrement)
        self.punishment = permanence("punishment", punishment)
        most_segments = min(MAX_SEGMENTS, MAX_SYNAPSES // self.max_synapses)
        self.max_segments = whole("max_segments", max_segments, 1, most_segments)
        self.seed = whole("seed", seed, 0, MAX_SEED)
        self._rules = MemoryParameters(
            self.cells_per_column,
            self.activation_threshold,
            self.matching_threshold,
            self.new_synapses,
            fixed_point(self.initial),
            fixed_point(self.connected),
            fixed_point(self.increment),
            fixed_point(self.decrement),
            fixed_point(self.punishment),
            max(1, fixed_point(self.initial) // max(1, _REVIEWS_SURVIVED * fixed_point(self.punishment))),
            self.seed,
        )
        self._clear()
        self._step = pinned(kernels.step, self._store, self._now, self._rules, SDR(1).indices, True)

    def compute(self, columns: SDR, learn: bool = True) -> float:
        """Take one step and return its anomaly. With `learn` off, only the activity changes."""
        active = indices_of(columns, self.columns, "the memory")
        rows = len(self._store.cells)
        if learn and rows < self.max_segments and self._store.status[ROWS_USED] + len(active) > rows:
            self._make_room(min(32 * rows + 64 * len(active), self.max_segments))
        bursting = self._step(self._store, self._now, self._rules, active, bool(learn))
        if self._store.status[INDEX_FULL]:
            self._reindex()
        return bursting / len(active) if bursting else 0.0

    def reset(self) -> None:
        """End the sequence: the next input follows nothing. What was learned stays."""
        now = self._now
        now.states[now.active[: now.counts[ACTIVE]]] = 0
        now.counts[COLUMNS:] = 0

    def remove_cells(self, cells: SDR) -> None:
        """Kill cells for good, with their segments and the synapses from them. The rest can learn round the gaps."""
        alive, learned = self._store.alive.astype(np.bool_), self._learned()
        alive[indices_of(cells, self.cells, "remove_cells")] = False
        rows = np.repeat(np.arange(len(learned["cells"])), learned["lengths"])
        kept = alive[learned["sources"]] & alive[learned["cells"]][rows]
        lengths = np.bincount(rows[kept], minlength=len(learned["cells"])).astype(np.uint8)
        usable = lengths >= self.matching_threshold
        kept &= usable[rows]
        self._clear()
        self._restore(
            learned
            | {name: learned[name][kept] for name in ("sources", "permanences")}
            | {"lengths": lengths * usable, "credits": learned["credits"] * usable}
            | {"removed_cells": np.flatnonzero(~alive).astype(np.int32)}
        )

    @property
    def removed_cells(self) -> SDR:
        """The cells that `remove_cells` has killed."""
        return SDR.from_dense(self._store.alive == 0)

    def preview(self, sequence: Iterable[SDR]) -> list[Preview]:
        """Run a sequence from its start, on the side: neither the segments nor the current activity change."""
        twin = object.__new__(type(self))  # shares the segments, which only learning writes to
        vars(twin).update(vars(self), _now=with_room(new_activity(self.columns, self.cells), len(self._store.cells)))
        return [
            Preview(twin.compute(columns, learn=False), twin.active_cells, twin.predictive_columns)
            for columns in sequence
        ]

    @property
    def anomaly(self) -> float:
        """The fraction of the last step's columns that were not predicted."""
        counts = self._now.counts
        return int(counts[BURSTING]) / max(int(counts[COLUMNS]), 1)

    @property
    def active_cells(self) -> SDR:
        """The cells that were predicted in an active column, and all the cells of bursting columns."""
        return trusted(self.cells, self._now.active[: self._now.counts[ACTIVE]].copy())

    @property
    def winner_cells(self) -> SDR:
        """The active cells that the next step learns from: one for each bursting column."""
        return trusted(self.cells, self._now.winners[: self._now.counts[WINNERS]].copy())

    @property
    def bursting_columns(self) -> SDR:
        """The last step's columns in which no cell was predicted."""
        return trusted(self.columns, self._now.bursting[: self._now.counts[BURSTING]].copy())

    @property
    def predicted_cells(self) -> SDR:
        """The cells that were predicted for the last step, and came true."""
        active = self.active_cells.indices
        return trusted(self.cells, active[~np.isin(active // self.cells_per_column, self.bursting_columns.indices)])

    @property
    def predictive_cells(self) -> SDR:
        """The cells expected at the next step."""
        return trusted(self.cells, distinct(self._store.cells[self._active_segments()]))

    @property
    def predictive_columns(self) -> SDR:
        """The columns expected at the next step."""
        return trusted(self.columns, distinct(self._store.cells[self._active_segments()] // self.cells_per_column))

    @property
    def segment_count(self) -> int:
        """How many segments there are."""
        return int(np.count_nonzero(self._store.lengths))

    @property
    def synapse_count(self) -> int:
        """How many synapses there are, connected or not."""
        return int(self._store.lengths.sum(dtype=np.int64))

    def segments(self, cell: int | None = None, min_connected: int = 0) -> list[Segment]:
        """Copy out the segments of `cell`, or all, that have at least `min_connected` connected synapses."""
        return self._describe(np.flatnonzero(self._store.lengths), cell, min_connected)

    def predicting_segments(self, cell: int | None = None) -> list[Segment]:
        """Copy out the segments that make `cell`, or any cell, predictive now."""
        return self._describe(np.sort(self._active_segments()), cell, 0)

    def _active_segments(self) -> Indices:
        return self._now.matching[: self._now.counts[MATCHING]]

    def _describe(self, rows: NDArray[np.integer], cell: int | None, min_connected: int) -> list[Segment]:
        store = self._store
        if cell is not None:
            rows = rows[store.cells[rows] == whole("cell", cell, 0, self.cells - 1)]
        connected = (store.permanences[rows] >= self._rules.connected) & self._in_use(store.lengths[rows])
        wanted = connected.sum(axis=1) >= whole("min_connected", min_connected, 0, MAX_BITS)
        segments = []
        for row, mask in zip(rows[wanted].tolist(), connected[wanted], strict=True):
            owner, sources = int(store.cells[row]), store.sources[row]
            permanences = (store.permanences[row, : store.lengths[row]] / FULL_PERMANENCE).tolist()
            by_source = dict(sorted(zip(sources.tolist(), permanences, strict=False)))
            pattern = trusted(self.cells, np.sort(sources[mask]))
            segments.append(Segment(row, owner, owner // self.cells_per_column, pattern, by_source))
        return segments

    def _in_use(self, lengths: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return np.arange(self.max_synapses) < lengths[:, None]

    def _clear(self) -> None:
        self._store = synapses.new_store(self.cells, 0, self.max_synapses)
        self._now = new_activity(self.columns, self.cells)

    def _make_room(self, rows: int) -> None:
        self._store = synapses.with_rows(self._store, rows)
        self._now = with_room(self._now, rows)

    def _reindex(self) -> None:
        self._store = synapses.reindexed(self._store, self._rules.connected, self.max_segments * self.new_synapses)
        predict(self._store, self._now, self._rules)

    def _learned(self) -> State:
        store, rows = self._store, self._store.status[ROWS_USED]
        in_use = self._in_use(store.lengths[:rows])
        return {
            "steps": int(self._now.counts[STEPS]),
            "hand": int(store.status[HAND]),
            "cells": store.cells[:rows].copy(),
            "lengths": store.lengths[:rows].copy(),
            "credits": store.credits[:rows].copy(),
            "sources": store.sources[:rows][in_use],
            "permanences": store.permanences[:rows][in_use],
            "removed_cells": self.removed_cells.indices,
            "winner_cells": self.winner_cells.indices,
            "bursting_columns": self.bursting_columns.indices,
        }

    def _restore(self, learned: State) -> None:
        self._store.alive[stored_array(learned, "removed_cells", np.int32, (None,), 0, self.cells - 1)] = 0
        self._restore_segments(learned)
        self._restore_activity(learned)
        self._reindex()

    def _restore_segments(self, learned: State) -> None:
        cells = stored_array(learned, "cells", np.int32, (None,), 0, self.cells - 1)
        rows = whole("the number of segments", len(cells), 0, self.max_segments)
        lengths = stored_array(learned, "lengths", np.uint8, (rows,), 0, self.max_synapses)
        in_use, total = self._in_use(lengths), (int(lengths.sum(dtype=np.int64)),)
        self._make_room(rows)
        store = self._store
        store.cells[:], store.lengths[:] = cells, lengths
        store.credits[:] = stored_array(learned, "credits", np.uint8, (rows,), 0, MAX_CREDIT)
        store.sources[in_use] = stored_array(learned, "sources", np.int32, total, 0, self.cells - 1)
        store.permanences[in_use] = stored_array(learned, "permanences", np.int16, total, 1, FULL_PERMANENCE)
        ordered = np.sort(np.where(in_use, store.sources, self.cells), axis=1)
        if ((ordered[:, 1:] == ordered[:, :-1]) & in_use[:, 1:]).any():
            raise SemdbError("sources holds the same cell twice on one segment")
        if not (store.alive[cells[lengths > 0]].all() and store.alive[store.sources[in_use]].all()):
            raise SemdbError("a segment uses a cell that was removed")
        store.owned[:] = np.bincount(cells[lengths > 0], minlength=self.cells)
        store.status[ROWS_USED] = rows
        store.status[HAND] = whole("hand", learned["hand"], 0, max(rows - 1, 0))

    def _restore_activity(self, learned: State) -> None:
        winners = distinct(stored_array(learned, "winner_cells", np.int32, (None,), 0, self.cells - 1))
        bursting = distinct(stored_array(learned, "bursting_columns", np.int32, (None,), 0, self.columns - 1))
        now = self._now
        now.states.reshape(self.columns, -1)[bursting] = FIRING
        now.states[winners] = WINNER
        now.states[self._store.alive == 0] = 0
        active, winners = np.flatnonzero(now.states), winners[now.states[winners] > 0]
        for place, target, values in (
            (ACTIVE, now.active, active),
            (WINNERS, now.winners, winners),
            (BURSTING, now.bursting, bursting),
        ):
            target[: len(values)], now.counts[place] = values, len(values)
        now.counts[COLUMNS] = len(np.union1d(active // self.cells_per_column, bursting))
        now.counts[STEPS] = whole("steps", learned["steps"], 0, 2**62)

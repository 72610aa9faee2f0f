"""A copy of a memory's connected synapses, which can take a step from any state."""

import numpy as np

from semdb.caching import cached_property
from semdb.htm.checks import FULL_PERMANENCE, fixed_point
from semdb.htm.decoding.sets import Sets
from semdb.htm.memory import TemporalMemory
from semdb.htm.sdr import distinct
from semdb.values.vectors import Floats, Ints

NO_CELLS: Ints = np.zeros(0, np.int32)


class Wiring:
    """The segments of a memory that have enough connected synapses to fire, numbered afresh.

    `activate` and then `firing` are the memory's step with learning off. The memory itself can only go on from
    where it is, and decoding must try every input from every state.
    """

    def __init__(self, memory: TemporalMemory) -> None:
        self.columns, self.cells_per_column = memory.columns, memory.cells_per_column
        self.threshold = memory.activation_threshold

        learned = memory.to_state()["learned"]
        rows = np.arange(len(learned["cells"]), dtype=np.int32).repeat(learned["lengths"])
        is_connected = learned["permanences"] >= fixed_point(memory.connected)
        can_fire = np.bincount(rows[is_connected], minlength=len(learned["cells"])) >= self.threshold
        kept = is_connected & can_fire[rows]
        self._segments, self._sources = (can_fire.cumsum() - 1)[rows[kept]], learned["sources"][kept]

        self.cells: Ints = learned["cells"][can_fire]  # the cell that each segment predicts
        self.sources = Sets(self._segments, self._sources, len(self.cells), memory.cells)
        totals = np.bincount(self._segments, learned["permanences"][kept], len(self.cells))
        self.permanences: Floats = totals / self.sources.sizes / FULL_PERMANENCE  # each segment's mean

    @cached_property
    def source_columns(self) -> Sets:
        """For each segment, the column of each cell that feeds it."""
        return Sets(self._segments, self._sources // self.cells_per_column, len(self.cells), self.columns)

    def cells_in(self, cells: Ints, columns: Ints) -> Ints:
        """Those of some cells that are in these columns."""
        is_given = np.zeros(self.columns, np.bool_)
        is_given[columns] = True
        return cells[is_given[cells // self.cells_per_column]]

    def columns_of(self, cells: Ints) -> Ints:
        """The columns of some cells, in order."""
        return distinct(cells // self.cells_per_column)

    def activate(self, predicted: Ints, columns: Ints) -> Ints:
        """The active cells, given those that were `predicted` in the active `columns`. The other columns burst."""
        is_bursting = np.ones(len(columns), np.bool_)
        is_bursting[columns.searchsorted(predicted // self.cells_per_column)] = False
        if not is_bursting.any():
            return predicted
        bursts = columns[is_bursting, None] * self.cells_per_column + np.arange(self.cells_per_column)
        return np.concatenate((predicted, bursts.ravel()))

    def firing(self, active: Ints) -> Ints:
        """The segments that some active cells set off."""
        return self.sources.holding(active, self.threshold)

    def predicted_by(self, segments: Ints) -> Ints:
        """The cells that some segments predict, in order."""
        return distinct(self.cells[segments])

"""The spatial pooler: any input becomes a fixed, small number of active columns.

It follows the chapter of that name in Numenta's Biological and Machine Intelligence.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import between, whole
from semdb.errors import SemdbError
from semdb.htm.checks import FULL_PERMANENCE, MAX_BITS, MAX_SEED, fixed_point, permanence, stored_array
from semdb.htm.part import Part
from semdb.htm.pooler_kernels import step
from semdb.htm.pooler_layer import OUTSIDE_POOL, Layer, PoolerParameters, count_overlaps, draw_synapses, set_breadths
from semdb.htm.sdr import SDR, Indices, indices_of, trusted
from semdb.htm.topology import checked_shape, neighbourhoods, reachable_inputs
from semdb.jit import pinned

MAX_SYNAPSES = 2**30
_NAME = "the pooler"
# Tuned on MNIST, Fashion-MNIST and five streams. Less breadth unsettles streams, and more leaves columns idle.
_AUTO_STRENGTH, _TOO_BROAD = 25.0, 0.08


class SpatialPooler(Part):
    """Columns compete to stand for an input, and the winners learn to fit it better.

    Each column may connect to `potential_fraction` of the inputs within `potential_radius` (default: all).
    The `active_columns` whose connections correlate best with the input win. If they fit it poorly, columns that
    have seldom won in the last `duty_period` steps learn it too. With an `inhibition_radius` a column competes
    only with its neighbours, and about that many win. Radii are measured on `input_shape` and `column_shape`.

    A `boost_strength` selects the book's competition: the columns with most connected on bits win, and those that
    have seldom won are favoured that much. With "auto", only the wins of columns that have grown too broad count.
    """

    kind = "pooler"

    def __init__(
        self,
        input_size: int,
        columns: int = 2048,
        active_columns: int = 40,
        *,
        potential_fraction: float = 0.85,
        connected: float = 0.1,
        increment: float = 0.05,
        decrement: float = 0.008,
        stimulus_threshold: int = 1,
        boost_strength: float | str | None = None,
        duty_period: int = 1000,
        potential_radius: int | None = None,
        inhibition_radius: int | None = None,
        input_shape: Sequence[int] | None = None,
        column_shape: Sequence[int] | None = None,
        seed: int = 0,
    ) -> None:
        self.input_size = whole("input_size", input_size, 1, MAX_BITS)
        self.columns = whole("columns", columns, 1, 2**24)
        whole("input_size times columns", self.input_size * self.columns, 1, MAX_SYNAPSES)
        self.active_columns = whole("active_columns", active_columns, 1, self.columns)
        self.potential_fraction = between("potential_fraction", potential_fraction, 0.0001, 1)
        self.connected = permanence("connected", connected, zero_allowed=False)
        self.increment = permanence("increment", increment)
        self.decrement = permanence("decrement", decrement)
        self.stimulus_threshold = whole("stimulus_threshold", stimulus_threshold, 1, self.input_size)
        if boost_strength is None and (potential_radius, inhibition_radius) != (None, None):
            boost_strength = "auto"  # a column that sees or competes in one patch cannot correlate with the whole input
        self.boost_strength: float | str | None
        if boost_strength is None:
            self.boost_strength, strength, broad_share = None, 0.0, _TOO_BROAD
        elif isinstance(boost_strength, str) and boost_strength == "auto":
            self.boost_strength, strength, broad_share = "auto", _AUTO_STRENGTH, _TOO_BROAD
        else:  # every win counts, however narrow the column is
            strength, broad_share = between('boost_strength, unless "auto",', boost_strength, 0, 1000), 0.0
            self.boost_strength = strength
        self.duty_period = whole("duty_period", duty_period, 1, 10**6)
        self.potential_radius = (
            None if potential_radius is None else whole("potential_radius", potential_radius, 0, MAX_BITS)
        )
        self.inhibition_radius = (
            None if inhibition_radius is None else whole("inhibition_radius", inhibition_radius, 1, MAX_BITS)
        )
        self.input_shape = checked_shape("input_shape", input_shape, self.input_size)
        self.column_shape = checked_shape("column_shape", column_shape, self.columns)
        self.seed = whole("seed", seed, 0, MAX_SEED)
        self._layer = self._new_layer()
        self._rules = PoolerParameters(
            winners=self._winners_among(self._layer.neighbours.shape[1] or self.columns),
            stimulus_threshold=self.stimulus_threshold,
            connected=fixed_point(self.connected),
            increment=fixed_point(self.increment),
            decrement=fixed_point(self.decrement),
            by_correlation=boost_strength is None,
            boost_strength=strength,
            too_broad=math.ceil(broad_share * self._reach()),
            density=self.active_columns / self.columns,
            duty_period=self.duty_period,
        )
        self._step = pinned(step, self._layer, self._rules, SDR(1).indices, True)
        self._connect()

    def compute(self, bits: SDR, learn: bool = True) -> SDR:
        """Return the active columns. With `learn` off, nothing in the pooler changes."""
        count = self._step(self._layer, self._rules, indices_of(bits, self.input_size, _NAME), bool(learn))
        return trusted(self.columns, self._layer.winners[:count].copy())

    def overlaps(self, bits: SDR) -> Indices:
        """Count, for each column, its connected synapses onto the on bits, before any boost."""
        layer, overlaps = self._layer, np.empty(self.columns, np.int32)
        count_overlaps(layer.connections, indices_of(bits, self.input_size, _NAME), layer.partial, overlaps)
        return overlaps

    def connections(self, column: int) -> SDR:
        """Return the input bits that `column` is connected to."""
        return SDR.from_dense(self._row(column) >= self._rules.connected)

    def potential_pool(self, column: int) -> SDR:
        """Return the input bits that `column` could ever connect to."""
        return SDR.from_dense(self._row(column) != OUTSIDE_POOL)

    def permanences(self, column: int) -> NDArray[np.float64]:
        """Return the permanence of `column` for each input bit; 0 outside its pool."""
        return self._row(column).clip(min=0).astype(np.float64) / FULL_PERMANENCE

    def _row(self, column: int) -> NDArray[np.int16]:
        return self._layer.permanences[whole("column", column, 0, self.columns - 1), :]

    def _reach(self) -> int:
        """How many inputs a column could have in its pool."""
        radius = self.input_size if self.potential_radius is None else self.potential_radius
        return math.prod(min(2 * radius + 1, side) for side in self.input_shape)

    def _winners_among(self, rivals: int) -> int:
        winners = round(rivals * self.active_columns / self.columns)
        if not winners:
            raise SemdbError(
                f"a neighbourhood of {rivals} columns is too small for {self.active_columns} winners "
                f"in {self.columns}; raise inhibition_radius or active_columns"
            )
        return winners

    def _new_layer(self) -> Layer:
        columns, inputs = self.columns, self.input_size
        permanences = np.zeros((columns, inputs), np.int16)
        if self.potential_radius is not None:
            permanences[~reachable_inputs(self.column_shape, self.input_shape, self.potential_radius)] = OUTSIDE_POOL
        priority = np.zeros(columns, np.int32)
        draw_synapses(self.seed, self.potential_fraction, fixed_point(self.connected), permanences, priority)
        radius = self.inhibition_radius
        return Layer(
            permanences=permanences,
            connections=np.zeros((inputs, columns), np.uint8),
            breadths=np.zeros(columns, np.int32),
            scales=np.zeros(columns, np.float32),
            priority=priority,
            neighbours=neighbourhoods(self.column_shape, radius) if radius else np.zeros((columns, 0), np.int32),
            active_duty=np.zeros(columns, np.float32),
            overlap_duty=np.zeros(columns, np.float32),
            steps=np.zeros(1, np.int64),
            overlaps=np.zeros(columns, np.int32),
            partial=np.zeros(columns, np.uint8),
            scores=np.zeros(columns, np.float32),
            winners=np.zeros(columns, np.int32),
            tied=np.zeros(columns, np.int32),
            leading=np.zeros(columns, np.int32),
            changes=np.zeros(inputs, np.int16),
            crossed=np.zeros(inputs + -inputs % 8, np.uint8),
        )

    def _connect(self) -> None:
        connected = self._layer.permanences >= self._rules.connected
        self._layer.connections[:] = connected.T
        set_breadths(self._layer, connected.sum(axis=1, dtype=np.int32))

    def _learned(self) -> State:
        layer = self._layer
        return {
            "steps": int(layer.steps[0]),
            "permanences": layer.permanences.copy(),
            "active_duty": layer.active_duty.copy(),
            "overlap_duty": layer.overlap_duty.copy(),
        }

    def _restore(self, learned: State) -> None:
        layer = self._layer
        layer.steps[0] = whole("steps", learned["steps"], 0, 2**62)
        layer.permanences[:] = stored_array(
            learned, "permanences", np.int16, layer.permanences.shape, OUTSIDE_POOL, FULL_PERMANENCE
        )
        for name, duty in (("active_duty", layer.active_duty), ("overlap_duty", layer.overlap_duty)):
            duty[:] = stored_array(learned, name, np.float32, duty.shape, 0, 2)  # rounding can pass 1
        self._connect()

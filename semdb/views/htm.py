"""The page of an HTM run: a small pooler and memory learn the input, and chosen steps are kept in full."""

import base64
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from semdb.errors import SemdbError, counted
from semdb.htm import SDR, SpatialPooler, TemporalMemory
from semdb.progress import progress
from semdb.values.vectors import Floats, Ints
from semdb.views.htm_input import CLOCK, Input
from semdb.views.page import Page
from semdb.views.thinning import extremes, listed, surroundings

COLUMNS, ACTIVE_COLUMNS, CELLS_PER_COLUMN = 1024, 20, 8
MOST_FRAMES = 300
MOST_PREDICTIVE = 80  # cells of one step
MOST_PASSES = 1000
_USUAL_PASSES = 20
_ENDS, _SURPRISES, _REACH = 80, 20, 3  # a long run keeps this many steps at each end, and a few around each surprise
_TIMELINE_POINTS = 3000
_RECENT = 50  # steps that a surprise is measured against


def htm_page(given: Input, title: str, passes: int | None = None) -> Page:
    """`passes` is how often the input is played. By default, a few tokens are repeated until they can be learned."""
    if passes is None:
        passes = min(max(MOST_FRAMES // len(given), 1), _USUAL_PASSES) if given.repeats else 1
    if not isinstance(passes, Integral) or not 1 <= passes <= MOST_PASSES:
        raise SemdbError(f"passes must be a whole number from 1 to {MOST_PASSES:,}, not {passes!r}")
    steps = len(given) * passes
    # Which steps are surprising is known only afterwards, so the run is made twice. The seeds make both the same.
    first = _Run(given)
    anomalies = np.array([first.step(bits) for _, bits in first.inputs(steps)])
    kept = _steps_to_keep(given, anomalies)
    run = _Recorder(given)
    frames = run.record(steps, set(kept.tolist()))

    notes = list(given.notes)
    if len(kept) < steps:
        notes.append(
            f"The slider holds {len(kept):,} of {steps:,} steps: the first, the last, and those around the greatest "
            "surprises. The timeline keeps the highest and lowest anomaly of each stretch."
        )
    if crowded := sum(frame["predictiveCount"] > MOST_PREDICTIVE for frame in frames):
        notes.append(f"At most {MOST_PREDICTIVE} predictive cells are drawn, which cuts {counted(crowded, 'step')}.")
    drawn = np.union1d(extremes([anomalies], _TIMELINE_POINTS), kept)
    window = max(steps // 100, 8)
    data = {
        "columns": COLUMNS,
        "cellsPerColumn": CELLS_PER_COLUMN,
        "threshold": run.memory.activation_threshold,
        "connected": run.memory.connected,
        "inputSize": given.size,
        "bitNames": given.bit_names(),
        "timeline": {
            "steps": drawn.tolist(),
            "anomaly": listed(anomalies[drawn].round(3)),
            "mean": listed(_trailing_mean(anomalies, window)[drawn].round(3)),
            "window": window,
        },
        "frames": frames,
        "segments": list(run.segments),
    }
    played = f" ({passes:,} passes)" if passes > 1 else ""
    summary = f"{counted(steps, 'step')}{played} through {COLUMNS:,} columns of {CELLS_PER_COLUMN} cells"
    return Page("htm", title, summary, data, notes)


class _Run:
    def __init__(self, given: Input) -> None:
        self.given = given
        self.pooler = SpatialPooler(given.size, COLUMNS, ACTIVE_COLUMNS, boost_strength=0)  # so overlap alone wins
        # Punished harder than usual, so that a wrong prediction fades within the steps of one page.
        self.memory = TemporalMemory(COLUMNS, CELLS_PER_COLUMN, punishment=0.05, max_segments=2**14, max_synapses=32)

    def inputs(self, steps: int) -> Iterator[tuple[int, SDR]]:
        """Each step's row and bits. The memory is reset before a row that begins a sequence."""
        rows = len(self.given)
        for step in progress(range(steps), "learning", "steps"):
            if (row := step % rows) in self.given.starts:
                self.memory.reset()
            yield row, self.given.bits(row)

    def step(self, bits: SDR) -> float:
        self.columns = self.pooler.compute(bits)
        return self.memory.compute(self.columns)


class _Recorder(_Run):
    """A run that copies out its state at chosen steps. What is unchanged since the last of them is not repeated."""

    def __init__(self, given: Input) -> None:
        super().__init__(given)
        self.segments: dict[tuple[int, ...], int] = {}  # each as its source cells and permanences in turn, numbered
        self._connections: dict[int, str] = {}
        self._changed = np.ones(COLUMNS, np.bool_)
        self._tokens = given.fields[0].tokens if len(given.fields) == 1 else ()
        self._token_columns = np.full((len(self._tokens), ACTIVE_COLUMNS), COLUMNS)  # those that each last had

    def record(self, steps: int, kept: set[int]) -> list[dict[str, Any]]:
        frames = []
        for step, (row, bits) in enumerate(self.inputs(steps)):
            if step in kept:
                before = {"before": self._outlook(), "connections": self._new_connections()}
            self._changed |= self.pooler.overlaps(bits) == 0  # the pooler strengthens columns that get no input
            anomaly = self.step(bits)
            active = self.columns.indices
            self._changed[active] = True
            if self._tokens and len(active) == ACTIVE_COLUMNS:
                self._token_columns[int(self.given.fields[0].values[row])] = active
            if step in kept:
                frames.append(
                    {
                        "step": step,
                        "input": self.given.describe(row),
                        "starts": row in self.given.starts,
                        "anomaly": round(anomaly, 3),
                        "bits": bits.indices.tolist(),
                        "columns": active.tolist(),
                        "bursting": self.memory.bursting_columns.indices.tolist(),
                        **before,
                        **self._outlook(),
                    }
                )
        return frames

    def _outlook(self) -> dict[str, Any]:
        """The active cells, and the predictive ones, each with a segment that makes it so."""
        by_cell = {segment.cell: segment for segment in self.memory.predicting_segments()}
        predictive = []
        for cell, segment in sorted(by_cell.items())[:MOST_PREDICTIVE]:
            synapses = tuple(n for source, p in segment.permanences.items() for n in (source, int(1000 * p + 1e-6)))
            predictive.append((cell, self.segments.setdefault(synapses, len(self.segments))))
        shares = np.append(self.memory.predictive_columns.to_dense(), 0)[self._token_columns].mean(axis=1)
        return {
            "active": self.memory.active_cells.indices.tolist(),
            "predictive": predictive,
            "predictiveCount": len(by_cell),
            "expects": [self._tokens[token] for token in np.argsort(-shares, kind="stable")[:5] if shares[token] > 0.5],
        }

    def _new_connections(self) -> dict[int, str]:
        """The connected input bits, packed, of each column whose connections have changed."""
        found = {}
        for column in np.flatnonzero(self._changed).tolist():
            packed = base64.b64encode(np.packbits(self.pooler.connections(column).to_dense()).tobytes()).decode()
            if packed != self._connections.get(column):
                found[column] = self._connections[column] = packed
        self._changed[:] = False
        return found


def _steps_to_keep(given: Input, anomalies: Floats) -> Ints:
    steps = len(anomalies)
    if steps <= MOST_FRAMES:
        return np.arange(steps)
    expected_to_burst = np.isin(np.arange(steps) % len(given), list(given.starts))
    bursts = np.where(expected_to_burst, 0.0, anomalies)
    surprise = bursts - _trailing_mean(bursts, _RECENT)
    for field in given.fields:
        if field.tokens:  # of two bursts, that of the rarer token says more
            _, tokens, counts = np.unique(field.values, return_inverse=True, return_counts=True)
            surprise += bursts / np.resize(counts[tokens], steps)
        elif field.names != [CLOCK] and not np.isnan(field.values).all():  # a spike is worth seeing, however it scored
            surprise[[np.nanargmin(field.values), np.nanargmax(field.values)]] = np.inf
    surprise[:_ENDS] = surprise[-_ENDS:] = -np.inf
    peaks = []
    for _ in range(_SURPRISES):
        peaks.append(peak := int(surprise.argmax()))
        surprise[max(peak - _REACH, 0) : peak + _REACH + 1] = -np.inf
    ends = np.r_[:_ENDS, steps - _ENDS : steps]
    return np.union1d(ends, surroundings(np.array(peaks), _REACH, steps))


def _trailing_mean(values: Floats, window: int) -> Floats:
    sums, ends = np.append(0.0, values.cumsum()), np.arange(1, len(values) + 1)
    starts = (ends - window).clip(min=0)
    means: Floats = (sums[ends] - sums[starts]) / (ends - starts)
    return means

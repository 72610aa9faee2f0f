"""The page of an HTM run: a small pooler and memory learn the input, and chosen steps are kept in full."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.checks import whole
from semdb.errors import counted
from semdb.htm import SDR, SpatialPooler, TemporalMemory
from semdb.htm.decoding.ranges import RangeFinder
from semdb.htm.decoding.vocabulary import Input, Vocabulary
from semdb.htm.decoding.wiring import Wiring
from semdb.progress import progress
from semdb.values.vectors import Floats, Ints
from semdb.views.htm_input import CLOCK, MOST_REPLAYED, HtmInput
from semdb.views.htm_rules import RuleHistory
from semdb.views.page import Page
from semdb.views.thinning import even_starts, extremes, listed, surroundings

COLUMNS, ACTIVE_COLUMNS, CELLS_PER_COLUMN = 1024, 20, 8
MOST_FRAMES = 300
MOST_PREDICTIVE = 80  # cells of one step
MOST_PASSES = 1000
_MOST_TRIED = 30_000  # steps
_PUNISHMENT = 0.05  # harder than usual, so that a wrong prediction fades within the steps of one page
_STEADY = 3  # passes with no mistake, so that the timeline shows a flat end
_PATIENCE = 40  # passes with no gain; eight tokens that share six take 30 in all
_MOST_NAMED = 5  # predictions of one step
_REMEMBERED = 2048  # rows of numbers, by which a prediction is named
_ENDS, _SURPRISES, _REACH = 80, 20, 3  # a long run keeps this many steps at each end, and a few around each surprise
_TIMELINE_POINTS = 1000
_RECENT = 50  # steps that a surprise is measured against


def htm_page(given: HtmInput, title: str, passes: int | None = None) -> Page:
    """`passes` is how often the input is played. By default, a short one is repeated until it is learned."""
    passes, is_learned, why_not = _passes_to_learn(given) if passes is None else (passes, False, [])
    passes, notes = whole("passes", passes, 1, MOST_PASSES), list(given.notes)
    steps = len(given) * passes
    # Which steps are surprising is known only afterwards, so the run is made twice. The seeds make both the same.
    first = _Run(given)
    anomalies = np.array([first.step(bits) for _, bits in first.inputs(steps)])
    begins = np.isin(np.arange(steps) % len(given), list(given.starts))
    kept = _steps_to_keep(given, np.where(begins, 0.0, anomalies))
    run = _Recorder(given)
    frames = run.record(steps, set(kept.tolist()))

    if len(kept) < steps:
        notes.append(
            f"The slider holds {len(kept):,} of {steps:,} steps: the first, the last, and those around the greatest "
            "surprises." + " The timeline keeps the highest anomaly of each stretch." * (steps > _TIMELINE_POINTS)
        )
    if crowded := sum(frame["predictiveCount"] > MOST_PREDICTIVE for frame in frames):
        notes.append(f"At most {MOST_PREDICTIVE} predictive cells are drawn, which cuts {counted(crowded, 'step')}.")
    data = {
        "columns": COLUMNS,
        "cellsPerColumn": CELLS_PER_COLUMN,
        "threshold": run.memory.activation_threshold,
        "connected": run.memory.connected,
        "inputSize": given.size,
        "headings": given.headings,
        "bitNames": given.bit_names(),
        "timeline": _timeline(anomalies, begins),
        "isNamedExactly": bool(run.tokens),
        "frames": frames,
        "segments": list(run.segments),
        "rules": list(run.rules.texts),
    }
    played = f" ({passes:,} passes{', until learned' * is_learned})" if passes > 1 else ""
    summary = f"{counted(steps, 'step')}{played} through {COLUMNS:,} columns of {CELLS_PER_COLUMN} cells"
    return Page("htm", title, summary, data, notes + why_not)


def _passes_to_learn(given: HtmInput) -> tuple[int, bool, list[str]]:
    """How often to play the input, whether it is then learned, and if not a note that says why."""
    if given.starts.issuperset(range(len(given))):
        return 1, False, ["No sequence has a second step, so there is nothing to learn."]
    if not given.repeats:
        return 1, False, [f"It is played once, as it has over {MOST_REPLAYED} steps. --passes plays it more often."]
    mistakes = np.convolve(_mistakes_by_pass(given), np.ones(_STEADY), "valid")
    passes = int(mistakes.argmin()) + _STEADY
    if not mistakes.min():
        return passes, True, []
    note = (
        f"The memory did not learn all of this in {len(mistakes) + _STEADY - 1:,} passes. The page stops at "
        f"its best, with mistakes at {math.ceil(mistakes.min() / _STEADY):,} of {len(given):,} steps a pass."
    )
    return passes, False, [note]


class _Run:
    def __init__(self, given: HtmInput) -> None:
        self.given = given
        self.pooler = SpatialPooler(given.size, COLUMNS, ACTIVE_COLUMNS, boost_strength=0)  # so overlap alone wins
        self.memory = TemporalMemory(
            COLUMNS, CELLS_PER_COLUMN, punishment=_punishment(given), max_segments=2**14, max_synapses=32
        )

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

    def __init__(self, given: HtmInput) -> None:
        super().__init__(given)
        self.segments: dict[tuple[int, ...], int] = {}  # each as its source cells and permanences in turn, numbered
        self._connections: dict[int, str] = {}
        self._changed = np.ones(COLUMNS, np.bool_)
        self.tokens = given.fields[0].tokens if len(given.fields) == 1 else ()
        # The latest row and columns of each token, or else those of each recent step.
        self._known_rows = np.zeros(len(self.tokens) or _REMEMBERED, np.int64)
        self._known_columns = np.full((len(self._known_rows), ACTIVE_COLUMNS), COLUMNS)
        self.rules = RuleHistory(self.memory, self._vocabulary)

    def record(self, steps: int, kept: set[int]) -> list[dict[str, Any]]:
        frames = []
        for step, (row, bits) in enumerate(self.inputs(steps)):
            if step in kept:
                previous = {"input": self.given.cells((row - 1) % len(self.given)), **self._outlook()}
                before = {"before": previous, "connections": self._new_connections()}
            self._changed |= self.pooler.overlaps(bits) == 0  # the pooler strengthens columns that get no input
            anomaly = self.step(bits)
            active = self.columns.indices
            self._changed[active] = True
            if len(active) == ACTIVE_COLUMNS:
                place = int(self.given.fields[0].values[row]) if self.tokens else step % _REMEMBERED
                self._known_rows[place], self._known_columns[place] = row, active
            if step in kept:
                frames.append(
                    {
                        "step": step,
                        "input": self.given.cells(row),
                        "time": self.given.times[row] if self.given.times else "",
                        "starts": row in self.given.starts,
                        "anomaly": round(anomaly, 3),
                        "bits": bits.indices.tolist(),
                        "columns": active.tolist(),
                        "bursting": self.memory.bursting_columns.indices.tolist(),
                        "rules": self.rules.at(step, is_last=step == steps - 1),
                        **before,
                        **self._outlook(),
                    }
                )
        return frames

    def _outlook(self) -> dict[str, Any]:
        """The active cells, and the predictive ones, each with a segment behind it and its place in `expects`."""
        by_cell = {segment.cell: segment for segment in self.memory.predicting_segments()}
        (expects, named), predictive = self._expected(), []
        for place, cell in sorted((named[segment.column], cell) for cell, segment in by_cell.items())[:MOST_PREDICTIVE]:
            permanences = by_cell[cell].permanences
            synapses = tuple(n for source, p in permanences.items() for n in (source, int(1000 * p + 1e-6)))
            predictive.append((cell, self.segments.setdefault(synapses, len(self.segments)), place))
        return {
            "active": self.memory.active_cells.indices.tolist(),
            "predictive": predictive,
            "predictiveCount": len(by_cell),
            "expects": expects,
        }

    def _expected(self) -> tuple[list[tuple[str, ...]], list[int]]:
        """The known inputs with most of their columns predicted, and each column's place among them or after them."""
        unnamed = np.append(self.memory.predictive_columns.to_dense(), 0).astype(np.bool_)
        names, places = dict[tuple[str, ...], int](), np.full(COLUMNS + 1, _MOST_NAMED)
        while len(names) < _MOST_NAMED:
            counts = unnamed[self._known_columns].sum(axis=1)
            if 2 * counts[best := counts.argmax()] <= ACTIVE_COLUMNS:
                break
            own = self._known_columns[best][unnamed[self._known_columns[best]]]
            places[own] = names.setdefault(self.given.cells(int(self._known_rows[best])), len(names))
            unnamed[own] = False
        return list(names), places.tolist()

    def _vocabulary(self, wiring: Wiring) -> Vocabulary:
        """The tokens that have come so far, or else the ranges that the memory has learned about."""
        if self.tokens:
            codes = zip(self.tokens, self._known_columns, strict=True)
            return Vocabulary((Input(token, columns) for token, columns in codes if columns[0] < COLUMNS), wiring)
        dials = self.given.dials
        return Vocabulary(RangeFinder(wiring, dials, self.given.size, [self.pooler]).inputs(), wiring, dials)

    def _new_connections(self) -> dict[int, str]:
        """The connected input bits, packed, of each column whose connections have changed."""
        found = {}
        for column in np.flatnonzero(self._changed).tolist():
            packed = base64.b64encode(np.packbits(self.pooler.connections(column).to_dense()).tobytes()).decode()
            if packed != self._connections.get(column):
                found[column] = self._connections[column] = packed
        self._changed[:] = False
        return found


def _punishment(given: HtmInput) -> float:
    """A rare follower is punished whenever another comes, and must gain more than that when it does."""
    forks = [counts for counts in given.followers if len(counts) > 1] if given.repeats and not given.headings else []
    odds = min((min(counts.values()) / (counts.total() - min(counts.values())) for counts in forks), default=1)
    return _PUNISHMENT * odds  # half of what it gains


def _mistakes_by_pass(given: HtmInput) -> list[int]:
    """Play until the mistakes stop, or stop falling.

    One is a burst or, among tokens, a prediction of what never follows there. A stream's rows share columns, so of
    them only a burst can be told to be wrong.
    """
    rows, tokens = len(given), given.fields[0].values.tolist()
    run, columns, mistakes = _Run(given), defaultdict[float, set[int]](set), list[int]()
    for row, bits in run.inputs(min(_MOST_TRIED // rows, MOST_PASSES) * rows):
        if row == 0:
            if mistakes[-_STEADY:] == [0] * _STEADY or (mistakes and np.argmin(mistakes) < len(mistakes) - _PATIENCE):
                break
            mistakes.append(0)
        has_burst = run.step(bits) > 0 and row not in given.starts
        if given.headings:
            mistakes[-1] += has_burst
            continue
        columns[tokens[row]] = set(run.columns.indices.tolist())
        right = set[int]().union(*(columns[token] for token in given.followers[row]))
        is_last = row + 1 in given.starts  # a reset follows, so no prediction made here is ever corrected
        mistakes[-1] += has_burst or not (is_last or right.issuperset(run.memory.predictive_columns.indices.tolist()))
    return mistakes


def _timeline(anomalies: Floats, begins: NDArray[np.bool_]) -> dict[str, Any]:
    """The first step of a sequence always bursts, so it is kept apart."""
    steps, window = len(anomalies), max(len(anomalies) // 100, 8)
    starts = even_starts(steps, _TIMELINE_POINTS)
    means = np.append(np.nan, _trailing_mean(anomalies[~begins], window))[(~begins).cumsum()]
    return {
        "steps": steps,
        "starts": starts.tolist(),
        "anomaly": listed(extremes(np.where(begins, np.nan, anomalies), starts)[1].round(3)),
        "mean": listed(means[starts].round(3)),
        "window": window,
    }


def _steps_to_keep(given: HtmInput, bursts: Floats) -> Ints:
    steps = len(bursts)
    if steps <= MOST_FRAMES:
        return np.arange(steps)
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

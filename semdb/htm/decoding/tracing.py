"""Runs a sequence through a memory, and follows a prediction from its cells back to the inputs that led to it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from semdb.errors import counted, printable
from semdb.htm.decoding.contexts import WORDING, Expects, memory_rule
from semdb.htm.decoding.vocabulary import Input
from semdb.htm.decoding.wiring import NO_CELLS, Wiring
from semdb.htm.sdr import distinct
from semdb.rules import SHOWN
from semdb.values.vectors import Ints

_CELLS_SHOWN = 2


class _Step(NamedTuple):
    given: Input
    right: Ints  # its cells that had been predicted
    active: Ints
    segments: Ints  # those that then fired


class Run:
    """A sequence as the memory takes it from rest, with learning off."""

    def __init__(self, wiring: Wiring, inputs: Iterable[Input]) -> None:
        self._wiring = wiring
        self._steps: list[_Step] = []
        self.predicted = NO_CELLS  # after the last step
        for given in inputs:
            right = wiring.cells_in(self.predicted, given.columns)
            active = wiring.activate(right, given.columns)
            self._steps.append(_Step(given, right, active, wiring.firing(active)))
            self.predicted = wiring.predicted_by(self._steps[-1].segments)

    def predicted_share(self, given: Input) -> float:
        """The share of an input's columns that are predicted after the last step."""
        columns = self._wiring.columns_of(self._wiring.cells_in(self.predicted, given.columns))
        return len(columns) / max(len(given.columns), 1)

    def why(self, expected: Input) -> list[str]:
        """The rule by which an input is expected at the end, and under it each step back that the rule rests on."""
        cells = self._wiring.cells_in(self.predicted, expected.columns)
        links = list(self._links(cells))
        context = [step.given.name for step in self._steps[-len(links) :]]
        if len(links) > SHOWN:
            context = ["...", *context[-SHOWN:]]
            links[SHOWN - 1 : -1] = [f"... and so on, through {counted(len(links) - SHOWN, 'more step')}"]
        rule = memory_rule(tuple(context), Expects((expected.name,))).text(WORDING)
        return list(map(printable, [rule, *(f"  {line}" for line in [self._predicted(expected), *links])]))

    def why_not(self, unexpected: Input) -> str:
        """How far an input is from being expected."""
        return printable(f"{self._predicted(unexpected)}, which is too few")

    def _predicted(self, given: Input) -> str:
        cells = self._wiring.cells_in(self.predicted, given.columns)
        columns = len(self._wiring.columns_of(cells))
        return f"{given.name} has a predicted cell in {columns} of its {len(given.columns)} columns{self._some(cells)}"

    def _links(self, cells: Ints) -> Iterator[str]:
        """Go back from some predicted cells to the cells that fed their segments, until those are of a burst."""
        wiring = self._wiring
        for number in range(len(self._steps), 0, -1):
            step = self._steps[number - 1]
            segments = step.segments[np.isin(wiring.cells[step.segments], cells)]
            sources = distinct(wiring.sources.members(segments))
            sources = sources[np.isin(sources, step.active)]
            cells = sources[np.isin(sources, step.right)]
            link = f"by {counted(len(segments), 'segment')} from {counted(len(sources), 'cell')}"
            link += f" of {step.given.name} at step {number}{self._some(sources)}"
            if 2 * len(cells) <= len(sources):
                yield f"{link}, which burst because {'it came first' if number == 1 else 'it was not expected'}"
                return
            yield f"{link}, which were predicted"

    def _some(self, cells: Ints) -> str:
        """The first of some cells, as `cells-after` writes them."""
        size = self._wiring.cells_per_column
        kets = [f"|{cell // size}: {cell % size}>" for cell in cells[:_CELLS_SHOWN].tolist()]
        return f" ({' + '.join(kets + ['...'] * (len(cells) > _CELLS_SHOWN))})" if kets else ""

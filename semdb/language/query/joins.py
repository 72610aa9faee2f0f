"""Runs a plan: chunks of solutions stream through its conditions, so that no step's rows are all held at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.errors import MissingValue
from semdb.language.query.combining import EXISTS, Combine
from semdb.language.query.conditions import Condition, OnFault, Run, Way
from semdb.language.query.planner import Step, planned
from semdb.language.query.solutions import Solutions, gathered, merging

_ROW = "row"  # the name of a column that numbers rows. No variable has it, as it has no question mark
_CHUNK_STEPS = 150  # of the budget, for the 15 microseconds that one condition takes on a chunk of any size
_GROWS = 1.5  # the fanout from which a later step makes it worth merging equal rows first


def solve(
    engine: Engine,
    steps: Sequence[Step],
    start: Solutions,
    wanted: Collection[str],
    combine: Combine,
    title: str = "",
) -> Solutions:
    """The solutions that extend those of `start`, with only the `wanted` variables. Rows may come more than once.

    `title` is the query or the clause, for a user who has asked to see the plan.
    """
    return gathered(engine, streamed(engine, steps, start, wanted, combine, title), wanted, combine)


def streamed(
    engine: Engine,
    steps: Sequence[Step],
    start: Solutions,
    wanted: Collection[str],
    combine: Combine,
    title: str = "",
    on_fault: OnFault | None = None,
) -> Iterator[Solutions]:
    """`solve`, a chunk at a time. With `on_fault`, the caller decides about the rows for which an expression fails."""
    counts = engine.plans.counts_for(title, steps) if engine.plans and title else [0] * len(steps)
    stream: Iterable[Solutions] = start.chunks()
    held = set(start.columns)
    for at, step in enumerate(steps):
        later = steps[at + 1 :]
        keep = {*wanted, *(name for each in later for name in each.condition.variables)}
        raise_if_needed = partial(_raise_if_needed, engine, [each.condition for each in later])
        run = Run(engine, combine, keep, on_fault or raise_if_needed)
        stream = _through(step, stream, run, counts, at)
        has_dropped = not held <= keep
        held = (held | step.condition.variables) & keep
        if has_dropped and combine.merges_early and any(each.way.fanout > _GROWS for each in later):
            stream = merging(engine, stream, combine)
    return (chunk.only(wanted) for chunk in stream)


def _through(step: Step, stream: Iterable[Solutions], run: Run, counts: list[int], at: int) -> Iterator[Solutions]:
    for chunk in stream:
        run.engine.spend(_CHUNK_STEPS)
        for extended in step.condition.extend(chunk, step.way, run):
            counts[at] += extended.size
            yield extended


def _raise_if_needed(engine: Engine, later: list[Condition], rows: Solutions, faults: list[SemdbError]) -> None:
    """Raise a row's fault unless a later condition rules the row out, so that the order of conditions hides none."""
    real = [at for at, fault in enumerate(faults) if not isinstance(fault, MissingValue)]
    numbered = _with_row_numbers(rows).taken(np.array(real, np.int64))
    steps = planned(later, numbered.columns, [_ROW], numbered.size).steps
    for chunk in streamed(engine, steps, numbered, [_ROW], EXISTS):
        raise faults[chunk.columns[_ROW].min()]


def _with_row_numbers(solutions: Solutions) -> Solutions:
    return Solutions(solutions.size, {**solutions.columns, _ROW: np.arange(solutions.size)})


@dataclass(eq=False)
class Absence(Condition):
    """`not` before a link: the link, which may have become several, has no solution."""

    inner: list[Condition]
    shared: frozenset[str]  # its variables that stand elsewhere too; the others mean "any"

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.shared

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        return [Way("exclude", 0.5, 3.0)] * self.shared.issubset(bound)

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        rows = _with_row_numbers(solutions.only(self.shared) if self.shared else Solutions(1, {}))
        steps = planned(self.inner, rows.columns, [_ROW], rows.size).steps
        is_absent = np.ones(rows.size, bool)

        def on_fault(failed: Solutions, faults: list[SemdbError]) -> None:
            """The conditions after this one may still rule out a solution for which the link fails."""
            if self.shared:
                run.on_fault(solutions.taken(failed.columns[_ROW]), faults)
            else:
                run.on_fault(solutions, faults[:1] * solutions.size)

        for chunk in streamed(run.engine, steps, rows, [_ROW], EXISTS, on_fault=on_fault):
            is_absent[chunk.columns[_ROW]] = False
        if is_absent.any():
            yield solutions.only(run.keep).where(is_absent)

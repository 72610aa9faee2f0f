"""The conditions of a query, once their operators are known: what each needs, what it costs, and how it runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.language.columns import Column, Superpositions
from semdb.language.engine import Engine
from semdb.language.query.combining import EXISTS, SUM, Combine
from semdb.language.query.kernels import find
from semdb.language.query.relations import Relation, Side
from semdb.language.query.solutions import CHUNK, ROWS_A_STEP, End, Solutions
from semdb.language.query.source import Calculation
from semdb.language.syntax import Condition as Written
from semdb.language.syntax import lone_term
from semdb.store.adjacency import Slices, slices_of
from semdb.store.arrays import distinct, numbered, places_of
from semdb.values.labels import is_true
from semdb.values.numbers import just_below, number_text, whole_if_exact
from semdb.values.unboxed import boxed
from semdb.values.vectors import NO, YES, Floats, Ints

CALCULATING = 4.0  # the cost of an expression for one row, where that of following a link is 1
_PASSING = 0.4  # the share of rows that a test is guessed to keep


OnFault = Callable[[Solutions, list[SemdbError]], None]  # is given the rows for which an expression failed


class Way(NamedTuple):
    """One way to run a condition, with what it is expected to cost."""

    verb: str  # for the plan, as a user sees it
    fanout: float  # rows that come out for each that goes in
    cost: float  # for each row that goes in
    setup: float = 0.0
    side: Side = Side.FORWARD
    is_connected: bool = True  # it starts from what is known, and so does not multiply rows that have nothing in common


class Run(NamedTuple):
    """What a condition needs to know of the query that it runs in."""

    engine: Engine
    combine: Combine
    keep: Collection[str]  # the variables that are needed afterwards
    on_fault: OnFault


@dataclass(eq=False)
class Condition:
    """What the planner and the joins know of any condition."""

    written: Written | None  # None for one that the user did not write
    text: str = field(default="the left side", kw_only=True)  # for the plan
    lookups: list[Condition] = field(default_factory=list, kw_only=True)  # which may run first, to bind a variable

    @cached_property
    def variables(self) -> frozenset[str]:
        raise NotImplementedError

    @property
    def needs(self) -> frozenset[str]:
        """The variables that other conditions must bind first."""
        return self.variables

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        """How it can run once these variables are bound. No other condition has the `unused` ones."""
        raise NotImplementedError

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        """The solutions that meet it too."""
        raise NotImplementedError


@dataclass(eq=False)
class Arrow(Condition):
    """A condition that leads to a target, with a coefficient."""

    target: End
    coefficient: str | None = field(default=None, kw_only=True)  # the variable that takes it, as in `=> ?w |?b>`
    counts: bool = field(default=True, kw_only=True)  # the coefficient is a part of the solution's weight

    def _follow(self, solutions: Solutions, rows: Slices, far: End, run: Run) -> Iterator[Solutions]:
        """Join each solution with its row, whose labels are for the end `far`."""
        takes_coefficient = self.coefficient is not None and (
            self.coefficient in run.keep or solutions.knows(self.coefficient) or self.coefficient == far
        )
        if not (takes_coefficient or (self.counts and run.combine is not EXISTS)):
            rows = rows._replace(weights=None)
        needed = {*run.keep, self.coefficient or ""}
        if solutions.knows(far):
            places = find(rows, solutions.column(far), len(run.engine.context.vocabulary))
            coefficients = None if rows.weights is None else rows.weights[places[places > 0]]
            parts: Any = [(solutions.only(needed).where(places > 0), coefficients)]
        elif far not in needed and rows.weights is None and (run.combine is SUM or run.combine.ignores_repeats):
            parts = [(_counted(solutions.only(needed), rows.lengths, run.combine), None)]
        else:
            parts = expanded(solutions.only(needed), rows, str(far))
        for part, coefficients in parts:
            run.engine.spend(part.size // ROWS_A_STEP)
            if takes_coefficient:
                part = part.matching(str(self.coefficient), _number_labels(run.engine, coefficients, part.size))
            elif self.counts:
                part = part._replace(weights=run.combine.along(part.weights, coefficients, part.size))
            if part.size:
                yield part.only(run.keep)


@dataclass(eq=False)
class Link(Arrow):
    """A link whose operator is a relation, and so can be followed on arrays, from either end."""

    subject: End
    relation: Relation
    op: str = ""  # that the relation is
    has_coefficients: bool = True  # else each is 1, as in an inverse

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(end for end in (self.subject, self.target, self.coefficient) if isinstance(end, str))

    @property
    def needs(self) -> frozenset[str]:
        return frozenset([self.subject] if isinstance(self.subject, str) and not self.relation.is_listable else [])

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        estimate, ends = self.relation.estimate(), (self.subject, self.target)
        is_known = [not isinstance(end, str) or end in bound for end in ends]
        fanouts = [
            estimate.fanouts[side] if isinstance(ends[side], str) else self.relation.fanout_of(side, int(ends[side]))
            for side in Side
            if side == Side.FORWARD or self.relation.is_listable
        ]
        if all(is_known):
            share = min(fanouts[0] * fanouts[-1] / max(estimate.size, 1.0), 1.0)
            return [Way("check", share, 2.0 if estimate.effort == 1 else estimate.effort * min(fanouts))]
        if not is_known[Side.FORWARD] and not self.relation.is_listable:
            return []
        if not any(is_known):
            keys = [estimate.keys(side) for side in Side]
            kept = 1.0 if set(ends) <= set(unused) else keys[0] if self.target in unused else estimate.size
            return [Way("scan", kept, estimate.size * estimate.effort, estimate.setups[1], is_connected=False)]
        side = Side(is_known[Side.BACKWARD])
        fanout = min(fanouts[side], 0.9) if ends[1 - side] in unused else fanouts[side]
        cost = 1 + (fanout if estimate.effort == 1 else fanouts[side] * estimate.effort)
        return [Way(side.name.lower(), fanout, cost, estimate.setups[side], side, isinstance(ends[side], str))]

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        ends, side = (self.subject, self.target), way.side
        starts = [solutions]
        if way.verb == "scan":
            subjects = self.relation.subjects()
            each = Slices(np.zeros(solutions.size, np.int64), np.full(solutions.size, len(subjects)), subjects, None)
            starts = (part for part, _ in expanded(solutions, each, str(self.subject)))  # type: ignore[assignment]
        elif way.verb == "check":
            side = self.relation.better_side(*map(solutions.column, ends))
        for part in starts:
            run.engine.spend(part.size // ROWS_A_STEP)
            near, far = part.column(ends[side]), ends[1 - side]
            lone = None if self.coefficient else self.relation.lone(side, near)
            if lone is not None and lone.min(initial=0) >= 0:
                yield from self._follow_lone(part, lone, far, run)
            else:
                rows = self.relation.rows(side, near)
                yield from self._follow(part, rows if self.has_coefficients else rows._replace(weights=None), far, run)

    def _follow_lone(self, solutions: Solutions, lone: Ints, far: End, run: Run) -> Iterator[Solutions]:
        """A quicker `_follow`, for when each solution leads to one label at most, with the coefficient 1.

        `lone` has the id of that label for each solution, or 0 where there is none.
        """
        found = solutions.only(run.keep)
        if not isinstance(far, str):
            found = found.where((lone == far) & (lone > 0))
        elif solutions.knows(far):
            found = found.where(lone == solutions.columns[far])
        else:
            found = (found.matching(far, lone) if far in run.keep else found).where(lone > 0)
        run.engine.spend(found.size // ROWS_A_STEP)
        if found.size:
            yield found._replace(weights=run.combine.along(found.weights, None, found.size)) if self.counts else found


@dataclass(eq=False)
class Computed(Arrow):
    """A link whose left side the evaluator works out, once all of its variables are bound."""

    calculation: Calculation
    domains: list[Link]  # each binds a variable to the only labels for which the left side can give anything

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.needs | {end for end in (self.target, self.coefficient) if isinstance(end, str)}

    @property
    def needs(self) -> frozenset[str]:
        return self.calculation.variables

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        is_check = not isinstance(self.target, str) or self.target in bound
        return [Way("compute", _PASSING if is_check else 1.1, 2 * CALCULATING)] * self.needs.issubset(bound)

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        values, places = _evaluated(self.calculation, solutions, run)
        pairs = values.kets if isinstance(values, Superpositions) else values.pairs(run.engine.context.vocabulary)
        rows = slices_of(pairs, values.size)
        yield from self._follow(
            solutions, rows._replace(starts=rows.starts[places], lengths=rows.lengths[places]), self.target, run
        )


@dataclass(eq=False)
class Test(Condition):
    """An expression that must give `|yes>` or, after `not`, `|no>`."""

    calculation: Calculation
    is_negated: bool
    domains: list[Link]

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.calculation.variables

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        return [Way("test", _PASSING, CALCULATING)] * self.variables.issubset(bound)

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        vocabulary = run.engine.context.vocabulary
        values, places = _evaluated(self.calculation, solutions, run)
        column = (values.as_column(vocabulary) if isinstance(values, Superpositions) else values).with_ids(vocabulary)
        passes = column.array == (NO if self.is_negated else YES)
        if column.array.max() > YES:  # other spellings, such as `true`
            others = distinct(column.array[column.array > YES])
            passes |= np.isin(column.array, others[list(map(self._passes, vocabulary.labels(others)))])
        for row, value in column.odd.items():
            passes[row] = self._passes(*boxed(value).first())
        if passes.any():
            yield solutions.only(run.keep).where(passes[places])
        else:
            self._explain_failure(run.engine, column)

    def _explain_failure(self, engine: Engine, column: Column) -> None:
        """Leave a hint where a test that no row passed looks meant as a link."""
        term = lone_term(self.calculation.expression)
        if not (term and term.operators):
            return
        answers = engine.context.vocabulary.labels(distinct(column.array[column.array > 0])[:1])
        answers += [boxed(value).first()[0] for value in islice(column.odd.values(), 1)]
        if strays := [label for label in answers if label.lower() not in ("yes", "true", "no", "false")]:
            engine.note(
                f"a test needs |yes> or |no>, and gave |{strays[0]}>; "
                f"to ask whether there is a value, write {self.text} => |?any>"
            )
        elif self.is_negated and column.is_missing().any():
            engine.note(f"`not` before a test passes only |no>; for a missing value too, write {self.text} => |yes>")

    def _passes(self, label: str, coefficient: float = 1.0) -> bool:
        """As in `such-that`, an answer counts from a coefficient of 0.5."""
        is_wanted = label.lower() in ("no", "false") if self.is_negated else is_true(label)
        return is_wanted and coefficient >= just_below(0.5)


def _evaluated(
    calculation: Calculation, solutions: Solutions, run: Run
) -> tuple[Column | Superpositions, Ints | slice]:
    """An expression's values, and the place of each solution's among them.

    A solution for which it fails is handed to `on_fault`, and has no value.
    """
    inputs, places = solutions, cast(Ints | slice, slice(None))
    if len(calculation.variables) == 1 < len(solutions.columns):  # its labels are likely to come again and again
        places, firsts = numbered([solutions.columns[name] for name in calculation.variables])
        inputs = solutions.only(calculation.variables).taken(firsts)
    values = calculation.evaluate(lambda name: Column(inputs.columns[name], {}), inputs.size, keep_faults=True)
    odd: dict[int, Any] = values.odd if isinstance(values, Column) else {}
    if faults := {row: odd.pop(row) for row in list(odd) if isinstance(odd[row], SemdbError)}:
        rows = np.arange(inputs.size)[places]
        failed = np.isin(rows, list(faults)).nonzero()[0]
        run.on_fault(solutions.taken(failed), [faults[row] for row in rows[failed].tolist()])
    return values, places


def _counted(solutions: Solutions, lengths: Ints, combine: Combine) -> Solutions:
    """Each solution once in place of as often as its row is long, since nothing needs the row's labels."""
    if combine is SUM and lengths.max() > 1:
        solutions = solutions._replace(
            weights=combine.along(solutions.weights, lengths.astype(np.float64), len(lengths))
        )
    return solutions.where(lengths > 0)


def expanded(solutions: Solutions, rows: Slices, variable: str) -> Iterator[tuple[Solutions, Floats | None]]:
    """Each solution once for each label in its row, which `variable` takes, with the coefficients; in chunks."""
    if solutions.size == 1 and 0 < (length := int(rows.lengths[0])) <= CHUNK:  # as at the start of most questions
        row = slice(start := int(rows.starts[0]), start + length)
        columns = {name: column.repeat(length) for name, column in solutions.columns.items()} | {
            variable: rows.ids[row]
        }
        weights = None if solutions.weights is None else solutions.weights.repeat(length)
        yield (
            Solutions(length, columns, weights, solutions.are_distinct),
            None if rows.weights is None else rows.weights[row],
        )
        return
    ends = rows.lengths.cumsum()
    first = 0
    while first < solutions.size and (done := ends[first] - rows.lengths[first]) < ends[-1]:
        after = max(int(ends.searchsorted(done + CHUNK, "right")), first + 1)
        part, starts, lengths = (
            solutions.taken(slice(first, after)),
            rows.starts[first:after],
            rows.lengths[first:after],
        )
        if lengths.max() <= 1:
            part, places = part.where(lengths > 0), starts if lengths.all() else starts[lengths > 0]
        else:
            columns = {name: column.repeat(lengths) for name, column in part.columns.items()}
            weights = None if part.weights is None else part.weights.repeat(lengths)
            part = Solutions(int(ends[after - 1] - done), columns, weights, part.are_distinct)
            places = places_of(starts, lengths)  # type: ignore[assignment]
        part = part._replace(columns={**part.columns, variable: _at(rows.ids, places)})
        coefficients = None if rows.weights is None else _at(rows.weights, places)
        for start in range(0, part.size, CHUNK):  # one row may be longer than a chunk
            within = slice(start, start + CHUNK)
            yield part.taken(within), None if coefficients is None else coefficients[within]
        first = after


def _at(array: Any, places: Ints | slice) -> Any:
    return array[places] if isinstance(places, slice) else array.take(places)  # quicker than indexing


def _number_labels(engine: Engine, coefficients: Floats | None, size: int) -> Ints:
    """The ids of the labels that spell these coefficients."""
    vocabulary = engine.context.vocabulary
    if coefficients is None:
        return vocabulary.intern(["1"]).repeat(size)
    numbers, places = np.unique(coefficients, return_inverse=True)
    engine.spend(4 * len(numbers))
    return vocabulary.intern([number_text(whole_if_exact(number)) for number in numbers.tolist()])[places]

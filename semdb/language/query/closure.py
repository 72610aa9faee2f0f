"""Recursion that is a walk through a graph, as most is: the closure of some steps, before or after a base."""

from collections.abc import Callable, Iterator

import numpy as np

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.query.bodies import combined
from semdb.language.query.combining import DATALOG, LEAST, NAMED, SUM, Combine
from semdb.language.query.conditions import Link, Way
from semdb.language.query.joins import solve
from semdb.language.query.kernels import PairNumbers, walk
from semdb.language.query.planner import Step
from semdb.language.query.relations import Answers, Facts, Members, Relation, Side, relation_of
from semdb.language.query.solutions import Solutions
from semdb.language.query.weights import Ways, Weighing, given_ways, joined_ways
from semdb.store.adjacency import Adjacency, Pairs, joined_pairs
from semdb.store.arrays import distinct
from semdb.values.superposition import Superposition
from semdb.values.vectors import YES, Floats, Ints

_ROUND = 1000  # steps of the budget, for working out the rows at one distance
# The distance at which a walk gives up reading only what it needs. Facts are cheap to read whole; clauses may not be.
_DEEP_IN_FACTS, _DEEP = 16, 1000


class NeedsCombine(SemdbError):
    """A recursion has met a coefficient other than 1, and nothing says how its ways are put together."""

    def __init__(self, op: str) -> None:
        super().__init__(
            f"{op} is recursive and its links have weights, so it must name its combine, as in "
            f"combine |op: {op}> => |max>; sum, least and noisy-or are the others. "
            "To ignore a link's weight, write ?w before its target"
        )


class Closure:
    """The relation `before`* `base` `after`*: any number of steps, then one of the base, then any number of others.

    It takes time in proportion to what each asked label reaches, where a fixpoint would find all pairs among those.
    """

    def __init__(
        self, engine: Engine, op: str, stages: tuple[Relation | None, Relation, Relation | None], combine: Combine
    ) -> None:
        self._engine, self._op, self._stages, self._combine = engine, op, stages, combine

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        first, base, last = self._stages_from(side)
        if side is None:
            ids = np.concatenate([relation.subjects() for relation in (first, base) if relation])
        ids = distinct(ids)
        pairs = Pairs(ids, ids, self._combine.coefficients(None, len(ids)))
        for relation, repeats in ((first, True), (base, False), (last, True)):
            if relation:
                pairs = self._spread(pairs, relation, side or Side.FORWARD, repeats)
        return pairs.swapped() if side == Side.BACKWARD else pairs

    def ends_in_its_walk(self, side: Side | None) -> bool:
        """Is every label that it walks through an answer?"""
        return self._stages_from(side)[0] is None

    def _stages_from(self, side: Side | None) -> tuple[Relation | None, Relation, Relation | None]:
        before, base, after = self._stages
        first, last = (after, before) if side == Side.BACKWARD else (before, after)
        # Steps of the base itself are the same walk either way round, and after the base it is made only once.
        return (None, base, base) if first is base and last is None else (first, base, last)

    def _spread(self, pairs: Pairs, relation: Relation, side: Side, repeats: bool) -> Pairs:
        engine, combine = self._engine, self._combine
        if combine is not DATALOG:
            if repeats:
                return joined_pairs(weighted_walk(engine, pairs, relation, side, combine, Weighing.settled))
            return weighted_step(engine, pairs, relation, side, combine)
        rows = (
            reached_rows(engine, relation, side, pairs.targets) if repeats else relation.adjacency(side, pairs.targets)
        )
        found = joined_pairs(walk(engine, pairs, rows.by_key(), repeats))
        if rows.by_key().weights is not None:
            left = distinct((found if repeats else pairs).targets)
            if (rows.at(left).pairs(left).all_weights() != 1).any():
                raise NeedsCombine(self._op)
        return found


def reached_rows(engine: Engine, relation: Relation, side: Side, ids: Ints) -> Adjacency:
    """A relation's rows, with those of all the labels that these reach filled."""
    rows, distance = relation.adjacency(side, ids), 0
    seen = Members(engine.context.vocabulary)
    while not rows.is_complete and len(ids := seen.add(ids)):
        engine.spend(_ROUND)
        if (distance := distance + 1) >= (
            _DEEP_IN_FACTS if isinstance(relation, Facts) else _DEEP
        ) and relation.is_listable:
            relation.subjects()
        rows = relation.adjacency(side, ids)
        ids = rows.at(ids).pairs(ids).targets
    return rows


def weighted_step(engine: Engine, pairs: Pairs, relation: Relation, side: Side, combine: Combine) -> Pairs:
    """Each pair's target taken one step on."""
    ends = ("near", "far") if side == Side.FORWARD else ("far", "near")
    step = Step(Link(None, ends[1], ends[0], relation), Way("follow", 1, 1, side=side), 1)
    start = Solutions(
        pairs.size, {"source": pairs.subjects, "near": pairs.targets}, combine.weights(pairs.weights, pairs.size)
    )
    found = solve(engine, [step], start, ["source", "far"], combine)
    return combined(
        Pairs(found.columns["source"], found.columns["far"], combine.coefficients(found.weights, found.size)), combine
    )


def weighted_walk(
    engine: Engine, start: Pairs, relation: Relation, side: Side, combine: Combine, weigh: Callable[[Weighing], Floats]
) -> Iterator[Pairs]:
    """Each target taken any number of steps on, with the weight of all its paths. `start` rises by subject."""
    rows, labels = reached_rows(engine, relation, side, start.targets), engine.context.vocabulary.labels
    for found in walk(engine, start, rows.by_key(), repeats=True):
        numbers = PairNumbers()
        numbers.add(found)
        given = start.taken(slice(*start.subjects.searchsorted([found.subjects[0], found.subjects[-1] + 1])))
        steps = rows.at(found.targets).pairs(np.arange(found.size))
        onward = numbers.numbers(Pairs(found.subjects[steps.subjects], steps.targets))
        ways = [
            given_ways(numbers.numbers(given), given.all_weights()),
            Ways(onward, steps.all_weights(), steps.subjects[:, None]),
        ]

        def describe(answer: int, found: Pairs = found) -> str:
            return f"|{labels(found.targets[answer : answer + 1])[0]}>"

        weighing = Weighing(engine, joined_ways(ways), found.size, combine, describe, is_backward=side == Side.BACKWARD)
        yield found._replace(weights=weigh(weighing))


def transitive_closure(engine: Engine, op: str, start: Superposition, how: str) -> Superposition:
    """The labels that one or more steps of `op` reach, nearest first, each with the weight of all its paths.

    A total on a cycle or beyond one is 1. The coefficients of the start are no costs.
    """
    vocabulary, combine = engine.context.vocabulary, NAMED[how]
    relation = (None if engine.tracer else relation_of(engine, op)) or Answers(engine, op)  # a trace sees each rule
    ids, coefficients = vocabulary.arrays(start)
    rows, targets, _ = first = relation.rows(Side.FORWARD, ids).pairs(np.arange(len(ids)))
    weights = first.all_weights() if combine is LEAST else first.all_weights() * coefficients[rows]
    merged = combined(Pairs(np.full(first.size, YES), targets, weights), combine)  # all have one subject, whichever
    in_order = merged.taken(np.argsort(np.unique(targets, return_index=True)[1]))
    weigh = (lambda weighing: weighing.outside_cycles(1.0)) if combine is SUM else Weighing.settled
    found = joined_pairs(weighted_walk(engine, in_order, relation, Side.FORWARD, combine, weigh))
    return vocabulary.superposition(found.targets, found.all_weights())

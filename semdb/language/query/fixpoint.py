"""Any recursion: clauses run again and again on only the pairs that are new, for only the labels that are asked about.

This is semi-naive evaluation with magic sets. A recursive link that is looked up asks for its labels in turn, and
each clause derives only pairs that somebody has asked for.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semdb.language.engine import Engine
from semdb.language.query.bodies import Body
from semdb.language.query.closure import NeedsCombine
from semdb.language.query.combining import DATALOG, EXISTS, Combine
from semdb.language.query.conditions import Condition, Link
from semdb.language.query.joins import solve
from semdb.language.query.kernels import PairNumbers
from semdb.language.query.planner import Step, planned
from semdb.language.query.relations import Estimate, Members, Relation, Side
from semdb.language.query.solutions import solutions_of
from semdb.language.query.weights import Ways, Weighing, given_ways, joined_ways
from semdb.store.adjacency import NO_PAIRS, Adjacency, Pairs, joined_pairs
from semdb.store.arrays import distinct
from semdb.values.vectors import NO_IDS, Ints

# Steps of the budget for a round that makes new labels. Only such a recursion can be endless, and it stops in seconds.
_MAKING_ROUND = 2500
_GUESS = Estimate(1e9, (30.0, 30.0), effort=3.0)  # for the planner: large, so that a recursive link comes late


class Found(Relation):
    """The pairs of a recursive relation that are known so far."""

    def __init__(self, engine: Engine) -> None:
        self._vocabulary = engine.context.vocabulary
        self.clear()

    def clear(self) -> None:
        self.numbers = PairNumbers()
        self._rows: dict[Side, Adjacency] = {}

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        rows = self._rows.get(side) or self._rows.setdefault(side, Adjacency(self._vocabulary))
        if (new := self.numbers.pairs(rows.size)).size:
            rows.add(new if side == Side.FORWARD else new.swapped())
        return rows

    def subjects(self) -> Ints:
        return self.adjacency(Side.FORWARD, NO_IDS).keys()

    def estimate(self) -> Estimate:
        return Estimate(1e6, (3.0, 3.0))


class Recursive(Relation):
    """Stands for a relation within its own recursion. It answers with what is `found`, and notes the question."""

    def __init__(self, engine: Engine, op: str) -> None:
        self.op, self._vocabulary = op, engine.context.vocabulary
        self.found = Found(engine)
        self.can_be_listed = True
        self.clear()

    def clear(self) -> None:
        self.found.clear()
        self.asked: dict[Side | None, Members] = {}  # None: the whole relation
        self.unanswered: dict[Side | None, list[Ints]] = {}

    def ask(self, side: Side | None, ids: Ints) -> None:
        if None in self.asked:
            return
        if side is None:
            self.asked, self.unanswered = {None: Members(self._vocabulary)}, {None: [NO_IDS]}
        elif len(new := (self.asked.get(side) or self.asked.setdefault(side, Members(self._vocabulary))).add(ids)):
            self.unanswered.setdefault(side, []).append(new)

    @property
    def is_listable(self) -> bool:
        return self.can_be_listed

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        self.ask(side, ids)
        return self.found.adjacency(side, ids)

    def subjects(self) -> Ints:
        self.ask(None, NO_IDS)
        return self.found.subjects()

    def estimate(self) -> Estimate:
        return _GUESS


def recursive_links(body: Body) -> list[Link]:
    return [x for x in body.conditions if isinstance(x, Link) and isinstance(x.relation, Recursive)]


class Part(NamedTuple):
    """One relation of a recursion."""

    relation: Recursive
    base: Relation  # its own rules, and what its clauses without a recursive link derive
    bodies: list[Body]  # its other clauses


class Fixpoint:
    """Derives the relations of one recursion together."""

    def __init__(self, engine: Engine, parts: dict[str, Part], combine: Combine) -> None:
        self._engine, self._parts, self._combine = engine, parts, combine
        self._steps: dict[tuple[Link, Side | None], list[Step]] = {}

    def derive(self, op: str, side: Side | None, ids: Ints) -> Pairs:
        relation = self._parts[op].relation
        try:
            relation.ask(side, ids)
            self._find_pairs()
            pairs = relation.found.numbers.pairs()
            if self._combine is not DATALOG:
                pairs = pairs._replace(weights=self._weights()[op])
            return pairs if side is None else pairs.taken(np.isin(pairs.targets if side else pairs.subjects, ids))
        finally:
            self._steps.clear()
            for part in self._parts.values():
                part.relation.clear()

    def _find_pairs(self) -> None:
        parts, vocabulary = self._parts, self._engine.context.vocabulary
        news = dict.fromkeys(parts, NO_PAIRS)
        while any(pairs.size for pairs in news.values()) or any(part.relation.unanswered for part in parts.values()):
            labels = len(vocabulary)
            derived = {op: joined_pairs(self._round(part, news)) for op, part in parts.items()}
            self._engine.spend(_MAKING_ROUND if len(vocabulary) > labels else 1)
            for op, pairs in derived.items():
                if self._combine is DATALOG and pairs.weights is not None and (pairs.weights != 1).any():
                    raise NeedsCombine(op)
                numbers = parts[op].relation.found.numbers
                before = len(numbers)
                numbers.add(pairs)
                news[op] = numbers.pairs(before)
                self._engine.spend(2 * news[op].size)

    def _round(self, part: Part, news: dict[str, Pairs]) -> Iterator[Pairs]:
        """What follows from the last round's new pairs, and the first answers to its new questions."""
        relation, combine = part.relation, DATALOG if self._combine is DATALOG else EXISTS
        if Side.BACKWARD in relation.unanswered and not all(body.can_run(Side.BACKWARD) for body in part.bodies):
            relation.ask(None, NO_IDS)
        sides, questions, relation.unanswered = list(relation.asked.items()), relation.unanswered, {}
        for side, batches in questions.items():
            ids = np.concatenate(batches)
            yield part.base.pairs(side, ids)
            for body in part.bodies:
                body.check(side)
                yield body.run(body.plan(side).steps, body.start(side, ids), combine)
        for body in part.bodies:
            for link in recursive_links(body):
                assert isinstance(link.relation, Recursive)
                if (new := news[link.relation.op]).size:
                    start = solutions_of([(link.subject, new.subjects), (link.target, new.targets)], new.size)
                    for side, asked in sides:
                        yield body.run(self._steps_after(body, link, side, asked), start, combine)

    def _steps_after(self, body: Body, link: Link, side: Side | None, asked: Members) -> list[Step]:
        """The plan for a clause, once new pairs have been put in the place of one of its links.

        Only the conditions after that link, in the clause's plan for the side that was asked, may ask for more.
        Those before it are looked up in any order, and ask for nothing, or a question would spread both ways.
        """
        if (link, side) not in self._steps:
            steps = body.plan(side).steps
            at = [step.condition for step in steps].index(link)
            earlier = [_without_asking(step.condition) for step in steps[:at]]
            if side is not None:
                earlier.append(
                    Link(
                        None,
                        " asked",
                        body.subject if side == Side.FORWARD else str(body.target),
                        asked,
                        counts=False,
                        text="the labels that were asked about",
                    )
                )
            wanted = {*body.used, *(name for step in steps[at + 1 :] for name in step.condition.variables)}
            bound = [end for end in (link.subject, link.target) if isinstance(end, str)]
            self._steps[link, side] = [*planned(earlier, bound, wanted, 100).steps, *steps[at + 1 :]]
        return self._steps[link, side]

    def _weights(self) -> dict[str, np.ndarray]:
        """Find every way to each pair that was found, and weigh them. All the relations share one numbering."""
        numbers = {op: part.relation.found.numbers for op, part in self._parts.items()}
        firsts = dict(zip(numbers, np.cumsum([0, *map(len, numbers.values())]).tolist(), strict=False))
        ways = []
        for op, part in self._parts.items():
            given = [part.base.pairs(side, asked.subjects()) for side, asked in part.relation.asked.items()]
            ways.append(_once_each(numbers[op], firsts[op], joined_pairs(given)))
            ways += [self._ways_by(body, op, firsts) for body in part.bodies]

        def describe(answer: int) -> str:
            op = [op for op, first in firsts.items() if first <= answer][-1]
            pair = numbers[op].pairs(answer - firsts[op])
            subject, target = self._engine.context.vocabulary.labels(np.array([pair.subjects[0], pair.targets[0]]))
            return f"({op} |{subject}> => |{target}>)"

        count = sum(map(len, numbers.values()))
        values = Weighing(self._engine, joined_ways(ways), count, self._combine, describe).settled()
        return {op: values[firsts[op] : firsts[op] + len(numbers[op])] for op in numbers}

    def _ways_by(self, body: Body, op: str, firsts: dict[str, int]) -> Ways:
        combine, numbers = self._combine, self._parts[op].relation.found.numbers
        pairs, links = (
            numbers.pairs(),
            [link for link in recursive_links(body) if link.counts and link.has_coefficients],
        )
        conditions = [_without_asking(x, counts=not any(x is link for link in links)) for x in body.conditions]
        if body.target is None:  # its left side has no variable but the subject, and counts once
            subjects = distinct(pairs.subjects)
            start = solutions_of([(body.subject, subjects)], len(subjects))
            steps = planned(conditions, start.columns, body.used, start.size).steps
            return _once_each(numbers, firsts[op], body.run(steps, start, combine))
        start = body.weighted(
            solutions_of([(body.subject, pairs.subjects), (body.target, pairs.targets)], pairs.size), combine
        )
        wanted = {*body.used, *(end for link in links for end in (link.subject, link.target) if isinstance(end, str))}
        found = solve(
            self._engine, planned(conditions, start.columns, wanted, start.size).steps, start, wanted, combine
        )
        premises = np.full((found.size, max(len(links), 1)), -1)
        for column, link in enumerate(links):
            relation = link.relation
            assert isinstance(relation, Recursive)
            ends = Pairs(found.column(link.subject), found.column(link.target))
            premises[:, column] = firsts[relation.op] + relation.found.numbers.numbers(ends)
        answers = firsts[op] + numbers.numbers(Pairs(found.column(body.subject), found.column(body.target)))
        return Ways(answers, np.full(found.size, combine.neutral) if found.weights is None else found.weights, premises)


def _without_asking(condition: Condition, counts: bool = True) -> Condition:
    """A recursive link as one that reads only what has been found. Without `counts`, it adds nothing to a weight."""
    if isinstance(condition, Link) and isinstance(condition.relation, Recursive):
        return replace(condition, relation=condition.relation.found, counts=condition.counts and counts)
    return condition


def _once_each(numbers: PairNumbers, first: int, pairs: Pairs) -> Ways:
    """A way for each distinct pair that has a number, which counts from `first`."""
    answers, rows = np.unique(numbers.numbers(pairs), return_index=True)
    return given_ways(first + answers[answers >= 0], pairs.all_weights()[rows[answers >= 0]])

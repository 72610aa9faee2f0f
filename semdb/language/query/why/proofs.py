"""Why a ket is in an answer: one shortest proof, or the share of each clause."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semdb.errors import counted
from semdb.language.query.bodies import Body
from semdb.language.query.combining import LEAST, SUM
from semdb.language.query.conditions import Link
from semdb.language.query.recursion import combine_of, own_rules
from semdb.language.query.relations import Side
from semdb.language.query.strata import circle_of, reachable
from semdb.language.query.weights import Ways, Weighing
from semdb.language.query.why.derivations import (
    QUERY,
    SOLUTIONS_SHOWN,
    Binding,
    Derivation,
    Derivations,
    Goal,
    label_of,
)
from semdb.language.query.why.lines import Lines
from semdb.store.adjacency import Pairs
from semdb.values.numbers import short_form

_DEEPEST_INDENT = 20


class Prover:
    """Chooses among the derivations of a goal, and writes them out."""

    def __init__(self, derivations: Derivations) -> None:
        self._derivations, self._engine, self._lines = derivations, derivations.engine, Lines(derivations.engine)

    def proof(self, goal: Goal) -> list[str]:
        """The lines of a shortest proof, or none if the goal does not hold.

        Goals are opened level by level, until the shortest proof so far is too short for a deeper one to beat it.
        """
        numbers, ways, level, depth = {goal: 0}, list[Derivation](), [goal], 0
        while True:
            ops = dict.fromkeys(x.op for x in level)
            new = [way for op in ops for way in self._derivations.of([x for x in level if x.op == op])]
            self._engine.spend(1000 + 20 * len(new))
            ways, depth = ways + new, depth + 1
            level = [
                x for x in dict.fromkeys(x for way in new for x in self._derivations.premises(way)) if x not in numbers
            ]
            numbers.update((x, number) for number, x in enumerate(level, len(numbers)))
            if not ways:
                return []
            if not level or depth.bit_count() == 1:
                lengths, best = self._shortest(ways, numbers)
                if not level or lengths[0] <= depth + 1:
                    return list(self._shown(goal, {x: ways[best[number]] for x, number in numbers.items()}))

    def shares(self, goal: Goal) -> list[str]:
        """What each clause adds to an answer, largest first. Empty unless they are a sum with written weights."""
        engine, op, subject = self._engine, goal.op, np.array([goal.subject])
        is_sum = not circle_of(reachable(engine.context, op), op) and combine_of(engine, [op]) in (None, SUM)
        if not is_sum or not any(clause.is_weighted for clause in self._derivations.clauses(op)):
            return []
        found: list[tuple[float, list[str]]] = []
        own = own_rules(engine, engine.context.tables[op])
        if own and (share := _share(own.pairs(Side.FORWARD, subject), goal.target)) is not None:
            found.append((share, [self._lines.fact(*goal)]))
        for clause in self._derivations.clauses(op):
            if (share := _share(clause.body.ways(Side.FORWARD, subject, SUM), goal.target)) is not None:
                lines = [f"by {clause.origin}: {clause.body.title}", *self._met_by(clause.body, goal)]
                found.append((share, lines))
        shown = [self._lines.pair(*goal, sum(share for share, _ in found))]
        for share, (first, *rest) in sorted(found, key=lambda each: -abs(each[0])):
            shown += [f"  {'+' * (share >= 0)}{short_form(share)}  {first}", *(f"    {line}" for line in rest)]
        return shown

    def _met_by(self, body: Body, goal: Goal) -> Iterator[str]:
        """The facts of a clause's first solutions: those in which its one variable is the answer, if there are such."""
        start = body.start(Side.FORWARD, np.array([goal.subject]))
        others = body.used[len(body.keys) :]
        narrowed = start.matching(others[0], np.array([goal.target])) if len(others) == 1 else start
        solutions = self._derivations.solutions(body, narrowed) or self._derivations.solutions(body, start)
        for solution in solutions[:SOLUTIONS_SHOWN]:
            for depth, part in self._parts(body, solution):
                yield from ("  " * depth + line for line in ([part] if isinstance(part, str) else self.proof(part)))
        if len(solutions) > SOLUTIONS_SHOWN:
            yield f"... and {counted(len(solutions) - SOLUTIONS_SHOWN, 'more solution')}"

    def _shortest(self, ways: list[Derivation], numbers: dict[Goal, int]) -> tuple[np.ndarray, np.ndarray]:
        """For each goal, the lines of its shortest proof, and the way that this begins with."""
        rows = [[numbers[goal] for goal in self._derivations.premises(way)] for way in ways]
        premises = np.full((len(ways), max(1, *map(len, rows))), -1)
        for row, found in zip(premises, rows, strict=True):
            row[: len(found)] = found
        sizes = [1 + len(way.solutions) * len(way.clause.body.conditions) if way.clause else 1 for way in ways]
        costs = np.array(sizes, np.float64) - list(map(len, rows))
        answers = np.array([numbers[way.goal] for way in ways])
        weighing = Weighing(self._engine, Ways(answers, costs, premises), len(numbers), LEAST, str)
        return weighing.settled(), weighing.order[weighing.best]

    def _shown(self, goal: Goal, best: dict[Goal, Derivation]) -> Iterator[str]:
        """The lines of a proof, given the derivation that was chosen for each goal."""
        waiting: list[tuple[int, Goal | str]] = [(0, goal)]
        proved: set[Goal] = set()
        while waiting:
            depth, item = waiting.pop()
            indent = "  " * min(depth, _DEEPEST_INDENT)
            if isinstance(item, str):
                yield indent + item
                continue
            way = best[item]
            if way.clause is None:
                yield indent + self._lines.fact(*item)
            elif item in proved:
                yield f"{indent}{self._lines.pair(*item, way.weight)}  as above"
            else:
                proved.add(item)
                if item.op != QUERY:
                    pair = self._lines.pair(*item, way.weight)
                    yield f"{indent}{pair}  by {way.clause.origin}: {way.clause.body.title}"
                below = [part for solution in way.solutions for part in self._parts(way.clause.body, solution)]
                below += [(0, f"... and {counted(way.unshown, 'more solution')}")] * bool(way.unshown)
                waiting += [(depth + (item.op != QUERY) + more, part) for more, part in reversed(below)]

    def _parts(self, body: Body, solution: Binding) -> Iterator[tuple[int, Goal | str]]:
        """What each condition rests on, with how much deeper it is indented."""
        for condition in body.conditions:
            if isinstance(condition, Link):
                ends = label_of(condition.subject, solution), label_of(condition.target, solution)
                if condition.op:
                    yield 0, self._derivations.goal_of(condition, solution) or self._lines.fact(condition.op, *ends)
            elif condition.written:
                yield 0, f"{self._lines.filled(body.setting, condition, solution)}  holds"
                if not (condition.written.is_negated and condition.written.target):
                    yield from (
                        (1, line) for line in self._lines.looked_up(body.setting, condition.written.left, solution)
                    )


def _share(pairs: Pairs, target: int) -> float | None:
    weights = pairs.all_weights()[pairs.targets == target]
    return float(weights.sum()) if len(weights) else None

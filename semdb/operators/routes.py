"""Find a way"""

import heapq
from collections import deque
from collections.abc import Callable, Iterator

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Op
from semdb.language.registry import function, operator
from semdb.operators.common import operator_kets, positive
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.sequence import AlignedSum, concatenated, single
from semdb.values.superposition import Ket

_PATH_LENGTH = 10
Way = list[Ket]  # each node, with the cost of the leg that ends there


def _shortest(starts: Superposition, goals: Superposition, legs: Callable[[str], Iterator[Ket]]) -> Way:
    """Dijkstra's search. Of equally short ways, it takes the first found."""
    waiting = [(0.0, order, node) for order, node in enumerate(starts)]
    best: dict[str, tuple[float, str | None, float]] = dict.fromkeys(starts, (0.0, None, 0.0))
    order = len(waiting)
    while waiting:
        distance, _, node = heapq.heappop(waiting)
        if node in goals:
            way: Way = []
            at: str | None = node
            while at is not None:
                way.append((at, best[at][2]))
                at = best[at][1]
            return way[::-1]
        for onward, cost in legs(node) if distance == best[node][0] else ():
            if onward not in best or distance + cost < best[onward][0]:
                best[onward] = distance + cost, node, cost
                heapq.heappush(waiting, (distance + cost, order := order + 1, onward))
    return []


def _route(engine: Engine, name: str, ends: Sequence, ops: tuple[str, ...], weighted: bool) -> Way:
    if len(ends) != 2:
        raise SemdbError(f"{name} needs a start and a goal, as in {name}[{ops[0]}] (|a> . |b>)")

    def legs(node: str) -> Iterator[Ket]:
        for op in ops:
            for onward, c in engine.ask(op, node).flatten().items():
                if weighted and c < 0:
                    raise SemdbError(f"{name} needs costs of 0 or more, and {op} |{node}> has {c:g}|{onward}>")
                if weighted or c > 0:
                    yield onward, c if weighted else 1.0

    return _shortest(ends[0], ends[1], legs)


@operator("route", pure=True)
def route(engine: Engine, value: Sequence, op: Op, *more: Op) -> Sequence:
    """Find a shortest path from one ket to another, following the operator `op`.

    The input is a sequence of two elements: the start and the goal. The result is the sequence of kets
    along the path with the fewest steps, or is empty if there is no path. If you name several
    operators, each step may follow any of them.

    sa: road |a> => |b> + |c>
    sa: road |c> => |d>
    sa: route[road] (|a> . |d>)
    |a> . |c> . |d>
    """
    return concatenated(fresh(node) for node, _ in _route(engine, "route", value, (op, *more), weighted=False))


@operator("weighted-route", pure=True)
def weighted_route(engine: Engine, value: Sequence, op: Op, *more: Op) -> Sequence:
    """Find the shortest or cheapest path between two kets, treating coefficients as distances or costs.

    The input is the start and the goal, as for `route`. In the result, each ket's coefficient is the
    cost of the step that leads to it, so `measure-currency seq2sp` gives the cost of the whole path. A
    negative cost is an error.

    sa: km |a> => 9|d> + 2|c>
    sa: km |c> => 3|d>
    sa: weighted-route[km] (|a> . |d>)
    0|a> . 2|c> . 3|d>
    """
    return concatenated(fresh(*leg) for leg in _route(engine, "weighted-route", value, (op, *more), weighted=True))


@function("find-steps-between", pure=True)
def find_steps_between(engine: Engine, start: Superposition, goal: Superposition) -> Sequence:
    """Find a shortest path from `start` to `goal`, following any operators that have rules.

    The result is the sequence of kets along the path. `route` does the same with operators that you
    choose.

    sa: owner |rex> => |Ann>
    sa: town |Ann> => |Leeds>
    sa: find-steps-between(|rex>, |Leeds>)
    |rex> . |Ann> . |Leeds>
    """

    def legs(node: str) -> Iterator[Ket]:
        for op, _ in operator_kets(engine.supported_ops(fresh(node).flatten())):
            yield from ((onward, 1.0) for onward, c in engine.value_of(op, node).flatten().items() if c > 0)

    return concatenated(fresh(node) for node, _ in _shortest(start, goal, legs))


@function("find-path-between", pure=True)
def find_path_between(engine: Engine, start: Superposition, goal: Superposition) -> Sequence:
    """Find which operators, applied one after another, lead from `start` to every ket of `goal`.

    The result is the shortest such sequence of operators, in the order in which they are applied. If
    ten steps are not enough, the result is `|path not found>`.

    sa: owner |rex> => |Ann>
    sa: town |Ann> => |Leeds>
    sa: find-path-between(|rex>, |Leeds>)
    |op: owner> . |op: town>
    """
    waiting = deque([(start, EMPTY)])
    seen = {start}
    is_checked = False
    while waiting:
        sp, path = waiting.popleft()
        if not is_checked and (is_checked := len(seen) > _PATH_LENGTH) and _is_out_of_reach(engine, start, goal):
            break
        for op, _ in operator_kets(engine.supported_ops(sp)):
            reached, longer = engine.apply(op, single(sp)).flatten(), Sequence([*path, f"op: {op}"])
            if all(reached.get(label, 0.0) > 0 for label in goal):
                return longer
            engine.spend(len(reached) * 3)  # for keeping it
            if len(longer) < _PATH_LENGTH and reached not in seen:
                seen.add(reached)
                waiting.append((reached, longer))
    return fresh("path not found")


def _is_out_of_reach(engine: Engine, start: Superposition, goal: Superposition) -> bool:
    """Paths multiply with each step, but nodes do not: see first whether value rules lead to the goal at all."""
    import numpy as np

    from semdb.store.matrix import RuleMatrix

    context, vocabulary = engine.context, engine.context.vocabulary
    tables = [table for op in context.operators() if (table := context.tables[op]).has_labels()]
    frontier, reached = vocabulary.arrays(start)[0], np.empty(0, np.int64)
    for _ in range(_PATH_LENGTH):
        kets, found = vocabulary.each_once(frontier), [frontier[:0]]
        for table in tables:
            if table.computed or table.clauses:
                onward: Superposition | None = engine.apply(table.name, single(kets)).flatten()
            else:
                onward = table.index(RuleMatrix).apply(kets)
            if onward is None or 1 in table.functions:
                return False
            found.append(vocabulary.arrays(onward)[0])
        frontier = np.setdiff1d(np.concatenate(found), reached)
        reached = np.concatenate([reached, frontier])
    return not np.isin(vocabulary.arrays(goal)[0], reached).all()


@operator("inherit", pure=True)
def inherit(engine: Engine, sp: Superposition, parent_op: Op, op: Op) -> Sequence:
    """Look up `op` for a ket and, if the ket has no answer, take the answer of its nearest ancestor.

    `parent-op` is the operator that leads from a ket to its parents, such as `is-a`. Parents are tried
    before grandparents, and the first answer found is used. If no ancestor has one, the result is
    empty.

    sa: is-a |rex> => |dog>
    sa: is-a |dog> => |mammal>
    sa: legs |mammal> => |4>
    sa: inherit[is-a, legs] |rex>
    |4>
    """
    total = AlignedSum()
    for label, c in sp.items():
        line, seen = [label], {label}
        for ancestor in line:
            if found := engine.ask(op, ancestor):
                total.add(found, c)
                break
            line += (parents := [x for x in positive(engine.ask(parent_op, ancestor).flatten()) if x not in seen])
            seen.update(parents)
    return total.result()

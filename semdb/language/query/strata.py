"""Which derived relations depend on each other, and the circles among them that have no meaning."""

from collections import deque

from semdb.errors import SemdbError
from semdb.language.query.clauses import EXPRESSION, Use
from semdb.store.context import Context
from semdb.store.rules import INVERSE

Graph = dict[str, list[Use]]  # for each derived relation, those that its clauses use


def reachable(context: Context, op: str) -> Graph:
    """A derived relation, and all those that it rests on."""
    graph: Graph = {}
    waiting = [op]
    while waiting:
        if (name := waiting.pop()) not in graph:
            table = context.tables[name]
            found = dict.fromkeys(use for key in table.clauses for use in table.clause(key).body.uses)
            graph[name] = [
                use._replace(op=x) for use in found for x in (use.op, INVERSE + use.op) if _is_derived(context, x)
            ]
            waiting += [use.op for use in graph[name]]
    return graph


def _is_derived(context: Context, op: str) -> bool:
    return op in context.tables and bool(context.tables[op].clauses)


def circle_of(graph: Graph, op: str) -> list[str]:
    """The relations that are recursive together with `op`, in order of name. It is empty if `op` is not recursive."""
    users: dict[str, list[str]] = {name: [] for name in graph}
    for name, uses in graph.items():
        for use in uses:
            users[use.op].append(name)
    found, waiting = set[str](), list(users[op])
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += users[name]
    return sorted(found)


def check_circles(graph: Graph, op: str) -> None:
    """Refuse a recursion that leads through `not`, an aggregate or an expression."""
    circle = circle_of(graph, op)
    for name in sorted(circle, key=lambda name: name != op):
        for use in graph[name]:
            if use.barrier and use.op in circle:
                raise circle_error([name, *_shortest_way(graph, use.op, name)], use.barrier)


def circle_error(ops: list[str], barrier: str) -> SemdbError:
    """`ops` begin and end with the same operator, and the first of them uses the second through the `barrier`."""
    advice = f"; use it in a link, as in {ops[1]} |?a> => |?b>" * (barrier == EXPRESSION)
    cause = f"a recursion cannot go through {barrier}, as it does from {ops[0]} to {ops[1]}"
    return SemdbError(f"{cause} in the circle {' -> '.join(ops)}{advice}")


def _shortest_way(graph: Graph, start: str, goal: str) -> list[str]:
    ways, waiting = {start: [start]}, deque([start])
    while goal not in ways:
        for use in graph[name := waiting.popleft()]:
            if use.op not in ways:
                ways[use.op] = [*ways[name], use.op]
                waiting.append(use.op)
    return ways[goal]

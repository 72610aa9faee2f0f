"""The weights of a recursion's answers, once it is known which answers there are and by which ways each is reached."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.jit import LazyKernel
from semdb.language.account import Account
from semdb.language.query.combining import LEAST, MAX, NOISY_OR, SUM, Combine
from semdb.language.query.kernels import SECONDS_A_TURN, TURNS_A_STEP
from semdb.store.arrays import stable_order
from semdb.values.vectors import Floats, Ints

_SUM, _MAX, _LEAST, _NOISY_OR = range(4)
_CODES = {SUM: _SUM, MAX: _MAX, LEAST: _LEAST, NOISY_OR: _NOISY_OR}
_SETTLED = 1e-14  # relative: a smaller change is a rounding error, and is not passed on
_MOST_PASSES = 50_000  # enough for a total that shrinks by 0.999 on each trip round a cycle
_TURNS_AT_ONCE = 2**22
_SHOWN = 12  # answers of a cycle


class Ways(NamedTuple):
    """Each way leads to an answer, with a weight of its own, from some other answers, whose weights count too."""

    answers: Ints
    weights: Floats
    premises: Ints  # a row for each way, filled up with -1

    def taken(self, rows: Any) -> "Ways":
        return Ways(self.answers[rows], self.weights[rows], self.premises[rows])


def joined_ways(parts: list[Ways]) -> Ways:
    width = max(part.premises.shape[1] for part in parts)
    premises = [np.pad(x.premises, ((0, 0), (0, width - x.premises.shape[1])), constant_values=-1) for x in parts]
    return Ways(
        np.concatenate([x.answers for x in parts]), np.concatenate([x.weights for x in parts]), np.concatenate(premises)
    )


def given_ways(answers: Ints, weights: Floats) -> Ways:
    """Ways that rest on no other answer."""
    return Ways(answers, weights, np.full((len(answers), 1), -1))


class Endless(SemdbError):
    """A cycle makes a weight grow or fall for ever."""


def _bounds(keys: Ints, count: int) -> Ints:
    return np.append(0, np.bincount(keys, minlength=count).cumsum())


def _put_in_order(user_bounds: Any, users: Any, waiting: Any, order: Any) -> int:
    """Kahn's topological sort. Gives how many answers lie neither on a cycle nor beyond one."""
    size = 0
    for answer in range(len(waiting)):
        if waiting[answer] == 0:
            order[size] = answer
            size += 1
    at = 0
    while at < size:
        for place in range(user_bounds[order[at]], user_bounds[order[at] + 1]):
            waiting[users[place]] -= 1
            if waiting[users[place]] == 0:
                order[size] = users[place]
                size += 1
        at += 1
    return size


def _relax(how: int, ways: Any, graph: Any, state: Any, first: int, size: int, most_turns: int) -> tuple[int, int, int]:
    """Work out anew each answer in the queue, and queue those that rest on one that changed.

    The queue is a ring that holds `size` answers from place `first`. Gives those two afterwards, and the turns taken.
    """
    way_bounds, weights, premises = ways
    user_bounds, users = graph
    values, best, queue, is_queued = state
    turns = 0
    while size and turns < most_turns:
        answer = queue[first]
        first, size, is_queued[answer] = (first + 1) % len(queue), size - 1, False
        old = values[answer]
        value, choice = (old, best[answer]) if how in (_MAX, _LEAST) else (0.0, -1)
        for way in range(way_bounds[answer], way_bounds[answer + 1]):
            weight = weights[way]
            for column in range(premises.shape[1]):
                if premises[way, column] >= 0:
                    other = values[premises[way, column]]
                    weight = weight + other if how == _LEAST else weight * other
            if how == _SUM:
                value += weight
            elif how == _NOISY_OR:
                value += weight * (1 - value)
            elif (weight - value if how == _MAX else value - weight) > _SETTLED * abs(weight):
                value, choice = weight, way
        values[answer], best[answer] = value, choice
        turns += 2 + 2 * (way_bounds[answer + 1] - way_bounds[answer])
        if abs(value - old) > _SETTLED * abs(value):
            for place in range(user_bounds[answer], user_bounds[answer + 1]):
                if not is_queued[users[place]]:
                    queue[(first + size) % len(queue)], is_queued[users[place]] = users[place], True
                    size += 1
    return first, size, turns


_PUT_IN_ORDER, _RELAX = LazyKernel(_put_in_order), LazyKernel(_relax)


class _Graph:
    """Which answers rest on which, with those that no cycle leads to in an order in which they can be worked out."""

    def __init__(self, ways: Ways, count: int) -> None:
        rows, columns = (ways.premises >= 0).nonzero()
        self._premises, self._answers = ways.premises[rows, columns], ways.answers[rows]
        self.users = _bounds(self._premises, count), self._answers[stable_order(self._premises)]
        waiting, order = np.bincount(self._answers, minlength=count), np.empty(count, np.int64)
        size = _PUT_IN_ORDER.for_work(SECONDS_A_TURN * (2 * count + len(rows)))(*self.users, waiting, order)
        self.acyclic, self.cyclic = order[:size], waiting.nonzero()[0]

    def cycle(self, values: Floats) -> list[int]:
        """One of the cycles, from premise to answer. It is sought back from the answers with the largest `values`."""
        is_cyclic = np.zeros(len(values), bool)
        is_cyclic[self.cyclic] = True
        edges = is_cyclic[self._premises].nonzero()[0]
        sizes = np.nan_to_num(np.abs(values), nan=np.inf)
        edges = edges[np.argsort(sizes[self._premises[edges]], kind="stable")]
        back = np.zeros(len(values), np.int64)
        back[self._answers[edges]] = self._premises[edges]
        path, answer = dict[int, int](), int(self.cyclic[sizes[self.cyclic].argmax()])
        while answer not in path:
            path[answer], answer = len(path), int(back[answer])
        cycle = list(path)[path[answer] :][::-1]
        first = cycle.index(min(cycle))
        return [*cycle[first:], *cycle[: first + 1]]


class Weighing:
    """Finds the weight of each of `count` answers. `describe` puts an answer into words, for an error."""

    def __init__(
        self,
        account: Account,
        ways: Ways,
        count: int,
        combine: Combine,
        describe: Callable[[int], str],
        is_backward: bool = False,
    ) -> None:
        """`is_backward`: the ways run against the facts, so a cycle is shown the other way round."""
        if combine is MAX and (ways.weights < 0).any():
            raise SemdbError(
                f"max needs coefficients of 0 or more in a recursion, and one way weighs {ways.weights.min():g}"
            )
        if combine is NOISY_OR:
            combine.across(ways.answers, ways.weights, count)  # which refuses a weight that is no probability
        account.spend(len(ways.answers))
        self._account, self._count, self._combine, self._describe = account, count, combine, describe
        self._is_backward = is_backward
        self.order = stable_order(ways.answers)  # of the ways, as `best` counts them
        self._ways = ways.taken(self.order)
        self._graph = _Graph(self._ways, count)
        self.values = np.full(count, np.inf if combine is LEAST else 0.0)
        self.best = np.full(count, -1)  # for `max` and `least`, the way that gives each answer its weight

    def settled(self) -> Floats:
        """Every answer's weight. A cycle that leaves one without is an error."""
        ways, graph = self._ways, self._graph
        if self._combine is SUM and len(graph.cyclic):  # most endless totals show at once
            is_linear = (ways.premises[:, 1:] < 0).all(axis=1)
            self._refuse_cycle(_Graph(ways.taken(is_linear & (np.abs(ways.weights) >= 1)), self._count))
        self._run(np.concatenate([graph.acyclic, graph.cyclic]))
        if self._combine is not LEAST and not np.isfinite(self.values[graph.cyclic]).all():
            self._refuse_cycle(graph)
        return self.values

    def outside_cycles(self, otherwise: float) -> Floats:
        """The weights of the answers that lie neither on a cycle nor beyond one, and `otherwise` for the rest."""
        self._run(self._graph.acyclic)
        self.values[self._graph.cyclic] = otherwise
        return self.values

    def _run(self, answers: Ints) -> None:
        ways, queue = self._ways, np.zeros(self._count, np.int64)
        queue[: len(answers)] = answers
        arrays = _bounds(ways.answers, self._count), ways.weights, ways.premises
        state = self.values, self.best, queue, np.ones(self._count, bool)
        one_pass = 2 * (self._count + len(ways.answers))
        first, size, spent = 0, len(answers), 0
        while size:
            most = min(max(spent, 2 * one_pass), _TURNS_AT_ONCE)
            relax = _RELAX.for_work(2 * SECONDS_A_TURN * most)
            first, size, turns = relax(_CODES[self._combine], arrays, self._graph.users, state, first, size, most)
            self._account.spend(turns // TURNS_A_STEP)
            has_doubled, spent = (spent + turns).bit_length() > spent.bit_length(), spent + turns
            if size and has_doubled and self._combine in (MAX, LEAST):
                self._refuse_cycle(_Graph(ways.taken(self.best[self.best >= 0]), self._count))
            if size and self._combine is SUM and spent > _MOST_PASSES * one_pass:
                self._refuse_cycle(self._graph)

    def _refuse_cycle(self, graph: _Graph) -> None:
        if len(graph.cyclic):
            cycle = list(map(self._describe, graph.cycle(self.values)[:: -1 if self._is_backward else 1]))
            if len(cycle) > _SHOWN:
                cycle[_SHOWN // 2 : -_SHOWN // 2] = [f"... {len(cycle) - _SHOWN:,} more ..."]
            what = {MAX: "best product", LEAST: "least cost"}.get(self._combine, "total")
            raise Endless(f"the {what} is endless, as it goes round the cycle {' -> '.join(cycle)}")

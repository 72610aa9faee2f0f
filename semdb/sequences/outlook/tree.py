"""A tree of rules that sorts past situations by what came of them.

The first condition is the last event. A further one, on earlier events, time or an attribute, is added only where
it makes a clear difference, as in a conditional inference tree (Hothorn, Hornik and Zeileis 2006).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.outlook.features import LAST_EVENT, Features, Split
from semdb.values.vectors import Floats, Ints


class Growth(NamedTuple):
    """What a condition must do to be added."""

    fewest: int  # situations that it leaves on each side
    evidence: float  # squared standard errors by which it moves the mean of something that followed


@dataclass(eq=False)
class TreeNode:
    """A node of the tree: the splits that lead to it, and the rows of the past situations that met them."""

    rows: Ints
    splits: list[Split]
    parent: TreeNode | None = None
    parts: tuple[TreeNode, ...] | None = None  # None until a case comes; then none, or a condition's two sides


class Tree:
    """A tree of splits over past situations. A node is divided only when a case first comes to it."""

    def __init__(
        self, features: Features, past: Floats, rows: Ints, followed: Callable[[Ints], Floats], growth: Growth
    ) -> None:
        """It sorts these `rows` of the `past` situations. `followed` gives columns of what came of some rows."""
        self._features, self._past, self._followed, self._growth = features, past, followed, growth
        self._root = TreeNode(rows, [], parts=())  # after a rare or new event, the other conditions mislead
        self._after = {
            last: TreeNode(rows[group], [Split(LAST_EVENT, last, True)], self._root)
            for last, group in _by_last_event(past[rows, LAST_EVENT])
            if len(group) >= tuning.FEWEST_AFTER_EVENT
        }

    def sort(self, situations: Floats) -> Iterator[tuple[TreeNode, Ints]]:
        """Each rule that is the narrowest for some of these, with their rows."""
        groups = _by_last_event(situations[:, LAST_EVENT])
        waiting = [(self._after.get(last, self._root), rows) for last, rows in groups]
        while waiting:
            node, rows = waiting.pop()
            if node.parts is None:
                node.parts = self._divided(node)
            if node.parts:
                column, cut, _ = node.parts[0].splits[-1]
                *sides, rows = self._sides(situations, rows, column, cut)
                waiting += [(part, side) for part, side in zip(node.parts, sides, strict=True) if len(side)]
            if len(rows):
                yield node, rows

    def _sides(self, situations: Floats, rows: Ints, column: int, cut: float) -> tuple[Ints, Ints, Ints]:
        """The rows that meet a condition, those that fail it, and those for which it is not known."""
        values = situations[rows, column]
        holds, is_unknown = self._features.meets(column, values, cut), np.isnan(values)
        return rows[holds], rows[~holds & ~is_unknown], rows[is_unknown]

    def _divided(self, node: TreeNode) -> tuple[TreeNode, ...]:
        if not (best := self._best_cut(node.rows[:: len(node.rows) // tuning.SPLIT_SAMPLE + 1])):
            return ()
        met, failed, _ = self._sides(self._past, node.rows, *best)
        if len(failed) < self._growth.fewest:
            return ()
        sides = (met, True), (failed, False)
        return tuple(TreeNode(rows, [*node.splits, Split(*best, holds)], node) for rows, holds in sides)

    def _best_cut(self, rows: Ints) -> tuple[int, float] | None:
        """The column and cut with the most evidence, if that is enough."""
        if len(rows) < 2 * self._growth.fewest:
            return None
        past = self._past[rows]
        varied = np.flatnonzero(np.fmin.reduce(past) < np.fmax.reduce(past)).tolist()
        if not varied:
            return None
        cuts = {column: self._features.cuts(column, past[:, column]) for column in varied}
        meets = np.hstack([self._features.meets(column, past[:, [column]], cuts[column]) for column in varied])
        inside = meets.sum(axis=0)
        followed = self._followed(rows)
        standard = (followed - followed.mean(axis=0)) / (followed.std(axis=0) + 1e-9)
        sums = meets.T.astype(np.float32) @ standard.astype(np.float32)
        evidence = (sums**2).max(axis=1) / np.maximum(inside * (1 - inside / len(rows)), 1)
        evidence[np.minimum(inside, len(rows) - inside) < self._growth.fewest] = 0
        if evidence.max() < self._growth.evidence:
            return None
        return [(column, cut) for column in varied for cut in cuts[column].tolist()][int(evidence.argmax())]


def _by_last_event(lasts: Floats) -> Iterator[tuple[float, Ints]]:
    order = lasts.argsort(kind="stable")
    distinct, starts = np.unique(lasts[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)

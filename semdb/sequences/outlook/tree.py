"""A tree of rules that sorts past situations by what came of them.

The first condition is the last event. A further one, on earlier events, time or an attribute, is added only where
it makes a clear difference, as in a conditional inference tree (Hothorn, Hornik and Zeileis 2006), and still
does among the latest cases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Flags
from semdb.sequences.outlook.features import LAST_EVENT, Features, Split
from semdb.sequences.predict.history import thinned
from semdb.values.vectors import Floats, Ints

Gain = Callable[[Ints, Ints], float]  # what is gained by telling two sets of rows apart, or 0 if nothing is


class Growth(NamedTuple):
    """What a split must do to be added to a tree."""

    fewest: int  # situations that it leaves on each side
    evidence: float  # squared standard errors by which it moves the mean of something that followed
    # Standard errors by which it moves that mean the same way among the latest situations alone. Of 1, 2 and 3 on
    # three public logs, only 3 kept out the splits of a process that had changed, and it cost the others under 1%.
    later_evidence: float = 3.0


@dataclass(eq=False)
class TreeNode:
    """A node of the tree: the splits that lead to it, and the rows of the past situations that met them."""

    rows: Ints
    splits: list[Split]
    parent: TreeNode | None = None
    parts: tuple[TreeNode, ...] | None = None  # None until a case comes; then none, or the two sides of a split


class Tree:
    """A tree of splits over some `rows` of the `past` situations.

    `followed` gives columns of numbers that say what came of some rows, and a split must move the mean of one of them.
    Only the rows for which that `is_known` shape the tree; the others, of open cases, are just sorted by it.
    The split with the most evidence is taken or, if `gain` is given, the one of the clearest few that gains most.
    A node is divided only when a case first comes to it.
    """

    def __init__(
        self,
        features: Features,
        past: Floats,
        rows: Ints,
        is_known: Flags,
        followed: Callable[[Ints], Floats],
        growth: Growth,
        gain: Gain | None = None,
    ) -> None:
        self._features, self._past, self._followed, self._growth = features, past, followed, growth
        self._is_known, self._gain = is_known, gain
        self._root = TreeNode(rows, [], parts=())  # after a rare or new event, the other conditions mislead
        self._after = {
            last: TreeNode(rows[group], [Split(LAST_EVENT, last, True)], self._root)
            for last, group in _by_last_event(past[rows, LAST_EVENT])
            if is_known[rows[group]].sum() >= tuning.FEWEST_AFTER_EVENT
        }

    def sort(self, situations: Floats) -> Iterator[tuple[TreeNode, Ints]]:
        """Sort some situations: give each node that is the narrowest for any of them, with their rows."""
        groups = _by_last_event(situations[:, LAST_EVENT])
        waiting = [(self._after.get(last, self._root), rows) for last, rows in groups]
        while waiting:
            node, rows = waiting.pop()
            if node.parts is None:
                node.parts = self._divided(node)
            if node.parts:
                column, cut, _ = node.parts[0].splits[-1]
                met, failed, unknown = self._sides(situations, rows, column, cut)
                waiting += [(part, side) for part, side in zip(node.parts, (met, failed), strict=True) if len(side)]
                rows = unknown  # only these stay at this node
            if len(rows):
                yield node, rows

    def _sides(self, situations: Floats, rows: Ints, column: int, cut: float) -> tuple[Ints, Ints, Ints]:
        """The rows that meet a condition, those that fail it, and those for which it is not known."""
        values = situations[rows, column]
        holds, is_unknown = self._features.meets(column, values, cut), np.isnan(values)
        return rows[holds], rows[~holds & ~is_unknown], rows[is_unknown]

    def _divided(self, node: TreeNode) -> tuple[TreeNode, ...]:
        """The two sides of a node's best split, or nothing if no split is good enough."""
        known = node.rows[self._is_known[node.rows]]
        gains = {}
        for cut in self._clear_cuts(thinned(known, tuning.SPLIT_SAMPLE))[: tuning.SPLITS_COMPARED if self._gain else 1]:
            met, failed, _ = self._sides(self._past, known, *cut)
            if len(failed) >= self._growth.fewest:
                gains[cut] = self._gain(met, failed) if self._gain else 1.0
        if not any(gains.values()):
            return ()
        best = max(gains, key=gains.__getitem__)
        met, failed, _ = self._sides(self._past, node.rows, *best)
        sides = (met, True), (failed, False)
        return tuple(TreeNode(rows, [*node.splits, Split(*best, holds)], node) for rows, holds in sides)

    def _clear_cuts(self, rows: Ints) -> list[tuple[int, float]]:
        """The columns and cuts that have enough evidence, with the clearest first."""
        if len(rows) < 2 * self._growth.fewest:
            return []
        past = self._past[rows]
        varied = np.flatnonzero(np.fmin.reduce(past) < np.fmax.reduce(past)).tolist()
        if not varied:
            return []
        cuts = {column: self._features.cuts(column, past[:, column]) for column in varied}
        tried = [(column, cut) for column in varied for cut in cuts[column].tolist()]
        meets = np.hstack([self._features.meets(column, past[:, [column]], cuts[column]) for column in varied])
        followed, later = self._followed(rows), slice(-int(len(rows) * tuning.HELD_OUT_SHARE), None)
        shifts = _shifts(meets, followed)
        still_holds = np.sign(shifts) * _shifts(meets[later], followed[later]) > self._growth.later_evidence
        evidence = (shifts**2 * still_holds).max(axis=1)
        inside = meets.sum(axis=0)
        evidence[np.minimum(inside, len(rows) - inside) < self._growth.fewest] = 0
        clearest_first = np.argsort(-evidence, kind="stable")
        return [tried[number] for number in clearest_first[evidence[clearest_first] >= self._growth.evidence]]


def _shifts(meets: Flags, followed: Floats) -> Floats:
    """For each column of `meets`, the standard errors by which it moves the mean of each column of `followed`."""
    standardised = (followed - followed.mean(axis=0)) / (followed.std(axis=0) + 1e-9)
    sums = meets.T.astype(np.float32) @ standardised.astype(np.float32)
    inside = meets.sum(axis=0)
    variances = inside * (1 - inside / len(meets))  # of such a sum, if the rows that meet were drawn by chance
    shifts: Floats = sums / np.sqrt(np.maximum(variances, 1))[:, None]
    return shifts


def _by_last_event(lasts: Floats) -> Iterator[tuple[float, Ints]]:
    """Each distinct last event, with its rows."""
    order = lasts.argsort(kind="stable")
    distinct, starts = np.unique(lasts[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)

"""How long a case will take: the times that followed in the past situations that are like its own."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.data.log import Flags
from semdb.sequences.outlook.censoring import kaplan_meier
from semdb.sequences.outlook.precedents import Alike, Basis, Precedents
from semdb.sequences.outlook.tree import Growth, Tree, TreeNode
from semdb.sequences.predict.history import thinned
from semdb.values.vectors import Floats, Ints

NEXT, REMAINING = Growth(*tuning.NEXT_TIME_GROWTH), Growth(*tuning.REMAINING_TIME_GROWTH)
_TAIL = 0.1  # the share of times on each side of the 80% interval
_NEAR = 1e-6  # of ranks: the middle of an even number of times lies between two


class Durations(NamedTuple):
    """The seconds that were still to come in some past situations, in rising order."""

    seconds: Floats
    ranks: Floats  # for each, how many situations it and the shorter ones stand for
    alike: Alike
    basis: Basis

    def median(self) -> float:
        """The median of the seconds."""
        middle = self.ranks.item(-1) / 2
        return (self._at(middle - _NEAR) + self._at(middle + _NEAR)) / 2

    def interval(self, tail: float) -> tuple[float, float]:
        """The range that leaves a new value out on each side with the probability `tail`.

        A new value falls between two neighbours among n with probability 1 in n + 1, so few values give a wide range.
        """
        size = self.ranks.item(-1)
        outside = max(math.floor(tail * (size + 1)) - 1, 0) + 0.5
        return self._at(outside), self._at(size - outside)

    def chance_over(self, seconds: float) -> float:
        """The share that took longer than this."""
        within = int(self.seconds.searchsorted(seconds, "right"))
        return 1 - self.ranks.item(within - 1) / self.ranks.item(-1) if within else 1.0

    def _at(self, rank: float) -> float:
        return self.seconds.item(self.ranks.searchsorted(rank))


class Timing:
    """Predicts the time to the next event or to the end, as `seconds` gives it for each past situation.

    Only the situations in `rows` have times. Where `is_known` is false, the case is open and its time a lower bound.
    """

    def __init__(
        self, past: Precedents, rows: Ints, seconds: Floats, is_known: Flags, growth: Growth, last_only: bool
    ) -> None:
        self._past, self._rows, self._seconds, self._is_known = past, rows, seconds, is_known
        self._growth = growth._replace(evidence=math.inf) if last_only else growth
        self._tree = self._tree_of(rows)
        self._without_silence: dict[TreeNode, Durations] = {}

    def durations(self, situations: Floats, silences: Floats) -> Iterator[tuple[int, Durations]]:
        """Each situation's row, with the times that follow once it has been silent so long."""
        for node, rows in self._tree.sort(situations):
            if node not in self._without_silence:
                self._without_silence[node] = self._durations(node, 0.0)
            for row, silence in zip(rows.tolist(), silences[rows].tolist(), strict=True):
                yield row, self._durations(node, silence) if silence else self._without_silence[node]

    @cached_property
    def tail(self) -> float:
        """The share to leave out on each side, so that 80% of later cases fall between though the process drifts.

        This is split conformal prediction: rules made from the earlier cases are tried on the latest. It only widens.
        """
        finished = self._rows[self._is_known[self._rows]]
        owners = self._past.owners[finished]
        cases = np.unique(owners)
        held_out_cases = int(len(cases) * tuning.HELD_OUT_SHARE)
        if held_out_cases < tuning.FEWEST_HELD_OUT:
            return _TAIL
        is_held_out = owners >= cases[-held_out_cases]
        latest = thinned(finished[is_held_out], tuning.MOST_HELD_OUT)
        depths = []  # for each held-out time, the largest tail that leaves it inside
        for node, rows in self._tree_of(finished[~is_held_out]).sort(self._past.situations[latest]):
            known, actual = np.sort(self._seconds[node.rows]), self._seconds[latest[rows]]
            as_short, as_long = known.searchsorted(actual, "right"), len(known) - known.searchsorted(actual)
            depths.append((np.minimum(as_short, as_long) + 1) / (len(known) + 1))
        return float(np.clip(np.quantile(np.concatenate(depths), 2 * _TAIL), tuning.LEAST_TAIL, _TAIL))

    def _durations(self, node: TreeNode, silence: float) -> Durations:
        alike = self._past.alike(node, silence, self._is_known)
        rows = alike.rows[self._seconds[alike.rows].argsort()]
        ranks = kaplan_meier(self._seconds[rows], self._is_known[rows]).cumsum()
        return Durations(self._seconds[rows] - alike.silence, ranks, alike, self._past.basis(alike))

    def _tree_of(self, rows: Ints) -> Tree:
        return self._past.tree(rows, self._is_known, self._ranks, self._growth, self._later_gain)

    def _later_gain(self, *sides: Ints) -> float:
        """The seconds by which each side's own median is nearer than a shared one to the latest times, on average.

        It is 0 unless it passes its standard error. Ranks may differ clearly where the times hardly do.
        """
        rows = np.concatenate(sides)
        later = int(len(rows) * tuning.HELD_OUT_SHARE)
        seconds = self._seconds[rows]
        own_medians = np.repeat([np.median(self._seconds[side]) for side in sides], list(map(len, sides)))
        gains = (abs(seconds - np.median(seconds)) - abs(seconds - own_medians))[rows.argpartition(-later)[-later:]]
        return float(gains.mean()) if gains.mean() > gains.std() / math.sqrt(later) else 0.0

    def _ranks(self, rows: Ints) -> Floats:
        """The times as ranks, so that a few very slow cases make no rule."""
        return np.unique(self._seconds[rows], return_inverse=True)[1][:, None].astype(float)

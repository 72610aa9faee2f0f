"""How the contexts of a prefix are blended into one probability.

The whole line so far speaks first, then its last DEPTH tokens, and so on down to the last token and to no
context at all. Each keeps some of the weight that reaches it and passes on the rest, as in interpolated
Kneser-Ney smoothing. Just before the last token speaks, each of the last VOTERS tokens votes for its usual
followers, which helps where the order is loose. Last, tokens that the line already holds are multiplied by one
factor, since some data repeats itself and some never does.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semdb.store.backoff import DEPTH, PLAIN, RUNS, SMOOTHING, UNKNOWN, BackoffIndex, Floats, Ints

LEVELS = DEPTH + 1  # contexts of 1 to DEPTH tokens, then the whole line
VOTERS = 6
MEMORY = 128  # how far back a token counts as already in the line

_KINDS = np.array([[SMOOTHING]] * LEVELS + [[PLAIN]] * VOTERS + [[SMOOTHING]])  # for each row of Evidence
_LEVEL_NAMES = [*map(str, range(1, DEPTH + 1)), "line"]
USUAL = {
    **{f"discount {level}": 0.5 for level in _LEVEL_NAMES},
    **{f"doubt {level}": 0.3 for level in _LEVEL_NAMES},
    "votes": 0.05,
    "vote decay": 0.6,
    "repeat": 1.0,
}


def is_share(name: str) -> bool:
    """Tell the weights that lie between 0 and 1 from those that may be any positive number."""
    return not name.startswith(("doubt", "repeat"))


class Weights:
    """The blend's parameters, by name.

    A context's discount comes off each follower's count, and its doubt is added to their total. Both go to
    the shorter contexts.
    """

    def __init__(self, named: Mapping[str, float] = USUAL) -> None:
        self.named = dict(named)
        values = [named[name] for name in USUAL]
        self.discounts, self.doubts = values[:LEVELS], values[LEVELS : 2 * LEVELS]
        votes, decay, self.repeat = values[2 * LEVELS :]
        fading = [decay**distance for distance in range(VOTERS)]
        self.votes = [votes * share / sum(fading) for share in fading]
        self.voters = sum(share > 0.02 for share in self.votes)  # a fainter vote is not worth its time

    def split(self, levels: Sequence[int], totals: Any, sizes: Any) -> tuple[list[Any], Any]:
        """Give the worth of one count in each context, and the weight that is left over.

        The contexts are those of `levels`, which rise from 0, and then the voters. A context has `size` kinds
        of follower, whose counts sum to `total`. They may be numbers or arrays.
        """
        worths, left = [0.0] * len(levels), 1.0
        for row in range(len(levels) - 1, -1, -1):
            if (level := levels[row]) == 0:
                offered = left
                for share, total in zip(self.votes, totals[len(levels) :], strict=False):
                    worths.append(worth := offered * share * (total > 0) / (total + (total == 0)))
                    left = left - worth * total
            doubt = self.doubts[level]
            worths[row] = worth = left / (totals[row] + doubt)
            left = worth * (doubt + self.discounts[level] * sizes[row])
        return worths, left


def histories(parent: Ints, token: Ints, nodes: Ints, width: int) -> Ints:
    """For each node of a trie, the tokens before it, latest first. The shape is (width, nodes)."""
    before = np.empty((width, len(nodes)), np.int32)
    nodes = parent[nodes]
    for row in before:
        row[:] = np.where(nodes >= 0, token[nodes], UNKNOWN)
        nodes = np.where(nodes >= 0, parent[nodes], -1)
    return before


class Evidence:
    """What an index knows about many places in lines at once. Arrays have a column for each place.

    Their rows are the levels, then the voters, then no context at all.
    """

    def __init__(self, index: BackoffIndex, before: Ints, lines: Ints) -> None:
        """`before` holds the places' `histories`, and `lines` the index's nodes for their whole prefixes."""
        runs = np.full((DEPTH + 1, len(lines)), RUNS)  # row n: a run that ends n tokens before the place
        levels = []
        for length in range(DEPTH):
            runs = index.children(runs[1:], before[: DEPTH - length])
            levels.append(runs[0])
        voters = index.children(np.array(RUNS), before[:VOTERS])
        self._index = index
        self.nodes = np.vstack([*levels, lines, voters, np.full(len(lines), RUNS)])
        self.totals = index.total[_KINDS, self.nodes].astype(float)
        self.sizes = index.size[self.nodes].astype(float)

    def counts(self, tokens: Ints, places: Ints | slice = slice(None)) -> Floats:
        """How often each token followed the contexts of its place."""
        found = self._index.children(self.nodes[:, places], tokens)
        counts: Floats = self._index.count[_KINDS, found].astype(float)
        return counts

    def base(self, counts: Floats) -> Floats:
        """The probability after no context at all. An unseen token gets half a count."""
        base: Floats = np.maximum(counts[..., -1, :], 0.5) / np.maximum(self.totals[-1], 1)
        return base

    def probability(self, weights: Weights, counts: Floats, kinds: Floats | None = None) -> Floats:
        """The probability at each place, repeats aside, of a token or a set of `kinds` tokens."""
        discounted = counts > 0 if kinds is None else kinds
        worths, left = weights.split(range(LEVELS), self.totals, self.sizes)
        result: Floats = left * self.base(counts)
        for row, worth in enumerate(worths):
            result += worth * counts[..., row, :]
            if row < LEVELS:
                result -= worth * weights.discounts[row] * discounted[..., row, :]
        return result

    def leave_out(self, counts: Floats) -> Floats:
        """Take each place's own token out of the totals. Return how much each of its `counts` loses."""
        lost = np.zeros_like(counts)
        gone = np.ones(counts.shape[1], bool)
        for row in [*range(LEVELS - 1, -1, -1), -1]:  # a shorter context loses a count if a longer loses all
            held = counts[row] > 0
            lost[row] = gone & held
            gone &= counts[row] <= 1
            self.sizes[row] -= gone & held
        voters = slice(LEVELS, -1)
        lost[voters] = (self.nodes[voters] == self.nodes[LEVELS]) & (counts[voters] > 0)
        lost = np.minimum(lost, counts)
        self.totals -= lost
        return lost

"""The variants as a prefix tree, with a node for each distinct prefix. These are the nodes of the SDR machine."""

from typing import NamedTuple

import numpy as np

from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE, Log
from semdb.values.vectors import Floats, Ints


class Nodes(NamedTuple):
    """A prefix tree, as arrays with a row for each node. Row n is `|node: n + 1>`, and nodes are as first met."""

    parents: Ints  # each comes before its children; that of a trace's first node is -1
    tokens: Ints
    counts: Floats  # of the traces that begin so

    @classmethod
    def of(cls, variants: Log) -> "Nodes":
        """The tree of some variants."""
        tokens = variants.tokens
        earliest = _earliest_with_same_prefix(variants)
        is_node = (earliest == np.arange(len(tokens), dtype=np.int32)) & (tokens != BOUNDARY)
        numbers = np.where(tokens == BOUNDARY, 0, is_node.cumsum(dtype=np.int32)[earliest])  # of each position's node
        counts = np.bincount(numbers[1:], variants.weights(), 1)[1:]
        return cls(numbers[:-1][is_node[1:]] - 1, tokens[is_node], counts.astype(float))

    def endings(self) -> Floats:
        """How many traces end at each node. It is below 0 where an edit left more going on than arriving."""
        going_on = np.bincount(self.parents + 1, self.counts, len(self.counts) + 1)[1:]
        return self.counts - going_on

    def along_paths(self, factors: Floats) -> Floats:
        """For each node, the product of its own factor and those of all that come before it."""
        product, ancestors = np.append(factors, 1.0), np.append(self.parents, -1)
        while (ancestors >= 0).any():  # each round doubles the distance looked back
            product, ancestors = product * product[ancestors], ancestors[ancestors]
        return product[:-1]

    def variants(self, words: list[str], through: Ints | None = None) -> Log:
        """The variants that the tree stands for, in these `words`; or only those that pass `through` some nodes."""
        counts = self._agreed_endings()
        if through is not None:
            is_other_node = ~np.isin(np.arange(len(counts)), through)
            counts[self.along_paths(is_other_node.astype(float)) > 0] = 0
        last_nodes = np.flatnonzero(counts > NEGLIGIBLE)
        return Log.of_tokens(words, self._paths_to(last_nodes), counts[last_nodes])

    def _agreed_endings(self) -> Floats:
        """How many traces end at each node, once counts that an edit left at odds are made to agree.

        Where more traces leave a node than reach it, either its count was lowered, and they shrink to fit, or a later
        one was raised, and it rises too. The endings on either side of it tell which.
        """
        endings = self.endings()
        shortfall = -endings - NEGLIGIBLE
        at_parent = np.append(endings, 0)[self.parents]
        most_at_a_child = np.zeros(len(endings) + 1)  # the last is for parent -1
        np.maximum.at(most_at_a_child, self.parents, endings)
        was_lowered = (shortfall > 0) & (
            (self.counts == 0) | (at_parent >= shortfall) | (most_at_a_child[:-1] < shortfall)
        )
        shrinking = np.divide(self.counts, self.counts - endings, np.ones(len(endings)), where=was_lowered)
        return endings * self.along_paths(shrinking)

    def _paths_to(self, last_nodes: Ints) -> Ints:
        """The tokens of a log whose traces end at these nodes. They are read from the ends back to the starts."""
        sizes = np.ones(len(last_nodes), np.int64)  # with the end
        rows: Ints = np.arange(len(last_nodes))
        nodes = last_nodes
        steps_back = []
        while len(rows):
            steps_back.append((rows, self.tokens[nodes]))
            sizes[rows] += 1
            nodes = self.parents[nodes]
            rows, nodes = rows[nodes >= 0], nodes[nodes >= 0]
        ends = sizes.cumsum()
        tokens = np.zeros(int(sizes.sum()) + 1, np.int32)
        for back, (rows, found) in enumerate(steps_back, 1):
            tokens[ends[rows] - back] = found
        return tokens


def _earliest_with_same_prefix(variants: Log) -> Ints:
    """For each position, the first one up to which a trace has the same tokens."""
    tokens = variants.tokens
    earliest = np.arange(len(tokens), dtype=np.int32)
    # All the traces go on in step, grouped by their prefix. One that is alone in its group drops out.
    positions, groups = variants.starts[:-1], np.zeros(len(variants), np.int64)
    while len(positions):
        keys = groups << 32 | tokens[positions]
        _, firsts, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        earliest[positions] = positions[firsts][groups]
        is_shared = (sizes[groups] > 1) & (tokens[positions] != BOUNDARY)
        positions, groups = positions[is_shared] + 1, groups[is_shared]
    return earliest

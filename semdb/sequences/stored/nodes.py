"""The lines as nodes: one for each distinct start of a line, numbered as first learned."""

from typing import NamedTuple

import numpy as np

from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE, Log
from semdb.values.vectors import Floats, Ints


class Nodes(NamedTuple):
    """Row n is `|node: n + 1>`. Parents come before children, and the parent of a line's first node is -1."""

    parents: Ints
    tokens: Ints
    counts: Floats  # of the lines that begin so

    @classmethod
    def of(cls, variants: Log) -> "Nodes":
        """The nodes of some variants."""
        tokens = variants.tokens
        earliest = np.arange(len(tokens), dtype=np.int32)  # the first position with the same start of a line
        positions, groups = variants.starts[:-1], np.zeros(len(variants), np.int64)
        while len(positions):
            keys = groups << 32 | tokens[positions]
            _, firsts, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
            earliest[positions] = positions[firsts][groups]
            shared = (sizes[groups] > 1) & (tokens[positions] != BOUNDARY)
            positions, groups = positions[shared] + 1, groups[shared]
        is_new = (earliest == np.arange(len(tokens), dtype=np.int32)) & (tokens != BOUNDARY)
        nodes = np.where(tokens == BOUNDARY, 0, is_new.cumsum(dtype=np.int32)[earliest])
        counts = np.bincount(nodes[1:], variants.weights(), 1)[1:]
        return cls(nodes[:-1][is_new[1:]] - 1, tokens[is_new], counts.astype(float))

    def endings(self) -> Floats:
        """How many lines end at each node. It is below 0 where an edit left more going on than arriving."""
        return self.counts - np.bincount(self.parents + 1, self.counts, len(self.counts) + 1)[1:]

    def along_paths(self, factors: Floats) -> Floats:
        """For each node, the product of its own factor and those of all that come before it."""
        product, ancestors = np.append(factors, 1.0), np.append(self.parents, -1)
        while (ancestors >= 0).any():  # each round doubles the distance looked back
            product, ancestors = product * product[ancestors], ancestors[ancestors]
        return product[:-1]

    def variants(self, words: list[str], through: Ints | None = None) -> Log:
        """The variants in these `words`, or those `through` some nodes, with counts that agree after any edit.

        Where more lines leave a node than reach it, either its count was lowered, and they shrink to fit, or a
        later one was raised, and it rises too. The endings on either side of it tell which.
        """
        endings = self.endings()
        most_after = np.zeros(len(endings) + 1)
        np.maximum.at(most_after, self.parents, endings)
        missing, before = -endings - NEGLIGIBLE, np.append(endings, 0)[self.parents]
        lowered = (missing > 0) & ((self.counts == 0) | (before >= missing) | (most_after[:-1] < missing))
        counts = endings * self.along_paths(
            np.divide(self.counts, self.counts - endings, np.ones(len(endings)), where=lowered)
        )
        if through is not None:
            counts *= self.along_paths(np.where(np.isin(np.arange(len(counts)), through), 0.0, 1.0)) == 0
        last = np.flatnonzero(counts > NEGLIGIBLE)

        lengths, steps = np.ones(len(last), np.int64), []
        rows: Ints = np.arange(len(last))
        nodes: Ints = last
        while len(rows):  # from the ends back to the starts
            steps.append((rows, self.tokens[nodes]))
            lengths[rows] += 1
            rows, nodes = rows[going := (nodes := self.parents[nodes]) >= 0], nodes[going]
        ends = lengths.cumsum()
        tokens = np.zeros(int(lengths.sum()) + 1, np.int32)
        for back, (rows, found) in enumerate(steps, 1):
            tokens[ends[rows] - back] = found
        return Log.of_tokens(words, tokens, counts[last])

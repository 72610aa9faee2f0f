"""Advancing a model's nodes by their cells, for settings under which contexts blur.

This is `next-nodes` of `machine.py` for a model's own nodes, whose cells are arrays and never become rules. A node
always leads to its own children. It also leads to those of any node with which it shares enough cells by chance. Such
matches grow with the square of the model, so where there are too many, a sample of the active nodes stands for all.
"""

from math import ceil
from typing import Any

import numpy as np

from semdb.jit import LazyKernel
from semdb.sequences import tuning
from semdb.sequences.stored.codes import Codes
from semdb.sequences.stored.nodes import Nodes
from semdb.store.arrays import numbered, stable_order
from semdb.values.numbers import just_below
from semdb.values.vectors import Floats, Ints

_SECONDS_A_POSTING = 2e-7  # when interpreted
_SAMPLE_ROUNDS = 8  # enough for a sample's cost to settle near its bound


class NodeCells:
    """The cells of every node, and the postings of every cell, which are the nodes that have it."""

    def __init__(self, nodes: Nodes, words: list[str], codes: Codes) -> None:
        on_bits, column_size = codes.settings.on_bits, codes.settings.column_size
        self._parents, self._by_token = nodes.parents, stable_order(nodes.tokens)
        self._fewest = max(ceil(just_below(codes.settings.threshold) * on_bits), 1)  # shared cells that make a match

        word_rows, firsts = numbered([nodes.tokens])
        bits = np.array([codes.bits(words[token]) for token in nodes.tokens[firsts].tolist()], np.int64)
        columns, used = numbered([bits.ravel()])
        first_cells = (columns * column_size).astype(np.int32).reshape(-1, on_bits)
        self._cells = first_cells[word_rows] + codes.all_cells(len(word_rows))

        sizes = np.bincount(self._cells.ravel(), minlength=len(used) * column_size)
        self._bounds = np.append(0, sizes.cumsum())
        self._postings = np.empty(self._cells.size, np.int32)
        self._costs = np.zeros(len(word_rows))  # for each node, the postings of its cells
        invert = _invert.for_work(self._cells.size * _SECONDS_A_POSTING)
        invert(self._cells, sizes, self._bounds[:-1].copy(), self._postings, self._costs)

    def advance(self, weights: Floats) -> Floats:
        """The weight of each node one step on, given the weight of each now."""
        sources, sampled = self._sample(weights)
        matched = np.append(weights, 0.0)  # the last is for the parent -1 of a trace's first node
        shared = np.zeros(len(weights), np.uint16)
        add_matches = _add_matches.for_work(float(self._costs[sources].sum()) * _SECONDS_A_POSTING)
        add_matches(self._cells, self._bounds, self._postings, self._fewest, sources, sampled, shared, matched)
        return matched[self._parents]

    def _sample(self, weights: Floats) -> tuple[Ints, Floats]:
        """The active nodes whose chance matches are sought, and the weight that each stands for.

        If they would cost too much, they are drawn by systematic sampling, word by word, so each word keeps its weight.
        """
        active = self._by_token[weights[self._by_token] > 0]
        weights, costs = weights[active], self._costs[active]
        if costs.sum() <= tuning.CELL_MATCH_WORK:
            return active, weights
        chances = weights / weights.max()
        for _ in range(_SAMPLE_ROUNDS):
            chances = np.minimum(chances * (tuning.CELL_MATCH_WORK / (chances @ costs)), 1)
        is_drawn = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0) > 0
        return active[is_drawn], weights[is_drawn] / chances[is_drawn]


@LazyKernel
def _invert(cells: Any, sizes: Any, free_slots: Any, postings: Any, costs: Any) -> None:
    """Fill in the postings, by a counting sort, and each node's cost."""
    for node in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cell = cells[node, column]
            postings[free_slots[cell]] = node
            free_slots[cell] += 1
            costs[node] += sizes[cell]


@LazyKernel
def _add_matches(
    cells: Any, bounds: Any, postings: Any, fewest: int, sources: Any, weights: Any, shared: Any, matched: Any
) -> None:
    """Add each source's weight, times the match, to every other node that shares at least the `fewest` of its cells."""
    on_bits = cells.shape[1]
    for number in range(len(sources)):
        source, per_cell = sources[number], weights[number] / on_bits
        for column in range(on_bits):
            for slot in range(bounds[cells[source, column]], bounds[cells[source, column] + 1]):
                shared[postings[slot]] += 1
        shared[source] = 0
        for column in range(on_bits):
            for slot in range(bounds[cells[source, column]], bounds[cells[source, column] + 1]):
                node = postings[slot]
                if shared[node] >= fewest:
                    matched[node] += per_cell * shared[node]
                shared[node] = 0

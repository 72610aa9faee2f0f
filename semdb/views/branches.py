"""Counts over the tree of a model's variants, for every token at once."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from semdb.sequences.data.followers import follower_tables_by_step
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.log import Log
from semdb.sequences.stored.nodes import Nodes
from semdb.values.vectors import Floats, Ints

_BEFORE, _AFTER = 3, 8  # the tokens kept on each side of the one that the page is around
_START, _LOST = -1, -2  # in place of a node


def ranked_nodes(tree: Nodes, focus: int) -> Ints:
    """The nodes in the order in which the page keeps them: those near the token `focus`, and then the commonest."""
    is_focus = tree.tokens == focus
    near = np.append(is_focus, False)  # the extra place stands for a parent of -1
    for _ in range(_AFTER):
        near[:-1] |= near[tree.parents]
    for _ in range(_BEFORE):
        near[tree.parents[near[:-1]]] = True
    return np.lexsort((-tree.counts, ~is_focus, ~near[:-1]))


def steps_after(variants: Log, steps: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For one step, two and so on: each token, one that stood so far after it, and how often.

    The first tokens rise, and the commonest follower of each comes first.
    """
    for table in islice(follower_tables_by_step(variants), steps):
        order = np.lexsort((-table.counts, table.contexts))
        yield table.contexts[order], table.tokens[order], table.counts[order]


def waits_at(tree: Nodes, cases: Log, lexicon: Lexicon) -> tuple[Ints, Floats]:
    """For each timed event of a finished case, its node and the seconds since the event before; sorted by both."""
    cases = cases.take(np.flatnonzero(~cases.is_open))
    waits = cases.waits()
    if np.isnan(waits).all():
        return np.empty(0, int), np.empty(0)
    nodes = _nodes_at(tree, np.append(BOUNDARY, lexicon.find(cases.words[1:]))[cases.tokens])
    is_timed = (nodes >= 0) & ~np.isnan(waits)
    nodes, waits = nodes[is_timed], waits[is_timed]
    order = np.lexsort((waits, nodes))
    return nodes[order], waits[order]


def _nodes_at(tree: Nodes, tokens: Ints) -> Ints:
    """The node at each position of some traces. It is _LOST from where a trace leaves the tree."""
    children = {key: node for node, key in enumerate(zip(tree.parents.tolist(), tree.tokens.tolist(), strict=True))}
    node, nodes = _START, []
    for token in tokens.tolist():
        node = _START if token == BOUNDARY else children.get((node, token), _LOST)
        nodes.append(node)
    return np.array(nodes)

"""Recall for a model in a context, by its index or by its cells, and the step table of that."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from semdb.packages import holds_model
from semdb.sequences.data.followers import Followers
from semdb.sequences.predict.recall import recall_by_index
from semdb.sequences.settings import PATTERN
from semdb.sequences.stored.cells import NodeCells
from semdb.sequences.stored.codes import codes_of
from semdb.sequences.stored.learned import Learned
from semdb.store.context import Context
from semdb.values import Table, escape
from semdb.values.printing import cell_text
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt

ROWS, WORDS = 40, 4  # of a step table that is cut


def recall(context: Context, learned: Learned, prefix: list[str]) -> Iterator[Followers]:
    """The tokens one step after the prefix, then two, for as long as there are any."""
    if holds_model(context) and not codes_of(context).settings.keep_contexts_apart():
        return _by_cells(context, learned, prefix)
    return recall_by_index(learned.likeness(context), prefix)


def _by_cells(context: Context, learned: Learned, prefix: list[str]) -> Iterator[Followers]:
    """Recall by matching each node's `then` against every `pattern`, for settings under which contexts blur."""
    learned.check_nodes_can_be_listed(PATTERN)
    nodes, likeness, words = learned.nodes, learned.likeness(context), learned.corpus.lexicon.words
    if not len(nodes.counts):
        return
    cells = context.derived(NodeCells, learned.computes, lambda: NodeCells(nodes, words, learned.codes(context)))
    weights = np.ones(len(nodes.counts)) if prefix else (nodes.parents < 0).astype(float)
    for word in prefix:
        alike, shares, _ = likeness.alike(word)
        overlaps = np.zeros(len(likeness.frequencies))
        overlaps[alike] = shares
        weights = cells.advance(weights * overlaps[nodes.tokens])
    while weights.any():
        weights = weights / weights.max()
        rows = np.flatnonzero(weights)
        yield Followers.of(nodes.tokens[rows], weights[rows] * nodes.counts[rows])
        weights = cells.advance(weights)


def step_headings(steps: int) -> list[str]:
    """The names of the first so many step rules."""
    return [f"step-{k}" for k in range(1, steps + 1)]


def step_table(context: Context, learned: Learned, steps: int, rows: int | None, most: int | None) -> Table:
    """The table of what followed each word, one step later and up to so many `steps`.

    With `rows` it has only so many of the commonest words, as first learned, and with `most` only so many in a cell.
    """
    words = learned.corpus.lexicon.words
    sources: list[list[Source]] = []
    table = Table(["ket", *step_headings(steps)], [], sources=sources)
    for word in learned.corpus.commonest(rows):
        texts, values = [""] * steps, list[Source]([""] * steps)
        for step, followers in enumerate(islice(recall(context, learned, [word]), steps)):
            shown = adopt(followers.shares(words, most)).relabelled(escape)
            left_out = len(followers.tokens) - len(shown)
            texts[step] = cell_text([shown]) + (f", +{left_out} more" if left_out else "")
            values[step] = single(shown)
        table.rows.append([word, *texts])
        sources.append([word, *values])
    return table


def cut_note(learned: Learned) -> str:
    """In words, what a step table that is cut still shows."""
    size = len(learned.corpus.vocabulary)
    rows = f"the {ROWS} commonest of {size:,} tokens and " if size > ROWS else ""
    return f"{rows}the {WORDS} likeliest in each cell"
